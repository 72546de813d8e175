"""One self-contained page for any result, and the short card that notebooks show."""

import base64
import html
import os
import re
from collections.abc import Sequence
from functools import cache
from pathlib import Path
from typing import Any

import jinja2

from unseen.core.wording import printable
from unseen.present.files import REPORT_FORMATS, checked_path, write_whole
from unseen.present.folders import code_without_folders, command_without_folders, text_without_folders
from unseen.present.plots import plot, rendered
from unseen.present.results import summarise
from unseen.present.summary import Summary, columns
from unseen.progress import track, working
from unseen.version import __version__


@working("Writing the report")
def report(result: Any, path: str | os.PathLike[str], *, level: float | None = None) -> Path:
    """Write the answer, its plots, its inputs and a methods paragraph to one HTML file that needs nothing else.

    Parameters
    ----------
    result
        A posterior, a fit, or what `compare`, `sensitivity`, `plan` or a function for groups returned.
    path
        The .html file to write.
    level
        The probability that an interval holds: 0.95, or that of the fit.

    Returns
    -------
    pathlib.Path
        The file that was written.

    Examples
    --------
    >>> import tempfile, unseen
    >>> with tempfile.TemporaryDirectory() as folder:
    ...     report(unseen.estimate(unseen.Serials([2, 6, 7, 14])), f"{folder}/tanks.html").name
    'tanks.html'
    """
    target = checked_path(path, REPORT_FORMATS, "a report")
    write_whole(target, as_page(summarise(result, level)))
    return target


def as_page(summary: Summary, command: Sequence[str] = ()) -> bytes:
    """The page says how to get the result again: by the words of a command, or else in Python."""
    kinds = [kind for kind, chart in summary.charts.items() if chart.in_report]
    pictures = [_picture(summary, kind) for kind in track(kinds, "Drawing")]
    again = command_without_folders(command) if command else code_without_folders(summary.code())
    template = _templates().get_template("report.html")
    return template.render(summary=summary, pictures=pictures, command=again, version=__version__).encode()


def notebook_card(result: Any) -> str:
    summary = summarise(result)
    return (
        _templates()
        .get_template("card.html")
        .render(summary=summary, picture=_picture(summary, next(iter(summary.charts))))
    )


def _picture(summary: Summary, kind: str) -> dict[str, str]:
    chart, svg = summary.charts[kind], base64.b64encode(rendered(plot(summary, kind=kind, notes=False), "svg")).decode()
    return {"title": chart.title, "alt": chart.alt, "source": f"data:image/svg+xml;base64,{svg}"}


def _with_code(text: str) -> str:
    """Escaped text, with the options in backticks set as code."""
    return re.sub(r"`([^`]+)`", r"<code>\1</code>", html.escape(printable(str(text))))


@cache
def _templates() -> jinja2.Environment:
    templates = jinja2.Environment(
        loader=jinja2.PackageLoader("unseen.present"),
        autoescape=True,
        trim_blocks=True,
        undefined=jinja2.StrictUndefined,
        finalize=lambda value: printable(value) if type(value) is str else value,
    )
    templates.filters |= {"columns": columns, "without_folders": text_without_folders, "with_code": _with_code}
    return templates
