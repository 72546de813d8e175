"""The text form of a prior, `name(1, key=2)`. It is matched against a pattern; nothing is evaluated."""

import re

from unseen.core.validation import number
from unseen.core.wording import shown
from unseen.errors import InputError

_LONGEST = 200
_CALL = re.compile(r"([a-z][a-z_]*) ?(?:\(([^()]*)\))?")
_ARGUMENT = re.compile(r"(?:([a-z_]+) ?= ?)?([^=]+)")


def parse_call(text: str) -> tuple[str, list[float], dict[str, float]]:
    """The name, in lower case, and the numbers given by position and by keyword.

    >>> parse_call("Between(20, 60, probability=0.8)")
    ('between', [20.0, 60.0], {'probability': 0.8})
    """
    call = _CALL.fullmatch(" ".join(text.lower().split())) if len(text) <= _LONGEST else None
    if not call:
        raise InputError(f"Cannot read the prior {shown(text)}. Write a name and numbers, such as poisson(30).")
    name, inside = call[1], (call[2] or "").strip()
    if re.search(r"\d,\d{3}(?!\d)", inside) and re.search(r", |,0\d\d", inside):
        raise InputError(f"The commas in the prior {shown(text)} are ambiguous. Write 1000, not 1,000.")
    positional: list[float] = []
    named: dict[str, float] = {}
    for at, part in enumerate(inside.split(",") if inside else [], 1):
        argument = _ARGUMENT.fullmatch(part.strip())
        if not argument or argument[1] in named or (named and not argument[1]):
            raise InputError(
                f"Cannot read value {at} of the prior {shown(text)}. Give numbers first, then each name=number once."
            )
        value = number(argument[2], f"Value {at} of the prior {shown(text)}")
        if argument[1]:
            named[argument[1]] = value
        else:
            positional.append(value)
    return name, positional, named
