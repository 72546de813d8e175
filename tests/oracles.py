"""Slow, plain versions of the mathematics, which share no code with the package."""

from collections import Counter
from fractions import Fraction
from itertools import combinations, permutations, product
from math import comb, factorial, prod

import numpy as np
from scipy import integrate, special, stats

# Snowshoe hares (Otis and others, 1978), by number of captures and by history.
HARES = {
    "000001": 4, "000010": 4, "000011": 2, "000100": 3, "000101": 4, "000110": 1, "000111": 1, "001000": 5,
    "001001": 2, "001011": 1, "001101": 1, "010000": 6, "010001": 1, "010010": 3, "010011": 1, "010100": 3,
    "010101": 3, "010111": 1, "011001": 2, "011011": 1, "011101": 2, "011111": 1, "100000": 3, "100001": 1,
    "100010": 2, "100100": 2, "100111": 1, "101000": 1, "101010": 1, "101100": 1, "110001": 1, "110010": 1,
    "111111": 2,
}  # fmt: skip


def binomial(count, total, rate):
    return comb(total, count) * rate**count * (1 - rate) ** (total - count) if count <= total else 0


def beta_average(hits, misses, a, b):
    """E[p^hits (1 − p)^misses] for p ~ Beta(a, b), with whole a and b."""

    def beta(x, y):
        return Fraction(factorial(x - 1) * factorial(y - 1), factorial(x + y - 1))

    return beta(a + hits, b + misses) / beta(a, b)


def wash(pairs, singletons):
    return [*range(pairs), *range(pairs + singletons)]


def socks_drawn(pairs, singletons, drawn):
    """P(pairs in hand), by listing every handful."""
    socks = wash(pairs, singletons)
    found = Counter(drawn - len(set(hand)) for hand in combinations(socks, drawn))
    return {matched: Fraction(ways, comb(len(socks), drawn)) for matched, ways in found.items()}


def socks_until_match(pairs, singletons, odd):
    orders = list(permutations(wash(pairs, singletons), odd + 1))
    return Fraction(sum(len(set(order[:-1])) == odd == len(set(order)) for order in orders), max(len(orders), 1))


def recapture_outcomes(total, caught, released):
    """P(recaptured), by following every animal through every possible sample."""
    states = {(frozenset(range(total)), frozenset(), ()): Fraction(1)}
    for size, kept in zip(caught, released, strict=True):
        following = Counter()
        for (alive, marked, seen), chance in states.items():
            for sample in permutations(alive, size):
                back, gone = set(sample[:kept]), set(sample[kept:])
                state = (alive - gone, (marked | back) - gone, (*seen, len(marked & set(sample))))
                following[state] += chance / (comb(len(alive), size) * factorial(size))
        states = following
    outcomes = Counter()
    for (_, _, seen), chance in states.items():
        outcomes[seen] += chance
    return outcomes


def removal_chance(total, catches, rate, effort):
    left = total - np.cumsum([0, *catches[:-1]])
    return prod(binomial(c, int(n), 1 - (1 - rate) ** e) for c, n, e in zip(catches, left, effort, strict=True))


def all_histories(total, occasions):
    """Every table of frequencies that this many animals can leave."""
    histories = ["".join(row) for row in product("01", repeat=occasions)]
    tables = {tuple(sorted(Counter(animals).items())) for animals in product(histories, repeat=total)}
    return [{history: n for history, n in table if "1" in history} or {"1" * occasions: 0} for table in sorted(tables)]


def with_unseen(histories, total):
    everyone = {**histories, "0" * len(next(iter(histories))): total - sum(histories.values())}
    return everyone, Fraction(factorial(total), prod(factorial(n) for n in everyone.values()))


def history_chance(histories, total, model, a, b):
    """P(frequencies) under a fixed Beta, by tallying each rate's hits and misses."""
    everyone, orders = with_unseen(histories, total)
    tallies = Counter()
    animals = [history for history, n in everyone.items() for _ in range(n)]
    for animal, history in enumerate(animals):
        for occasion, mark in enumerate(history):
            rate = {"M0": 0, "Mt": occasion, "Mb": "1" in history[:occasion], "Mh": animal}[model]
            tallies[rate, mark] += 1
    return orders * prod(beta_average(tallies[rate, "1"], tallies[rate, "0"], a, b) for rate in {r for r, _ in tallies})


def history_chance_unknown_beta(histories, total, model):
    """The same, with the Beta's mean and correlation uniform over a ≥ 1."""
    everyone, orders = with_unseen(histories, total)
    marks = np.array([[int(mark) for mark in history] for history in everyone])
    repeats = np.array(list(everyone.values()))
    hits, trials, powers = (marks.sum(1), marks.shape[1], repeats) if model == "Mh" else (repeats @ marks, total, 1)

    def chance(correlation, mean):
        a, b = np.array([mean, 1 - mean]) * (1 / correlation - 1)
        return np.exp(np.sum(powers * (special.betaln(a + hits, b + trials - hits) - special.betaln(a, b))))

    value, _ = integrate.dblquad(chance, 0, 1, 0, lambda mean: mean / (1 + mean), epsabs=0, epsrel=1e-8)
    return float(orders) * value / (1 - np.log(2))


def three_list_chance(histories, total):
    """The seven incomplete graphs on three lists, written out by their cliques and separators."""
    everyone, orders = with_unseen(histories, total)

    def margin(*lists):
        cells = Counter()
        for history, n in everyone.items():
            cells[tuple(history[at] for at in lists)] += n
        share = 1 / 2 ** len(lists)
        return prod(special.poch(share, n) for n in cells.values()) / special.poch(1, total)

    graphs = [margin(0) * margin(1) * margin(2)]
    for one, two, three in [(0, 1, 2), (1, 2, 0), (2, 0, 1)]:
        graphs += [margin(one, two) * margin(three), margin(one, two) * margin(two, three) / margin(two)]
    return float(orders) * np.mean(graphs)


def baath(pairs, singletons, mean=30, sd=15, alpha=15, beta=2):
    total = 2 * pairs + singletons
    places = np.maximum(total // 2, 1)
    split = stats.beta.sf((pairs - 0.5) / places, alpha, beta) - stats.beta.sf((pairs + 0.5) / places, alpha, beta)
    return stats.nbinom.pmf(total, mean**2 / (sd**2 - mean), mean / sd**2) * np.where(total < 2, 1, split)


def quantile(weights, level):
    """Of a {value: weight} table, exact if the weights are fractions."""
    whole, so_far = sum(weights.values()), 0
    for value in sorted(weights):
        so_far += weights[value]
        if so_far >= level * whole:
            return value
    raise AssertionError


def animal_by_animal(histories, lost, total, rate):
    """P(frequencies) with `rate(occasion, marked)` as the chance of capture; the `lost` leave at their last one."""
    kept = {history: n - lost.get(history, 0) for history, n in histories.items()}
    everyone = [("0" * len(next(iter(histories))), total - sum(histories.values())), *kept.items()]
    everyone += [(history.rstrip("0"), n) for history, n in lost.items()]
    chance = factorial(total) / prod(factorial(n) for _, n in everyone)
    for history, n in everyone:
        rates = [rate(at, "1" in history[:at]) for at in range(len(history))]
        chance = chance * prod(p if mark == "1" else 1 - p for p, mark in zip(rates, history, strict=True)) ** n
    return chance


def logit_chance(histories, total, *, columns, response=False, links=False, shape=None, draws=200_000):
    """P(frequencies) under a logit model, averaged over draws from its documented prior."""
    random = np.random.default_rng(0)
    everyone, orders = with_unseen(histories, total)
    width = len(next(iter(histories)))

    def spread(median, log_sd):
        return median * np.exp(log_sd * random.normal(size=(draws, 1)))

    effects = random.normal(size=(draws, width)) * (spread(*columns) if columns else 0)
    logits = random.logistic(size=(draws, 1)) + effects - effects.mean(axis=1, keepdims=True)
    change = response * 0.7 * random.normal(size=(draws, 1))
    pairs = dict(
        zip(
            combinations(range(width), 2),
            links * spread(0.45, 0.65) * random.normal(size=(comb(width, 2), draws, 1)),
            strict=True,
        )
    )
    own, weights = np.zeros(1), np.ones(1)
    if shape == "graded":
        normal, weights = special.roots_hermitenorm(11)
        skew = 0.25 * random.normal(size=(draws, 1))
        own, weights = np.clip(spread(0.8, 0.65) * np.expm1(skew * normal) / skew, -50, 50), weights / weights.sum()
    if shape == "two classes":
        easy = special.expit(1.3 * random.normal(size=(draws, 1)))
        own, weights = 2.5 * spread(0.8, 0.65) * np.hstack([-easy, 1 - easy]), np.hstack([1 - easy, easy])

    odds = {}
    for record in product((0, 1), repeat=width):
        each = [logits[:, [at]] + own + change * any(record[:at]) for at in range(width)]
        terms = [special.expit(x if mark else -x) for x, mark in zip(each, record, strict=True)]
        link = np.exp(sum(value * record[one] * record[other] for (one, other), value in pairs.items()))
        odds["".join(map(str, record))] = prod(terms) * link
    whole = sum(odds.values())
    return float(orders) * np.mean(prod((odds[key] / whole * weights).sum(axis=1) ** n for key, n in everyone.items()))


def varying_counts_chance(counts, total):
    """Beta-binomial counts with the mean and σ uniform, where 1/a + 1/b = σ²."""

    def chance(spread, mean):
        a, b = 1 / (spread**2 * (1 - mean)), 1 / (spread**2 * mean)
        whole = np.log(a + b + np.arange(total)).sum()
        logs = [np.log(a + np.arange(y)).sum() + np.log(b + np.arange(total - y)).sum() - whole for y in counts]
        return np.exp(sum(logs)) * prod(comb(total, y) for y in counts)

    return integrate.dblquad(chance, 0, 1, 0, 1, epsabs=0, epsrel=1e-5)[0]


def kinds_chance(frequencies, total, model, samples=None):
    """P(frequencies) on a plain grid over the documented priors."""
    everyone = {**frequencies, 0: total - sum(frequencies.values())}
    levels, standard = np.linspace(-14, 8, 111), np.linspace(-4.5, 4.5, 31)
    level, spread, share = np.ix_(levels, np.exp(0.7 * standard), special.expit(1.5 * standard))
    normal = stats.norm.pdf(standard) / stats.norm.pdf(standard).sum()

    def given(count, at):
        at = np.clip(at, -30, 30)
        return stats.binom.pmf(count, samples, special.expit(at)) if samples else stats.poisson.pmf(count, np.exp(at))

    def chance(count):
        if model == "equal":
            return given(count, level)
        if model == "two-class":
            return (1 - share) * given(count, level - 1.25 * spread) + share * given(count, level + 1.25 * spread)
        if model == "lognormal":
            nodes = np.linspace(-7, 7, 141)
            return given(count, level[..., None] + spread[..., None] * nodes) @ stats.norm.pdf(nodes) * 0.1
        if model == "power-law":
            nodes = np.linspace(-2, 25, 181)
            density = np.exp(-nodes - np.exp(-3 * nodes))
            return given(count, level[..., None] + spread[..., None] * nodes) @ density / density.sum()
        shape = 2 / (np.sqrt(1 + 4 * spread**2) - 1)
        if samples:
            return stats.betabinom.pmf(count, samples, (1 + np.exp(level)) * shape, (1 + np.exp(-level)) * shape)
        return stats.nbinom.pmf(count, shape, 1 / (1 + np.exp(level) / shape))

    weights = stats.logistic.pdf(level) * 0.2 * normal[:, None] * normal
    if model == "two-class":
        weights = special.expit(level) * special.expit(-level - 1.25 * spread) * normal[:, None] * normal
        weights /= weights.sum()
    orders = factorial(total) / prod(factorial(n) for n in everyone.values())
    return orders * np.sum(weights * prod(chance(count) ** n for count, n in everyone.items()))
