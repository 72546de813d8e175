"""What must hold for every fitted model. A new model adds one case."""

import pickle
from pathlib import Path
from typing import NamedTuple

import numpy as np
import pytest
from site_oracles import density_of

import unseen
from unseen.regression.protocol import FittedModel

EXAMPLES = Path(__file__).parents[2] / "examples"


class Case(NamedTuple):
    files: list[str]
    options: dict
    random_effects: dict
    """For each formula, a column that can name its levels."""

    def fit(self, function, **others):
        return getattr(unseen, function)(*(EXAMPLES / name for name in self.files), **self.options | others)


CASES = {
    "fit_sites": Case(["birds.csv"], {"family": "negbinomial"}, {"abundance": "region", "detection": "visit"}),
    "fit_occupancy": Case(["birds.csv"], {"detection_varies": "no"}, {"occupancy": "region", "detection": "site"}),
    "fit_open": Case(
        ["newts.csv"],
        {"survival": "1", "detection": "1", "arrivals": "1"},
        {"survival": "occasion", "detection": "occasion", "arrivals": "occasion"},
    ),
    "fit_distances": Case(
        ["deer.csv"], {"key": "half-normal", "family": "poisson"}, {"density": "stratum", "detection": "transect"}
    ),
    "fit_spatial": Case(
        ["lynx_captures.csv", "lynx_cameras.csv"],
        {"detector": "count", "detection": "1", "region": EXAMPLES / "lynx_habitat.csv"},
        {"detection": "track"},
    ),
}


@pytest.fixture(scope="module", params=CASES)
def fit(request):
    return CASES[request.param].fit(request.param, draws=300)


def test_every_model_has_a_case():
    functions = {name for name in unseen.__all__ if name.startswith("fit_") and getattr(unseen, name)} - {"fit_groups"}
    assert functions == set(CASES) <= set(FittedModel.by_function)


def test_the_gradient_is_the_slope_of_the_density(fit):
    density, point = fit.posterior.leading.density, fit.posterior.leading.peak.point + 0.05
    steps = 1e-4 * np.eye(density.size)
    slopes = (density.log_density(point + steps) - density.log_density(point - steps)) / 2e-4
    np.testing.assert_allclose(density.with_gradient(point[None])[1][0], slopes, rtol=2e-3, atol=2e-3)


def test_extreme_points_have_no_weight_rather_than_nan(fit):
    density = density_of(fit.model)
    heights = density.log_density(5 * np.random.default_rng(0).standard_cauchy((40, density.size)))
    assert (heights <= fit.posterior.leading.peak.mode.log_density + 1).all()


def test_the_answer_holds_together(fit):
    assert fit.total.ends[0] >= fit.known
    assert sum(weight for weight, _ in fit.models.values()) == pytest.approx(1)
    assert fit.log_evidence < fit.max_log_likelihood
    assert fit.log_evidence == pytest.approx(fit.posterior.leading.peak.mode.log_evidence, abs=1)
    assert all(isinstance(note, unseen.Note) for note in fit.notes)


def test_a_seed_repeats_the_fit_and_a_fit_pickles(fit):
    again = CASES[fit.model.function].fit(fit.model.function, draws=300)
    assert again.total.summary() == fit.total.summary() == pickle.loads(pickle.dumps(fit)).total.summary()
    assert list(unseen.compare({"one": fit, "other": again}).weights.values()) == pytest.approx([0.5, 0.5])


def test_the_report_has_the_answer_and_every_picture(fit, tmp_path):
    page = unseen.report(fit, tmp_path / "fit.html").read_text(encoding="utf-8")
    assert f"{fit.total.median():,}" in page
    assert page.count("<img") > len(fit.details().exhibits)


@pytest.mark.parametrize(
    ("function", "part"), [(function, part) for function, case in CASES.items() for part in case.random_effects]
)
def test_each_formula_takes_a_random_effect(function, part):
    column = CASES[function].random_effects[part]
    fit = CASES[function].fit(function, draws=200, **{part: f"(1|{column})"})
    assert 0 < fit.spreads.loc[(part, column), "median"] < 3
    assert len(fit.random_effects) == fit.spreads["levels"].sum()


def test_hamiltonian_moves_take_over_when_importance_sampling_fails(monkeypatch):
    usual = CASES["fit_sites"].fit("fit_sites")
    monkeypatch.setattr("unseen.sampling.draws.Draws.is_reliable", lambda *_: False)
    monkeypatch.setattr("unseen.sampling.importance._EFFICIENCIES", (0.6,))
    moved = CASES["fit_sites"].fit("fit_sites", draws=600)
    assert list(moved.variants["method"]) == ["Hamiltonian moves"]
    assert moved.log_evidence == pytest.approx(usual.log_evidence, abs=0.1)
    assert moved.total.median() == pytest.approx(usual.total.median(), rel=0.03)
