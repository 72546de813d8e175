"""Numbers, names and users' own text, as messages write them."""

import reprlib
from collections.abc import Iterable
from pathlib import PurePath
from typing import Any


def shown(value: Any) -> str:
    """A user's value, short and safe to print."""
    return reprlib.repr(value.item() if getattr(value, "ndim", None) == 0 else value)


def as_arguments(**values: Any) -> str:
    """Keyword arguments as Python source, each led by a comma; None is left out, and objects stand as `...`."""
    written = {name: str(value) if isinstance(value, PurePath) else value for name, value in values.items()}
    plain = (str, int, float, list, tuple, dict)
    return "".join(
        f", {name}={repr(value) if isinstance(value, plain) and len(repr(value)) < 2000 else '...'}"
        for name, value in written.items()
        if value is not None
    )


def plural(count: float, noun: str, nouns: str | None = None) -> str:
    return f"{count:,.0f} {noun if count == 1 else nouns or noun + 's'}"


def percent(share: float) -> str:
    """A share, never rounded to a flat 0% or 100% unless it is one."""
    if 0.9995 <= share < 1:
        return "over 99.9%"
    return f"{share:.1%}".replace(".0%", "%") if share >= 0.01 else f"{100 * share:.2g}%"


def quoted(text: str) -> str:
    """A user's text, short and printable, for a message."""
    return repr(text if len(text) <= 60 else text[:57] + "...")


def listed(names: Iterable[str]) -> str:
    names = list(names)
    return ", ".join(map(quoted, names[:12])) + (", ..." if len(names) > 12 else "")
