"""The data frames that `fit_groups` and `compare_sites` return."""

from typing import Any, ClassVar

import pandas as pd

from unseen.core.distribution import Distribution


class ResultFrame(pd.DataFrame):  # type: ignore[misc]
    """A data frame that keeps the `result` it was made from, for `plot` and `report`. A part of it is a plain frame."""

    _metadata: ClassVar[list[str]] = ["result"]
    result: Any

    @classmethod
    def of(cls, result: Any, table: pd.DataFrame) -> "ResultFrame":
        frame = cls(table)
        frame.result = result
        return frame

    @property
    def total(self) -> Distribution:
        """The sum over the groups, or the total of the best model."""
        total: Distribution = self.result.total
        return total
