"""The summary of one population's posterior."""

import inspect
import math
from collections.abc import Sequence
from functools import partial
from typing import Any

from unseen.core.exhibits import Row
from unseen.core.wording import as_arguments, figure, level_words, percent, with_interval
from unseen.decisions.answers import model_rows
from unseen.designs.design import Design
from unseen.exact.posterior import Posterior, RelativeEvidence
from unseen.exact.protocols import TOTAL, Observation
from unseen.present import population_charts
from unseen.present.alternatives import sensitivity_appendix
from unseen.present.details import with_details
from unseen.present.summary import Chart, Summary, headline, total_record, with_weight
from unseen.priors.beta import Beta
from unseen.version import __version__


def posterior_summary(posterior: Posterior, level: float) -> Summary:
    record: dict[str, Any] = {TOTAL: total_record(posterior, level)}
    facts, tables = inputs(posterior), dict[str, Sequence[Row]]()
    if len(posterior.unknowns) > 1:
        record |= {name: total_record(posterior[name], level) for name in posterior.unknowns}
        tables["Each unknown"] = [
            {"": name, **{column: _existing(each[column]) for column in ("median", "low", "high", "mean")}}
            for name, each in record.items()
        ]
        likeliest = posterior.maximum_likelihood()
        record["joint_mode"] = posterior.joint_mode()
        record["maximum_likelihood"] = {**vars(likeliest), "tied": len(likeliest.ties), "ties": likeliest.ties[:1000]}
        facts["Most probable"] = ", ".join(f"{name} {value:,}" for name, value in record["joint_mode"].items())
        facts["Maximum likelihood"] = str(likeliest)

    if models := model_rows(posterior, level):
        record["models"], tables["Models, weighted by their evidence"] = models, with_weight(models)
    if posterior.detection:
        levels = [0.5, (1 - level) / 2, (1 + level) / 2]
        record["detection"] = tables["Detection"] = [
            {"rate": name, **dict(zip(("median", "low", "high"), rate.quantiles(levels), strict=True))}
            for name, rate in posterior.detection.items()
        ]
    record |= {
        "prior": str(posterior.prior),
        "limits": posterior.limits,
        "data": facts.get("Data"),
        "read": facts.get("Read"),
        "log_evidence": float(posterior.log_evidence),
        "log_evidence_up_to_a_constant": isinstance(posterior.log_evidence, RelativeEvidence),
        "left_out": vars(posterior.left_out),
    }
    sentence = headline(posterior, level, noun(posterior))
    findings = {}
    if len(observations := posterior.model.observations) == 1 and (seen := observations[0].seen):
        record["never_seen"] = {end: value - seen for end, value in posterior.summary(level).items()}
        findings["Never seen"] = f"{with_interval(record['never_seen'])}, beside the {seen:,} seen"
    if len(posterior.detection) == 1:
        (rate,) = tables.pop("Detection")
        findings[rate["rate"][0].upper() + rate["rate"][1:]] = f"probability {with_interval(rate)}"
    background = {"Prior": facts.pop("Prior")} if posterior.given_prior is None else {}
    summary = Summary(
        sentence,
        facts,
        posterior.notes,
        tables,
        record,
        posterior.to_frame,
        _charts(posterior, level, sentence),
        posterior,
        partial(methods, posterior, level),
        partial(code, posterior),
        lambda: sensitivity_appendix(posterior, level) if posterior.observations else {},
        findings=findings,
        background=background,
    )
    return with_details(summary, posterior.details(level), level)


def noun(posterior: Posterior) -> str:
    designs = (each.noun for each in posterior.model.observations if isinstance(each, Design))
    return next(designs, Design.noun)


def inputs(posterior: Posterior) -> dict[str, str]:
    """What went into a posterior, in words."""
    model = posterior.model
    data = [str(observation) for observation in model.observations]
    parts = [f"{weight} × {name}".removeprefix("1 × ") for name, weight in model.total_weights.items() if weight]
    prior = posterior.given_prior if posterior.continuous else posterior.prior
    facts = {
        "Prior": f"{prior} (the default)" if posterior.given_prior is None else str(prior),
        "Limits": ", ".join(f"{name} at most {limit:,}" for name, limit in model.limits.items()),
        "Read": " | ".join(each.sheet.description for each in _designs(posterior) if each.sheet),
        "Data": " | ".join(data if len(data) <= 5 else [*data[:5], f"and {len(data) - 5:,} more"]),
        "Total": " + ".join(parts) if len(parts) > 1 and noun(posterior) == Design.noun else "",
    }
    return {name: words for name, words in facts.items() if words}


def likelihood_words(posterior: Posterior) -> str:
    return " ".join(dict.fromkeys(design.method for design in _designs(posterior))) or "The likelihood was our own."


def methods(posterior: Posterior, level: float) -> str:
    facts = inputs(posterior)
    median, low, high = map(figure, posterior.summary(level).values())
    if error := posterior.details(level).record.get("sampling_error"):
        inference, summed = (
            "Bayesian",
            (
                "Parameters without a closed-form integral were integrated by seeded importance sampling, with a "
                f"standard error of {percent(error)} of the median"
            ),
        )
    else:
        inference, summed = "exact Bayesian", f"The posterior was summed without sampling; {posterior.left_out}"
    return " ".join(
        [
            f"We estimated the total by {inference} inference with unseen {__version__}.",
            likelihood_words(posterior),
            f"The data were: {facts.get('Data', 'none')}.",
            f"The prior was {facts['Prior']}" + (f", with {facts['Limits']}." if "Limits" in facts else "."),
            f"{summed}.",
            f"Its median is {median} ({level_words(level)} equal-tailed credible interval {low} to {high}).",
        ]
    )


def code(posterior: Posterior) -> str:
    calls = [_call(observation) for observation in posterior.observations[:20]]
    if len(posterior.observations) > len(calls):
        calls.append("...")
    prior = posterior.given_prior and (posterior.given_prior.text or ...)
    arguments = ", ".join(calls) + as_arguments(prior=prior, limits=dict(posterior.limits) or None)
    return f"unseen.estimate({arguments.removeprefix(', ')})"


def _call(observation: Observation) -> str:
    if not isinstance(observation, Design):
        return f"{type(observation).__name__}(...)"
    parameters = inspect.signature(type(observation)).parameters
    values = {name: value for name, each in parameters.items() if (value := getattr(observation, name)) != each.default}
    arguments = as_arguments(**{name: str(n) if isinstance(n, Beta) else n for name, n in values.items()})
    return f"unseen.{type(observation).__name__}({arguments.removeprefix(', ')})"


def _designs(posterior: Posterior) -> list[Design]:
    return [observation for observation in posterior.observations if isinstance(observation, Design)]


def _existing(value: float) -> float | str:
    return value if math.isfinite(value) else "none"


def _charts(posterior: Posterior, level: float, sentence: str) -> dict[str, Chart]:
    quantity = "Total" if noun(posterior) == Design.noun else noun(posterior).capitalize()
    given: dict[str, Any] = {"posterior": posterior, "level": level, "quantity": quantity}
    charts = {
        "total": Chart(
            "The total",
            f"Bar chart of the probability of each total. {sentence}.",
            partial(population_charts.prior_and_posterior, **given),
        )
    }
    if posterior.observations and (len(posterior.unknowns) == 1 or posterior.before):
        alt = f"The prior, the likelihood and the posterior of the total, one above the other. {sentence}."
        draw = partial(population_charts.with_likelihood, **given)
        charts["likelihood"] = Chart("Prior, likelihood and posterior", alt, draw, in_report=False)
    if len(posterior.unknowns) == 2:
        names = " and ".join(posterior.unknowns)
        alt = f"Heat maps of the prior and posterior probability of each combination of {names}."
        charts["joint"] = Chart(names.capitalize(), alt, partial(population_charts.heat_maps, posterior=posterior))
    if sum(observation.steps for observation in posterior.observations) > 1:
        alt = f"How the estimate changed with each further observation. At the end: {sentence}."
        charts["visits"] = Chart("As the data came in", alt, partial(population_charts.step_by_step, **given))
    return charts
