"""Distance sampling: density from how far away each animal was seen."""

from unseen.models.distances.fit import DistancesFit
from unseen.models.distances.model import fit_distances
from unseen.models.distances.simulation import simulate_distances

__all__ = ["DistancesFit", "fit_distances", "simulate_distances"]
