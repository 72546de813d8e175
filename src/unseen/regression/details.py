"""What the outputs show of any fit."""

from itertools import pairwise
from typing import TYPE_CHECKING, Any

from unseen.core.exhibits import Details, Exhibit, Graph, Intervals, Row, Series, merged, records
from unseen.core.wording import figure, percent, with_interval
from unseen.regression.effects import covariates
from unseen.regression.regions import MOST_LISTED
from unseen.regression.summaries import scalar
from unseen.regression.totals import GroupTotals

if TYPE_CHECKING:
    from unseen.regression.fit import Fit

_MOST_CHANGES = 20
_MOST_IN_A_LINE = 6
_LEAST_SHOWN_WEIGHT = 0.001


def fit_details(fit: "Fit[Any]", change: tuple[str, str] | None) -> Details:
    parts = [_years(fit, fit.yearly, None if fit.per else change)] if fit.yearly else []
    parts += [_per(fit, fit.totals(), change)] if fit.per else []
    own = fit.own_details()
    trend = [_trend(fit)] if fit.has_trend else []
    return merged(*trend, own, *parts, _models(fit), _coefficients(fit), _workings(fit))


def _trend(fit: "Fit[Any]") -> Details:
    trend, chance = fit.trend.summary(fit.level), fit.trend.chance_of_decline
    median, low, high = (f"{value:+.1f}%" for value in trend.values())
    decline = "under 0.1%" if chance < 0.001 else percent(min(chance, 0.9999))
    findings = {"Trend": f"{median} {fit.trend_unit} ({low} to {high})", "Chance of a decline": decline}
    return Details(findings=findings, record={"trend": trend | {"chance_of_decline": chance}})


def _years(fit: "Fit[Any]", yearly: GroupTotals, change: tuple[str, str] | None) -> Details:
    table = fit.years
    first, *_, last = yearly
    rows = records(table.drop(columns=["mean", "sd"]))
    changes = [_change(yearly, *(change or (first, last)), fit.level)]

    def graph() -> Graph:
        median, low, high = (table[name].to_numpy(float) for name in ("median", "low", "high"))
        series = [Series("", table.index.to_numpy(), median, "line", low, high)]
        return Graph(yearly.column.capitalize(), fit.model.total_label, series)

    return Details(
        tables={
            f"Each {yearly.column}": [row | {yearly.column: str(row[yearly.column])} for row in rows],
            "Change": changes,
        },
        record={"years": rows, "changes": changes},
        exhibits={"years": Exhibit(f"Each {yearly.column}", "The median and interval of the total over time.", graph)},
        main_exhibit="years",
    )


def _per(fit: "Fit[Any]", totals: GroupTotals, change: tuple[str, str] | None) -> Details:
    """The change is between the two groups that were asked for, or else from each group to the next."""
    rows, title = records(totals.to_frame().rename_axis("group")), f"Total per {fit.per}"
    pairs = [change] if change else list(pairwise(totals)) if len(totals) <= _MOST_CHANGES else []
    changes = [_change(totals, before, after, fit.level) for before, after in pairs]
    unlike = [(*pair, *sites) for pair in pairs if (sites := totals.change(*pair).sites) and sites[0] != sites[1]]
    each = "; ".join(f"{row['group']} has {with_interval(row)}" for row in rows)
    alt = f"The median and interval of the total for each {fit.per}."
    return Details(
        findings={f"Per {fit.per}": each} if len(rows) <= _MOST_IN_A_LINE else {},
        assumptions=[
            f"The change from {before} to {after} is not like for like: the sites go from {some:,} to {others:,}."
            for before, after, some, others in unlike
        ],
        tables={title: rows, "Change": changes},
        record={"totals": rows, "changes": changes},
        exhibits={"totals": Exhibit(title, alt, lambda: Intervals(rows, "group", "Total"))},
    )


def _change(totals: GroupTotals, before: str, after: str, level: float) -> Row:
    change = totals.change(before, after)
    return {
        "from": before,
        "to": after,
        **change.difference.summary(level),
        **dict(zip(("ratio", "ratio_low", "ratio_high"), change.ratio, strict=True)),
        "chance_of_increase": change.chance_of_increase,
        "sites": change.sites and f"{change.sites[0]:,} to {change.sites[1]:,}",
    }


def _models(fit: "Fit[Any]") -> Details:
    labels = {branch.variant.name: branch.variant.label for branch in fit.posterior.branches}
    rows: list[dict[str, Any]] = [
        {"model": name, "weight": weight, **fit.answer_under(name)} for name, (weight, _) in fit.models.items()
    ]
    heaviest = sorted(rows, key=lambda row: -row["weight"])
    shown = [row | {"model": labels[row["model"]]} for row in heaviest if row["weight"] >= _LEAST_SHOWN_WEIGHT]
    names = dict.fromkeys(each.name for variant in fit.model.variants for each in variant.scalars)
    scalars = [{"name": name, **found.summary(fit.level)} for name in names if (found := scalar(fit.posterior, name))]
    return Details(
        tables={"Models, weighted by their evidence": shown} if len(labels) > 1 else {},
        appendix=lambda: {"Further parameters, in the models that have them": scalars},
        record={"models": rows, "scalars": scalars},
    )


def _coefficients(fit: "Fit[Any]") -> Details:
    table, background, record = fit.coefficients, {}, dict[str, Any]()
    if not fit.model.factors:  # with random effects, the maximum would take longer than the whole posterior
        likeliest = fit.maximum_likelihood()
        table = table.assign(ml=likeliest.coefficients["estimate"], ml_se=likeliest.coefficients["se"])
        record = {"max_log_likelihood": likeliest.log_likelihood, "aic": likeliest.aic}
        background["Maximum likelihood"] = (
            f"log likelihood {likeliest.log_likelihood:,.2f}, AIC {likeliest.aic:,.2f} "
            f"({likeliest.family}{'; at a boundary' if likeliest.at_boundary else ''})"
        )
    links = ", ".join(each.parameter.on_link for each in fit.model.predictors.values())
    rows = records(table)
    spreads, levels = (records(fit.spreads), records(fit.random_effects)) if fit.model.factors else ([], [])
    exhibits = {}
    if any(map(covariates, fit.model.predictors.values())):
        alt = "Each parameter against each of its covariates, with a band for the uncertainty."
        exhibits["effects"] = Exhibit("Effects of the covariates", alt, lambda: [each.graph() for each in fit.effects])
    return Details(
        background=background,
        tables={f"Coefficients ({links})": rows, "Standard deviation of each random effect": spreads},
        appendix=lambda: {"Each level's effect": levels if len(levels) <= MOST_LISTED else []},
        record={"formulas": fit.formulas, "coefficients": rows, "spreads": spreads, "random_effects": levels, **record},
        exhibits=exhibits,
    )


def _workings(fit: "Fit[Any]") -> Details:
    def check() -> list[dict[str, Any]]:
        return records(fit.check.statistics)

    alt = "How often each kind of record was observed, beside the range in surveys simulated from the fit."
    errors = fit.sampling_error
    sampling = (
        f"about ±{figure(errors['median'])} on the median and ±{figure(max(errors['low'], errors['high']))} on the "
        f"interval's ends, from {fit.effective_draws:,} effective draws (seed {fit.seed})"
    )
    formulas = "; ".join(f"{name} ~ {text.strip(' ~')}" for name, text in fit.formulas.items())
    only = f" ({fit.model.variants[0].label})" if len(fit.model.variants) == 1 else ""
    return Details(
        facts={"Read": fit.read, "Model": f"{fit.model.label}{only}; {formulas}"},
        background={"In full": fit.model_in_words, "Prior": fit.priors_in_words, "Sampling error": sampling},
        appendix=lambda: {"Check of fit": check()},
        record={
            "known": fit.known,
            "check": check,
            "log_evidence": fit.log_evidence,
            "effective_draws": fit.effective_draws,
            "sampling_error": errors,
            "seed": fit.seed,
            "prior": fit.priors_in_words,
            "read": fit.read,
        },
        exhibits={"check": Exhibit("Check of fit", alt, fit.check.graph)},
    )
