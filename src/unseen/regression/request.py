"""From a user's options and table to a fit."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from inspect import signature
from typing import Any, Self

from unseen.core.uncertain import checked_level
from unseen.core.validation import whole_number
from unseen.core.wording import as_arguments, shown
from unseen.errors import InputError
from unseen.progress import working
from unseen.regression.fit import Fit, stream
from unseen.regression.posterior import FEWEST_DRAWS, infer
from unseen.regression.priors import CoefficientPrior, parse_prior
from unseen.regression.protocol import FittedModel
from unseen.tables import ReadOptions, Table

MOST_DRAWS = 100_000


@dataclass(frozen=True)
class Request:
    """A model with checked options, ready for any table."""

    model: type[FittedModel]
    settings: Any
    prior: CoefficientPrior
    seed: int
    level: float
    draws: int | None
    per: str | None
    reading: ReadOptions
    arguments: Mapping[str, Any]
    """As they were given."""

    @classmethod
    def of(cls, model: type[FittedModel], /, **arguments: Any) -> Self:
        """Every model takes `coefficient_prior`, `seed`, `level`, `draws`, `per` and the options on reading."""
        usual = vars(ReadOptions())
        given = {name: value for name, value in arguments.items() if value is not None}
        reading = ReadOptions(**{name: given.pop(name) for name in usual if name in given})
        prior, seed = parse_prior(given.pop("coefficient_prior", None)), whole_number(given.pop("seed", 0), "The seed")
        level, draws, per = checked_level(given.pop("level", 0.95)), given.pop("draws", None), given.pop("per", None)
        if unknown := given.keys() - signature(model.settings_type).parameters.keys():
            hint = "No bound on abundance is needed." if "K" in unknown else f"See help(unseen.{model.function})."
            raise InputError(f"There is no option called {shown(min(unknown))}. {hint}")
        if not isinstance(per, str | None):
            raise InputError(f"The `per` option is {shown(per)}. Give the name of one column.")
        if draws is not None:
            draws = whole_number(draws, "The `draws` option", least=FEWEST_DRAWS, most=MOST_DRAWS)
        stated = {name: value for name, value in arguments.items() if usual.get(name) is None or value}
        return cls(model, model.settings_type(**given), prior, seed, level, draws, per, reading, stated)

    def call(self, function: str = "", /, **leading: Any) -> str:
        """The Python that makes this request."""
        arguments = as_arguments(**leading, **{**self.arguments, "seed": self.seed})
        return f"unseen.{function or self.model.function}({arguments.removeprefix(', ')})"

    @property
    def splitting(self) -> ReadOptions:
        return self.reading

    def load(self, source: object) -> Table:
        return self.model.load(source, self.reading)

    def split(self, table: Table, by: str) -> tuple[list[str], Iterable[Table | InputError]]:
        return self.model.split(table, by, self.reading)

    def fit_source(self, data: object, name: str = "data") -> Any:
        """Read and fit a file, a data frame or an array, which the public function knows by this name."""
        return self.fit(self.load(data), self.call(**{name: data}))

    @working("Fitting")
    def fit(self, table: Table, call: str = "") -> Fit[Any]:
        model = self.model.read(table, self.reading, self.settings)
        if self.per:
            model.groups(self.per)  # refuse a bad column before the work, not after
        posterior = infer(model, self.prior, self.draws, stream(self.seed, "coefficients"))
        return self.model.fit_type(posterior, self.level, self.seed, self.per, call)
