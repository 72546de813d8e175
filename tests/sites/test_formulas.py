"""Formulas as R users type them, and the guard around them."""

import random

import numpy as np
import pytest

from unseen.errors import InputError
from unseen.formulas.encoding import Encoding
from unseen.formulas.formula import Formula

X = np.array([1.0, 2, 3, 5, 8, 13])
Z = np.array([2.0, 1, 4, 3, 1, 2])
COLUMNS = {
    "x": X,
    "z": Z,
    "tree cover": Z,
    "a.b": X,
    "class": Z,
    "höhe": X,
    "h": np.array(list("bacbac"), dtype=object),
}


def place(row, name):
    return f"row {row + 1} of {name}"


def encoded(text, new=COLUMNS):
    formula = Formula("abundance", text)
    if not set(formula.names) <= set(COLUMNS):
        raise InputError("no such column")
    encoding = Encoding(formula, COLUMNS, len(X), place)
    matrix = encoding.matrix(new, len(new["x"]), place)
    return dict(zip([*encoding.terms, "offset"], matrix.T, strict=True))


@pytest.mark.parametrize("text", ["x", "z + x + z", "log(x) + (z + I(x^2)) + offset(z)", "1 + scale(x) + `tree cover`"])
def test_a_plain_sum_is_what_formulaic_makes_of_it(text):
    plain, expanded = encoded(text), encoded(f"{text} + x:z - x:z")
    assert list(plain) == list(expanded)
    assert np.array_equal(list(plain.values()), list(expanded.values()))


@pytest.mark.parametrize(
    ("text", "terms"),
    [
        ("~ 1", "Intercept"),
        ("x * z", "Intercept, x, z, x:z"),
        ("x*z - x:z", "Intercept, x, z"),
        ("(x + z + a.b)^2", "Intercept, x, z, a.b, x:z, x:a.b, z:a.b"),
        ("h", "Intercept, h[b], h[c]"),
        ("0 + h", "h[a], h[b], h[c]"),
        ("h - 1 + offset(x)", "h[a], h[b], h[c]"),
        ("-1 + x", "x"),
        ("h / x", "Intercept, h[b], h[c], h[a]:x, h[b]:x, h[c]:x"),
        ("factor(z)", "Intercept, factor(z)[2], factor(z)[3], factor(z)[4]"),
        ("poly(x, 2):z", "Intercept, poly(x, 2)[1]:z, poly(x, 2)[2]:z"),
        ("poly(x, 1)", "Intercept, poly(x, 1)[1]"),
        ("`tree cover` + class + höhe", "Intercept, tree cover, class, höhe"),
    ],
)
def test_terms(text, terms):
    assert ", ".join(list(encoded(text))[:-1]) == terms


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("I(x^2)", X**2),
        ("I(x**2)", X**2),
        ("I(-x^2 + 2^-z)", -(X**2) + 2**-Z),
        ("I(z^2^3)", Z**8),
        ("I(x - z - 1e-1 / 2 * .5)", X - Z - 0.025),
        ("log(x + 1)", np.log1p(X)),
        ("scale(x)", (X - X.mean()) / X.std(ddof=1)),
        ("scale(x, scale = FALSE)", X - X.mean()),
        ("I(scale(x)^2)", (X - X.mean()) ** 2 / X.var(ddof=1)),
        ("as.numeric(x > 2 & h != 'a')", [0, 0, 1, 1, 0, 1]),
        ("I((x > 2) + (z > 2))", [0, 0, 2, 2, 1, 1]),
    ],
)
def test_values(text, expected):
    np.testing.assert_allclose(encoded(text)[text], expected)


def test_polynomials_are_those_of_r():
    # Orthonormal, and spanning the powers in order.
    _, linear, quadratic, _ = encoded("poly(x, degree = 2)").values()
    basis = np.linalg.qr(np.vander(X, 3, increasing=True))[0]
    np.testing.assert_allclose(np.column_stack([linear, quadratic]), (basis * np.sign(basis[-1]))[:, 1:])
    np.testing.assert_allclose(list(encoded("poly(x, 2, raw = TRUE)").values())[2], X**2)


def test_offsets_add_up():
    np.testing.assert_allclose(encoded("offset(log(x)) + h + offset(z)")["offset"], np.log(X) + Z)


def test_new_data_are_scaled_and_coded_as_the_survey_was():
    text = "scale(x) + poly(z, 2) + h * factor(z)"
    whole, part = encoded(text), encoded(text, {name: values[2:3] for name, values in COLUMNS.items()})
    np.testing.assert_allclose(np.array(list(part.values())), np.array(list(whole.values()))[:, 2:3])


def test_an_unseen_level_is_named_with_its_place():
    with pytest.raises(InputError, match=r"'d' at row 2 of h .* 'a', 'b', 'c'"):
        encoded("h", {"x": X[:2], "h": np.array(["a", "d"], dtype=object)})


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("x + x^2", r"write I\(x\^2\)"),
        ("x / 1000", r"inside I\(\)"),
        ("tree cover", "backticks"),
        ("y ~ x", "nothing before the ~"),
        ("x +", "ends too soon"),
        ("", "ends too soon"),
        ("0", "nothing to estimate"),
        ("log(x - 1)", "row 1 of x"),
        ("I(log(x - 2) > 0)", "row 1 of x"),
        ("log(h)", "'h' is text"),
        ("log(x, 10)", "nothing else"),
        ("x:offset(z)", "on its own"),
        ("x - offset(z)", "on its own"),
        ("offset(h)", "must be a number"),
        ("poly(x, 6)", "7 different values"),
        ("poly(x, 1e9)", "from 1 to 10"),
        ("print(x)", "cannot be used"),
        ("np.log(x)", "cannot be used"),
        ("I(x.sum())", "out of place"),
        ("{x}", "out of place"),
        ("I(x[0])", "out of place"),
        ("I(x * 9^9^9^9)", "not a finite number"),
        ("(" * 500 + "x" + ")" * 500, "levels of brackets"),
        ("+".join("x" * 500), "more than 100 terms"),
        ("*".join(f"x{index}" for index in range(30)), "limit of 100 terms"),
        ("x" * 10**6, "longer than"),
        (None, "must be text"),
    ],
    ids=lambda value: str(value)[:24],
)
def test_refusals(text, message):
    with pytest.raises(InputError, match=message):
        encoded(text)


def random_formula(rng, depth):
    if depth == 0 or rng.random() < 0.2:
        return rng.choice(["x", "x", "z", "z", "h", "h", "`tree cover`", "0", "1", "2", "'a'", "TRUE", "1e999"])
    if rng.random() < 0.4:
        function = rng.choice(["I", "I", "log", "exp", "scale", "poly", "factor", "offset", "", "-", "!"])
        return f"{function}({random_formula(rng, depth - 1)}{rng.choice(['', '', '', '', ', 2', ', raw=TRUE'])})"
    sign = rng.choice(["+", "+", "+", "-", "*", ":", "/", "^", "==", "<", "&"])
    return f"{random_formula(rng, depth - 1)} {sign} {random_formula(rng, depth - 1)}"


def test_any_text_gives_a_matrix_or_an_input_error():
    rng, answered = random.Random(0), 0
    for _ in range(2000):
        text = random_formula(rng, 3)
        if rng.random() < 0.3:
            at = rng.randrange(len(text))
            text = text[:at] + rng.choice([*"()`'\"~,=.\\%\n\0²٣{[", ""]) + text[at + rng.randrange(2) :]
        try:
            matrix = np.array(list(encoded(text).values()))
        except InputError:
            continue
        assert np.isfinite(matrix).all(), text
        answered += 1
    assert answered > 200
