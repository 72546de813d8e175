"""What people call their columns."""

import re
import unicodedata
from collections.abc import Iterable
from functools import lru_cache


def _tiers(*tiers: str) -> tuple[frozenset[str], ...]:
    return tuple(frozenset(tier.split()) for tier in tiers)


# Spellings of each role, as `plain` leaves them. A later tier counts only if no column matches an earlier one.
ROLES = {
    "site": _tiers(
        "site sites",
        "plot point station reach transect route quadrat unit",
        "location locality pond lake stream section",
        "id name sample",
    ),
    "visit": _tiers(
        "visit occasion replicate rep pass",
        "survey round period session run set night",
        "date surveydate visitdate capturedate day",
    ),
    "count": _tiers(
        "count counts y n number catch catches caught seen abundance individuals detected present presence"
    ),
    "year": _tiers("year yr"),
    "species": _tiers("species spp sp taxon", "commonname scientificname"),
    "detection": _tiers("detection detectionprobability detectability p"),
    "effort": _tiers("effort"),
    "caught": _tiers(
        "caught catch captured captures totalcaught totalcatch totalcaptured examined samplesize", "unmarked"
    ),
    "recaptured": _tiers("recaptured recaptures recapture recaps recap withmarks markedinsample"),
    "released": _tiers("released releases returned releasedalive retmarks"),
    "deaths": _tiers("deaths dead died losses lost removed killed mortalities mortality morts"),
    "serial": _tiers("serial serials", "number"),
    "odd": _tiers("odd odds oddsocks single singles singletons unmatched"),
    "pairs": _tiers("pairs pair matched"),
    "history": _tiers("history histories ch capturehistory encounterhistory pattern"),
    "frequency": _tiers("frequency freq count counts n number cases patients people persons animals individuals total"),
    "animal": _tiers("animal individual tag pittag eartag band ring person patient case", "id", "name mark"),
}
# The stems of numbered columns that hold counts. The empty stem is that of "first, second" and "1, 2".
COUNT_STEMS = frozenset().union(*ROLES["count"], *ROLES["visit"][:2], ["", "c", "p", "v", "det", "sample", "removal"])

DAY_NAMES = ROLES["visit"][2]
# What an animal is, as opposed to where or when it was sought.
TRAITS = frozenset(["sex", "gender", "male", "female", "age", "adult", "juvenile", "stage"])
# What may tell apart two sites with one id.
REGIONS = ("season", "region", "area", "park", "block", "grid", "stratum", "river", "stream", "transect", "route")
HEADING_ADVICE = "If it heads a section, put the sections' names in a column, and use `--by COLUMN`."

_KNOWN = frozenset().union(*(tier for tiers in ROLES.values() for tier in tiers))
_ORDINALS = ["first", "second", "third", "fourth", "fifth", "sixth", "seventh", "eighth", "ninth", "tenth"]
_NUMBER = re.compile(
    rf"(\d{{1,9}})(?:st|nd|rd|th)?|(?<![a-z])({'|'.join(_ORDINALS)})(?![a-z])", re.IGNORECASE | re.ASCII
)
_UNITS = re.compile(r"(?<=\S)\s*[(\[][^()\[\]\d][^()\[\]]*[)\]]$")
_INVISIBLE = re.compile("[\u00ad\u200b\u200e\u200f\u2060\ufeff]")
_EFFORT = re.compile(
    r"effort|duration|(?:second|minute|hour|night|day|trap|net|hook)s(?![a-z])|time(?![a-z])|^[ef]$"
    r"|(?<![a-z])(?:secs?|mins|hrs?|soak|tn|(?:pot|set|haul|tow|cast|angler|hunter|fisher|diver|searcher)s)(?![a-z])",
    re.IGNORECASE,
)
_FILLER = re.compile(r"^(?:numberof|number|num|noof|no|n)|(?:id|name|code|number|num|no|nr)$")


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


def is_known(name: str) -> bool:
    return plain(name) in _KNOWN


def plays(name: str, *roles: str) -> bool:
    """Whether this is a usual name for any of the roles."""
    return any(plain(name) in tier for role in roles for tier in ROLES[role])


def suggests_effort(name: str) -> bool:
    return bool(_EFFORT.search(name))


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


def same_name(wanted: str, names: Iterable[str]) -> list[str]:
    """The names that match exactly or, failing that, apart from case and stray spaces."""
    names = list(names)
    return [name for name in names if name == wanted] or [name for name in names if fold(name) == fold(wanted)]
