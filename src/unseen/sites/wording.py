"""The model in words."""

from unseen.exact.distribution import Distribution
from unseen.exact.values import percent, plural
from unseen.sites.posterior import Posterior
from unseen.sites.predictor import Predictor
from unseen.version import __version__


def model_in_words(posterior: Posterior) -> str:
    records = posterior.records
    if len(posterior.branches) == 1:
        families = posterior.leading.model.family.label
    else:
        weighted = zip(posterior.branches, posterior.shares, strict=True)
        *others, last = (f"{branch.model.family.label} ({_weight(share)})" for branch, share in weighted)
        families = f"{', '.join(others)} or {last}, weighted by evidence"
    return (
        f"The model is the {records.design.label}. {records.design.story} Abundance is {families}. "
        f"Log abundance {_depends(records.abundance)}, and the logit of detection {_depends(records.detection)}."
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
        f"{priors_in_words(posterior)} Each site's abundance was summed out of the likelihood with no upper bound, and "
        f"coefficients were drawn by {methods} ({posterior.effective:,.0f} effective draws, seed {seed}). "
        f"The total over {covered}"
        f" is conditional on the data and includes the uncertainty in the coefficients: its posterior median is "
        f"{total.median():,} ({percent(level)} equal-tailed credible interval {low:,} to {high:,})."
    )


def _weight(share: float) -> str:
    return "under 0.1%" if share < 0.001 else percent(min(share, 0.9999))


def _depends(predictor: Predictor) -> str:
    formula = predictor.encoding.formula
    return f"follows the formula {formula.text.strip(' ~')}" if formula.names else "is constant"
