"""Choose the solver for a model, and average over rival models by their evidence."""

import math
from collections.abc import Mapping

from unseen.core.distribution import Mixture
from unseen.errors import ImpossibleDataError, ImproperPosteriorError
from unseen.exact.joint import solve_joint
from unseen.exact.line import Line
from unseen.exact.model import Model
from unseen.exact.rates import Rate
from unseen.exact.solution import LeftOut, Solution
from unseen.numerics.logspace import log_sum


def solve(model: Model) -> Solution:
    if rivals := model.rivals:
        return Average(model, rivals)
    return Line(model) if len(model.unknowns) == 1 else solve_joint(model)


class Average(Solution):
    """Rival models, equally probable beforehand, each summed on its own."""

    def __init__(self, model: Model, rivals: Mapping[str, Model]) -> None:
        self.model = model
        self.parts: dict[str, Solution] = {}
        for name, rival in rivals.items():
            try:
                self.parts[name] = solve(rival)
            except ImproperPosteriorError as error:
                raise ImproperPosteriorError(f"Under model {name}: {error}") from None
            except ImpossibleDataError:
                continue  # its weight is zero
        if not self.parts:
            raise model.impossible()
        log_weight = float(log_sum([part.log_weight for part in self.parts.values()]))
        self.weights = {name: math.exp(part.log_weight - log_weight) for name, part in self.parts.items()}
        self.log_weight = log_weight - math.log(len(rivals))
        self.left_out = LeftOut(
            sum(self.weights[name] * part.left_out.mass for name, part in self.parts.items()),
            all(part.left_out.is_bound for part in self.parts.values()),
        )

    def _marginal(self, name: str) -> Mixture:
        parts = self.parts.values()
        return Mixture([part.marginal(name) for part in parts], [part.log_weight for part in parts])

    def rates(self) -> dict[str, Rate]:
        """The rates that every model has, averaged."""
        rates = [part.rates() for part in self.parts.values()]
        shared = [name for name in rates[0] if all(name in others for others in rates)]
        return {name: Rate.average([each[name] for each in rates], list(self.weights.values())) for name in shared}
