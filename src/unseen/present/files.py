"""Write an output file whole or not at all."""

import os
import shutil
import tempfile
from collections.abc import Sequence
from pathlib import Path

from unseen.errors import InputError

TABLE_FORMATS = (".csv", ".xlsx")
PLOT_FORMATS = (".png", ".svg", ".pdf")
REPORT_FORMATS = (".html", ".htm")


def checked_path(path: str | os.PathLike[str], suffixes: Sequence[str], what: str) -> Path:
    """Refuse a path that cannot take this kind of file, before any work is done."""
    target = Path(path).expanduser()
    if target.suffix.lower() not in suffixes:
        raise InputError(f"Cannot write {what} to {target}. End the name in {' or '.join(suffixes)}.")
    if not target.parent.is_dir() or target.is_dir():
        cause = "it is a folder" if target.is_dir() else f"there is no folder {target.parent}"
        raise InputError(f"Cannot write {what} to {target}: {cause}.")
    return target


def write_whole(path: Path, content: bytes) -> None:
    target = path.resolve()
    try:
        with tempfile.TemporaryDirectory(dir=target.parent, prefix=".unseen-") as folder:
            draft = Path(folder, target.name)
            draft.write_bytes(content)
            if target.exists():
                shutil.copymode(target, draft)
            draft.replace(target)
    except OSError as error:
        raise InputError(f"Cannot write {path}: {error.strerror}. Is it open in another program?") from None
