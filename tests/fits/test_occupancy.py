"""The textbook occupancy model, against a grid."""

import numpy as np
import pytest
from scipy import stats
from scipy.special import expit

from unseen import fit_occupancy

FOUND = np.array([[1, 0, 1], [0, 1, np.nan], [1, 1, 1], [0, 0, 1], *[[0, 0, 0]] * 6])


def test_the_total_the_evidence_and_absence_agree_with_a_grid():
    fit = fit_occupancy(FOUND, detection_varies="no", coefficient_prior="normal(0, 1.5)", draws=20_000)
    logits = np.linspace(-9, 9, 401)
    psi, p = expit(logits)[:, None], expit(logits)
    prior = stats.norm.pdf(logits, 0, 1.5) * (logits[1] - logits[0])
    hidden = psi * (1 - p) ** 3
    weights = np.outer(prior, prior) * psi**4 * p**7 * (1 - p) ** 4 * (hidden + 1 - psi) ** 6
    assert fit.log_evidence == pytest.approx(np.log(weights.sum()), abs=0.02)

    weights, chance = weights / weights.sum(), hidden / (hidden + 1 - psi)
    exact = [(weights * stats.binom.pmf(extra, 6, chance)).sum() for extra in range(7)]
    np.testing.assert_allclose(fit.total.pmf(range(4, 11)), exact, atol=0.01)
    np.testing.assert_allclose(fit.sites["occupied"], [1] * 4 + [(weights * chance).sum()] * 6, atol=0.01)
    absent = (weights * (1 - psi)).sum()
    sure = [absent / (absent + (weights * psi * (1 - p) ** visits).sum()) for visits in range(30)]
    assert fit.empty_visits == np.argmax(np.array(sure) >= 0.95)


@pytest.mark.parametrize(
    ("found", "known"),
    [(np.ones((30, 4)), 30), (np.vstack([np.ones((29, 4)), np.zeros(4)]), 29), (np.eye(30, 4)[[0, *[9] * 29]], 1)],
    ids=["everywhere", "nearly everywhere", "once"],
)
def test_data_at_the_boundary_have_an_answer(found, known):
    fit = fit_occupancy(found)
    assert known == fit.known == fit.total.ends[0] <= fit.total.ends[1] <= 30
    assert fit.details().findings["Share occupied"]


def test_a_count_above_zero_is_a_detection():
    assert fit_occupancy(3 * FOUND).total.summary() == fit_occupancy(FOUND).total.summary()
