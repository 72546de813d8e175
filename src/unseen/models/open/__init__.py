"""Marked animals over years: the Jolly–Seber model, in which animals arrive and leave between occasions."""

from unseen.models.open.fit import OpenFit
from unseen.models.open.model import fit_open
from unseen.models.open.simulation import simulate_open

__all__ = ["OpenFit", "fit_open", "simulate_open"]
