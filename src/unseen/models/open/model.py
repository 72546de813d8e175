"""The Jolly–Seber model (Jolly, 1965; Seber, 1965): its options, formulas and priors."""

from collections.abc import Sequence
from dataclasses import replace
from itertools import product
from math import prod
from typing import Any, Self

import numpy as np
from scipy.special import logit

from unseen.core.validation import choose, flat_list, number
from unseen.errors import InputError
from unseen.formulas.formula import Formula
from unseen.models.open.checks import open_discrepancies
from unseen.models.open.fit import OpenFit
from unseen.models.open.likelihood import StudyBatch
from unseen.models.open.population import ARRIVALS, CATCHABILITY_SD, INITIAL, SURVIVAL, TRANSIENTS, TRAP_RESPONSE
from unseen.models.open.study import OCCASION, TIME, Study, read_study
from unseen.regression.parameters import DETECTION, Parameter, Variant
from unseen.regression.predictor import Predictor, build_predictor
from unseen.regression.protocol import Batch, Discrepancies, FittedModel
from unseen.regression.request import Request
from unseen.tables import ReadOptions, Table

_PARAMETERS = (
    Parameter(INITIAL, "log", "Residents on the first occasion", level_sd=3.0, slopes_sd=1.0, called="first number"),
    Parameter(
        ARRIVALS, "log", "Arrivals in a usual interval", level_sd=3.0, slopes_sd=1.0, called="number of arrivals"
    ),
    Parameter(SURVIVAL, "logit", "Survival over a usual interval", level_sd=1.5, slopes_sd=1.5),
    Parameter(DETECTION, "logit", "Chance of capture", level_sd=1.7, slopes_sd=1.5),
)
# Effects of occasions alone would pull every year toward the average, and so flatten a real trend.
_DRIFTING = f"{TIME} + (1|{OCCASION})"
# On the link scale, for each standard deviation of the times: from first to last, the odds may well triple.
_DRIFT = 0.3

_LIKELY_DETECTION = 0.3  # the centre of its prior, which then reaches the 2% of a large fishery

# Each alone, and its odds beforehand against the textbook model.
_UNEQUAL = Variant("unequal", "unequal catchability", (CATCHABILITY_SD,), prior=1)
_RESPONSE = Variant("response", "a response to capture", (TRAP_RESPONSE,), prior=0.5)
_PASSING = Variant("transients", "transients", (TRANSIENTS,), prior=0.5)
_TEXTBOOK = Variant("equal", "animals alike")


def fit_open(
    data: object,
    survival: str | None = None,
    detection: str | None = None,
    *,
    arrivals: str | None = None,
    detection_varies: str | None = None,
    trap_response: str | None = None,
    transients: str | None = None,
    times: Sequence[float] | None = None,
    **options: Any,
) -> OpenFit:
    """Estimate how many marked and unmarked animals were alive on each occasion, while animals come and go.

    Parameters
    ----------
    data
        A file, a data frame or an animals × occasions array of capture histories, as for `Histories.read`.
    survival, detection, arrivals
        Formulas as in R, for the logit of survival over a usual interval, the logit of the chance of capture, and the
        log of the mean number that arrive in a usual interval. They can use `occasion`, `time`, `year`, and the columns
        of a `covariates` file with a row for each occasion. Left out, each is "time + (1|occasion)", which varies as
        far as the data show.
    detection_varies
        Whether some animals are easier to catch than others: "yes", "no", or "auto" to weigh both by their evidence.
        Left out it is "auto", unless `detection` is given, when it is "no".
    trap_response
        Whether capture changes an animal's chance on the next occasion, with the same choices and default.
    transients
        Whether some animals only pass through. Left out it is "auto", unless `survival` is given.
    times
        When each occasion was, in years or any other unit, if the file does not say. They are otherwise evenly spaced.
    options
        `seed`, `level`, `draws` and `coefficient_prior` as for `fit_sites`, and any of `unseen.tables.ReadOptions`.

    Returns
    -------
    OpenFit
        Its `total` is the number alive on the last occasion.

    Examples
    --------
    >>> import unseen
    >>> study = unseen.simulate_open(5, initial=200, arrivals=60, survival=0.7, detection=0.5)
    >>> fit = fit_open(study, survival="1", detection="1", arrivals="1")
    >>> low, high = fit.total.interval()
    >>> low < study.attrs["alive"][-1] < high
    True
    """
    given = {SURVIVAL: survival, DETECTION: detection, ARRIVALS: arrivals, "times": times}
    given |= {"detection_varies": detection_varies, "trap_response": trap_response, "transients": transients}
    fit: OpenFit = Request.of(JollySeber, **given, **options).fit_source(data)
    return fit


class OpenSettings:
    def __init__(
        self,
        survival: str | None = None,
        detection: str | None = None,
        arrivals: str | None = None,
        detection_varies: str | None = None,
        trap_response: str | None = None,
        transients: str | None = None,
        times: Any = None,
    ) -> None:
        texts = {INITIAL: "1", ARRIVALS: arrivals, SURVIVAL: survival, DETECTION: detection}
        self.formulas = {name: Formula(name, _DRIFTING if text is None else text) for name, text in texts.items()}
        self.unnamed = {name for name, text in texts.items() if text is None}
        choices = product(
            _choices(_PASSING, "transients", transients, survival),
            _choices(_RESPONSE, "trap_response", trap_response, detection),
            _choices(_UNEQUAL, "detection_varies", detection_varies, detection),
        )
        self.variants = [
            _combined([*unequal, *response, *passing])
            for passing, response, unequal in choices
            if not (response and unequal)
        ]
        if not self.variants:
            raise InputError('`detection_varies` and `trap_response` cannot both be "yes". Make one of them "auto".')
        self.times = (
            None if times is None else [number(time, "One of the `times`") for time in flat_list(times, "`times`")]
        )
        if self.times and (np.diff(self.times) <= 0).any():
            raise InputError("The `times` must rise. Give when each occasion was, as in 0 1 3, and not the intervals.")


def _choices(departure: Variant, option: str, choice: str | None, formula: str | None) -> list[list[Variant]]:
    """Without the departure, with it, or both. Whoever writes a formula gets that model, unless they ask for more."""
    usual = "auto" if formula is None else "no"
    choices: dict[str, list[list[Variant]]] = {"auto": [[], [departure]], "no": [[]], "yes": [[departure]]}
    return choose(option, usual if choice is None else choice, choices)


def _combined(departures: Sequence[Variant]) -> Variant:
    if not departures:
        return _TEXTBOOK
    return Variant(
        "-".join(each.name for each in departures),
        " and ".join(each.label for each in departures),
        tuple(scalar for each in departures for scalar in each.scalars),
        prod(each.prior for each in departures),
    )


class JollySeber(FittedModel):
    function, fit_type, settings_type = "fit_open", OpenFit, OpenSettings
    label = "Jolly–Seber model"
    story = (
        "A Poisson number of animals arrives between occasions. Each stays until it dies or leaves for good, and is "
        "caught on each occasion independently, whether it is marked or not."
    )
    total_label = "Number alive"
    ids = ("the study",)
    is_curved = True

    def __init__(self, study: Study, settings: OpenSettings) -> None:
        self.study, self.batch, self.variants = study, StudyBatch(study), settings.variants
        self.description, self.notes = study.description, study.notes
        self.data = (self.function, study.seen.tobytes(), study.lost.tobytes(), study.numbers.tobytes())
        self.predictors = {each.name: self._predictor(each, settings) for each in _PARAMETERS}

    @classmethod
    def read(cls, table: Table, reading: ReadOptions, settings: OpenSettings) -> Self:
        return cls(read_study(table, reading, settings.times), settings)

    def batches(self, variant: Variant) -> Sequence[Batch]:
        return [self.batch]

    def discrepancies(self, rng: np.random.Generator) -> Discrepancies:
        return open_discrepancies(self.study, self.batch)

    def _predictor(self, parameter: Parameter, settings: OpenSettings) -> Predictor:
        """Survival and arrivals take their covariates from the occasion that opens the interval."""
        name, occasions = parameter.name, self.study.occasions
        formula, rows = settings.formulas[name], len(self.batch.rows[name])
        with formula.blamed():
            columns = {each: occasions.covariate(each, rows) for each in formula.names}
        predictor = build_predictor(
            parameter, formula, columns, occasions.place, np.ones(rows, bool), self._centre(name)
        )
        if name in settings.unnamed and name != ARRIVALS:
            return replace(predictor, firm_terms={TIME: _DRIFT / float(columns[TIME].std())})
        return predictor

    def _centre(self, name: str) -> float:
        """Of the prior on a predictor's average. Half of the animals then survive an interval of average length."""
        study, intervals = self.study, self.study.occasions.intervals
        centres = {
            INITIAL: np.log(study.catches.mean() / _LIKELY_DETECTION),
            ARRIVALS: np.log((study.new[1:].sum() + 1) / intervals.sum() / _LIKELY_DETECTION),
            SURVIVAL: logit(0.5 ** (1 / intervals.mean())),
            DETECTION: logit(_LIKELY_DETECTION),
        }
        return float(centres[name])
