"""A report is handed on, so it names files without the folders of its author's computer."""

import os
import re
import shlex
from collections.abc import Sequence
from pathlib import PurePath

_QUOTED = re.compile(r"""(['"])((?:(?!\1)[^\\]|\\.)*)\1""")
_PATH_START = re.compile(r"(?<!\S)\S\S")
_PATH_END = re.compile(r"(\.[A-Za-z]{2,4}(?![\w/\\])|: )")  # a file's suffix, or what follows a folder of files


def command_without_folders(words: Sequence[str]) -> str:
    def shortened(word: str) -> str:
        option, equals, value = word.partition("=")
        return option + equals + _name(value) if word.startswith("--") else _name(word)

    return shlex.join(map(shortened, words))


def code_without_folders(code: str) -> str:
    return _QUOTED.sub(lambda match: match[1] + _name(match[2]) + match[1], code)


def text_without_folders(text: str) -> str:
    return "".join(map(_last_path_named, _PATH_END.split(text)))


def _last_path_named(phrase: str) -> str:
    """A folder's name may hold spaces, so the path is the longest run of words at the end that is one."""
    for start in (match.start() for match in _PATH_START.finditer(phrase)):
        if (name := _name(phrase[start:])) != phrase[start:]:
            return phrase[:start] + name
    return phrase


def _name(text: str) -> str:
    """Text with a slash is a path only if it starts at the root or its folder exists: it could be a formula."""
    path = PurePath(os.path.expanduser(text))  # noqa: PTH111 (pathlib fails on a name such as ~$counts.xlsx)
    in_folder = len(path.parts) > 1 and (path.is_absolute() or os.path.isdir(path.parent))  # noqa: PTH112 (likewise)
    return path.name if in_folder else text
