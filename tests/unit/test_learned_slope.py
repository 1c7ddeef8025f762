"""The "linear" and "adaptive" methods of `fit_proportionality`."""

import numpy as np
import pytest
from numpy.testing import assert_allclose

from helpers import fit_proportionality
from helpers.estimators.adaptive.learned_slope import adaptive_weight
from helpers.theory import proportionality
from helpers.theory.mixing import MixingLaw

SPARSE = MixingLaw([0, -3, 3], [0.98, 0.01, 0.01])


def fit(method, x, y, sigma=1):
    return fit_proportionality(x, y, variance_ratio=1, method=method, sigma=sigma)


def squared_angle_error(method, x, y):
    """For a true slope of 1."""
    slope = fit(method, x, y).value
    return np.mean(np.arctan((slope - 1) / (slope + 1)) ** 2)


def sample(seed, n):
    rng = np.random.default_rng(seed)
    return proportionality.simulate(0.7, rng.normal(3, 2, n), rng)


def test_linear_solves_its_class_at_the_best_constant():
    x, y = sample(3, 500)
    u = fit("linear", x, y).value
    s, q = x + u * y, 1 + u**2
    c = (s.mean() / q) / ((s.var() - q) / q**2)
    assert np.sum((y - u * x) * (s + c)) == pytest.approx(0, abs=1e-5 * np.linalg.norm(s + c))


def test_the_adaptive_slope_is_a_root_even_with_no_signal():
    x, y = np.random.default_rng(14).standard_normal((2, 300, 100))
    u = fit("adaptive", x, y).value[:, None]
    w, z = np.array([x + u * y, y - u * x]) / np.hypot(1, u)
    f = z * adaptive_weight(w)[0]
    assert_allclose(f.sum(axis=-1) / np.linalg.norm(f, axis=-1), 0, atol=2e-5)


@pytest.mark.parametrize("method", ["linear", "adaptive"])
def test_a_negligible_sigma_gives_total_least_squares(method):
    x, y = sample(16, 400)
    assert fit(method, x, y, sigma=1e-20).value == pytest.approx(fit("tls", x, y).value)


@pytest.mark.parametrize("method", ["linear", "adaptive"])
def test_a_sigma_that_dwarfs_the_data_gives_nearly_the_ratio_of_totals(method):
    x, y = sample(16, 400)
    found = fit(method, x, y, sigma=1e5)
    assert found.value == pytest.approx(y.sum() / x.sum(), abs=found.standard_error / 10)


@pytest.mark.parametrize(
    ("law", "most"),
    [
        (SPARSE, 0.5),
        (MixingLaw([0, -4, 4], [398, 1, 1]), 0.2),  # the principal axis is often across the line
        (MixingLaw.gaussian(0, 0.7), 1.05),
        (MixingLaw.gaussian(0, 3000), 1.05),
    ],
)
def test_adaptive_against_tls(law, most):
    rng = np.random.default_rng(11)
    x, y = proportionality.simulate(1, law.sample((400, 2500), rng), rng)
    assert squared_angle_error("adaptive", x, y) < most * squared_angle_error("tls", x, y)


@pytest.mark.parametrize("v", [0.02, 0.05, -0.1, 0.2, 3.3])
def test_the_weight_for_a_constant_signal_is_within_three_per_cent_of_the_bound(v):
    law, rng = MixingLaw([v]), np.random.default_rng(0)
    variances = [
        proportionality.weight_variance(lambda s, w=w: adaptive_weight(w, s / 2**0.5)[0], 1, law)
        for w in rng.normal(2**0.5 * v, 1, (30, 20_000))
    ]
    assert np.mean(variances) < 1.03 * 2 / v**2


def test_a_weak_constant_signal_gives_the_ratio_of_totals_which_is_then_efficient():
    rng = np.random.default_rng(1)
    x, y = proportionality.simulate(1, np.full((40, 20_000), 0.1), rng)
    ideal = y.sum(axis=-1) / x.sum(axis=-1)
    assert np.mean((fit("adaptive", x, y).value - ideal) ** 2) < 0.03 * 2 / (20_000 * 0.1**2)


def test_the_learned_weight_nears_the_best():
    rng = np.random.default_rng(12)
    root_q, s = np.hypot(1, 1.5), np.linspace(-11, 11, 23)
    w = rng.normal(root_q * SPARSE.sample(200_000, rng))
    learned = adaptive_weight(w, at=s / root_q)[0] / root_q
    assert_allclose(learned, proportionality.best_weight(s, 1.5, SPARSE), atol=0.15)
