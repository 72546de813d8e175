"""Sizes past which a file is refused, all well above what a survey brings."""

from unseen.errors import InputError

BYTES = 500_000_000
CELLS = 50_000_000
COLUMNS = 5_000
VISITS = 1_000_000
SITE_VISITS = 20_000_000
CAMERA_OCCASIONS = 5_000_000
# Past this, floating point no longer holds every whole number.
COUNT = 2**53 - 1


def check_size(source: str, size: int, limit: int, what: str, advice: str = "Split it into smaller files.") -> None:
    if size > limit:
        raise InputError(f"{source} is too large: the limit is {limit:,} {what}. {advice}")
