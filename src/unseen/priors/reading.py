"""Turn whatever a user gives as a prior into a `Prior`. The library and the command line share this."""

import difflib
import inspect
import math
import re
from collections.abc import Callable, Mapping
from numbers import Real
from typing import Any

from unseen.core.validation import flat_list
from unseen.core.wording import shown
from unseen.errors import InputError
from unseen.exact.continuous import ContinuousPrior, MixedPrior
from unseen.exact.protocols import TOTAL, Prior
from unseen.priors.adapters import Independent, LogWeights, SciPyPrior, WeightTable
from unseen.priors.beta import Beta
from unseen.priors.continuous import Continuous, SciPyContinuous, scipy_support
from unseen.priors.counting import Binomial, NegBinomial, Poisson
from unseen.priors.families import Between, Flat, Power, Uniform
from unseen.priors.socks import Baath
from unseen.priors.syntax import parse_call

_FAMILIES: dict[str, Callable[..., Prior | ContinuousPrior]] = {
    family.__name__.lower(): family
    for family in (Between, Binomial, Poisson, NegBinomial, Uniform, Power, Flat, Baath, Continuous, Beta)
}
_NAMED = re.compile(r"\s*(\w{1,40})\s*[:=~](.*)", re.DOTALL)


def as_prior(given: Any) -> Prior:
    """Check a prior in any form that `estimate` takes.

    >>> as_prior("pairs: poisson(13); singletons: uniform(0, 9)")
    pairs: poisson(13), singletons: uniform(0, 9)
    """
    prior = _any_prior(given)
    if isinstance(prior, ContinuousPrior):
        raise _not_whole(prior)
    return prior


def _any_prior(given: Any) -> Prior | ContinuousPrior:
    if isinstance(given, Prior | ContinuousPrior):
        return given
    if isinstance(given, str):
        return _from_text(given)
    if hasattr(given, "items") and hasattr(given, "index") and getattr(given, "ndim", None) == 1:
        return _from_series(given)
    if isinstance(given, Mapping):
        if given and all(isinstance(key, str) and key.isidentifier() for key in given):
            return _by_unknown({name: _any_prior(prior) for name, prior in given.items()})
        return WeightTable(given)
    if isinstance(given, list | tuple | range) or getattr(given, "ndim", None) == 1:
        return _from_list(given)
    if hasattr(given, "support") and hasattr(given, "cdf"):
        return _from_scipy(given)
    if callable(given) and not isinstance(given, type):
        return LogWeights(given)
    raise InputError(
        f'Cannot use {shown(given)} as a prior. Give text such as "poisson(30)", a {{value: weight}} table, '
        "a list of weights, a discrete SciPy distribution, or a function that returns log weights."
    )


def _not_whole(prior: ContinuousPrior) -> InputError:
    return InputError(
        f"The total is a whole number, but {prior} is continuous. "
        'Give a prior such as "between(20, 60)", or a discrete SciPy distribution.'
    )


def _by_unknown(priors: Mapping[str, Prior | ContinuousPrior]) -> Prior:
    continuous = {name: prior for name, prior in priors.items() if isinstance(prior, ContinuousPrior)}
    whole = {name: prior for name, prior in priors.items() if isinstance(prior, Prior)}
    if TOTAL in continuous:
        raise _not_whole(continuous[TOTAL])
    return MixedPrior(Independent(whole) if whole else None, continuous) if continuous else Independent(whole)


def _from_series(series: Any) -> Prior | ContinuousPrior:
    """A pandas Series of weights by value. empiricaldist's classes are such, but only its `Pmf` holds weights."""
    series = series.make_pmf() if hasattr(series, "make_pmf") else series
    if not series.index.is_unique:
        raise InputError("A value occurs twice in the index of the prior. Give each value one weight.")
    return _any_prior(dict(series.items()))


def _from_list(given: Any) -> Prior:
    weights = flat_list(given, "The prior")
    first, second = (float(each) if isinstance(each, Real) else 0.0 for each in [*weights, 0, 0][:2])
    counts_up = first > 1 and len(weights) > 2 and weights == [first + step for step in range(len(weights))]
    is_pair = first > 1 and len(weights) == 2 and second > first
    if isinstance(given, range) or counts_up or is_pair:
        raise InputError(
            f"A list is read as the weights of the totals 0, 1, 2 and so on, but {shown(given)} looks like the totals "
            'themselves. Write "uniform(low, high)", or a {value: weight} table.'
        )
    return WeightTable(dict(enumerate(weights)))


def _from_scipy(given: Any) -> Prior | ContinuousPrior:
    scipy_support(given)
    family = getattr(given, "dist", given)
    # In SciPy's new style every distribution has a density, which is infinite on the values of a discrete one.
    is_continuous = math.isfinite(given.pdf(given.median())) if hasattr(given, "icdf") else hasattr(family, "pdf")
    if is_continuous:
        return SciPyContinuous(given)
    if hasattr(family, "xk"):  # made from a list of values, which no search would find
        values = family.xk + given.support()[0] - family.xk.min()
        return WeightTable(dict(zip(values.tolist(), family.pk.tolist(), strict=True)))
    return SciPyPrior(given)


def _from_text(text: str) -> Prior | ContinuousPrior:
    named = [_NAMED.fullmatch(part) for part in re.split(r";|(?<=\)),|(?<=flat),", text[:1000])]
    if all(named) and len({match[1] for match in named if match}) == len(named):
        return _by_unknown({match[1]: _from_call(match[2]) for match in named if match})
    return _from_call(text)


def _from_call(text: str) -> Prior | ContinuousPrior:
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
