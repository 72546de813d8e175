"""A prior times some likelihoods, as one function of named unknowns within limits."""

import math
from collections.abc import Mapping, Sequence
from itertools import combinations

import numpy as np

from unseen.core.notes import Note
from unseen.core.wording import shown
from unseen.errors import ImpossibleDataError, ImproperPosteriorError, InputError
from unseen.exact.protocols import TOTAL, Factor, Observation, Prior, Vague
from unseen.numerics.arrays import Array
from unseen.numerics.logspace import by_table
from unseen.numerics.search import Range, size

MOST_UNKNOWNS = 5  # with more, even 17 values of each would pass the limit on cells


class Model:
    """Methods take one float array per unknown, in the order of `unknowns`; the arrays broadcast."""

    def __init__(self, prior: Prior | None, observations: Sequence[Observation], limits: Mapping[str, int]) -> None:
        for observation in observations:
            prior = observation.adapt(prior)
        self.prior = prior or Vague()
        self.observations = tuple(observations)
        self.factors: tuple[Factor, ...] = (*observations, self.prior)
        self.opaque = any(factor.opaque for factor in self.factors)
        self.costly = any(factor.costly for factor in self.factors)
        self.total_weights, self._alias = _unknowns(self.factors)
        self.unknowns = tuple(self.total_weights)
        self.limits = {self.name(name): limit for name, limit in limits.items()}
        self._bounds = [{self.name(name): ends for name, ends in factor.bounds.items()} for factor in self.factors]
        self._bounds.append({name: (0, limit) for name, limit in self.limits.items()})

    def name(self, name: str) -> str:
        """The engine's name for an unknown that the user calls this."""
        if name in self.unknowns:
            return name
        if name in (TOTAL, self._alias):
            return TOTAL
        known = ", ".join(dict.fromkeys([*self.unknowns, TOTAL]))
        raise InputError(f"There is no unknown called {shown(name)}. Choose from: {known}.")

    def range(self, name: str, *, before_data: bool = False) -> Range:
        """The values of an unknown, or of the total, that no factor or limit rules out."""
        low, high = self._stated(name, before_data)
        if name != TOTAL:
            weight = self.total_weights[name]
            most = self._stated(TOTAL, before_data)[1]
            return low, min(high, most // weight) if weight and math.isfinite(most) else high
        if len(self.unknowns) == 1:
            return low, high
        parts = np.array([weight * np.array(self._stated(n, before_data)) for n, weight in self._counted()])
        return max(low, parts[:, 0].sum()), min(high, parts[:, 1].sum())

    def total(self, *values: Array) -> Array:
        return np.asarray(
            sum(weight * value for weight, value in zip(self.total_weights.values(), values, strict=True))
        )

    def log_weight(self, *values: Array) -> Array:
        return self._evaluate(range(len(self.factors) + 1), values)

    def log_prior(self, *values: Array) -> Array:
        return self._evaluate([len(self.observations), len(self.factors)], values)

    def log_likelihood(self, *values: Array) -> Array:
        return self._evaluate(range(len(self.observations)), values)

    def tail(self, name: str = TOTAL) -> float:
        """The exponent with which the marginal of an unknown, or of the total, falls. Not for opaque models."""
        free = [unknown for unknown in self.unknowns if math.isinf(self.range(unknown)[1])]
        directions = [frozenset(some) for count in range(1, len(free) + 1) for some in combinations(free, count)]
        return min((self.tail_along(some) for some in directions if name == TOTAL or name in some), default=math.inf)

    def tail_along(self, growing: frozenset[str]) -> float:
        # Rounded, so that 1.1 + 0.9 sits on the boundary and not a hair beyond it.
        return round(sum(factor.tail_along(growing) for factor in self.factors), 12)

    @property
    def rivals(self) -> dict[str, "Model"]:
        """The models over which this one averages, if it does."""
        averaging = next((observation for observation in self.observations if observation.models), None)
        return self.replacing(averaging, averaging.models) if averaging else {}

    @property
    def variants(self) -> dict[str, "Model"]:
        """This model under other reasonable priors on detection."""
        found = [self.replacing(each, each.variants) for each in self.observations if each.variants]
        return {name: model for models in found for name, model in models.items()}

    @property
    def no_data(self) -> list[Observation]:
        """Observations that say nothing, but keep these unknowns and their total."""
        return [_Shape(self)] if len(self.unknowns) > 1 else []

    def replacing(self, old: Observation, choices: Mapping[str, Observation]) -> dict[str, "Model"]:
        at = self.observations.index(old)
        earlier, later = self.observations[:at], self.observations[at + 1 :]
        return {name: Model(self.prior, [*earlier, new, *later], self.limits) for name, new in choices.items()}

    @property
    def remarks(self) -> list[Note]:
        """What the prior has to say about the unknowns of a user's own likelihood."""
        own = [name for observation in self.observations if observation.opaque for name in observation.unknowns]
        return list(self.prior.remarks(own)) if own else []

    def impossible(self) -> ImpossibleDataError:
        """Why no value fits."""
        if self.opaque and size([self.range(name) for name in self.unknowns]) > 10**6:
            return ImpossibleDataError(
                "No value that was tried has any probability. Check where your function returns -inf. If it allows "
                "only a narrow range, give `limits` just above that, or the range itself as a uniform prior."
            )
        if not self.observations:
            return ImpossibleDataError(f"No value is left by the prior ({self.prior}){self._within()}. Widen it.")
        needy = max(self.observations, key=lambda observation: observation.low)
        most = self.range(TOTAL, before_data=True)[1]
        if needy.low > most:
            cause = "the limits allow" if self.limits and most < self.prior.high else f"the prior {self.prior} allows"
            reason = f"The data ({needy}) need a total of at least {needy.low:,.0f}, but {cause} at most {most:,.0f}."
        else:
            data = "; ".join(map(str, self.observations[:3]))
            reason = f"No value that the prior {self.prior} allows{self._within()} could give the data ({data})."
        return ImpossibleDataError(" ".join([reason, needy.if_impossible, *self.remarks]))

    def improper(self) -> ImproperPosteriorError:
        """Why there is no upper end."""
        low = self.range(TOTAL)[0]
        reason = self.observations[0].if_improper if self.observations else "There are no data yet."
        least = f"There are at least {low:,.0f}, but with" if low else "With"
        few, many = 2 * low + 10, 20 * low + 100
        limits = " ".join(f"{name}={many:.0f}" for name in self.unknowns)
        return ImproperPosteriorError(
            f"{reason} {least} the prior {self.prior} there is no upper end: the posterior is improper. "
            f'Give a prior that says what is plausible, such as --prior "between({few:.0f}, {many:.0f})" '
            f"(prior=... in Python), or hard limits, such as --limits {limits}."
        )

    def _within(self) -> str:
        return " within the limits" if self.limits else ""

    def _counted(self) -> list[tuple[str, int]]:
        return [(name, weight) for name, weight in self.total_weights.items() if weight]

    def _stated(self, name: str, before_data: bool) -> Range:
        ends = [bounds[name] for bounds in self._bounds[-2 if before_data else 0 :] if name in bounds]
        return float(max((low for low, _ in ends), default=0)), float(min((high for _, high in ends), default=math.inf))

    def _evaluate(self, chosen: Sequence[int], values: Sequence[Array]) -> Array:
        """The sum of the chosen factors; the index after the last factor stands for the limits."""
        cells = dict(zip(self.unknowns, values, strict=True))
        if TOTAL not in cells:
            cells[TOTAL] = self.total(*values)
        logs = np.zeros(np.broadcast(cells[TOTAL], *values).shape)
        # Factors never see a value outside anyone's bounds: it is moved inside, and its weight zeroed.
        for bounds in (self._bounds[index] for index in chosen):
            for name, (low, high) in bounds.items():
                if (low > 0 and cells[name].min() < low) or (high < math.inf and cells[name].max() > high):
                    inside = np.clip(cells[name], low, high)
                    logs = np.where(inside == cells[name], logs, -np.inf)
                    cells[name] = inside
        if logs.max(initial=-math.inf) == -math.inf:
            return logs
        for factor in (self.factors[index] for index in chosen if index < len(self.factors)):
            function = factor.log_weight if isinstance(factor, Prior) else factor.log_likelihood  # type: ignore[attr-defined]
            arguments = [cells[self.name(name)] for name in factor.unknowns]
            logs += by_table(function, *arguments) if len(arguments) == 1 else function(*arguments)
        return logs


class _Shape(Observation):
    """No data: it only carries a model's unknowns, and how they add up to the total."""

    tail = 0

    def __init__(self, model: Model) -> None:
        self.unknowns, self._weights = model.unknowns, model.total_weights

    @property
    def total_weights(self) -> Mapping[str, int]:
        return self._weights

    def log_likelihood(self, *values: Array) -> Array:
        return np.zeros(())


def _unknowns(factors: Sequence[Factor]) -> tuple[dict[str, int], str]:
    """Each unknown with its weight in the total, and the user's own name for the total."""
    joint = [factor for factor in factors if len(factor.unknowns) > 1]
    names = list(dict.fromkeys(name for factor in joint for name in factor.unknowns if name != TOTAL))
    if any(TOTAL in factor.unknowns for factor in joint):
        names.append(TOTAL)
    others = sorted({name for factor in factors for name in factor.unknowns} - {*names, TOTAL})
    if len(others) > (0 if joint else 1):
        raise InputError(
            f"The prior and the likelihoods do not agree on the unknowns: {', '.join([*names, *others])}. "
            "Use the same names throughout, and give a prior for each."
        )
    if len(names) > MOST_UNKNOWNS:
        raise InputError(f"There are {len(names)} unknowns, above the limit of {MOST_UNKNOWNS} for exact sums.")
    if not joint:
        return {TOTAL: 1}, others[0] if others else TOTAL
    stated = next((factor.total_weights for factor in joint if factor.total_weights), None)
    weights = {TOTAL: 1} if TOTAL in names else stated or dict.fromkeys(names, 1)
    return {name: weights.get(name, 0) for name in names}, TOTAL
