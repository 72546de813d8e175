"""What a reader must be told. Code acts on a note's kind, and never on its words."""

from enum import Enum, auto
from typing import Self


class NoteKind(Enum):
    """What a note is about, so that a program need not match its words."""

    READING = auto()  # how the file was read, or what was left out
    COVERAGE = auto()  # what the total covers: predicted sites, an index, cells beyond the survey
    ASSUMPTION = auto()  # what these data cannot test
    MODEL = auto()  # which model was used or dropped
    PRIOR = auto()  # a prior decides the answer
    UPPER_END = auto()  # a prior decides only the top of the interval
    LIMIT = auto()  # a limit cuts off probability
    MISFIT = auto()  # the model fits badly
    OUTLIER = auto()  # one value does not belong


class Note(str):
    """A sentence for the reader, which is plain text in every way but also has a `kind`.

    >>> note = Note(NoteKind.MISFIT, "The model fits badly.")
    >>> note, note.kind.name
    ('The model fits badly.', 'MISFIT')
    """

    kind: NoteKind

    def __new__(cls, kind: NoteKind, text: str) -> Self:
        note = super().__new__(cls, text)
        note.kind = kind
        return note

    def __reduce__(self) -> tuple[type[Self], tuple[NoteKind, str]]:
        return type(self), (self.kind, str(self))
