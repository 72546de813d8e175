"""What `Histories` and `Lists` share: named models of one table, their average, and the check of their fit."""

import re
from abc import abstractmethod
from collections.abc import Hashable, Iterable, Mapping, Sequence
from dataclasses import replace
from functools import cached_property, partial
from typing import Any, ClassVar, Self

import numpy as np

from unseen.core import validation as check
from unseen.core.distribution import Distribution
from unseen.core.exhibits import Details, Exhibit, Graph
from unseen.core.wording import percent, shown
from unseen.designs.averaging import Averaged, Share
from unseen.designs.captures.expected import Expected
from unseen.designs.captures.graphs import DependentLists
from unseen.designs.captures.logit import INDIVIDUALS, LINKS, RESPONSE, LogitCaptures, LogitTerms
from unseen.designs.captures.sampled import Sampled
from unseen.designs.captures.shapes import SHAPES
from unseen.designs.captures.table import CaptureTable
from unseen.designs.captures.textbook import Textbook, recaptures_of
from unseen.designs.checks import Tally, fit_record
from unseen.designs.design import Design, Product
from unseen.designs.integrated import sampling_error
from unseen.designs.two_lists import INDEPENDENCE, with_odds_ratios
from unseen.errors import InputError
from unseen.exact.protocols import Observation
from unseen.priors.beta import Beta

CaptureModel = Textbook | Sampled | DependentLists

_FEW_RECAPTURES = 4
_UNSEEN_ALIKE = (
    "Those never seen are the hard-to-find end of the same population as those seen. No data can reveal a group that "
    "is all but impossible to find; `sensitivity` varies how much individuals are expected to differ."
)


class CaptureDesign(Product, Design):
    """A model's name is that of a family, followed by a shape if individuals differ, as in "Mth, graded"."""

    families: ClassVar[Mapping[str, LogitTerms]]  # a `shape` stands for any of them
    column: ClassVar[str]  # what one is called
    histories: dict[str, int]
    seen: int
    model: str | None
    names: tuple[str, ...] | None
    _table: CaptureTable
    _individuals = INDIVIDUALS

    @abstractmethod
    def _rivals(self) -> Sequence[str]:
        """The models to average over; none if `model` names just one."""

    @abstractmethod
    def _single(self) -> CaptureModel:
        """The likelihood under the one model that is named."""

    @abstractmethod
    def _tallies(self, observed: Expected, expected: Expected) -> list[Tally]: ...

    @classmethod
    def _with_shapes(cls, families: Iterable[str]) -> list[str]:
        shapes = [f", {shape}" for shape in SHAPES]
        return [family + ending for family in families for ending in (shapes if cls.families[family].shape else [""])]

    @classmethod
    def _model_called(cls, given: str | None) -> str | None:
        plain = [*cls.families, "dependent"]
        known = {name.lower(): name for name in (*plain, *cls._with_shapes(cls.families))}
        model = known.get(" ".join(str(given).lower().replace(",", ", ").split()))
        if given is not None and model is None:
            raise InputError(f"There is no model called {shown(given)}. Choose from: {', '.join(plain)}.")
        return model

    def _checked_names(self, names: Any) -> tuple[str, ...] | None:
        if names is None:
            return None
        texts = tuple(map(str, check.flat_list(names, "`names`")))
        check.same_length("names", texts, "each history", next(iter(self.histories)))
        return texts

    @property
    def _labels(self) -> Sequence[str]:
        given = self.names or (self.sheet.occasions if self.sheet else None)
        return given or [f"{self.column} {place}" for place in range(1, self._table.columns + 1)]

    @cached_property
    def models(self) -> Mapping[str, Self]:
        return {name: self.changed(model=name) for name in self._rivals()}

    @cached_property
    def parts(self) -> Sequence[Any]:
        return [Averaged(self.models, self.model_priors) if self.models else self._single()]

    @property
    def low(self) -> float:  # type: ignore[override]
        return self._table.seen

    @property
    def _names(self) -> Sequence[str]:
        return [*self.models] or [str(self.model)]

    @property
    def _under_models(self) -> str:
        under = "averaged by their evidence over the models" if self.models else "under the model"
        names = [re.sub(", (.*)", r" (\1)", name) for name in self._names]
        return f"{under} {', '.join(names)}"

    def _terms(self, model: str) -> LogitTerms:
        family, _, shape = model.partition(", ")
        return replace(self.families.get(family, LogitTerms()), shape=shape or None, individuals=self._individuals)

    def _sampled(self, level: Beta) -> Sampled:
        return Sampled(LogitCaptures(self._table, self._terms(str(self.model)), level))

    @property
    def _has_shapes(self) -> bool:
        return any(self._terms(name).shape for name in self._names)

    @property
    def data(self) -> Mapping[Hashable, int]:
        return {(CaptureTable, frozenset(self.histories.items()), frozenset(getattr(self, "lost", None) or ())): 1}

    def _other_priors(self, separate_rates: bool) -> Mapping[str, Observation]:
        if self.model == "dependent":
            return {"a quarter of the prior's weight": DependentLists(self._table, self._labels, weight=0.25)}
        # Any prior on detection acts like a recapture or two, which shows where there are few real ones.
        scarce = self._table.recaptures.sum() <= _FEW_RECAPTURES
        plain = not any(self._terms(name).response or self._has_shapes for name in self._names)
        if self._table.columns > 1 and plain and (scarce or separate_rates):
            return {"the recaptures alone": recaptures_of(self._table)}
        return {}

    @property
    def _rests_on_independence(self) -> bool:
        return self._table.columns == 2 and not self._has_shapes

    @property
    def departures(self) -> Mapping[str, Observation]:
        table = self._table
        if self._rests_on_independence:
            released = table.catches - [table.losses[0], 0]
            return {} if table.gone.any() else with_odds_ratios(self, released, table.recaptures[1], self.column)
        spreads = INDIVIDUALS.rescaled("individuals") if self._has_shapes else {}
        return {name: self.changed(_individuals=spread) for name, spread in spreads.items()}

    def _shares(self, total: Distribution) -> dict[str, tuple[Share, CaptureModel]]:
        if not self.models:
            return {str(self.model): (Share(1.0, total), self.parts[0])}
        return {name: (share, self.models[name].parts[0]) for name, share in self.parts[0].shares(total).items()}

    def _checked(self, total: Distribution) -> tuple[Expected, Expected]:
        """The observed tallies, and those expected: each model's at its own median total, averaged by weight."""
        shares = self._shares(total).values()
        each = [model.expected(float(min(share.total.median(), 10**15))) for share, model in shares]
        weights = [share.weight for share, _ in shares]
        expected = Expected(*(np.average(tallies, axis=0, weights=weights) for tallies in zip(*each, strict=True)))
        return Expected.of(self._table.caught, self._table.frequencies), expected

    @property
    def _can_check(self) -> bool:
        return self._table.seen > 0 and self._table.columns > 1

    def _details(self, total: Distribution, departures: Mapping[str, str]) -> Details:
        """What both designs show. `departures` names the fields of `LogitTerms` whose weight of evidence is wanted."""
        findings, record = dict[str, str](), dict[str, Any]()
        shares = self._shares(total)
        if self.model is None and self._table.columns > 2:
            weights = {
                words: min(
                    1.0, sum(share.weight for name, (share, _) in shares.items() if getattr(self._terms(name), term))
                )
                for term, words in departures.items()
            }
            findings["Weight of evidence"] = "; ".join(f"{words} ({_rounded(n)})" for words, n in weights.items())
        if any(isinstance(model, Sampled) for _, model in shares.values()):
            atoms = total.atoms()[0]
            at = self.parts[0].weights_at(atoms) if self.models else {str(self.model): np.ones(len(atoms))}
            error = record["sampling_error"] = sampling_error(total, [(shares[name][1], at[name]) for name in shares])
            findings["Sampling error"] = f"{percent(error) if error >= 0.001 else 'under 0.1%'} of the median"
        assumptions = [_UNSEEN_ALIKE] if self._has_shapes else []
        if self._rests_on_independence:
            assumptions = [INDEPENDENCE.format(self.column)]
        details = Details(findings=findings, background=self._background, record=record, assumptions=assumptions)
        if not self._can_check:
            return details
        tallies = self._tallies(*self._checked(total))
        titles = " and by ".join(each.title.lower() for each in tallies)
        alt = f"Observed and expected numbers of individuals, by {titles}."
        return replace(
            details,
            tables={"Check of fit": tallies[0].rows()} if self._table.columns > 2 else {},
            appendix=partial(dict, {f"Check of fit, by {each.title.lower()}": each.rows() for each in tallies[1:]}),
            record=record | {"check": fit_record(tallies)},
            exhibits={"check": Exhibit("Check of fit", alt, partial(_graphs, tallies))},
        )

    @property
    def _background(self) -> dict[str, str]:
        terms = [self._terms(name) for name in self._names]
        if not any(each.shape or each.links or (each.response and each.columns) for each in terms):
            return {}
        spreads = {
            f"{self.column}s": next((each.columns for each in terms if each.columns), None),
            "links": LINKS if any(each.links for each in terms) else None,
            "individuals": self._individuals if self._has_shapes else None,
        }
        words = [f"the spread of {name} is {spread}" for name, spread in spreads.items() if spread]
        if any(each.response for each in terms):
            words.append(f"the response to capture is normal, with mean 0 and sd {RESPONSE:g}")
        return {"Priors on the logit scale": "; ".join(words)}

    @property
    def _advice(self) -> str:
        wider = (
            "Leave out `model`, to weigh the ways in which populations depart from it, and check"
            if self.model
            else "Check"
        )
        return f"{wider} for errors in matching, or for groups that should be estimated apart."


def _graphs(tallies: Sequence[Tally]) -> list[Graph]:
    return [tally.graph() for tally in tallies]


def _rounded(weight: float) -> str:
    return "over 99%" if weight > 0.99 else "under 1%" if weight < 0.01 else f"{weight:.0%}"
