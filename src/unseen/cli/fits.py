"""The command for many sites."""

from typing import Annotated, Any, Literal

from cyclopts import Parameter

import unseen
from unseen.cli.options import USUAL_OUTPUT, By, Job, Output, Reading
from unseen.errors import InputError
from unseen.tables import ReadOptions

Formula = Annotated[str, Parameter(allow_leading_hyphen=True)]  # as in -1 + forest


def sites(
    file: str,
    /,
    *,
    abundance: Formula = "1",
    detection: Formula = "1",
    design: Literal["counts", "removal", "presence"] = "counts",
    family: Literal["auto", "poisson", "negbinomial", "zip"] = "auto",
    coefficient_prior: str | None = None,
    per: str | None = None,
    change: tuple[str, str] | None = None,
    predict: str | None = None,
    drop_missing: bool = False,
    draws: int | None = None,
    seed: int = 0,
    jobs: int | None = None,
    by: By = None,
    output: Output = USUAL_OUTPUT,
    reading: Reading = None,
) -> Job:
    """The total over many sites, with covariates.

    Example: unseen sites examples/birds.csv --abundance "elevation + forest" --detection wind

    Parameters
    ----------
    file
        A wide or long survey table, or - for standard input.
    abundance
        A formula, as in R, for the log of a site's mean abundance.
    detection
        A formula for the logit of one animal's chance of detection.
    design
        Repeated counts, removal passes, or presence and absence.
    family
        How abundance varies between sites; auto weighs all three by their evidence.
    coefficient_prior
        A prior for every coefficient, such as "normal(0, 2)". The default is scaled to the data.
    per
        Also give a total for each value of this column, such as region or year.
    change
        The two values of that column between which to give the change.
    predict
        A file of new sites to predict. The table that is written is then theirs.
    drop_missing
        Leave out visits and sites that lack a covariate.
    draws
        The least number of effective draws.
    seed
        The same seed gives the same output.
    jobs
        How many processes fit the groups, or -1 for all.
    """
    if by and (per or predict):
        raise InputError("--by gives one row per group, so it cannot go with --per or --predict.")
    if jobs is not None and by is None:
        raise InputError("--jobs shares out the groups of --by. Add --by, or leave it out.")
    if change and not per:
        raise InputError("--change needs --per, to name the column, as in --per year --change 2023 2024.")
    read = reading or ReadOptions()
    options: dict[str, Any] = {
        "data": file,
        "abundance": abundance,
        "detection": detection,
        "design": design,
        "family": family,
        "coefficient_prior": coefficient_prior,
        "seed": seed,
        "level": output.level,
        "draws": draws,
        "drop_missing": drop_missing,
        "per": per,
        **vars(read),
    }

    def summarise(fit: Any) -> Any:
        from unseen.present.sites import fit_summary, with_prediction

        summary = fit_summary(fit, change or ())
        spelling = {"missing": read.missing, "decimal": read.decimal, "dates": read.dates}
        return with_prediction(summary, fit.predict(predict, **spelling)) if predict else summary

    inputs = tuple(path for path in (file, read.covariates, predict) if path)
    if by is not None:
        options |= {"by": by, "jobs": jobs, "sensitivity": output.report is not None}
        return Job(lambda: unseen.fit_groups(**options), output, inputs, grouped=options)
    return Job(lambda: unseen.fit_sites(**options), output, inputs, summarise if predict or per else None)


COMMANDS: list[Any] = [sites]
