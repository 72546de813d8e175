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
    "core.notes": ["Note", "NoteKind"],
    "core.quantity": ["Quantity"],
    "decisions.comparison": ["compare"],
    "decisions.estimate_groups": ["estimate_groups"],
    "decisions.fit_groups": ["fit_groups"],
    "decisions.planning": ["plan"],
    "decisions.ranking": ["compare_sites"],
    "decisions.sensitivity": ["sensitivity"],
    "designs.counts": ["Counts"],
    "designs.histories": ["Histories"],
    "designs.kinds": ["Kinds"],
    "designs.likelihood": ["Likelihood"],
    "designs.lists": ["Lists"],
    "designs.recaptures": ["Recaptures"],
    "designs.removals": ["Removals"],
    "designs.serials": ["Serials"],
    "designs.socks": ["Socks"],
    "errors": ["ImpossibleDataError", "ImproperPosteriorError", "InputError", "UnseenError"],
    "estimation": ["estimate"],
    "exact.posterior": ["Posterior"],
    "exact.protocols": ["Observation", "Prior"],
    "models.distances": ["DistancesFit", "fit_distances", "simulate_distances"],
    "models.nmixture.fit": ["SitesFit"],
    "models.nmixture.model": ["fit_sites"],
    "models.nmixture.simulation": ["simulate_sites"],
    "models.occupancy": ["OccupancyFit", "fit_occupancy"],
    "models.open": ["OpenFit", "fit_open", "simulate_open"],
    "models.spatial": ["SpatialFit", "fit_spatial", "simulate_spatial"],
    "present.plots": ["plot"],
    "present.report": ["report"],
    "priors.beta": ["Beta"],
    "priors.continuous": ["Continuous"],
    "priors.counting": ["Binomial", "NegBinomial", "Poisson"],
    "priors.families": ["Between", "Flat", "Power", "Uniform"],
    "priors.socks": ["Baath"],
    "regression.fit": ["Fit"],
}

if TYPE_CHECKING:
    from unseen.core.distribution import Distribution as Distribution
    from unseen.core.notes import Note as Note
    from unseen.core.notes import NoteKind as NoteKind
    from unseen.core.quantity import Quantity as Quantity
    from unseen.decisions.comparison import compare as compare
    from unseen.decisions.estimate_groups import estimate_groups as estimate_groups
    from unseen.decisions.fit_groups import fit_groups as fit_groups
    from unseen.decisions.planning import plan as plan
    from unseen.decisions.ranking import compare_sites as compare_sites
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
    from unseen.models.distances import DistancesFit as DistancesFit
    from unseen.models.distances import fit_distances as fit_distances
    from unseen.models.distances import simulate_distances as simulate_distances
    from unseen.models.nmixture.fit import SitesFit as SitesFit
    from unseen.models.nmixture.model import fit_sites as fit_sites
    from unseen.models.nmixture.simulation import simulate_sites as simulate_sites
    from unseen.models.occupancy import OccupancyFit as OccupancyFit
    from unseen.models.occupancy import fit_occupancy as fit_occupancy
    from unseen.models.open import OpenFit as OpenFit
    from unseen.models.open import fit_open as fit_open
    from unseen.models.open import simulate_open as simulate_open
    from unseen.models.spatial import SpatialFit as SpatialFit
    from unseen.models.spatial import fit_spatial as fit_spatial
    from unseen.models.spatial import simulate_spatial as simulate_spatial
    from unseen.present.plots import plot as plot
    from unseen.present.report import report as report
    from unseen.priors.beta import Beta as Beta
    from unseen.priors.continuous import Continuous as Continuous
    from unseen.priors.counting import Binomial as Binomial
    from unseen.priors.counting import NegBinomial as NegBinomial
    from unseen.priors.counting import Poisson as Poisson
    from unseen.priors.families import Between as Between
    from unseen.priors.families import Flat as Flat
    from unseen.priors.families import Power as Power
    from unseen.priors.families import Uniform as Uniform
    from unseen.priors.socks import Baath as Baath
    from unseen.regression.fit import Fit as Fit
else:
    __all__, __getattr__ = on_first_use(__name__, _HOMES)
    __dir__ = __all__.copy


Displayed.render = lambda result: import_module("unseen.present.report").notebook_card(result)
