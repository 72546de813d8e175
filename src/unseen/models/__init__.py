"""The fitted models. Each is one file on the shared layer, or a folder where it has kernels of its own."""

from collections.abc import Callable
from importlib import import_module
from typing import TYPE_CHECKING, Any

from unseen.core.validation import choose

if TYPE_CHECKING:
    from unseen.regression.protocol import FittedModel


def find_model(function: str | Callable[..., Any]) -> tuple[Callable[..., Any], "type[FittedModel]"]:
    """A public function such as `fit_sites`, given as itself or by name, and the model that it fits."""
    from unseen.regression.protocol import FittedModel

    package = import_module("unseen")
    names = {name: name for name in package.__all__ if name.startswith("fit_") and name != "fit_groups"}
    found = function if callable(function) else getattr(package, choose("model", function, names))
    return found, choose("model", found.__name__, FittedModel.by_function)
