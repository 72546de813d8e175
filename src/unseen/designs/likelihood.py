"""A likelihood of the user's own."""

from collections.abc import Callable, Mapping
from typing import Any

from unseen.core import validation as check
from unseen.errors import InputError
from unseen.exact.functions import UserWeight
from unseen.exact.protocols import Observation, Prior, Vague
from unseen.numerics.arrays import Array
from unseen.priors.adapters import Independent
from unseen.priors.socks import SOCKS


class Likelihood(Observation):
    """A model of your own: the probability of your data, as a function whose arguments name the unknowns.

    An unknown is a whole number unless its prior is continuous.

    Parameters
    ----------
    function
        It returns the log probability, and −inf where the data are impossible. It is tried on float arrays. If it
        does not take them, as with `if` or `math.comb`, it gets one set of plain numbers at a time, which is slower.
    total
        How much each of several whole numbers adds to the total. By default each counts once, and `pairs` beside
        `singletons` twice.
    log
        False if the function returns plain probabilities.

    Examples
    --------
    >>> import unseen
    >>> ticket = Likelihood(lambda sold: 1 / sold if sold >= 60 else 0, log=False)
    >>> unseen.estimate(ticket, prior="uniform(1, 1000)").median()
    244
    """

    opaque = True
    if_impossible = "Check where the likelihood returns -inf, or widen the prior."
    if_improper = "The likelihood does not fall off fast enough as the unknowns grow."

    def __init__(
        self, function: Callable[..., Any], *, total: Mapping[str, int] | None = None, log: bool = True
    ) -> None:
        self._function = UserWeight(function, "likelihood", gives_logs=check.flag(log, "log"))
        self.unknowns, self.costly = self._function.names, self._function.is_scalar
        self._total = None
        if total is not None:
            if not isinstance(total, Mapping) or not set(total) <= set(self.unknowns) or not any(total.values()):
                raise InputError(f"`total` must give a whole-number weight to some of: {', '.join(self.unknowns)}.")
            self._total = {name: check.whole_number(n, f"The weight of {name}", most=1000) for name, n in total.items()}

    @property
    def total_weights(self) -> Mapping[str, int] | None:
        return self._total or (SOCKS if set(self.unknowns) == set(SOCKS) else None)

    def adapt(self, prior: Prior | None) -> Prior | None:
        if len(self.unknowns) == 1:
            return prior
        if prior is None or isinstance(prior, Vague):
            return Independent(dict.fromkeys(self.unknowns, prior or Vague()))
        if not set(prior.unknowns) >= set(self.unknowns) and not (prior.opaque and len(prior.unknowns) > 1):
            example = ", ".join(f'"{name}": "poisson(20)"' for name in self.unknowns)
            raise InputError(f"The likelihood has several unknowns. Give a prior for each: prior={{{example}}}.")
        return prior

    def log_likelihood(self, *values: Array) -> Array:
        return self._function(*values)

    def __str__(self) -> str:
        return f"your own likelihood of {' and '.join(self.unknowns)}"
