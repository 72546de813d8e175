"""Do a job and hand over its outputs. Nothing is written until all of them are ready."""

import os
import sys
from collections.abc import Callable, Sequence
from pathlib import Path

from unseen.cli.options import Job
from unseen.core.uncertain import checked_level
from unseen.errors import InputError
from unseen.present import export, files
from unseen.present.results import summarise
from unseen.present.summary import Summary
from unseen.present.text import as_text


def deliver(job: Job, command: Sequence[str]) -> str:
    """Write the files, and return what is to be printed."""
    output = job.output
    checked_level(output.level)
    if output.plot_kind and not output.plot:
        raise InputError("--plot-kind chooses the picture for --plot. Add --plot and a file name.")

    if sys.stdin is None and "-" in job.inputs:
        raise InputError("Cannot read standard input: it is closed. Give a file in place of the dash.")

    def picture(summary: Summary, suffix: str) -> bytes:
        from unseen.present.plots import plot, rendered

        return rendered(plot(summary, kind=output.plot_kind, notes=False), suffix[1:])

    def page(summary: Summary, _: str) -> bytes:
        from unseen.present.report import as_page

        return as_page(summary, command)

    wanted: list[tuple[Path | None, tuple[str, ...], str, Callable[[Summary, str], bytes]]] = [
        (output.table, files.TABLE_FORMATS, "a table", export.as_table),
        (output.plot, files.PLOT_FORMATS, "a plot", picture),
        (output.report, files.REPORT_FORMATS, "a report", page),
    ]
    targets = {files.checked_path(path, suffixes, what): render for path, suffixes, what, render in wanted if path}
    for target in targets:
        if any(_same_file(target, source) for source in job.inputs):
            raise InputError(f"{target} is an input, and will not be written over. Choose another name.")

    result = job.compute()
    if job.grouping and result.example is None:
        group, error = next(iter(result.results.items()))
        raise InputError(f"No group has an answer. {group}: {error}")
    summary = job.summarise(result) if job.summarise else summarise(result, output.level)
    contents = {target: render(summary, target.suffix.lower()) for target, render in targets.items()}
    for target, content in contents.items():
        files.write_whole(target, content)
    return export.as_json(summary) if output.json else as_text(summary, verbose=output.verbose)


def _same_file(target: Path, source: str | Path) -> bool:
    try:
        read = os.fstat(sys.stdin.fileno()) if str(source) == "-" else Path(source).expanduser().stat()
        return os.path.samestat(target.stat(), read)
    except (OSError, ValueError, RuntimeError):
        return False  # one of them is not there, so they are not the same
