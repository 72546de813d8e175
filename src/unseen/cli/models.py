"""The commands of the fitted models."""

from typing import Any

from unseen.cli.distances import distances
from unseen.cli.fits import occupancy, sites

COMMANDS: list[Any] = [sites, occupancy, distances]
