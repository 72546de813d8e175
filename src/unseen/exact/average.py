"""Choose the solver for a model, and average over rival models by their evidence."""

import math
from collections.abc import Iterator, Mapping

from unseen.core.mixture import Mixture
from unseen.core.notes import Note, NoteKind
from unseen.core.wording import percent
from unseen.errors import ImpossibleDataError, ImproperPosteriorError
from unseen.exact.joint import solve_joint
from unseen.exact.line import Line
from unseen.exact.model import Model
from unseen.exact.protocols import Vague
from unseen.exact.rates import Rate
from unseen.exact.solution import LeftOut, Solution
from unseen.numerics.logspace import log_sum

_DROPPABLE = 0.01  # the weight, under the default prior, below which an improper model may be left out
_NEGLIGIBLE = 1e-4  # a model of less weight cannot move a rate that is given to three digits


def solve(model: Model) -> Solution:
    if rivals := model.rivals:
        return Average(model, rivals)
    return Line(model) if len(model.unknowns) == 1 else solve_joint(model)


class Average(Solution):
    """Rival models, each summed on its own and weighted by its prior probability times its evidence."""

    def __init__(self, model: Model, rivals: Mapping[str, Model]) -> None:
        self.model = model
        self.parts: dict[str, Solution] = {}
        improper = {}
        for name, rival in rivals.items():
            try:
                self.parts[name] = solve(rival)
            except ImproperPosteriorError as error:
                improper[name] = error
            except ImpossibleDataError:
                continue  # its weight is zero
        self.dropped = self._dropped(improper) if improper else {}
        if not self.parts:
            raise model.impossible()
        priors = next(each.model_priors for each in model.observations if each.models)
        whole = sum(prior for name, prior in priors.items() if name not in self.dropped)
        self.priors = {name: priors[name] / whole for name in self.parts}
        self._log_weights = {name: part.log_weight + math.log(self.priors[name]) for name, part in self.parts.items()}
        self.log_weight = float(log_sum(list(self._log_weights.values())))
        self.weights = {name: math.exp(each - self.log_weight) for name, each in self._log_weights.items()}
        self.left_out = LeftOut(
            sum(self.weights[name] * part.left_out.mass for name, part in self.parts.items()),
            all(part.left_out.is_bound for part in self.parts.values()),
        )

    def _dropped(self, improper: Mapping[str, ImproperPosteriorError]) -> dict[str, float]:
        """The weights under the default prior of the models that this prior makes improper, if all are slight."""
        model, weights = self.model, dict.fromkeys(improper, 1.0)
        if self.parts and model.prior != Vague():
            usual = Model(None, model.observations, model.limits)
            weights |= Average(usual, usual.rivals).weights
        name = max(improper, key=weights.__getitem__)
        if weights[name] >= _DROPPABLE:
            raise ImproperPosteriorError(f"Under model {name}: {improper[name]}")
        return {name: weights[name] for name in improper}

    def notes(self) -> Iterator[Note]:
        for name, weight in self.dropped.items():
            yield Note(
                NoteKind.MODEL,
                f"Model {name} is left out, because with this prior it has no upper end. Under the default prior its "
                f"weight is {percent(weight) if weight >= 0.001 else 'under 0.1%'}.",
            )

    def _marginal(self, name: str) -> Mixture:
        return Mixture([part.marginal(name) for part in self.parts.values()], list(self._log_weights.values()))

    def rates(self) -> dict[str, Rate]:
        """The rates that every model of any weight has, averaged."""
        weights = {name: weight for name, weight in self.weights.items() if weight > _NEGLIGIBLE}
        rates = [self.parts[name].rates() for name in weights]
        shared = [name for name in rates[0] if all(name in others for others in rates)]
        shares = [weight / sum(weights.values()) for weight in weights.values()]
        return {name: Rate.average([each[name] for each in rates], shares) for name in shared}
