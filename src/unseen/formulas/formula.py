"""A checked formula: its variables, how they combine into terms, its offsets and its random effects."""

from collections.abc import Iterator
from contextlib import contextmanager
from math import comb

from unseen.core.wording import quoted
from unseen.errors import InputError
from unseen.formulas.syntax import Node, parse
from unseen.formulas.variables import check, is_factor

MOST_COEFFICIENTS = 100


class Formula:
    """`outline` is the formula without offsets, and with v0, v1, ... for the `variables`.

    >>> Formula("abundance", "habitat * log(elev) + offset(log(area))").outline
    '1 + ((v0 * v1))'
    """

    def __init__(self, part: str, text: str) -> None:
        if not isinstance(text, str):
            raise InputError(f'The {part} formula must be text, such as "elev + forest" or "1".')
        self.part, self.text = part, text
        self.variables: list[Node] = []
        self.offsets: list[Node] = []
        self.groups: list[tuple[str, ...]] = []  # the columns that name the levels of each random effect
        self._intercept = "1"
        with self.blamed():
            tree = parse(text)
            terms, _ = self._sum(tree)
            if not terms and self._intercept == "0":
                raise InputError("it leaves nothing to estimate. For a constant, write 1")
        self.outline = f"{self._intercept} + ({terms})" if terms else "1"
        self.names = tree.names

    @contextmanager
    def blamed(self) -> Iterator[None]:
        """Say which formula an error is about."""
        try:
            yield
        except InputError as error:
            raise InputError(f"In the {self.part} formula {quoted(self.text)}: {str(error).rstrip('.')}.") from None

    def _sum(self, node: Node, added: bool = True) -> tuple[str, int]:
        """The outermost sum, where the intercept and offsets belong: its outline, and a bound on its terms."""
        if node.kind == "number" and float(node.value) in (0, 1):
            self._intercept = str(int(bool(float(node.value)) == added))
            return "", 0
        if node.kind == "call" and node.value == "offset" and added and len(node.arguments) == 1 and not node.keywords:
            check(Node("call", "I", node.text, node.arguments))
            self.offsets.append(node.arguments[0])
            return "", 0
        if node.kind == "operator" and node.value == "|" and added:
            if node.arguments[0].text != "1":
                raise InputError("a random effect goes in brackets, as in elev + (1|block), and cannot have a slope")
            self.groups = list(dict.fromkeys([*self.groups, *_groups(node.arguments[1])]))
            return "", 0
        if node.kind != "operator" or node.value not in ("+", "-") or not added:
            return self._terms(node)
        left, size = self._sum(node.arguments[0]) if len(node.arguments) == 2 else ("", 0)
        right, more = self._sum(node.arguments[-1], added=node.value == "+")
        if left and right:
            return f"{left} {node.value} ({right})", _bounded(size + more)
        return (right, more) if right and node.value == "+" else (left, size)

    def _terms(self, node: Node) -> tuple[str, int]:
        if node.kind != "operator" and node.names:
            return self._variable(node), 1
        if node.value == "|" and node.kind == "operator":
            raise InputError("a random effect must be added on its own, as in elev + (1|block)")
        if len(node.arguments) != 2 or node.value not in ("+", "-", "*", "/", ":", "^"):
            raise InputError(f"{quoted(node.text)} is not a term. Put arithmetic inside I(), as in I(elev / 1000)")
        left, size = self._terms(node.arguments[0])
        if node.value == "^":
            return self._crossed(node, left, size)
        right, more = self._terms(node.arguments[1])
        bound = {":": size * more, "*": size + more + size * more}.get(node.value, size + more)
        return f"({left} {node.value} {right})", _bounded(bound)

    def _crossed(self, node: Node, terms: str, size: int) -> tuple[str, int]:
        """(a + b)^2 means every interaction of up to two terms."""
        power = node.arguments[1]
        if size == 1 or power.kind != "number" or power.value not in ("1", "2", "3", "4"):
            raise InputError(
                f"in a formula ^ crosses terms, as in (a + b)^2, and is not a power. For a power, write I({node.text})"
            )
        bound = sum(comb(size, order + 1) for order in range(int(power.value)))
        return f"({terms} ** {power.value})", _bounded(bound)

    def _variable(self, node: Node) -> str:
        if node.kind == "call" and node.value == "offset":
            raise InputError("an offset must be added on its own, as in elev + offset(log(area))")
        check(node)
        texts = [variable.text for variable in self.variables]
        if node.text not in texts:
            self.variables.append(node)
        return f"v{[*texts, node.text].index(node.text)}"


def _groups(node: Node) -> list[tuple[str, ...]]:
    """As in R, a:b is each pair of levels, and a/b is both a and a:b."""
    if node.kind == "name" or (node.kind == "call" and is_factor(node) and node.arguments[0].kind == "name"):
        return [node.names]
    if node.kind != "operator" or node.value not in (":", "/"):
        raise InputError(
            f"{quoted(node.text)} cannot name the levels of a random effect. Give a column, as in (1|block)"
        )
    outer, inner = map(_groups, node.arguments)
    return [*(outer if node.value == "/" else []), *((*outer[-1], *each) for each in inner)]


def _bounded(size: int) -> int:
    if size > MOST_COEFFICIENTS:
        raise InputError(f"it has more than the limit of {MOST_COEFFICIENTS} terms. Use fewer interactions")
    return size
