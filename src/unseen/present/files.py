"""Write an output file whole or not at all."""

import os
import secrets
import shutil
import stat
from collections.abc import Sequence
from contextlib import suppress
from pathlib import Path

from unseen.errors import InputError

TABLE_FORMATS = (".csv", ".xlsx")
PLOT_FORMATS = (".png", ".svg", ".pdf")
REPORT_FORMATS = (".html", ".htm")


def checked_path(path: str | os.PathLike[str], suffixes: Sequence[str], what: str) -> Path:
    """Refuse a path that cannot take this kind of file, before any work is done."""
    target = Path(os.path.expanduser(path))  # noqa: PTH111 (pathlib fails on a name such as ~$counts.xlsx)
    if target.suffix.lower() not in suffixes:
        raise InputError(f"Cannot write {what} to {target}. End the name in {' or '.join(suffixes)}.")
    if obstacle := _obstacle(target):
        raise InputError(f"Cannot write {what} to {target}: {obstacle}.")
    return target


def _obstacle(target: Path) -> str | None:
    try:
        mode = target.stat().st_mode
    except FileNotFoundError:
        pass
    except OSError as error:
        return str(error.strerror).lower()
    else:
        if not stat.S_ISREG(mode):
            return "it is a folder" if stat.S_ISDIR(mode) else "it is not an ordinary file"
        # Replacing a file needs only its folder's permission, so its own is checked here.
        if not mode & (stat.S_IWUSR | stat.S_IWGRP | stat.S_IWOTH) or not os.access(target, os.W_OK):
            return "it is read-only"
    folder = target.resolve().parent
    if not folder.is_dir():
        return f"there is no folder {target.parent}"
    return None if os.access(folder, os.W_OK | os.X_OK) else "its folder is read-only"


def write_whole(path: Path, content: bytes) -> None:
    # Beside its target, a draft gets the folder's usual permissions, which one in a temporary folder would not.
    target = path.resolve()
    draft = target.with_name(f".unseen-{secrets.token_hex(8)}")
    try:
        with draft.open("xb") as file:
            file.write(content)
        if target.exists():
            shutil.copymode(target, draft)
        draft.replace(target)
    except OSError as error:
        advice = " Is it open in another program?" if isinstance(error, PermissionError) else ""
        raise InputError(f"Cannot write {path}: {error.strerror}.{advice}") from None
    finally:
        with suppress(OSError):
            draft.unlink()
