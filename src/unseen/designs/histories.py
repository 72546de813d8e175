"""Capture histories: who was caught on which occasion."""

import re
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace
from functools import cached_property
from typing import Any, ClassVar

from unseen.core import validation as check
from unseen.core.distribution import Distribution
from unseen.core.exhibits import Details
from unseen.core.notes import Note, NoteKind
from unseen.core.wording import plural
from unseen.designs.captures.closure import Closure
from unseen.designs.captures.design import CaptureDesign, CaptureModel
from unseen.designs.captures.expected import Expected
from unseen.designs.captures.graphs import DependentLists, draw_lists
from unseen.designs.captures.logit import OCCASIONS, LogitTerms
from unseen.designs.captures.sampled import Sampled
from unseen.designs.captures.shapes import SHAPES
from unseen.designs.captures.simulation import logit_captures, tallied, textbook_captures
from unseen.designs.captures.table import MOST_OCCASIONS, CaptureTable, checked_histories, checked_losses
from unseen.designs.captures.textbook import Textbook
from unseen.designs.checks import Tally, misfit_notes
from unseen.designs.design import Seed
from unseen.designs.lists import MOST_LISTS, Lists
from unseen.errors import InputError
from unseen.exact.protocols import Observation
from unseen.priors.beta import Beta, as_detection

_TEXTBOOK = ("M0", "Mt", "Mb", "Mh")
# Beforehand, the departures are independent, and occasions are as likely to differ as not. A response is a little less
# likely: the data seldom tell it from occasion effects, so its probability mostly sets the width of every interval.
_INDIVIDUALS_DIFFER, _RESPONDS = 0.5, 0.4
_DEPARTURES = {"columns": "occasions differ", "shape": "individuals differ", "response": "capture changes behaviour"}


class Histories(CaptureDesign):
    """Each of N individuals is caught or missed on each occasion; those never caught leave no history.

    The chance of capture may differ between occasions (t), after a first capture (b) and between individuals (h). The
    likelihood is the multinomial probability of the frequencies, the same event under every model.

    Parameters
    ----------
    histories
        The frequency of each history, as {"0110": 3}, or a list with one history per individual.
    model
        "M0", "Mt", "Mb", "Mh", "Mtb", "Mth", "Mbh", "Mtbh" or, for 3 to 5 lists, "dependent". Left out, the first eight
        are averaged by their evidence, with several shapes for the differences between individuals.
    detection
        A known rate (M0), one per occasion (Mt), or a prior such as "beta(2, 5)".
    lost
        How many with each history were not released after their last capture. They are in `histories` too.
    names
        A name for each occasion.

    Examples
    --------
    >>> import unseen
    >>> unseen.estimate(Histories({"10": 19, "01": 15, "11": 4}, "M0"), prior="uniform(50, 500)").median()
    120
    """

    layout = "read_histories"
    column = "occasion"
    if_improper = "The histories cannot rule out a huge population that is hard to catch."
    families: ClassVar = {
        name: LogitTerms(OCCASIONS if "t" in name else None, response="b" in name, shape="any" if "h" in name else None)
        for name in (*_TEXTBOOK, "Mtb", "Mth", "Mbh", "Mtbh")
    }

    def __init__(
        self, histories: Any, model: str | None = None, detection: Any = None, *, lost: Any = None, names: Any = None
    ) -> None:
        self.histories = checked_histories(histories, "Histories")
        self.lost, self.names = checked_losses(lost, self.histories) or None, self._checked_names(names)
        self.detection = as_detection(detection, "occasion")
        self._table = table = CaptureTable(self.histories, self.lost or {})
        self.occasions, self.seen, self.gone = table.columns, int(table.seen), int(table.losses.sum())
        self.marked = self.seen - self.gone
        self.model = self._checked_model(self._model_called(model))

    @classmethod
    def read(cls, source: Any, **options: Any) -> "Histories | Lists":  # type: ignore[override]
        """Read a file or data frame. With no `model`, columns that have no order in time are taken as `Lists`.

        Parameters
        ----------
        source
            A file or a data frame.
        options
            The design's own, and those of `ReadOptions`.

        Returns
        -------
        Histories or Lists

        Examples
        --------
        >>> import pandas as pd
        >>> Histories.read(pd.DataFrame({"history": ["110", "011", "100"], "frequency": [4, 2, 9]})).seen
        15
        """
        found = super().read(source, **options)
        is_plain = found.model is None and found.detection is None and not found.lost
        if not (is_plain and found.sheet and not found.sheet.ordered and 2 <= found.occasions <= MOST_LISTS):
            return found
        lists = Lists(found.histories, names=found.names)
        said = Note(
            NoteKind.READING,
            "The columns have no order in time, so they were treated as lists, as `unseen lists` does. If they are "
            "occasions, name them occasion1, occasion2 and so on.",
        )
        description = re.sub(r"(\d) occasions; occasions in", r"\1 lists; lists in", found.sheet.description, count=1)
        lists.sheet, lists.remarks = replace(found.sheet, description=description), (*found.remarks, said)
        return lists

    def _checked_model(self, model: str | None) -> str | None:
        if model == "dependent" and (not 3 <= self.occasions <= 5 or self.detection is not None or self.lost):
            raise InputError(
                f"The dependent model takes 3 to 5 lists (there are {self.occasions}), no `detection` and no losses."
            )
        if self.occasions == 1 and model not in (None, *_TEXTBOOK):
            raise InputError(f"Model {model} needs at least two occasions.")
        if isinstance(self.detection, tuple):
            check.same_length("detection", self.detection, "each history", range(self.occasions))
            if None in self.detection:
                raise InputError(f"Occasion {self.detection.index(None) + 1} has no detection. Give one, from 0 to 1.")
        if self._is_known:
            implied = "Mt" if isinstance(self.detection, tuple) else "M0"
            if model not in (None, implied, "Mt"):
                raise InputError(
                    f"Known detection like this means model {implied}. For {model}, give a beta(a, b) prior."
                )
            return model or implied
        return "M0" if model is None and self.occasions == 1 else model

    @property
    def _is_known(self) -> bool:
        return isinstance(self.detection, float | tuple)

    @property
    def _is_textbook(self) -> bool:
        """The unknown Beta of Mt and Mh has no exact integral once animals are lost."""
        needs_logits = self.model in ("Mt", "Mh") and self.detection is None and self._table.gone.any()
        return self.model in _TEXTBOOK and not needs_logits

    @property
    def _level(self) -> Beta:
        return self.detection if isinstance(self.detection, Beta) else Beta()

    def _rivals(self) -> Sequence[str]:
        if self.model is None:
            return ["M0", "Mt"] if self.occasions == 2 else self._with_shapes(self.families)
        is_family = self.model in self.families and self.families[self.model].shape and not self._is_textbook
        return self._with_shapes([self.model]) if is_family else []

    @property
    def model_priors(self) -> Mapping[str, float]:
        def prior(terms: LogitTerms) -> float:
            shape = _INDIVIDUALS_DIFFER / len(SHAPES) if terms.shape else 1 - _INDIVIDUALS_DIFFER
            return shape * (_RESPONDS if terms.response else 1 - _RESPONDS)

        priors = {name: prior(self._terms(name)) for name in self.models}
        return {name: each / sum(priors.values()) for name, each in priors.items()}

    def _single(self) -> CaptureModel:
        if self.model == "dependent":
            return DependentLists(self._table, self._labels)
        return (
            Textbook(self._table, str(self.model), self.detection) if self._is_textbook else self._sampled(self._level)
        )

    @property
    def method(self) -> str:  # type: ignore[override]
        start = "The capture histories of a closed population were modelled as multinomial"
        if self.model == "dependent":
            return f"{start}, averaged over decomposable graphical models of dependence between the lists."
        return (
            f"{start}, {self._under_models}, in which detection is constant (0) or "
            "differs between occasions (t), after the first capture (b) or between individuals (h)."
        )

    @cached_property
    def variants(self) -> Mapping[str, Observation]:
        if self._is_known:
            return {}
        if self.detection and not (self.detection == Beta() and self.model in ("M0", "Mb")):
            return {"the default prior on detection": self.changed(detection=None)}
        return self._other_priors(separate_rates=self.model == "Mt")

    @property
    def _rests_on_independence(self) -> bool:
        return super()._rests_on_independence and not self._is_known

    def under(self, prior: Beta) -> "Histories | None":
        return self.changed(detection=prior) if self.model in ("M0", "Mb") and not self._is_known else None

    def _tallies(self, observed: Expected, expected: Expected) -> list[Tally]:
        catches = (each.overlaps.diagonal() for each in (observed, expected))
        return [
            Tally.by_times("Times caught", "caught {} time(s)", observed.by_times, expected.by_times),
            Tally("Occasion", "caught on {}", self._labels, *catches),
            Tally("First capture", "first caught on {}", self._labels, observed.new, expected.new),
        ]

    def _closure(self, total: Distribution) -> Closure | None:
        is_in_time = self.model != "dependent" and (not self.sheet or self.sheet.ordered)
        return Closure.test(*self._checked(total)) if self._can_check and is_in_time else None

    def notes(self, total: Distribution) -> Iterator[Note]:
        if self.model == "dependent":
            yield from super().notes(total)
        if self.occasions == 2 and not self._is_known and self.model not in ("M0", "Mt"):
            text = f"Two occasions cannot identify {self.model}, so the model and its priors decide the answer."
            if self.model is None:
                text = "Two occasions cannot identify Mb or Mh, so only M0 and Mt are weighed."
            yield Note(NoteKind.MODEL, text)
        if closure := self._closure(total):
            yield from closure.notes()
        if self._can_check:
            yield from misfit_notes(self._tallies(*self._checked(total)), self._advice)

    def details(self, total: Distribution, level: float) -> Details:
        details = self._details(total, _DEPARTURES)
        if not (closure := self._closure(total)):
            return details
        words = f"p = {closure.p_value:.2g}" if closure.p_value >= 0.001 else "p < 0.001"
        return replace(
            details,
            findings={
                **details.findings,
                "Test of closure": f"{words} (a small value means that animals came or went)",
            },
            record={**details.record, "closure": closure._asdict()},
        )

    @classmethod
    def simulate(
        cls, total: int, *, occasions: int, model: str | None = None, detection: Any = None, seed: Seed = None
    ) -> "Histories":
        """Histories from a known total, with unknown rates drawn from their prior.

        Parameters
        ----------
        total, occasions
            The number of individuals, and of occasions.
        model, detection
            As for `Histories`. Where `model` stands for several, one is drawn.
        seed
            For the same histories every time.

        Returns
        -------
        Histories

        Examples
        --------
        >>> Histories.simulate(50, occasions=3, model="M0", detection=1).histories
        {'111': 50}
        """
        occasions = check.whole_number(occasions, "The number of occasions", least=1, most=MOST_OCCASIONS)
        plan, random = cls({"1" * occasions: 0}, model, detection), check.generator(seed)
        total = check.whole_number(total, "The total", most=10**8 // occasions)
        if plan.models:
            plan = plan.models[random.choice(list(plan.models), p=list(plan.model_priors.values()))]
        if plan.model == "dependent":
            caught = draw_lists(total, occasions, random)
        elif isinstance(plan.parts[0], Sampled):
            caught = logit_captures(total, occasions, plan._terms(str(plan.model)), plan._level, random)
        else:
            caught = textbook_captures(total, occasions, str(plan.model), plan.detection, random)
        return cls(tallied(caught), model, detection)

    def __str__(self) -> str:
        model = f"model {self.model}" if self.model else f"averaged over {len(self.models)} models"
        detection = f"; detection {self.detection}" if self.detection is not None else ""
        occasions = plural(self.occasions, "list" if self.model == "dependent" else "occasion")
        lost = f", of which {self.gone:,} were not released" if self.gone else ""
        return f"{self.seen:,} seen on {occasions}{lost}; {model}{detection}"
