"""What a reader of any fit must know before quoting its total."""

from collections.abc import Callable
from dataclasses import replace

import numpy as np

from unseen.core.notes import Note, NoteKind
from unseen.numerics.arrays import Array
from unseen.numerics.logspace import log
from unseen.regression.checks import FitCheck
from unseen.regression.posterior import CoefficientPosterior
from unseen.sampling.weights import normalise

# Small changes to the prior can be judged from the draws in hand; large ones would need a new fit.
_NUDGES = (({"width": 0.85}, {"width": 1.15}), ({"detection_shift": -0.3}, {"detection_shift": 0.3}))
# Warn when a small change of prior moves the top of the interval by more than 15%.
MAX_UPPER_LIMIT_RATIO = 1.15


def misfit(check: FitCheck) -> list[Note]:
    if not check.faults:
        return []
    *first, last = check.faults
    faults = f"{', '.join(first)}, and {last}" if first else last
    warning = "The total may be off by more than its interval says."
    return [Note(NoteKind.MISFIT, f"The model fits badly: {faults} than it expects. {warning} {check.advice}")]


def prior_decides(reason: str) -> Note:
    return Note(NoteKind.PRIOR, f"{reason}, so the prior decides much of the answer, above all its upper end.")


def upper_limit_ratio(posterior: CoefficientPosterior, upper_end: Callable[[Array], float], rounding: float) -> float:
    """The largest factor by which the answer's upper end, a function of the weights, differs between two priors."""
    predictors = {name: each for name, each in posterior.model.predictors.items() if each.size}
    inner = {name: np.hstack([draws.coefficients[name] for draws in posterior.parameters]) for name in predictors}

    def log_prior(**nudge: float) -> Array:
        """Of the coefficients, up to a constant."""
        prior = replace(posterior.prior, **nudge)
        scores = np.vstack([prior.adjusted_scores(each) @ inner[name] for name, each in predictors.items()])
        return np.asarray(-np.square(scores).sum(axis=0) / 2)

    without_prior = log(posterior.weights) - log_prior()
    ends = (sorted(upper_end(normalise(without_prior + log_prior(**nudge))) for nudge in pair) for pair in _NUDGES)
    return max(high / (low + rounding) for low, high in ends)
