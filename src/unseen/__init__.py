"""How many are there, given that I saw only some?

>>> import unseen
>>> unseen.estimate(unseen.Socks(odd=11)).interval()
(24, 81)
"""

from importlib import import_module
from typing import TYPE_CHECKING

from unseen.display import Displayed
from unseen.lazy import on_first_use
from unseen.version import __version__ as __version__

_HOMES = {
    "core.distribution": ["Distribution"],
    "decisions.comparison": ["compare"],
    "decisions.planning": ["plan"],
    "decisions.sensitivity": ["sensitivity"],
    "designs.counts": ["Counts"],
    "designs.histories": ["Histories"],
    "designs.likelihood": ["Likelihood"],
    "designs.kinds": ["Kinds"],
    "designs.lists": ["Lists"],
    "designs.recaptures": ["Recaptures"],
    "designs.removals": ["Removals"],
    "designs.serials": ["Serials"],
    "designs.socks": ["Socks"],
    "errors": ["ImpossibleDataError", "ImproperPosteriorError", "InputError", "UnseenError"],
    "estimation": ["estimate"],
    "exact.posterior": ["Posterior"],
    "exact.protocols": ["Observation", "Prior"],
    "groups": ["estimate_groups"],
    "present.plots": ["plot"],
    "present.report": ["report"],
    "priors.beta": ["Beta"],
    "priors.continuous": ["Continuous"],
    "priors.families": ["Between", "Binomial", "Flat", "NegBinomial", "Poisson", "Power", "Uniform"],
    "priors.socks": ["Baath"],
    "sites": ["SitesFit", "compare_sites", "fit_groups", "fit_sites", "simulate_sites"],
}

if TYPE_CHECKING:
    from unseen.core.distribution import Distribution as Distribution
    from unseen.decisions.comparison import compare as compare
    from unseen.decisions.planning import plan as plan
    from unseen.decisions.sensitivity import sensitivity as sensitivity
    from unseen.designs.counts import Counts as Counts
    from unseen.designs.histories import Histories as Histories
    from unseen.designs.kinds import Kinds as Kinds
    from unseen.designs.likelihood import Likelihood as Likelihood
    from unseen.designs.lists import Lists as Lists
    from unseen.designs.recaptures import Recaptures as Recaptures
    from unseen.designs.removals import Removals as Removals
    from unseen.designs.serials import Serials as Serials
    from unseen.designs.socks import Socks as Socks
    from unseen.errors import ImpossibleDataError as ImpossibleDataError
    from unseen.errors import ImproperPosteriorError as ImproperPosteriorError
    from unseen.errors import InputError as InputError
    from unseen.errors import UnseenError as UnseenError
    from unseen.estimation import estimate as estimate
    from unseen.exact.posterior import Posterior as Posterior
    from unseen.exact.protocols import Observation as Observation
    from unseen.exact.protocols import Prior as Prior
    from unseen.groups import estimate_groups as estimate_groups
    from unseen.present.plots import plot as plot
    from unseen.present.report import report as report
    from unseen.priors.beta import Beta as Beta
    from unseen.priors.continuous import Continuous as Continuous
    from unseen.priors.families import Between as Between
    from unseen.priors.families import Binomial as Binomial
    from unseen.priors.families import Flat as Flat
    from unseen.priors.families import NegBinomial as NegBinomial
    from unseen.priors.families import Poisson as Poisson
    from unseen.priors.families import Power as Power
    from unseen.priors.families import Uniform as Uniform
    from unseen.priors.socks import Baath as Baath
    from unseen.sites import SitesFit as SitesFit
    from unseen.sites import compare_sites as compare_sites
    from unseen.sites import fit_groups as fit_groups
    from unseen.sites import fit_sites as fit_sites
    from unseen.sites import simulate_sites as simulate_sites
else:
    __all__, __getattr__ = on_first_use(__name__, _HOMES)
    __dir__ = __all__.copy


Displayed.render = lambda result: import_module("unseen.present.report").notebook_card(result)
