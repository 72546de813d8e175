"""A summary for the terminal. Plain text, so that nothing in users' data is read as markup."""

import textwrap
from collections.abc import Iterator, Mapping, Sequence

from unseen.core.distribution import Distribution
from unseen.core.exhibits import Row
from unseen.core.wording import figure, printable
from unseen.present.bins import Bins, visible
from unseen.present.summary import Summary, columns

_WIDTH = 100
_BARS = 12
_LONGEST_BAR = 36
_CROWDED = 0.75  # a bar that holds this much hides the shape


def as_text(summary: Summary, *, verbose: bool = False) -> str:
    """The answer, the notes, what was read, and then the tables."""
    assumed = [_wrapped(f"Assumption: {assumption}") for assumption in summary.assumptions]
    blocks = [
        [printable(summary.headline), *_lines(summary.findings), *assumed],
        [_wrapped(f"Note: {note}") for note in summary.notes],
        _lines({**summary.facts, **summary.background} if verbose else summary.facts),
    ]
    if summary.total is not None:
        blocks.append(list(_bar_chart(summary.total)))
    blocks += [[printable(title), *_table(rows)] for title, rows in summary.tables.items() if rows]
    return "\n\n".join("\n".join(block) for block in blocks if block)


def _lines(named: Mapping[str, str]) -> list[str]:
    return [_wrapped(f"{name}: {words}") for name, words in named.items()]


def _wrapped(line: str) -> str:
    return textwrap.fill(
        printable(line), _WIDTH, subsequent_indent="  ", break_on_hyphens=False, break_long_words=False
    )


def _bar_chart(total: Distribution) -> Iterator[str]:
    for tail in (0.005, 0.025, 0.1):  # a long tail would squeeze nearly everything into one bar
        bins = Bins.covering(*visible(total, tail), _BARS)
        if bins.masses(total).max() < _CROWDED or bins.edges[1] - bins.edges[0] == 1:
            break
    firsts = [int(max(edge, total.ends[0])) for edge in bins.edges[:-1]]
    lasts = [int(min(edge - 1, total.ends[1])) for edge in bins.edges[1:]]
    labels = [
        f"{figure(low)}–{figure(high)}" if high > low else figure(low) for low, high in zip(firsts, lasts, strict=True)
    ]
    masses = list(bins.masses(total))
    if (below := total.cdf(firsts[0] - 1)) >= 0.0005:
        labels, masses = [f"under {figure(firsts[0])}", *labels], [below, *masses]
    if (beyond := total.sf(lasts[-1])) >= 0.0005:
        labels, masses = [*labels, f"over {figure(lasts[-1])}"], [*masses, beyond]
    for label, mass in zip(labels, masses, strict=True):
        bar = "█" * round(_LONGEST_BAR * mass / max(masses))
        yield f"  {label:>{max(map(len, labels))}} {mass:6.1%} {bar}".rstrip()


def _table(rows: Sequence[Row]) -> Iterator[str]:
    padded = []
    for column in columns(rows):
        cells = [column.title, *column.cells]
        width = max(map(len, cells))
        padded.append([cell.ljust(width) if column.words else cell.rjust(width) for cell in cells])
    for line in zip(*padded, strict=True):
        yield ("  " + "  ".join(line)).rstrip()
