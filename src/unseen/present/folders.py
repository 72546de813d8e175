"""A report is handed on, so it names files without the folders of its author's computer."""

import os
import re
import shlex
from collections.abc import Sequence
from pathlib import PurePath

_QUOTED = re.compile(r"""(['"])((?:(?!\1)[^\\]|\\.)*)\1""")


def command_without_folders(words: Sequence[str]) -> str:
    def shortened(word: str) -> str:
        option, equals, value = word.partition("=")
        return option + equals + _name(value) if word.startswith("--") else _name(word)

    return shlex.join(map(shortened, words))


def code_without_folders(code: str) -> str:
    return _QUOTED.sub(lambda match: match[1] + _name(match[2]) + match[1], code)


def _name(text: str) -> str:
    """Text with a slash is a path only if it starts at the root or its folder exists: it could be a formula."""
    path = PurePath(os.path.expanduser(text))  # noqa: PTH111 (pathlib fails on a name such as ~$counts.xlsx)
    in_folder = len(path.parts) > 1 and (path.is_absolute() or os.path.isdir(path.parent))  # noqa: PTH112 (likewise)
    return path.name if in_folder else text
