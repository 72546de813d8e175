"""The way in: from observations and a prior in any form to a posterior."""

from collections.abc import Mapping
from typing import Any

from unseen.core.validation import whole_number
from unseen.core.wording import shown
from unseen.errors import InputError
from unseen.exact.posterior import Posterior
from unseen.exact.protocols import Observation
from unseen.priors.reading import as_prior


def estimate(*observations: Observation, prior: Any = None, limits: Mapping[str, int] | None = None) -> Posterior:
    """The exact posterior of how many there are.

    Parameters
    ----------
    *observations
        Any designs on the same population. With none, the result is the prior.
    prior
        Text such as "between(20, 60)", a {value: weight} table or Series, a list of weights from 0, a SciPy
        distribution, a function giving log weights, or a mapping from unknowns to any of these. By default 1/(N+1),
        and Bååth's prior for socks.
    limits
        Hard upper limits, such as {"total": 500}.

    Returns
    -------
    Posterior
        The distribution of the total, with its notes.

    Examples
    --------
    >>> import unseen
    >>> estimate(unseen.Counts([12, 9, 14], detection=0.4), prior="between(10, 100)")
    <Posterior: median 29, 95% between 23 and 37>
    """
    if not isinstance(limits, Mapping | None):
        raise InputError(f'Give limits by name, as in {{"total": 500}}, not {shown(limits)}.')
    checked = {name: whole_number(limit, f"The limit on {name}") for name, limit in (limits or {}).items()}
    posterior = Posterior(None if prior is None else as_prior(prior), observations, checked)
    if observations:
        used = {name for observation in observations for name in observation.unknowns}
        if unused := posterior.continuous.keys() - used:
            raise InputError(
                f"The prior has a continuous unknown {shown(min(unused))}, but no likelihood has an argument of that "
                'name. A built-in design takes its own prior on detection, as in detection="beta(2, 5)".'
            )
        posterior.solution  # noqa: B018 (impossible data and improper posteriors are refused here, not later)
    return posterior
