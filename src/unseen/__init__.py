"""How many are there, given that I saw only some?

>>> import unseen
>>> unseen.estimate(unseen.Socks(odd=11)).interval()
(24, 81)
"""

from importlib import import_module
from typing import TYPE_CHECKING, Any

from unseen.designs.counts import Counts
from unseen.designs.histories import Histories
from unseen.designs.likelihood import Likelihood
from unseen.designs.recaptures import Recaptures
from unseen.designs.removals import Removals
from unseen.designs.serials import Serials
from unseen.designs.socks import Socks
from unseen.display import Displayed
from unseen.errors import ImpossibleDataError, ImproperPosteriorError, InputError, UnseenError
from unseen.estimation import estimate
from unseen.exact.distribution import Distribution
from unseen.exact.posterior import Posterior
from unseen.exact.protocols import Observation, Prior
from unseen.priors.beta import Beta
from unseen.priors.families import Between, Binomial, Flat, NegBinomial, Poisson, Power, Uniform
from unseen.priors.socks import Baath
from unseen.version import __version__

if TYPE_CHECKING:
    from unseen.decisions.comparison import compare
    from unseen.decisions.planning import plan
    from unseen.decisions.sensitivity import sensitivity
    from unseen.groups import estimate_groups
    from unseen.present.plots import plot
    from unseen.present.report import report
    from unseen.sites import compare_sites, fit_groups, fit_sites, simulate_sites

# These load on first use, to keep start-up short.
_LATER = {
    "compare": "decisions.comparison",
    "plan": "decisions.planning",
    "sensitivity": "decisions.sensitivity",
    "estimate_groups": "groups",
    "plot": "present.plots",
    "report": "present.report",
    **dict.fromkeys(["compare_sites", "fit_groups", "fit_sites", "simulate_sites"], "sites"),
}

__all__ = [
    "Baath", "Beta", "Between", "Binomial", "Counts", "Distribution", "Flat", "Histories", "ImpossibleDataError",
    "ImproperPosteriorError", "InputError", "Likelihood", "NegBinomial", "Observation", "Poisson", "Posterior", "Power",
    "Prior", "Recaptures", "Removals", "Serials", "Socks", "Uniform", "UnseenError", "__version__", "compare",
    "compare_sites", "estimate", "estimate_groups", "fit_groups", "fit_sites", "plan", "plot", "report", "sensitivity",
    "simulate_sites",
]  # fmt: skip


def __getattr__(name: str) -> Any:
    if name not in _LATER:
        raise AttributeError(f"module 'unseen' has no attribute {name!r}")
    return getattr(import_module(f"unseen.{_LATER[name]}"), name)


def __dir__() -> list[str]:
    return __all__


Displayed.render = lambda result: import_module("unseen.present.report").notebook_card(result)
