"""Read a file as a user would who pastes the first option that each refusal suggests."""

import json
import re
import shlex

from unseen import tables
from unseen.errors import UnseenError
from unseen.tables import ReadOptions, Recording

ADVICE = re.compile(r"`(--[^`]+)`")
NUMBERS = {"header": int, "groups": int, "day_starts": int}


def pasted(settings, advice):
    """The settings after adding what a message suggests, as the command line would read it."""
    given = {}
    for word in shlex.split(re.sub(r"--by ", "--by=", advice)):
        name, _, value = word.removeprefix("--").partition("=")
        if name.startswith("columns."):
            given["columns"] = given.get("columns", settings.get("columns", {})) | {name[8:]: value}
        elif (name := name.replace("-", "_")) in ("missing", "skip_rows", "text"):
            given[name] = [*given.get(name, []), value]
        else:
            given[name] = NUMBERS.get(name, str)(value)
    return settings | given


def reading(command, settings):
    """What a command would make of data.csv, in plain values."""
    settings = dict(settings)
    by, design = settings.pop("by", None), settings.pop("design", None)
    options = ReadOptions(**settings)
    table = tables.read_table("data.csv", options)

    def one(table):
        if isinstance(table, Exception):
            raise table
        if command in ("sites", "occupancy"):
            recording = Recording(design == "removal", design == "presence" or command == "occupancy", bool(design))
            counts = tables.read_survey(table, options, recording).counts
            return json.loads(json.dumps(counts.tolist()).replace("NaN", "null"))
        arguments = list(getattr(tables, f"read_{command}")(table, options).arguments.values())
        return arguments if len(arguments) > 1 else arguments[0]

    if by is None:
        return one(table)
    split = (
        zip(*tables.split_survey(table, by, options), strict=True) if command == "sites" else table.split(by).items()
    )
    return {name: one(group) for name, group in split}


def advised(command, settings):
    """The reading, and the advice that led to it."""
    followed = []
    for _ in range(2):
        try:
            return reading(command, settings), " ".join(followed)
        except UnseenError as error:
            if not (advice := ADVICE.search(str(error))):
                raise
            followed.append(advice[1])
            settings = pasted(settings, advice[1])
    return reading(command, settings), " ".join(followed)
