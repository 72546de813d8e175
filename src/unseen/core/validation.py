"""Checks on the numbers that users give, with errors that name the value and its place."""

import math
from collections.abc import Iterable, Mapping
from typing import Any, TypeVar

import numpy as np

from unseen.core.wording import plural, shown
from unseen.errors import InputError
from unseen.numerics.arrays import Array

LARGEST = 10**15  # whole numbers are still exact as floats here
MOST_VALUES = 10**7

Choice = TypeVar("Choice")


def number(value: Any, what: str) -> float:
    try:
        result = float(value)
    except (TypeError, ValueError, OverflowError):
        result = math.nan
    if not math.isfinite(result):
        raise InputError(f"{what} is {shown(value)}, which is not a number. Correct it.")
    return result


def positive(value: Any, what: str) -> float:
    result = number(value, what)
    if not 1e-15 <= result <= LARGEST:
        raise InputError(f"{what} is {shown(value)}. Give a number above 0 (from 1e-15 to 1e15).")
    return result


def whole_number(value: Any, what: str, *, least: int = 0, most: int = LARGEST) -> int:
    result = number(value, what)
    if result < least or not result.is_integer():
        raise InputError(f"{what} is {shown(value)}. Give a whole number, {least} or more.")
    if result > most:
        raise InputError(f"{what} is {shown(value)}, above the limit of {most:,}. Check it for a typing slip.")
    return int(result)


def probability(value: Any, what: str) -> float:
    result = number(value, what)
    if not 0 <= result <= 1:
        hint = f" For {result:g}%, write {result / 100:g}." if 1 < result <= 100 else ""
        raise InputError(f"{what} is {shown(value)}. Give a probability, from 0 to 1.{hint}")
    return result


def flag(value: Any, name: str) -> bool:
    """Python takes the text "no" for true."""
    if value not in (True, False, None):
        raise InputError(f"`{name}` is {shown(value)}. Give True or False.")
    return bool(value)


def flat_list(values: Any, what: str, most: int = MOST_VALUES) -> list[Any]:
    """A flat list from a sequence, an array, a series or a single value."""
    if hasattr(values, "__len__") and getattr(values, "ndim", 1) > 0 and len(values) > most:
        raise InputError(f"{what} has {len(values):,} values, above the limit of {most:,}.")
    if isinstance(values, Mapping | set) or getattr(values, "ndim", 1) > 1:
        raise InputError(f"{what} must be a flat list of numbers, not {shown(values)}.")
    if hasattr(values, "notna"):  # in a pandas series, NaN is how a missing value is written
        values = values.astype(object).where(values.notna(), None)
    values = values.tolist() if hasattr(values, "tolist") else values
    return list(values) if isinstance(values, Iterable) and not isinstance(values, str | bytes) else [values]


def whole_numbers(values: Any, what: str, *, least: int = 0, most_values: int = MOST_VALUES) -> tuple[int, ...]:
    """Check each value; `what` names one of them, as in "The catch on pass"."""
    return tuple(
        value if type(value) is int and least <= value <= LARGEST else whole_number(value, f"{what} {at}", least=least)
        for at, value in enumerate(flat_list(values, "The list", most_values), 1)
    )


def same_length(name: str, values: Any, other_name: str, others: Any) -> None:
    if len(values) != len(others):
        raise InputError(
            f"`{name}` has {plural(len(values), 'value')} but `{other_name}` has {len(others)}. Give one for each."
        )


def generator(seed: Any) -> np.random.Generator:
    is_ready = seed is None or isinstance(seed, np.random.Generator) or (isinstance(seed, int) and seed >= 0)
    return np.random.default_rng(seed if is_ready else whole_number(seed, "The seed"))


def choose(option: str, name: object, choices: Mapping[str, Choice]) -> Choice:
    if not isinstance(name, str) or name not in choices:
        raise InputError(f"The `{option}` option is {shown(name)}. Use one of {', '.join(choices)}.")
    return choices[name]


def one_or_each(name: str, values: Any, shape: tuple[int, ...], most: int, forms: str) -> Array:
    """Numbers from 0 to `most`, spread to this shape. `forms` says which other shapes will do."""
    try:
        spread = np.broadcast_to(np.asarray(values, dtype=float), shape)
    except (TypeError, ValueError):
        raise InputError(f"The {name} must be one number, or {forms}.") from None
    if not ((spread >= 0) & (spread <= most)).all():
        raise InputError(f"The {name} must be from 0 to {most:,} everywhere.")
    return spread
