"""The text of a formula as a tree, with R's order of operations."""

import re
from dataclasses import dataclass, field
from typing import Literal

from unseen.core.wording import quoted
from unseen.errors import InputError

LONGEST = 2000
_DEEPEST = 100
_TOKEN = re.compile(
    r"""(?P<number>(?:[0-9]+\.?[0-9]*|\.[0-9]+)(?:[eE][-+]?[0-9]+)?)
      | (?P<name>(?:[^\W\d]|\.)[\w.]* | `[^`]+`)
      | (?P<text>"[^"]*" | '[^']*')
      | (?P<sign>\*\* | [<>=!]= | \S)""",
    re.VERBOSE,
)
_BINDING = {"|": 1, "&": 2, **dict.fromkeys(["<", ">", "<=", ">=", "==", "!="], 3)}
_BINDING |= {"+": 4, "-": 4, "*": 5, "/": 5, ":": 6, "^": 8, "**": 8}
_PREFIX_BINDING = {"!": 2, "-": 7, "+": 7}


@dataclass(frozen=True, eq=False)
class Node:
    """A name, a constant, or an operator or function with its arguments. `text` is what the user wrote."""

    kind: Literal["name", "number", "text", "operator", "call"]
    value: str
    text: str
    arguments: tuple["Node", ...] = ()
    keywords: dict[str, "Node"] = field(default_factory=dict)

    @property
    def names(self) -> tuple[str, ...]:
        """The columns that it uses."""
        if self.kind == "name":
            return (self.value,)
        children = (*self.arguments, *self.keywords.values())
        return tuple(dict.fromkeys(name for child in children for name in child.names))


def parse(text: str) -> Node:
    """Read a formula, with or without its leading ~.

    >>> parse("~ elev + I(`tree cover`^2)").names
    ('elev', 'tree cover')
    """
    if len(text) > LONGEST:
        raise InputError(f"it is longer than the limit of {LONGEST:,} characters")
    parser = _Parser(text)
    parser.skip("~")
    tree = parser.expression(0, 0)
    parser.expect("")
    return tree


class _Parser:
    def __init__(self, text: str) -> None:
        self._text = text
        self._tokens = list(_TOKEN.finditer(text))
        self._at = 0

    def expression(self, binding: int, depth: int) -> Node:
        start = self._at
        node = self._operand(depth + 1)
        while _BINDING.get(sign := self._peek(), 0) > binding:
            self._at += 1
            depth += 1
            is_power = sign in ("^", "**")
            right = self.expression(_BINDING[sign] - is_power, depth)
            node = Node("operator", "^" if is_power else sign, self._since(start), (node, right))
        return node

    def skip(self, sign: str) -> bool:
        found = self._peek() == sign
        self._at += found
        return found

    def expect(self, sign: str) -> None:
        if not self.skip(sign):
            raise self._unexpected()

    def _operand(self, depth: int) -> Node:
        if depth > _DEEPEST:
            raise InputError(f"it has more than {_DEEPEST} terms or levels of brackets")
        start, word = self._at, self._peek()
        if word in _PREFIX_BINDING:
            self._at += 1
            operand = self.expression(_PREFIX_BINDING[word], depth)
            return Node("operator", word, self._since(start), (operand,))
        if self.skip("("):
            inside = self.expression(0, depth)
            self.expect(")")
            return inside
        if not word or (kind := self._tokens[start].lastgroup) == "sign":
            raise self._unexpected()
        self._at += 1
        if kind == "text":
            return Node("text", word[1:-1], word)
        if kind == "number" or word in ("TRUE", "FALSE"):
            return Node("number", {"TRUE": "1", "FALSE": "0"}.get(word, word), word)
        return self._call(word, start, depth) if self.skip("(") else Node("name", word.strip("`"), word.strip("`"))

    def _call(self, function: str, start: int, depth: int) -> Node:
        arguments, keywords = [], {}
        while True:
            if self._peek(1) == "=":
                keyword = self._peek()
                self._at += 2
                keywords[keyword] = self.expression(0, depth)
            else:
                arguments.append(self.expression(0, depth))
            if not self.skip(","):
                break
        self.expect(")")
        if arguments and arguments[0].kind == "text":  # as in log('trap nights'), where a shell would run backticks
            arguments[0] = Node("name", arguments[0].value, arguments[0].value)
        return Node("call", function, self._since(start), tuple(arguments), keywords)

    def _peek(self, ahead: int = 0) -> str:
        return self._tokens[self._at + ahead][0] if self._at + ahead < len(self._tokens) else ""

    def _since(self, start: int) -> str:
        return self._text[self._tokens[start].start() : self._tokens[self._at - 1].end()]

    def _unexpected(self) -> InputError:
        if not (word := self._peek()):
            return InputError("it ends too soon. Check that each bracket is closed and each sign is followed by a term")
        advice = "Join terms with +, and put a name that has spaces or signs in backticks, as in `tree cover`"
        if word == "~":
            advice = "Give each parameter a formula of its own, with nothing before the ~"
        return InputError(f"{quoted(word)} is out of place. {advice}")
