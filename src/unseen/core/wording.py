"""Numbers, names and users' own text, as messages write them."""

import math
import re
import reprlib
from collections.abc import Iterable, Mapping
from pathlib import PurePath
from typing import Any

# Control and direction characters in users' text could rewrite a terminal or break a file.
_UNPRINTABLE = re.compile("[\x00-\x1f\x7f-\x9f\u202a-\u202e\u2066-\u2069\ud800-\udfff\ufffe\uffff]")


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


def with_interval(row: Mapping[str, Any]) -> str:
    return f"{figure(row['median'])} ({figure(row['low'])} to {figure(row['high'])})"


def level_words(level: float) -> str:
    return f"{100 * level:.10g}%"


def figure(value: Any) -> str:
    """A table's cell or a sentence's number: whole numbers in full, others to three digits, nothing for nothing."""
    if isinstance(value, bool):
        return "yes" if value else "no"
    if value is None or (isinstance(value, float) and math.isnan(value)):
        return ""
    if not isinstance(value, int | float):
        return printable(str(value))
    if abs(value) >= 1e15 or (isinstance(value, float) and abs(value) < 100):
        return f"{value:.3g}"
    return f"{value:,.1f}".removesuffix(".0") if abs(value) < 1e4 else f"{value:,.0f}"


def printable(text: str) -> str:
    return _UNPRINTABLE.sub(lambda match: " " if match[0].isspace() else "\ufffd", text)
