"""Spatial capture–recapture: density from animals that are known apart and caught at known places."""

from unseen.models.spatial.fit import SpatialFit
from unseen.models.spatial.model import fit_spatial
from unseen.models.spatial.simulation import simulate_spatial

__all__ = ["SpatialFit", "fit_spatial", "simulate_spatial"]
