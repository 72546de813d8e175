"""Maximum-likelihood fits to the example files, against those of unmarked 1.5.1.

The figures come from benchmarks/peers/examples_unmarked.R.
"""

import numpy as np
import pytest

from unseen import fit_occupancy, fit_sites

BIRDS = ("examples/birds.csv", "I(forest / 100)", "wind")
REACHES = ("examples/electrofishing.csv", "log(length)")
CASES = {
    "pcount, P": (fit_sites, BIRDS, {"family": "poisson"}, -360.4282, [0.8167, 0.9393, 1.7056, -0.2941]),
    "pcount, NB": (fit_sites, BIRDS, {"family": "negbinomial"}, -358.8837, [0.8335, 0.9498, 1.5831, -0.2812]),
    "occu": (fit_occupancy, BIRDS, {"detection_varies": "no"}, -92.5695, [1.0829, 5.0594, 3.3332, -0.2912]),
    "occuRN": (
        fit_sites,
        BIRDS,
        {"family": "poisson", "design": "presence"},
        -84.0763,
        [0.6387, 1.2532, 1.2677, -0.2449],
    ),
    "multinomPois": (
        fit_sites,
        REACHES,
        {"family": "poisson", "design": "removal", "count": "pass1,pass2,pass3"},
        -108.5130,
        [-0.4804, 1.0945, 0.0753],
    ),
}


@pytest.mark.parametrize("name", CASES)
def test_the_maximum_is_that_of_unmarked(name, folder):
    function, arguments, options, log_likelihood, estimates = CASES[name]
    best = function(*arguments, **options).maximum_likelihood()
    assert best.log_likelihood == pytest.approx(log_likelihood, abs=1e-3)
    # unmarked's optimiser stops within about a hundredth of a standard error of the peak.
    assert np.all(np.abs(best.coefficients["estimate"] - estimates) < 0.02 * best.coefficients["se"])
    if "dispersion" in best.parameters:
        assert best.parameters["dispersion"] == pytest.approx(np.exp(-2.3360), rel=0.01)
