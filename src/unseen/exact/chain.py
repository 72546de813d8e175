"""The observations behind a posterior, as a linked list, newest first, so that an update copies nothing."""

from collections.abc import Sequence
from typing import Any

from unseen.core.wording import shown
from unseen.errors import InputError
from unseen.exact.protocols import Observation

Chain = tuple[tuple[Observation, ...], "Chain"] | None


def checked(observations: Sequence[Any]) -> tuple[Observation, ...]:
    for observation in observations:
        if not isinstance(observation, Observation):
            raise InputError(
                f"Expected an observation, such as Counts([2], detection=0.3), but got {shown(observation)}. "
                "Give a prior by name, as prior=..."
            )
    return tuple(observations)


def flattened(chain: Chain) -> tuple[Observation, ...]:
    batches = []
    while chain:
        batch, chain = chain
        batches.append(batch)
    return tuple(observation for batch in reversed(batches) for observation in batch)
