"""From a user's table to a fit."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any, TypeVar

from unseen.core.distribution import checked_level
from unseen.core.validation import flag, whole_number
from unseen.core.wording import as_arguments, shown
from unseen.errors import InputError
from unseen.formulas.formula import Formula
from unseen.progress import working
from unseen.sampling.importance import Goal
from unseen.sites.designs import DESIGNS, Design
from unseen.sites.families import FAMILIES, Family
from unseen.sites.fit import SitesFit, stream
from unseen.sites.posterior import FEWEST_DRAWS, default_goal, infer
from unseen.sites.priors import CoefficientPrior, parse_prior
from unseen.sites.records import build_records, refuse_unused_effort
from unseen.sites.totals import draw_total, site_groups
from unseen.tables import ReadOptions, Table, read_survey, read_table

MOST_DRAWS = 100_000

Choice = TypeVar("Choice")


def fit_sites(
    data: object,
    abundance: str = "1",
    detection: str = "1",
    design: str = "counts",
    family: str = "auto",
    coefficient_prior: str | None = None,
    seed: int = 0,
    **options: Any,
) -> SitesFit:
    """Estimate the number of animals over many sites, each visited several times.

    Parameters
    ----------
    data
        A file, a pandas or polars data frame, or a sites × visits array.
    abundance, detection
        Formulas as in R, for the log of a site's mean abundance and the logit of one animal's chance of detection.
    design
        "counts", "removal" or "presence".
    family
        "poisson", "negbinomial", "zip", or "auto" to weigh all three by their evidence.
    coefficient_prior
        Such as "normal(0, 2)", for every coefficient in the covariates' own units. The default is scaled to the data.
    seed
        The same seed gives the same result.
    options
        `level` (0.95) for the intervals in the tables; `draws`, the least number of effective draws (1,000 to 5,000
        by the size of the survey); `drop_missing` to leave out visits and sites that lack a covariate; `per`, a column
        whose groups of sites each get a total; and any of `unseen.tables.ReadOptions`.

    Examples
    --------
    >>> fit = fit_sites([[9, 8], [0, 0], [0, 1]])
    >>> fit.known, fit.total.cdf(9)
    (10, 0.0)
    """
    settings = checked_settings(abundance, detection, design, family, coefficient_prior, seed, **options)
    return settings.fit(read_table(data, settings.reading), settings.call("fit_sites", data=data))


def choose(option: str, name: object, choices: Mapping[str, Choice]) -> Choice:
    if not isinstance(name, str) or name not in choices:
        raise InputError(f"The `{option}` option is {shown(name)}. Use one of {', '.join(choices)}.")
    return choices[name]


@dataclass(frozen=True)
class Settings:
    """Checked settings, ready for any table."""

    formulas: tuple[Formula, Formula]
    design: Design
    families: list[Family]
    prior: CoefficientPrior
    seed: int
    level: float
    draws: int | None
    drop_missing: bool
    per: str | None
    reading: ReadOptions

    def call(self, function: str, **leading: Any) -> str:
        """These settings as Python source."""
        usual = vars(ReadOptions())
        arguments = as_arguments(
            **leading,
            **{formula.part: formula.text for formula in self.formulas},
            design=self.design.name,
            family=self.families[0].name if len(self.families) == 1 else "auto",
            coefficient_prior=self.prior.text,
            seed=self.seed,
            level=self.level,
            draws=self.draws,
            drop_missing=self.drop_missing or None,
            per=self.per,
            **{name: value for name, value in vars(self.reading).items() if usual[name] is None or value},
        )
        return f"unseen.{function}({arguments.removeprefix(', ')})"

    @working("Fitting")
    def fit(self, table: Table, call: str = "") -> SitesFit:
        survey = read_survey(table, self.reading, design=self.design.name, keys=[self.per] if self.per else [])
        effort = self.reading.named("effort")
        if effort or (effort is None and self.design.name == "removal"):
            refuse_unused_effort(survey, self.formulas[1], effort)
        records = build_records(survey, self.design, *self.formulas, self.drop_missing)
        if self.per:
            site_groups(records, self.per)  # refuse a bad column before the work, not after
        goal = Goal(self.draws, self.draws) if self.draws else default_goal(records)
        posterior = infer(records, self.families, self.prior, goal, stream(self.seed, "coefficients"))
        drawn = draw_total(posterior, stream(self.seed, "total"))
        return SitesFit(posterior, drawn, self.level, self.seed, self.per, call)


def checked_settings(
    abundance: str = "1",
    detection: str = "1",
    design: str = "counts",
    family: str = "auto",
    coefficient_prior: str | None = None,
    seed: int = 0,
    *,
    level: float = 0.95,
    draws: int | None = None,
    drop_missing: bool = False,
    per: str | None = None,
    **reading: Any,
) -> Settings:
    if unknown := reading.keys() - vars(ReadOptions()).keys():
        hint = "No bound on abundance is needed." if "K" in unknown else "See help(unseen.fit_sites)."
        raise InputError(f"There is no option called {shown(min(unknown))}. {hint}")
    if not isinstance(per, str | None):
        raise InputError(f"The `per` option is {shown(per)}. Give the name of one column.")
    families = {"auto": list(FAMILIES.values())} | {name: [each] for name, each in FAMILIES.items()}
    return Settings(
        (Formula("abundance", abundance), Formula("detection", detection)),
        choose("design", design, DESIGNS),
        choose("family", family, families),
        parse_prior(coefficient_prior),
        whole_number(seed, "The seed"),
        checked_level(level),
        None if draws is None else whole_number(draws, "The `draws` option", least=FEWEST_DRAWS, most=MOST_DRAWS),
        flag(drop_missing, "drop_missing"),
        per,
        ReadOptions(**reading),
    )
