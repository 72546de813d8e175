"""A log of which animal was caught at which trap and when, with a table of the traps."""

from collections.abc import Collection, Mapping
from dataclasses import dataclass
from typing import Literal, get_args

import numpy as np

from unseen.core.notes import Note, NoteKind
from unseen.core.units import Measure
from unseen.core.wording import listed, plural, quoted, shown
from unseen.errors import InputError
from unseen.formulas.variables import is_missing
from unseen.numerics.arrays import Array
from unseen.tables.cells import BLANKS, DATE
from unseen.tables.codes import factorize, first_positions, first_repeat, speaking_rows
from unseen.tables.column import Column
from unseen.tables.files.sources import read_second_table
from unseen.tables.guards.doubt import Doubt
from unseen.tables.layouts.camera_roles import CAMERA_OPTIONS, END, START, is_export
from unseen.tables.layouts.cameras import several_species, species_column
from unseen.tables.layouts.habitat import HABITAT, complete_covariate
from unseen.tables.layouts.joins import matching_rows, of_same_group
from unseen.tables.layouts.logs import identify_animals
from unseen.tables.layouts.places import COORDINATES, Places, X, Y, find_pair, read_places
from unseen.tables.layouts.records import one_species
from unseen.tables.layouts.trap_dates import read_dated
from unseen.tables.layouts.usage import EFFORT, OCCASION, Timing, read_timing
from unseen.tables.names import Holds, Role, fold, same_name
from unseen.tables.options import ReadOptions, option
from unseen.tables.table import Table

Detector = Literal["proximity", "count", "multi"]
DETECTORS: tuple[Detector, ...] = get_args(Detector)

ANIMAL = Role("animal", "animal individual individualid tag pittag eartag band ring genotype", "id", "name mark")
TRAP = Role(
    "trap", "trap detector camera station snag tube net", "site location loc deployment point", holds=Holds.LABELS
)
SESSION = Role("session", "session season year primary primaryperiod primarysession primaryoccasion")
FATE = Role("dead", "dead died removed killed")
TIMES = Role("count", "count counts n detections photos", holds=Holds.COUNTS)

_MOST_TRAPS, _MOST_ANIMALS, _MOST_CAPTURES = 10_000, 5_000, 200_000
_HABITS = {
    "proximity": "a trap records only whether an animal came on an occasion, as a hair snag does",
    "count": "it records each visit, as a camera does",
    "multi": "it holds the animal until the next occasion, as a live trap does",
}


@dataclass(frozen=True, eq=False)
class Trapping:
    """A checked survey. Animals, occasions and traps are counted from 0."""

    detector: Detector
    captures: Array
    """A row of animal, occasion and trap for each capture, in that order."""
    ends: Array
    """For how many occasions each animal could be caught."""
    usage: Array
    """Occasions × traps."""
    places: Places
    animal_ids: Array
    trap_ids: Array
    description: str
    notes: tuple[Note, ...]
    log: Table
    log_animals: Array
    """The animal of each row of the `log`."""
    traps: Table
    options: ReadOptions

    def is_trap_covariate(self, name: str) -> bool:
        """A column of the traps, or a series of them with one for each occasion."""
        return bool(same_name(name, [*self.traps.names, *self.traps.stems]))

    def trap_covariate(self, name: str) -> Array:
        """By trap, or occasions × traps."""
        if same_name(name, self.traps.names):
            return complete_covariate(self.traps, name, self.options)
        series = self.traps.series(same_name(name, self.traps.stems)[0])
        if list(series) != list(range(1, len(self.usage) + 1)):
            raise InputError(
                f"{self.traps.source} needs a column of {quoted(name)} for each of {len(self.usage)} occasions."
            )
        values = [complete_covariate(self.traps, column.name, self.options) for column in series.values()]
        return np.array(values)

    def trait(self, name: str) -> Array:
        """By animal, missing where none of its captures says."""
        column = self.log.column(name)
        values = column.covariate(self.options)
        unsaid = is_missing(values) | column.among(frozenset(["u", "unk", "unknown", "?"]))
        rows, changed = speaking_rows(values, unsaid, self.log_animals)
        column.refuse(changed, "differs from this animal's first value, and a formula needs a lasting trait.")
        return np.where(unsaid[rows], np.array(None if values.dtype == object else np.nan), values[rows])


def read_trapping(
    log: Table,
    traps: Table | None,
    options: ReadOptions,
    detector: object,
    units: Mapping[str, Measure],
    used: Collection[str] = (),
) -> Trapping:
    """`used` are the columns that a formula names."""
    options.allow(ANIMAL, TRAP, OCCASION, SESSION, FATE, TIMES, EFFORT, HABITAT, *COORDINATES, *CAMERA_OPTIONS, "ids")
    traps = _own_traps(log, traps, options)
    start, end = traps.find(START, options), traps.find(END, options)
    if start and end and start.kind == DATE:
        log, traps, trap_ids, trap, timing = read_dated(log, traps, options, units)
        _refuse_mixtures(log, options)
        # In a camera export, a count is that of the animals in the picture.
        repeats = np.ones(len(log), dtype=int) if is_export(log) else _repeats(log, options)
    else:
        log = one_species(log, options)
        _refuse_mixtures(log, options)
        trap_ids, trap = _find_traps(log, traps, options)
        timing, repeats = read_timing(log, traps, trap, options, used), _repeats(log, options)
    places, column = read_places(traps, options, units), log.require(ANIMAL, options)
    column.refuse(
        (timing.usage[timing.occasions, trap] == 0) & (repeats > 0),
        f"was caught on an occasion when that trap was not in use, by {traps.source}.",
    )
    log, animal = identify_animals(log, column, options)
    if not (rows := np.flatnonzero((animal >= 0) & (repeats > 0))).size:
        raise InputError(f"{log.source} has no captures.")
    animal = factorize(animal[rows])[0]
    _refuse_too_large(len(traps), int(animal.max()) + 1, int(repeats[rows].sum()))
    records, column = np.column_stack([animal, timing.occasions[rows], trap[rows]]), column.take(rows)
    kind = _detector(detector, np.repeat(records, repeats[rows], axis=0), log, options)
    ends = _ends(column, records, _removed(log, timing, options)[rows], len(timing.usage))
    captures, counts = np.unique(np.repeat(records, repeats[rows], axis=0), axis=0, return_counts=True)
    notes = [*log.notes, *traps.notes]
    if kind == "count":
        captures = np.repeat(captures, counts, axis=0)
    elif again := int(counts.sum() - len(counts)):
        text = f"Counted once: {plural(again, 'further record')} of an animal at the same trap on the same occasion."
        notes.append(Note(NoteKind.READING, text))
    if kind == "multi":
        _refuse_two_traps(column, records)
    description = (
        f"{plural(len(captures), 'capture')} of {plural(len(ends), 'animal')} at {plural(len(traps), 'trap')} "
        f"({kind}); {timing.words}"
    )
    if places.origin:
        description += "; longitude and latitude projected to metres"
    ids = np.array([column.cell(row) for row in first_positions(animal)], dtype=object)
    checked = kind, captures, ends, timing.usage, places, ids, trap_ids, description, tuple(dict.fromkeys(notes))
    return Trapping(*checked, log.take(rows), animal, traps, options)


def trap_names(traps: Table, options: ReadOptions) -> Array:
    codes, labels = traps.require(TRAP, options).identifiers("trap")
    return np.asarray(labels[codes])


def _own_traps(log: Table, traps: Table | None, options: ReadOptions) -> Table:
    """Those of this group, if the log was split by a column that the traps have too."""
    if traps is None:
        given = options.deployments if options.deployments is not None else log.deployments
        if given is None:
            raise InputError(f"Give a table of the traps after {log.source}, with each one's name, x and y.")
        traps = read_second_table(given, options)
    if not len(own := of_same_group(traps, log)):
        group = " and ".join(f"{quoted(key)} is {quoted(log.column(key).cell(0))}" for key in log.keys)
        raise InputError(f"{traps.source} has no trap whose {group}.")
    return own


def _refuse_mixtures(log: Table, options: ReadOptions) -> None:
    """Several species or sessions are not one closed population."""
    species = species_column(log, options)
    if species and species.level_count > 1:
        raise several_species(log, species, ~log.require(ANIMAL, options).among(BLANKS))
    visit = log.candidates(OCCASION, options)
    for column in log.candidates(SESSION, options):
        if column.level_count > 1 and column not in visit:
            readings = {"each is a survey of its own": log.by_option([column])}
            if visit:
                readings["they are one, and the occasions run on through them"] = option(SESSION, "")
            else:
                readings = {"they are the occasions": option(OCCASION, column.name)} | readings
            raise Doubt(f"{log.source} has several values of {quoted(column.name)}.", readings)


def _find_traps(log: Table, traps: Table, options: ReadOptions) -> tuple[Array, Array]:
    """The traps' names, and each capture's trap: by its name or else by its coordinates."""
    ours, theirs = (
        None if log.candidates(TRAP, options) else find_pair(each, options, (X, Y)) for each in (log, traps)
    )
    if ours and theirs:
        here, there = ([each.holding(each.numbers(options)) for each in pair] for pair in (ours, theirs))
        rows = matching_rows(here, there)
        ours[0].refuse(rows < 0, f"is not the place of a trap in {traps.source}. Correct it.")
        return np.array([traps.columns[0].cell(row) for row in range(len(traps))], dtype=object), rows
    column = log.require(TRAP, options)
    wanted = set(map(fold, column.identifiers("trap")[1]))
    usual = [*map(traps.column, same_name(column.name, traps.names)), *traps.candidates(TRAP, ReadOptions())]
    unique = [each for each in traps.columns if each.level_count == len(traps)]
    names = next(iter(usual), None) or max(
        unique, key=lambda each: len(wanted & set(map(fold, each.categories[1]))), default=None
    )
    if names is None:
        raise InputError(f"{traps.source} has no column that names each trap, among {listed(traps.names)}.")
    rows = matching_rows([column], [names])
    column.refuse(
        rows < 0, f"is not in the column {quoted(names.name)} of {traps.source}. Add it there, or correct it."
    )
    codes, labels = names.categories
    return labels[codes], rows


def _repeats(log: Table, options: ReadOptions) -> Array:
    """How many captures each row stands for."""
    if not (column := log.find(TIMES, options)):
        return np.ones(len(log), dtype=int)
    return column.complete_counts(options, "does not say how often the animal was recorded. Fill it in.")


def _removed(log: Table, timing: Timing, options: ReadOptions) -> Array:
    signed = np.zeros(len(log), dtype=bool) if timing.removed is None else timing.removed
    column = log.find(FATE, options)
    return signed | (column.counts(options, marks=True) > 0) if column else signed


def _ends(column: Column, records: Array, removed: Array, occasions: int) -> Array:
    animal, occasion = records[:, :2].T
    ends = np.full(animal.max() + 1, occasions)
    np.minimum.at(ends, animal[removed], occasion[removed] + 1)
    column.refuse(
        occasion >= ends[animal], "was caught after it had died or been taken away. Correct one or the other."
    )
    return ends


def _detector(given: object, records: Array, log: Table, options: ReadOptions) -> Detector:
    if given not in (*DETECTORS, None):
        raise InputError(f"The `detector` option is {shown(given)}. Use one of {', '.join(DETECTORS)}.")
    if given not in ("count", None) and not records[:, 1].any() and not log.candidates(OCCASION, options):
        raise Doubt(
            f"{log.source} does not say on which occasion each capture was made.",
            {f"it is {quoted(each.name)}": option(OCCASION, each.name) for each in log.spare(OCCASION, options)[:1]}
            | {"every visit to a trap is recorded": option("detector", "count")},
        )
    if given is None:
        visits, nights = (len(np.unique(each, axis=0)) for each in (records, records[:, :2]))
        likeliest = "count" if visits < len(records) else "proximity" if nights < visits else "multi"
        order = dict.fromkeys([likeliest, *DETECTORS])
        raise Doubt("What kind of trap was used?", {_HABITS[each]: option("detector", each) for each in order})
    return given


def _refuse_two_traps(column: Column, records: Array) -> None:
    rows = np.sort(np.unique(records, axis=0, return_index=True)[1])
    if pair := first_repeat(records[rows, 0] + 1j * records[rows, 1]):
        earlier = column.rows[rows[pair[0]]]
        raise Doubt(
            column.finding(int(rows[pair[1]]), f"was at another trap on that occasion, in row {earlier}."),
            {"the traps do not hold animals": option("detector", "proximity")},
        )


def _refuse_too_large(traps: int, animals: int, captures: int) -> None:
    sizes = {"traps": (traps, _MOST_TRAPS), "animals": (animals, _MOST_ANIMALS), "captures": (captures, _MOST_CAPTURES)}
    for what, (size, limit) in sizes.items():
        if size > limit:
            raise InputError(f"The survey has {size:,} {what}, above the limit of {limit:,}. Fit its parts with --by.")
