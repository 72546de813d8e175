"""A fitted model in words."""

from unseen.core.wording import percent
from unseen.formulas.formula import Formula
from unseen.regression.posterior import CoefficientPosterior
from unseen.regression.protocol import FittedModel
from unseen.version import __version__


def settings_in_words(model: FittedModel) -> str:
    """What does not depend on the answer."""
    *others, last = (f"the {each.parameter.on_link} {_depends(each.formula)}" for each in model.predictors.values())
    formulas = f"{', '.join(others)}, and {last}" if others else last
    return f"The model is the {model.label}. {model.story} T{formulas[1:]}."


def model_in_words(posterior: CoefficientPosterior) -> str:
    if len(posterior.branches) == 1:
        return f"{settings_in_words(posterior.model)} It takes this form: {posterior.leading.variant.label}."
    pairs = zip(posterior.branches, posterior.shares.tolist(), strict=True)
    forms = "; ".join(f"{branch.variant.label} ({_weight(share)})" for branch, share in pairs)
    return f"{settings_in_words(posterior.model)} These forms are weighted by their evidence: {forms}."


def priors_in_words(posterior: CoefficientPosterior) -> str:
    model = posterior.model
    sentences = [posterior.prior.describe(list(model.predictors.values()))]
    sentences += dict.fromkeys(scalar.prior for variant in model.variants for scalar in variant.scalars)
    if model.factors:
        sentences.append("The standard deviation of each random effect has an exponential prior with mean 1.")
    priors = [variant.prior for variant in model.variants]
    if len(set(priors)) > 1:
        shares = "; ".join(f"{each.label}, {percent(each.prior / sum(priors))}" for each in model.variants)
        sentences.append(f"Beforehand the forms have these weights: {shares}.")
    elif len(priors) > 1:
        sentences.append("The forms are equally likely beforehand.")
    return " ".join(sentences)


def methods_paragraph(posterior: CoefficientPosterior, seed: int, conclusion: str) -> str:
    methods = " and ".join(sorted({draws.method for _, draws in posterior.sampled}))
    sentences = [
        f"We fitted a Bayesian model with unseen {__version__}.",
        model_in_words(posterior),
        priors_in_words(posterior),
        "The unseen individuals were summed out of the likelihood with no upper bound, and coefficients were drawn by "
        f"{methods} ({posterior.effective:,.0f} effective draws, seed {seed}).",
    ]
    if nesting := posterior.leading.density.nesting:
        name = posterior.model.factors[nesting.factor].name
        sentences.append(f"The random effect of {name} was integrated out by adaptive quadrature.")
    return " ".join([*sentences, conclusion])


def _weight(share: float) -> str:
    return "under 0.1%" if share < 0.001 else percent(min(share, 0.9999))


def _depends(formula: Formula) -> str:
    return f"follows the formula {formula.text.strip(' ~')}" if formula.names else "is constant"
