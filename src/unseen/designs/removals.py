"""Removal, or depletion: animals are taken out pass by pass, and the catches dwindle."""

from collections.abc import Hashable, Mapping, Sequence
from typing import Any

import numpy as np

from unseen.core import validation as check
from unseen.core.distribution import Distribution
from unseen.core.exhibits import Details
from unseen.core.wording import percent
from unseen.designs.design import Design, Product, Seed, listing
from unseen.designs.passes import KnownPasses, UnknownPasses
from unseen.errors import InputError
from unseen.exact.protocols import Observation
from unseen.numerics.arrays import Array
from unseen.priors.beta import Beta, as_detection

MOST_PASSES = 1000
_FALLS = (0.1, 0.25)
_CONSTANCY = (
    "Catchability is the same on every pass. The catches can hardly test this; if it falls, as when the easiest are "
    "caught first, the true total is higher. `sensitivity` shows by how much."
)


class Removals(Product, Design):
    """Each catch ~ Binomial(N − earlier catches, 1 − (1 − p)^effort), where p is the catchability per unit of effort.

    Nothing enters or leaves but the catch, and every animal is equally catchable on every pass.

    Parameters
    ----------
    catches
        The number removed on each pass.
    detection
        The catchability p: a probability, one per pass, or a prior such as "beta(2, 5)". Left out, the chance on the
        first pass has the prior beta(1, 1), so the unit of effort does not matter.
    effort
        The effort of each pass; by default 1.
    separate
        The earlier catch was put back, and this is a new survey. Otherwise these passes follow any earlier `Removals`.

    Examples
    --------
    >>> import unseen
    >>> unseen.estimate(Removals([38, 26, 12]), prior="uniform(0, 2000)").median()
    99
    """

    step = "passes"
    layout = "read_removals"
    method = "Each catch was modelled as binomial among the individuals not yet removed from a closed population."
    if_improper = "With catchability unknown, any large total fits the catches."

    def __init__(self, catches: Any, detection: Any = None, effort: Any = None, *, separate: bool = False) -> None:
        self.catches = check.whole_numbers(catches, "The catch on pass", most_values=MOST_PASSES)
        self.detection = as_detection(detection, "pass")
        self.prior = Beta() if self.detection is None else self.detection if isinstance(self.detection, Beta) else None
        efforts = [1] * len(self.catches) if effort is None else check.flat_list(effort, "`effort`")
        check.same_length("effort", efforts, "catches", self.catches)
        self.effort = tuple(
            0.0 if not catch and str(each) in ("0", "0.0") else check.positive(each, f"The effort on pass {at}")
            for at, (each, catch) in enumerate(zip(efforts, self.catches, strict=True), 1)
        )
        self._made = made = np.array(self.effort) > 0
        catches, effort = np.array(self.catches, dtype=float)[made], np.array(self.effort)[made]
        # The first pass, unlike an average one, stays the same as passes are added.
        self._unit = float(effort[0]) if self.detection is None and made.any() else 1.0
        self.steps, self.separate = len(self.catches), check.flag(separate, "separate")
        self.seen, self.pool_key = sum(self.catches), None if separate else Removals

        self._passes: KnownPasses | UnknownPasses
        if self.prior:
            per = "on the first pass" if self.detection is None else "per unit of effort"
            self._passes = UnknownPasses(catches, effort / self._unit, self.prior, per)
        else:
            self._passes = KnownPasses(catches, effort, self._known_rates()[made])
            self.if_improper = "With catchability 0, the catches say nothing."
        self.low, self.high, self.tail = self.seen, self._passes.high, self._passes.tail

    def _known_rates(self) -> Array:
        if isinstance(self.detection, tuple):
            check.same_length("detection", self.detection, "catches", self.catches)
            if None in self.detection:
                raise InputError(f"Pass {self.detection.index(None) + 1} has no detection. Give one, from 0 to 1.")
        return np.broadcast_to(np.array(self.detection, dtype=float), self.steps)

    @property
    def parts(self) -> Sequence[Observation]:
        return [self._passes]

    @property
    def data(self) -> Mapping[Hashable, int]:
        return {(Removals, self.catches): 1}

    @property
    def variants(self) -> Mapping[str, Observation]:
        if not self.prior or (self.prior == Beta() and np.all(self._passes.effort[:1] == 1)):
            return {}
        return {"the default prior on detection": Removals(self.catches, None, self.effort)}

    @property
    def departures(self) -> Mapping[str, Observation]:
        """A fall in catchability acts as a fall in effort, which is counted in the unit of the first pass."""
        if not self._assumes_constancy:
            return {}
        passes = np.maximum(np.cumsum(self._made) - 1, 0)
        return {
            f"catchability falls {percent(fall)} a pass": Removals(
                self.catches,
                self.detection,
                np.maximum((1 - fall) ** passes, 1e-6) * self.effort,
                separate=self.separate,
            )
            for fall in _FALLS
        }

    @property
    def _assumes_constancy(self) -> bool:
        return len(self._passes.catches) > 1 and not isinstance(self.detection, tuple)

    def details(self, total: Distribution, level: float) -> Details:
        return Details(assumptions=[_CONSTANCY] if self._assumes_constancy else [])

    def under(self, prior: Beta) -> "Removals | None":
        if not self.prior or not self._made.any():
            return None
        return Removals(self.catches, prior, np.array(self.effort) / self.effort[self._made.argmax()], separate=True)

    def pool(self, others: Sequence["Removals"]) -> "Removals":
        series = [self, *others]
        detection = self.detection
        if not any(each.prior for each in series):
            detection = tuple(rate for each in series for rate in np.broadcast_to(np.array(each.detection), each.steps))
        elif any(each.prior != self.prior for each in others):
            raise InputError(
                "Later removals follow on from earlier ones, so they need the same prior on detection. "
                "If the catch was put back and this is a new survey, give separate=True."
            )
        catches, effort = ([n for each in series for n in getattr(each, name)] for name in ("catches", "effort"))
        return Removals(catches, detection, effort)

    def first(self, steps: int) -> "Removals":
        detection = self.detection[:steps] if isinstance(self.detection, tuple) else self.detection
        return Removals(self.catches[:steps], detection, self.effort[:steps], separate=self.separate)

    def further(self, catches: Any, stretch: float = 1) -> "Removals":
        """More passes like the last, or `stretch` times as long."""
        detection = self.detection[-1] if isinstance(self.detection, tuple) else self.detection
        effort = next(each for each in reversed((1.0, *self.effort)) if each)
        return Removals(catches, detection, [min(stretch * effort, check.LARGEST)] * len(catches))

    def draw_chances(self, totals: Array, random: np.random.Generator) -> Array:
        """For each total, a draw of the chance of capture on a `further` pass, given these catches."""
        further = self.further([0])
        if isinstance(self._passes, UnknownPasses):
            hazards = self._passes.draw_hazards(totals.astype(float), random)
            return np.asarray(-np.expm1(-hazards * further.effort / self._unit))
        return np.asarray(1 - (1 - further._known_rates()) ** further.effort)

    @classmethod
    def simulate(cls, total: int, *, passes: int, detection: Any, effort: Any = None, seed: Seed = None) -> "Removals":
        """Catches from a known total. A Beta prior on detection is drawn from once, and stays unknown in the result.

        Parameters
        ----------
        total, passes
            The number of individuals, and of catches.
        detection, effort
            As for `Removals`.
        seed
            For the same catches every time.

        Returns
        -------
        Removals

        Examples
        --------
        >>> Removals.simulate(40, passes=2, detection=1).catches
        (40, 0)
        """
        random = check.generator(seed)
        plan = cls([0] * check.whole_number(passes, "The number of passes", most=MOST_PASSES), detection, effort)
        rate = random.beta(plan.prior.a, plan.prior.b) if plan.prior else plan.detection
        left, catches = check.whole_number(total, "The total"), []
        for chance in 1 - (1 - np.array(rate)) ** (np.array(plan.effort) / plan._unit):
            catches.append(int(random.binomial(left, chance)))
            left -= catches[-1]
        return cls(catches, plan.detection, plan.effort)

    def __str__(self) -> str:
        effort = f"; effort {listing(self.effort)}" if set(self.effort) - {1} else ""
        if self.prior:
            per = "" if not effort else " per unit of effort" if self.detection else " on the first pass"
            return f"catches {listing(self.catches)}{effort}; detection unknown, with prior {self.prior}{per}"
        rates = listing(check.flat_list(self.detection, "Detection"))
        return f"catches {listing(self.catches)}{effort}; detection {rates}"
