"""Turn whatever a user gives as a prior into a `Prior`. The library and the command line share this."""

import difflib
import inspect
import re
from collections.abc import Callable, Mapping
from typing import Any

from unseen.core.wording import shown
from unseen.errors import InputError
from unseen.exact.protocols import Prior
from unseen.priors.adapters import Independent, LogWeights, SciPyPrior, WeightTable
from unseen.priors.families import Between, Binomial, Flat, NegBinomial, Poisson, Power, Uniform
from unseen.priors.socks import Baath
from unseen.priors.syntax import parse_call

_FAMILIES: dict[str, Callable[..., Prior]] = {
    family.__name__.lower(): family for family in (Between, Binomial, Poisson, NegBinomial, Uniform, Power, Flat, Baath)
}
_NAMED = re.compile(r"\s*(\w{1,40})\s*[:=~](.*)", re.DOTALL)


def as_prior(given: Any) -> Prior:
    """
    >>> as_prior("pairs: poisson(13); singletons: uniform(0, 9)")
    pairs: poisson(13), singletons: uniform(0, 9)
    """
    if isinstance(given, Prior):
        return given
    if isinstance(given, str):
        return _from_text(given)
    if isinstance(given, Mapping):
        if given and all(isinstance(key, str) and key.isidentifier() for key in given):
            return Independent({name: as_prior(prior) for name, prior in given.items()})
        return WeightTable(given)
    if hasattr(given, "logpmf") and hasattr(given, "support") and not hasattr(getattr(given, "dist", None), "pdf"):
        table = getattr(given, "dist", given)
        if hasattr(table, "xk"):  # made from a list of values, which no search would find
            values = table.xk + given.support()[0] - table.xk.min()
            return WeightTable(dict(zip(values.tolist(), table.pk.tolist(), strict=True)))
        return SciPyPrior(given)
    if callable(given) and not isinstance(given, type):
        return LogWeights(given)
    raise InputError(
        f'Cannot use {shown(given)} as a prior. Give text such as "poisson(30)", a {{value: weight}} table, '
        "a discrete SciPy distribution, or a function that returns log weights."
    )


def _from_text(text: str) -> Prior:
    named = [_NAMED.fullmatch(part) for part in re.split(r";|(?<=\)),|(?<=flat),", text[:1000])]
    if all(named) and len({match[1] for match in named if match}) == len(named):
        return Independent({match[1]: _from_call(match[2]) for match in named if match})
    return _from_call(text)


def _from_call(text: str) -> Prior:
    name, positional, named = parse_call(text)
    if name not in _FAMILIES:
        close = difflib.get_close_matches(name, _FAMILIES, 1)
        hint = f"Did you mean {_usage(close[0])}? " if close else ""
        raise InputError(f"There is no prior called {name!r}. {hint}Choose from: {', '.join(map(_usage, _FAMILIES))}.")
    try:
        inspect.signature(_FAMILIES[name]).bind(*positional, **named)
    except TypeError:
        raise InputError(f"The prior {shown(text)} has the wrong values. Write {_usage(name)}.") from None
    return _FAMILIES[name](*positional, **named)


def _usage(name: str) -> str:
    names = list(inspect.signature(_FAMILIES[name]).parameters)
    return f"{name}({', '.join(names)})" if names else name
