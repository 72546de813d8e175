"""Names for the array types used throughout."""

from typing import Any

from numpy.typing import NDArray

# NumPy's stubs widen the dtype after most arithmetic, so a narrower alias would only add casts.
Array = NDArray[Any]
