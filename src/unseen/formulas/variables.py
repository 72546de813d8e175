"""The value of one variable in a formula, such as `elev`, `log(area)` or `poly(date, 2)`."""

from collections.abc import Callable, Mapping
from typing import Any

import numpy as np

from unseen.core.wording import quoted
from unseen.errors import InputError
from unseen.formulas.syntax import Node
from unseen.numerics.arrays import Array

Columns = Mapping[str, Array]
"""Covariates by name: floats with NaN for missing, or objects with None."""

_HIGHEST_DEGREE = 10
_OPERATORS: dict[str, Any] = {
    "+": np.add,
    "-": np.subtract,
    "*": np.multiply,
    "/": np.divide,
    "^": np.power,
    "<": np.less,
    ">": np.greater,
    "<=": np.less_equal,
    ">=": np.greater_equal,
    "==": np.equal,
    "!=": np.not_equal,
    "&": np.logical_and,
    "|": np.logical_or,
}
_PREFIXES: dict[str, Any] = {"+": np.positive, "-": np.negative, "!": np.logical_not}
_FUNCTIONS: dict[str, Callable[[Array], Array]] = {
    function.__name__: function for function in (np.log, np.log1p, np.log2, np.log10, np.exp, np.sqrt, np.sin, np.cos)
} | {"abs": np.abs, "I": np.asarray, "as.numeric": np.asarray}
_FACTORS = ("factor", "as.factor", "C")
_LOGICAL = ("<", ">", "<=", ">=", "==", "!=", "&", "|", "!")
# The options that may follow the first argument, in R's order, with their defaults.
_OPTIONS = {"scale": {"center": 1.0, "scale": 1.0}, "poly": {"degree": 1.0, "raw": 0.0}}


def is_missing(values: Array) -> Array:
    return np.asarray(np.equal(values, np.array(None)) if values.dtype == object else np.isnan(values))


def as_labels(values: Array) -> Array:
    """Numbers as the names of categories."""
    if values.dtype == object:
        return values
    distinct, which = np.unique(values, return_inverse=True)
    return np.asarray(np.array([f"{value + 0:.15g}" for value in distinct], dtype=object)[which])


def in_order(values: Array) -> Array:
    """The distinct values. As in R, text is sorted without regard to case."""
    if values.dtype != object:
        return np.unique(values)
    return np.array(sorted(set(values), key=lambda label: (label.casefold(), label)), dtype=object)


def check(node: Node) -> None:
    """Refuse anything that `evaluate` does not compute."""
    if node.kind == "operator" and node.value == ":":
        raise InputError(f"{quoted(node.text)} has a : inside a function. For a product there, write *")
    if node.kind == "call":
        if node.value not in (allowed := [*_FUNCTIONS, *_OPTIONS, *_FACTORS]):
            raise InputError(f"{quoted(node.value)} cannot be used here. The functions are {', '.join(allowed)}")
        if not node.arguments:
            raise InputError(f"{quoted(node.text)} must start with a covariate")
        _options(node)
    for argument in node.arguments:
        if argument.kind == "call" and argument.value in ("poly", *_FACTORS):
            raise InputError(f"{quoted(argument.text)} cannot go inside another function. Make it a term of its own")
        check(argument)


def is_factor(node: Node) -> bool:
    """As in R, the result of a comparison counts as two categories."""
    if node.kind == "call" and node.value == "I":
        return is_factor(node.arguments[0])
    return node.value in {"call": _FACTORS, "operator": _LOGICAL}.get(node.kind, ())


@np.errstate(all="ignore")  # the caller names the place of any value that is not finite
def evaluate(node: Node, columns: Columns, learnt: dict[str, Any]) -> Array:
    """`learnt` keeps what `scale` and `poly` take from the first data that they see, to treat new data alike."""
    if node.kind == "name":
        return columns[node.value]
    if node.kind in ("number", "text"):
        return np.array(float(node.value)) if node.kind == "number" else np.array(node.value, dtype=object)
    values = [evaluate(argument, columns, learnt) for argument in node.arguments]
    if node.kind == "call" and node.value in _FACTORS:
        return values[0]
    if node.value in ("==", "!=") and any(value.dtype == object for value in values):
        return np.asarray(_OPERATORS[node.value](*(as_labels(np.atleast_1d(value)) for value in values)), dtype=float)
    if node.value == "as.numeric" and values[0].dtype == object and all(map(_is_digits, set(values[0].flat))):
        return values[0].astype(float)
    for argument, value in zip(node.arguments, values, strict=True):
        if value.dtype == object:
            raise InputError(f"{quoted(node.text)} needs numbers, but {quoted(argument.text)} is text")
    if node.kind == "operator":
        result = (_OPERATORS if len(values) == 2 else _PREFIXES)[node.value](*values)
        # A comparison would turn an undefined value, such as the log of a negative number, into a plain "no".
        return np.asarray(np.where(np.isnan(values[0]) | np.isnan(values[-1]), np.nan, result))
    if node.value in _FUNCTIONS:
        return np.asarray(_FUNCTIONS[node.value](values[0]))
    if not np.isfinite(values[0]).all():
        return values[0]
    return _transform(node, np.atleast_1d(values[0]), learnt.setdefault(node.text, {}))


def _is_digits(label: object) -> bool:
    return isinstance(label, str) and label.isdecimal()


def _transform(node: Node, values: Array, state: dict[str, Any]) -> Array:
    from formulaic.transforms import poly, scale  # type: ignore[import-untyped]

    options = _options(node)
    degree = int(options.get("degree", 1))
    if not state and not options.get("raw") and len(np.unique(values)) <= degree:
        raise InputError(f"{quoted(node.text)} needs at least {degree + 1} different values. Use a simpler term")
    if node.value == "scale":
        return np.asarray(scale(values, center=bool(options["center"]), scale=bool(options["scale"]), _state=state))
    return np.asarray(poly(values, degree, bool(options["raw"]), _state=state))


def _options(node: Node) -> dict[str, float]:
    defaults = _OPTIONS.get(node.value, {})
    given = dict(zip(defaults, node.arguments[1:], strict=False)) | node.keywords
    if len(given) != len(node.arguments) + len(node.keywords) - 1 or not set(given) <= set(defaults):
        options = f"and the options {' and '.join(defaults)}" if defaults else "and nothing else"
        raise InputError(f"{quoted(node.text)} is not understood: {node.value} takes one covariate {options}")
    for name, value in given.items():
        allowed = range(1, _HIGHEST_DEGREE + 1) if name == "degree" else (0, 1)
        if value.kind != "number" or float(value.value) not in allowed:
            wanted = f"a whole number from 1 to {_HIGHEST_DEGREE}" if name == "degree" else "TRUE or FALSE"
            raise InputError(f"in {quoted(node.text)}, {name} must be {wanted}")
    return defaults | {name: float(value.value) for name, value in given.items()}
