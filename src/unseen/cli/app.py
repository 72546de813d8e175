"""The table of commands, and the way from a user's words to a job. Only the command that is asked for is loaded."""

from collections.abc import Callable, Sequence
from functools import partial
from typing import Any

from cyclopts import App, CycloptsError, Parameter

from unseen.cli.options import Around, Job
from unseen.errors import InputError, UsageError
from unseen.version import __version__

_DESIGNS = ("counts", "socks", "recaptures", "removals", "serials", "histories", "lists", "kinds")
_VERBS = ("compare", "sensitivity", "plan")
COMMANDS = {
    **{name: f"designs:{name}" for name in _DESIGNS},
    "sites": "sites:sites",
    "occupancy": "sites:occupancy",
    "distances": "distances:distances",
    "spatial": "spatial:spatial",
    "open": "open:open_",
    **{name: f"decisions:{name}" for name in _VERBS},
}
_TAKE_SEVERAL = ("--missing", "--text", "--skip-rows")

app = App(
    name="unseen",
    help="How many are there, given that I saw only some?\n\nExample: unseen socks 11",
    version=__version__,
    help_format="plaintext",
    default_parameter=Parameter(negative=(), allow_repeating=True),  # advice is pasted after what was typed
)
for _place, (_name, _home) in enumerate(COMMANDS.items()):
    app.command(f"unseen.cli.{_home}", name=_name, sort_key=_place)


def parse(words: Sequence[str], line: Sequence[str] = ()) -> Job | Callable[[], Any]:
    """The job that the words ask for, or else a function that prints the help or the version.

    `line` is all that was typed, if the words are those of a command within another.
    """
    if not words or words[0] not in COMMANDS:
        app.resolved_commands()  # the list of commands quotes each one's docstring
    try:
        command, bound, _ = app.parse_args(_one_value_each(words), print_error=False, exit_on_error=False)
    except CycloptsError as error:
        raise UsageError(str(error)) from None
    call = partial(command, *bound.args, **bound.kwargs)
    if not command.__module__.startswith("unseen."):
        return call
    if command.__name__ in _DESIGNS:
        _check_together(bound.args, line or words)
    job: Job | Around = call()
    return job.job(partial(_parse_inner, line=words)) if isinstance(job, Around) else job


def _parse_inner(words: Sequence[str], line: Sequence[str]) -> Job:
    if not words or words[0] in _VERBS or not isinstance(job := parse(words, line), Job):
        raise InputError("Follow this with a command and its data, as in: unseen sensitivity removals 38 26 12")
    return job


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
