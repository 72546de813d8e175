"""The table of commands, and the one place where a refusal becomes a message."""

import io
import sys
from collections.abc import Sequence
from typing import Any

from cyclopts import App, CycloptsError, Parameter

from unseen.cli import decisions, designs, models
from unseen.cli.delivery import deliver
from unseen.cli.options import Job
from unseen.core.wording import printable
from unseen.errors import InputError, UnseenError
from unseen.version import __version__

_VERBS = {verb.__name__: verb for verb in (decisions.compare, decisions.sensitivity, decisions.plan)}
_COMMANDS: list[Any] = [*designs.COMMANDS, *models.COMMANDS, *_VERBS.values()]
_TAKE_SEVERAL = ("--missing", "--text", "--skip-rows")

app = App(
    name="unseen",
    help="How many are there, given that I saw only some?\n\nExample: unseen socks 11",
    version=__version__,
    help_format="plaintext",
    default_parameter=Parameter(negative=(), allow_repeating=True),  # advice is pasted after what was typed
)
for _place, _command in enumerate(_COMMANDS):
    app.command(_command, sort_key=_place)


def run(tokens: Sequence[str]) -> int:
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(encoding="utf-8", errors="replace")

    def parse(some: Sequence[str]) -> Any:
        command, bound, _ = app.parse_args(_one_value_each(some), print_error=False, exit_on_error=False)
        if command in designs.COMMANDS:
            _check_together(bound.args, tokens)
        return command(*bound.args, **bound.kwargs)

    def parse_inner(some: Sequence[str]) -> Job:
        if not some or not isinstance(job := parse(some), Job):
            raise InputError("Follow this with a command and its data, as in: unseen sensitivity removals 38 26 12")
        return job

    try:
        job = parse(tokens)
        if isinstance(job, decisions.Around):
            job = job.job(parse_inner)
        if isinstance(job, Job):
            print(deliver(job, ["unseen", *tokens]))
    except (CycloptsError, UnseenError) as error:
        print(f"unseen: {printable(str(error))}", file=sys.stderr)
        return 2 if isinstance(error, CycloptsError) else 1
    return 0


def _one_value_each(words: Sequence[str]) -> list[str]:
    """`--missing X ?` stands for the option twice. If options come before the data, the second word may be those."""
    if len(words) < 2 or words[0] in _VERBS or words[1].startswith("--"):
        return list(words)
    spelt, option = list[str](), ""
    for word in words:
        if word.startswith("--"):
            option = word
        elif option in _TAKE_SEVERAL and spelt[-1] != option:
            spelt.append(option)
        spelt.append(word)
    return spelt


def _check_together(data: Sequence[str], tokens: Sequence[str]) -> None:
    """A second value after an option that takes one would otherwise join the data."""
    if len(data) > 1 and all(list(tokens[at : at + len(data)]) != list(data) for at in range(len(tokens))):
        raise InputError(
            f"Is {data[-1]!r} part of the data? The option before it takes only one value. Keep the data together."
        )
