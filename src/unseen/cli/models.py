"""The commands of the fitted models."""

from typing import Any

from unseen.cli.distances import distances
from unseen.cli.fits import occupancy, sites
from unseen.cli.open import open_
from unseen.cli.spatial import spatial

COMMANDS: list[Any] = [sites, occupancy, distances, spatial, open_]
