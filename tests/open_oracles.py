"""An open population by brute force: every life that an animal could lead, one at a time."""

from itertools import product
from math import exp, lgamma, log

import numpy as np
from scipy.special import roots_hermitenorm


def logistic(x):
    return 1 / (1 + exp(-x))


def kinds(rates):
    """The mean number that enter on each occasion, the shift in their logit of capture, and whether they can stay."""
    settling = [exp(rates["initial"][0])]
    settling += [exp(rate) * length for rate, length in zip(rates["arrivals"], rates["intervals"], strict=True)]
    scores, weights = roots_hermitenorm(7) if "catchability_sd" in rates else ([0], [1])
    for score, weight in zip(scores, weights, strict=True):
        yield [weight / sum(weights) * mean for mean in settling], score * rates.get("catchability_sd", 0), True
    yield [rates.get("transients", 0) * mean for mean in [settling[1], *settling[1:]]], 0, False


def lives(history, lost, rates):
    """The mean number of animals with this history, for each first and last occasion on which they are present."""
    count, means = len(history), {}
    for (entering, shift, stays), start, end in product(kinds(rates), range(count), range(count)):
        if start > end or any(history[:start]) or any(history[end + 1 :]) or (lost and not history[end]):
            continue
        pairs = zip(rates["survival"], rates["intervals"], strict=True)
        survival = [logistic(rate) ** length if stays else 0 for rate, length in pairs] + [0]
        mean = entering[start] * np.prod(survival[start:end]) * (1 if lost else 1 - survival[end])
        for now in range(start, end + 1):
            response = rates.get("trap_response", 0) if now and history[now - 1] else 0
            chance = logistic(rates["detection"][now] + shift + response)
            mean *= chance if history[now] else 1 - chance
        means[start, end] = means.get((start, end), 0) + mean
    return means


def log_likelihood(records, rates):
    """`records` maps a history and whether its animals were lost to their number."""
    everyone = (history for history in product((0, 1), repeat=len(rates["detection"])) if any(history))
    total = -sum(sum(lives(history, False, rates).values()) for history in everyone)
    for (history, lost), number in records.items():
        total += number * log(sum(lives(history, lost, rates).values())) - lgamma(number + 1)
    return total


def alive(records, rates):
    """The mean and variance of the number alive on each occasion, given the records, and the mean ever present."""
    count = len(rates["detection"])

    def present(means):
        return np.array([sum(mean for (a, b), mean in means.items() if a <= now <= b) for now in range(count)])

    unseen = lives((0,) * count, False, rates)
    mean, variance = present(unseen), present(unseen)
    for (history, lost), number in records.items():
        means = lives(history, lost, rates)
        chance = present(means) / sum(means.values())
        mean, variance = mean + number * chance, variance + number * chance * (1 - chance)
    return mean, variance, sum(records.values()) + sum(unseen.values())
