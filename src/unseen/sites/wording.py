"""The model in words."""

from collections.abc import Sequence

from unseen.core.distribution import Distribution
from unseen.core.wording import percent, plural
from unseen.formulas.formula import Formula
from unseen.sites.designs import Design
from unseen.sites.families import Family
from unseen.sites.posterior import Posterior
from unseen.version import __version__

_SUMMED_OUT = "Each site's abundance was summed out of the likelihood with no upper bound"


def settings_in_words(
    design: Design, families: Sequence[Family], formulas: Sequence[Formula], shares: Sequence[float] = ()
) -> str:
    weights = [f" ({_weight(share)})" for share in shares] or [""] * len(families)
    *others, last = (family.label + weight for family, weight in zip(families, weights, strict=True))
    abundance = f"{', '.join(others)} or {last}, weighted by evidence" if others else families[0].label
    return (
        f"The model is the {design.label}. {design.story} Abundance is {abundance}. "
        f"Log abundance {_depends(formulas[0])}, and the logit of detection {_depends(formulas[1])}."
    )


def model_in_words(posterior: Posterior) -> str:
    families = [branch.model.family for branch in posterior.branches]
    return settings_in_words(posterior.records.design, families, posterior.records.formulas, posterior.shares.tolist())


def groups_paragraph(by: str, model: str, seed: int) -> str:
    return (
        f"We estimated abundance separately for each {by} with unseen {__version__}. {model} {_SUMMED_OUT}, and "
        f"coefficients were drawn by importance sampling (seed {seed}). Each total is conditional on the data and "
        "includes the uncertainty in the coefficients."
    )


def priors_in_words(posterior: Posterior) -> str:
    sentences = [posterior.leading.model.prior.describe(posterior.records)]
    sentences += [branch.model.family.prior for branch in posterior.branches if branch.model.family.prior]
    sentences += ["The families are equally likely beforehand."] * (len(posterior.branches) > 1)
    return " ".join(sentences)


def methods_paragraph(posterior: Posterior, total: Distribution, level: float, seed: int) -> str:
    records = posterior.records
    methods = " and ".join(sorted({draws.method for _, draws in posterior.sampled}))
    unvisited = int((records.visits == 0).sum())
    covered = plural(len(records.kept), "site") + f", {unvisited:,} of them never visited," * bool(unvisited)
    low, high = total.interval(level)
    return (
        f"We estimated abundance from {plural(records.visits.sum(), 'visit')} to "
        f"{plural(len(records.kept) - unvisited, 'site')} with unseen {__version__}. {model_in_words(posterior)} "
        f"{priors_in_words(posterior)} {_SUMMED_OUT}, and "
        f"coefficients were drawn by {methods} ({posterior.effective:,.0f} effective draws, seed {seed}). "
        f"The total over {covered}"
        f" is conditional on the data and includes the uncertainty in the coefficients: its posterior median is "
        f"{total.median():,} ({percent(level)} equal-tailed credible interval {low:,} to {high:,})."
    )


def _weight(share: float) -> str:
    return "under 0.1%" if share < 0.001 else percent(min(share, 0.9999))


def _depends(formula: Formula) -> str:
    return f"follows the formula {formula.text.strip(' ~')}" if formula.names else "is constant"
