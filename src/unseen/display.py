"""How results show themselves in a notebook, without importing the layer that draws them."""

from collections.abc import Callable
from typing import Any, ClassVar


class Displayed:
    """A result that notebooks show as a short summary with a picture."""

    render: ClassVar[Callable[[Any], str]]  # set once, by the package's `__init__`

    def _repr_html_(self) -> str:
        return Displayed.render(self)
