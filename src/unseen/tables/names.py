"""What people call their columns."""

import re
import unicodedata
from collections.abc import Iterable
from enum import Enum, auto
from functools import lru_cache


class Holds(Enum):
    """What the cells of a role's column are."""

    ANYTHING = auto()
    LABELS = auto()  # names or whole numbers, but not measurements
    CATEGORIES = auto()  # labels that come again and again
    NUMBERS = auto()
    COUNTS = auto()  # whole numbers


class Role:
    """A part that a column can play. A layout declares its own, and `--columns.NAME` then chooses the column.

    Parameters
    ----------
    name
        The word for it in options and messages.
    usual
        Its usual column names, in lower case without punctuation, separated by spaces. Each further string counts
        only if no column has a name from an earlier one.
    holds
        What most of its cells must be for a column to be taken by its name.

    Examples
    --------
    >>> distance = Role("distance", "distance dist", "perpendicular", holds=Holds.NUMBERS)
    >>> distance.tier("Dist. (m)"), distance.tier("perpendicular"), distance.tier("size")
    (0, 1, None)
    """

    def __init__(self, name: str, *usual: str, holds: Holds = Holds.ANYTHING) -> None:
        self.name, self.holds = name, holds
        self.usual = tuple(frozenset(tier.split()) for tier in usual or [name])

    def tier(self, column: str) -> int | None:
        """Which group of usual names holds this column's name, if any does."""
        name = plain(column)
        spellings = {name} if name in _KNOWN else {name, _FILLER.sub("", name)}
        return next((position for position, tier in enumerate(self.usual) if spellings & tier), None)

    def resembles(self, column: str) -> bool:
        """Whether a usual name is part of this column's name, as in "total_catch"."""
        return any(len(word) > 2 and word in plain(column) for tier in self.usual for word in tier)


# The roles that several layouts share, which can be asked for by name alone.
ROLES = {
    role.name: role
    for role in [
        Role(
            "site",
            "site sites",
            "plot point station reach transect route quadrat unit",
            "location locality pond lake stream section",
            "id name sample",
            holds=Holds.LABELS,
        ),
        Role(
            "visit",
            "visit occasion replicate rep pass",
            "survey round period session run set night bout",
            "calendardate",
            "date surveydate visitdate capturedate day",
            "sampledate samplingdate eventdate observationdate obsdate collectdate collectiondate sightingdate",
            "juliandate julianday julian dayofyear doy yday",
        ),
        Role(
            "count",
            "count counts y n number catch catches caught seen abundance individuals detected present presence",
            "individualcount observationcount",
        ),
        Role("year", "year yr", "surveyyear sampleyear studyyear censusyear"),
        Role(
            "species",
            "species spp sp taxon",
            "commonname scientificname speciesname",
            "vernacularname aou alphacode",
            holds=Holds.CATEGORIES,
        ),
        Role("effort", "effort", holds=Holds.NUMBERS),
        Role(
            "frequency",
            "frequency freq count counts n number cases patients people persons animals individuals total",
            holds=Holds.COUNTS,
        ),
        Role("animal", "animal individual tag pittag eartag band ring person patient case", "id", "name mark"),
    ]
}
# The stems of numbered columns that hold counts. The empty stem is that of "first, second" and "1, 2".
COUNT_STEMS = frozenset().union(
    *ROLES["count"].usual, *ROLES["visit"].usual[:2], ["", "c", "p", "v", "det", "sample", "removal"]
)

DAY_NAMES = frozenset().union(*ROLES["visit"].usual[2:])
# What an animal is, as opposed to where or when it was sought.
TRAITS = frozenset(["sex", "gender", "male", "female", "age", "adult", "juvenile", "stage"])
# What may tell apart two sites with one id.
REGIONS = ("season", "region", "area", "park", "block", "grid", "stratum", "river", "stream", "transect", "route")
# Words for ways of finding individuals that run side by side, and not one after another.
LIST_WORDS = ("list", "source", "register", "registry", "observer", "obs", "reviewer", "inspector", "method", "dataset")
# What people write for the species on a visit that found nothing.
NOTHING = frozenset(["none", "nothing", "nil", "empty", "no fish", "no catch", "no birds", "no animals", "nfc"])
YEAR = re.compile(r"(?<!\d)(?:19|20)\d\d(?!\d)")
HEADING_ADVICE = "If it heads a section, put the sections' names in a column, and split by it."

# What is measured on an animal or at a visit, and so is neither a count nor a frequency, whatever its values.
# Most surveys need neither this pattern nor that of efforts, so they are not compiled beforehand.
_MEASURE = (
    r"length|weight|mass|size|svl|dist|temp|wind|cloud|elev|depth|date|cover|width|volt|conduct|canopy|shade|forest"
    r"|(?:age|alt|altitude|day|time|observers?|area|rain|sky|min|minute|hour|week|month|year|lat|latitude|lon"
    r"|longitude|height|doy|tl|fl|wt|mm|cm|kg|g)$"
)
_WORD = re.compile(r"[A-Z]+(?![a-z])|[A-Z]?[^\W\d_A-Z]+|\d+")
_KNOWN = frozenset().union(*(tier for role in ROLES.values() for tier in role.usual))
# Further words that mark a row as the header, before any layout has been asked.
_OTHER_NAMES = Role("other", "detection recaptured recaptures released serial serials odd pairs history ch distance")
_ORDINALS = ["first", "second", "third", "fourth", "fifth", "sixth", "seventh", "eighth", "ninth", "tenth"]
_NUMBER = re.compile(
    rf"(\d{{1,9}})(?:st|nd|rd|th)?|(?<![a-z])({'|'.join(_ORDINALS)})(?![a-z])", re.IGNORECASE | re.ASCII
)
_UNITS = re.compile(r"(?<=\S)\s*[(\[][^()\[\]\d][^()\[\]]*[)\]]$")
_INVISIBLE = re.compile("[\u00ad\u200b\u200e\u200f\u2060\ufeff]")
_EFFORT = (
    r"(?i)effort|duration|(?:second|minute|hour|night|day|trap|net|hook)s(?![a-z])|time(?![a-z])|^[ef]$"
    r"|(?<![a-z])(?:secs?|mins|hrs?|soak|tn|(?:pot|set|haul|tow|cast|angler|hunter|fisher|diver|searcher)s)(?![a-z])"
)
_PLAIN_EFFORT = re.compile(
    r"\w*effort\w*|duration\w*|(?:trap|net|camera|pot|person|search|soak|survey)(?:nights|days|hours|minutes|duration)"
    r"|(?:soak|search)time|hours|minutes|seconds"
)
_FILLER = re.compile(r"^(?:numberof|number|num|noof|no|n)|(?:id|name|code|number|num|no|nr)$")


@lru_cache(maxsize=10_000)
def fold(text: str) -> str:
    """Text without the differences that a reader does not see or mean: case, stray spaces, a final full stop."""
    if not text.isascii():
        text = _INVISIBLE.sub("", unicodedata.normalize("NFKC", text))
    return " ".join(text.casefold().split()).removesuffix(".") or text


@lru_cache(maxsize=10_000)
def plain(name: str) -> str:
    """A column's name without case, punctuation, units or filler.

    >>> plain("Site_ID"), plain("No. caught"), plain("Effort (s)")
    ('site', 'caught', 'effort')
    """
    letters = re.sub(r"[\W_]", "", fold(_UNITS.sub("", name)))
    core = _FILLER.sub("", letters)
    return core if core in _KNOWN and letters not in _KNOWN else letters


def words(name: str) -> list[str]:
    """The words of a column's name, in lower case and without its units.

    >>> words("fishTotalLength (mm)"), words("n_new")
    (['fish', 'total', 'length'], ['n', 'new'])
    """
    return [word.lower() for word in _WORD.findall(_UNITS.sub("", name))]


def is_measure(name: str) -> bool:
    """Whether this names something that is measured, such as a length or an effort, and not counted."""
    return suggests_effort(name) or any(re.match(_MEASURE, word) for word in words(name))


def is_id(name: str) -> bool:
    """Whether this ends as "FishID", "Tag no." and "bout_number" do."""
    return len(parts := words(name)) > 1 and parts[-1] in ("id", "code", "no", "nr", "num", "number")


def is_primary(name: str) -> bool:
    """Whether this names the primary periods of a robust design, between which animals come and go."""
    return bool(re.fullmatch("prim(?:ary)?(?:period|session|occasion|occ|sample)?(?:id|no|number)?", plain(name)))


def is_known(name: str) -> bool:
    return plain(name) in _KNOWN


def as_role(role: Role | str) -> Role:
    """A role itself, or the shared role of this name."""
    return ROLES[role] if isinstance(role, str) else role


@lru_cache(maxsize=10_000)
def plays(name: str, *roles: Role | str) -> bool:
    """Whether this is a usual name for any of the roles."""
    return any(as_role(role).tier(name) is not None for role in roles)


@lru_cache(maxsize=1000)
def named_for(role: Role, names: tuple[str, ...]) -> tuple[tuple[int, ...], ...]:
    """The positions of the role's usual names among these, a group for each tier that has any."""
    tiers = [role.tier(name) for name in names]
    return tuple(
        tuple(at for at, own in enumerate(tiers) if own == tier) for tier in range(len(role.usual)) if tier in tiers
    )


def is_year(number: float) -> bool:
    """Whether a number could be a year of field work."""
    return 1900 <= number <= 2100 and number % 1 == 0


def whole_year(year: int) -> int:
    """A year of two digits in full."""
    return year if year > 99 else year + (1900 if year > 50 else 2000)


@lru_cache(maxsize=10_000)
def is_effort(name: str) -> bool:
    """Whether this can hardly be anything but an effort. `suggests_effort` is broader."""
    return bool(_PLAIN_EFFORT.fullmatch(plain(name)))


@lru_cache(maxsize=10_000)
def suggests_effort(name: str) -> bool:
    return bool(re.search(_EFFORT, name) or re.search(_EFFORT, " ".join(words(name))))


@lru_cache(maxsize=10_000)
def numbered(name: str) -> tuple[str, int] | None:
    """The stem and number of a column that is one of a series.

    >>> numbered("wind.2"), numbered("Second pass"), numbered("elevation")
    (('wind', 2), ('pass', 2), None)
    """
    name = _UNITS.sub("", name)
    if not (matches := list(_NUMBER.finditer(name))):
        return None
    last = matches[-1]
    number = int(last[1]) if last[1] else _ORDINALS.index(last[2].lower()) + 1
    before, after = name[: last.start()].rstrip(" ._-#(["), name[last.end() :].strip(" ._-)]")
    return "_".join(filter(None, [before, after])), number


def stem_of(name: str) -> str:
    """A column's name without its number in a series, if it has one."""
    return parts[0] if (parts := numbered(name)) else name


def is_column_name(cell: str) -> bool:
    """Whether a cell is a usual name for a column, or the first of a series of those."""
    stem, number = numbered(cell) or (cell, 1)
    return (is_known(stem) or plain(stem) in _OTHER_NAMES.usual[0]) and number == 1 and not cell.endswith(":")


def same_name(wanted: str, names: Iterable[str]) -> list[str]:
    """The names that match exactly or, failing that, apart from case and stray spaces."""
    names = list(names)
    if wanted in names:
        return [wanted] * names.count(wanted)
    folded = fold(wanted)
    return [name for name in names if fold(name) == folded]
