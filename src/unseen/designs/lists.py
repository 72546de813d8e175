"""Overlapping lists, or observers who search the same ground: multiple systems estimation."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace
from functools import cached_property, partial
from itertools import combinations
from typing import Any, ClassVar

import numpy as np

from unseen.core import validation as check
from unseen.core.distribution import Distribution
from unseen.core.exhibits import Details, Row
from unseen.core.notes import Note
from unseen.core.wording import percent, plural
from unseen.designs.captures.design import CaptureDesign, CaptureModel
from unseen.designs.captures.expected import Expected
from unseen.designs.captures.graphs import DependentLists, draw_lists
from unseen.designs.captures.logit import LISTS, LogitTerms
from unseen.designs.captures.sampled import Sampled
from unseen.designs.captures.simulation import logit_captures, tallied, textbook_captures
from unseen.designs.captures.table import CaptureTable, checked_histories, reordered
from unseen.designs.captures.textbook import Textbook
from unseen.designs.checks import Tally, misfit_notes
from unseen.designs.design import Seed
from unseen.errors import InputError
from unseen.exact.protocols import Observation
from unseen.exact.rates import Rate
from unseen.priors.beta import Beta

MOST_LISTS = 12
_MOST_LINKS_SHOWN = 6
_DEPARTURES = {"shape": "individuals differ", "links": "lists are linked"}


class Lists(CaptureDesign):
    """Each of N individuals is on some of the lists, or on none. The lists have no order.

    Lists differ in size. Individuals may be uneven, so that some are easier for every list to find, and two lists may
    be linked, as when one refers cases to the other.

    Parameters
    ----------
    histories
        How many are on each combination of 2 to 12 lists, as {"101": 17}, or a list with one entry per individual.
    model
        "independent", "uneven", "linked" or "linked uneven". Left out, all four are averaged by their evidence, with
        several shapes of unevenness. For 3 to 5 lists, "dependent" averages over decomposable graphs instead.
    names
        A name for each list.

    Examples
    --------
    >>> import unseen
    >>> cases = Lists({"100": 69, "010": 55, "001": 63, "110": 21, "101": 17, "011": 18, "111": 28}, "independent")
    >>> unseen.estimate(cases).interval()
    (351, 435)
    """

    layout = "read_lists"
    column = "list"
    if_improper = "The lists overlap too little to rule out a huge population."
    families: ClassVar = {
        "independent": LogitTerms(LISTS),
        "uneven": LogitTerms(LISTS, shape="any"),
        "linked": LogitTerms(LISTS, links=True),
        "linked uneven": LogitTerms(LISTS, links=True, shape="any"),
    }

    def __init__(self, histories: Any, model: str | None = None, *, names: Any = None) -> None:
        self.histories = checked_histories(histories, "Lists")
        self.names, self.model = self._checked_names(names), self._model_called(model)
        given = CaptureTable(self.histories, {})
        self.lists, self.seen = given.columns, int(given.seen)
        if not 2 <= self.lists <= MOST_LISTS:
            cure = (
                "With one, `unseen kinds` can use how often each case is on it."
                if self.lists == 1
                else "Merge the smallest."
            )
            raise InputError(f"Give 2 to {MOST_LISTS} lists, not {self.lists}. {cure}")
        if self.model == "dependent" and not 3 <= self.lists <= 5:
            raise InputError(f"The dependent model takes 3 to 5 lists, but there are {self.lists}.")
        if self.lists == 2 and self.model not in (None, "independent"):
            raise InputError(
                f"Two lists cannot identify the model {self.model}. Leave out `model`; `sensitivity` then shows what "
                "dependence between them would do."
            )
        self.model = "independent" if self.lists == 2 else self.model
        # Seeded sampling would otherwise let the order of the columns change the last digits.
        self._order = given.canonical_order()
        self._table = CaptureTable(reordered(self.histories, self._order), {})
        self.marked, self.gone = self.seen, 0

    @property
    def _labels(self) -> Sequence[str]:
        given = super()._labels
        return [given[column] for column in self._order]

    def _rivals(self) -> Sequence[str]:
        if self.model is None:
            return self._with_shapes(self.families)
        return (
            self._with_shapes([self.model]) if self.model in self.families and self.families[self.model].shape else []
        )

    def _single(self) -> CaptureModel:
        if self.model == "dependent":
            return DependentLists(self._table, self._labels)
        return Textbook(self._table, "Mt", None) if self.model == "independent" else self._sampled(Beta())

    @property
    def method(self) -> str:  # type: ignore[override]
        start = "The overlaps between the lists were modelled as multinomial"
        if self.model == "dependent":
            return f"{start}, averaged over decomposable graphical models of dependence between them."
        if self.model == "independent":
            return f"{start}, with the lists independent and a rate for each."
        return (
            f"{start}, with a logit for each list, {self._under_models}. Uneven means "
            "a random effect for each individual, and linked a log-linear term for each pair of lists."
        )

    @cached_property
    def variants(self) -> Mapping[str, Observation]:
        return self._other_priors(separate_rates=self.model == "independent")

    def rates(self, total: Distribution) -> Mapping[str, Rate]:
        """None: each list's completeness is among the details."""
        return {}

    @property
    def _pairs(self) -> list[str]:
        """In the table's order, but each worded in the user's."""
        pairs = map(sorted, combinations(zip(self._order, self._labels, strict=True), 2))
        return [f"{one} and {other}" for (_, one), (_, other) in pairs]

    def _tallies(self, observed: Expected, expected: Expected) -> list[Tally]:
        pairs = np.triu_indices(self.lists, 1)
        return [
            Tally.by_times("Number of lists", "on {} of the lists", observed.by_times, expected.by_times),
            Tally("Pair of lists", "on both {}", self._pairs, observed.overlaps[pairs], expected.overlaps[pairs]),
        ]

    def notes(self, total: Distribution) -> Iterator[Note]:
        if self.model == "dependent":
            yield from super().notes(total)
        if self._can_check:
            yield from misfit_notes(self._tallies(*self._checked(total)), self._advice)

    def details(self, total: Distribution, level: float) -> Details:
        details, answer = self._details(total, _DEPARTURES), total.summary(level)

        def completeness(cases: float) -> dict[str, float]:
            ends = {"median": "median", "low": "high", "high": "low"}
            return {end: cases / max(answer[opposite], 1) for end, opposite in ends.items()}

        unlisted, complete = {end: n - self.seen for end, n in answer.items()}, completeness(self.seen)
        findings = {
            "Never seen": "{median:,} ({low:,} to {high:,}) unlisted".format(**unlisted)
            + f", beside the {self.seen:,} listed",
            "Completeness": "{} ({} to {}) are on at least one list".format(*map(percent, complete.values())),
        }
        sizes = sorted(zip(self._order, self._labels, self._table.catches, strict=True))
        each = [{"list": name, "cases": int(n), **completeness(n)} for _, name, n in sizes]
        if self.names or self.sheet:
            findings["Lists"] = ", ".join(name for _, name, _ in sizes)
        links = self._links(total, level)
        tables: dict[str, Sequence[Row]] = {"Each list, and the share of the total that it holds": each}
        if links:
            strongest = ", the strongest" if len(links) > _MOST_LINKS_SHOWN else ""
            tables[f"Odds ratios if the lists are linked{strongest}"] = links[:_MOST_LINKS_SHOWN]
        return replace(
            details,
            findings=findings | dict(details.findings),
            tables=tables | dict(details.tables),
            appendix=partial(
                dict, details.appendix(), **({"All links": links} if len(links) > _MOST_LINKS_SHOWN else {})
            ),
            record={"unlisted": unlisted, "completeness": complete, "lists": each, "links": links, **details.record},
        )

    def _links(self, total: Distribution, level: float) -> list[Row]:
        """The odds ratio between each two lists for one individual, under the models with links; strongest first."""
        linked = [
            (share.weight, model.links(share.total))
            for share, model in self._shares(total).values()
            if isinstance(model, Sampled) and model.joint.terms.links
        ]
        if not linked:
            return []
        weights = np.concatenate([np.full(draws.shape[1], weight) for weight, draws in linked])
        levels = [0.5, (1 - level) / 2, (1 + level) / 2]
        logs = np.quantile(np.hstack([draws for _, draws in linked]), levels, 1, weights=weights, method="inverted_cdf")
        return [
            {"link": self._pairs[at], **dict(zip(("median", "low", "high"), np.exp(logs[:, at]).tolist(), strict=True))}
            for at in np.argsort(-np.abs(logs[0]))
        ]

    @classmethod
    def simulate(cls, total: int, *, lists: int, model: str | None = None, seed: Seed = None) -> "Lists":
        """Lists from a known total, with their rates and links drawn from the prior.

        Parameters
        ----------
        total, lists
            The number of individuals, and of lists.
        model
            As for `Lists`. Where it stands for several, one is drawn.
        seed
            For the same lists every time.

        Returns
        -------
        Lists

        Examples
        --------
        >>> Lists.simulate(500, lists=3, seed=1).seen <= 500
        True
        """
        lists = check.whole_number(lists, "The number of lists", least=2, most=MOST_LISTS)
        plan, random = cls({"1" * lists: 0}, model), check.generator(seed)
        total = check.whole_number(total, "The total", most=10**8 // lists)
        drawn = str(random.choice(list(plan.models), p=list(plan.model_priors.values())) if plan.models else plan.model)
        if drawn == "dependent":
            return cls(tallied(draw_lists(total, lists, random)), model)
        if drawn == "independent":
            return cls(tallied(textbook_captures(total, lists, "Mt", None, random)), model)
        return cls(tallied(logit_captures(total, lists, plan._terms(drawn), Beta(), random)), model)

    def __str__(self) -> str:
        model = f"model {self.model}" if self.model else f"averaged over {len(self.models)} models"
        return f"{self.seen:,} on {plural(self.lists, 'list')}; {model}"
