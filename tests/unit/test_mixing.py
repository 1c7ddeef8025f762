import numpy as np
import pytest
from numpy.testing import assert_allclose

from helpers.estimators.adaptive.mixing import interpolate, learn_posterior_mean
from helpers.theory.mixing import MixingLaw


def test_moments_of_the_quadrature_laws():
    gaussian, gamma = MixingLaw.gaussian(1, 0.8), MixingLaw.gamma(4, 3)
    assert_allclose([gaussian.mean, gaussian.variance, gaussian.second_moment], [1, 0.64, 1.64])
    assert_allclose([gamma.mean, gamma.variance, gamma.average(1 / gamma.atoms)], [4 / 3, 4 / 9, 1])
    assert MixingLaw.gaussian(2, 0).variance == pytest.approx(0, abs=1e-28)


def test_posterior_is_the_conjugate_one():
    law, observed = MixingLaw.gaussian(1, 2), np.array([-3.0, 0.5, 4.0])
    mean, variance = law.posterior(-((observed[:, None] - law.atoms) ** 2) / 2)
    assert_allclose(mean, (1 + 4 * observed) / 5)
    assert_allclose(variance, 0.8)


def test_samples_follow_the_weights():
    v = MixingLaw([0, 2, 7], [3, 1, 0]).sample((100, 100), np.random.default_rng(0))
    assert set(v.ravel()) == {0, 2}
    assert np.mean(v == 2) == pytest.approx(0.25, abs=4 * np.sqrt(0.25 * 0.75 / v.size))


def test_each_replicate_learns_its_own_law():
    """Node 0 has probability 0.9 under atom 0 and 0.2 under atom 1, so its share fixes k."""
    likelihood = np.array([[0.9, 0.2], [0.1, 0.8]])
    position = 1.0 * (np.arange(10_000) >= np.array([[5500], [3400]]))
    table, found = learn_posterior_mean(position, likelihood, np.arange(2.0), np.ones((2, 2)))
    assert_allclose(table, [[0.1 / 0.55, 0.4 / 0.45], [0.16 / 0.34, 0.64 / 0.66]])
    shares = np.array([[0.55, 0.45], [0.34, 0.66]])  # which the best k reproduces
    assert_allclose(found, 10_000 * np.vecdot(shares, np.log(shares)))


def test_interpolation_agrees_with_numpy():
    rng = np.random.default_rng(1)
    table, position = rng.normal(size=(3, 5)), np.tile([0, 0.3, 2.5, 4], (3, 1))
    value, slope = interpolate(table, position)
    assert_allclose(value, [np.interp(position[0], range(5), row) for row in table])
    assert_allclose(slope, np.diff(table)[:, [0, 0, 2, 3]])
