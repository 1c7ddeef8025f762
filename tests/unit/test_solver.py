"""`solve` against closed forms, on awkward scales, and where there is nothing to find."""

import pickle

import numpy as np
import pandas as pd
import polars as pl
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from scipy import optimize, special, stats

from helpers import solve

SAMPLES = [np.random.default_rng(n).normal(size=(2, n)) for n in (12, 13, 200, 2000)]
Z, W = SAMPLES[2]
each_sample = pytest.mark.parametrize(("z", "w"), SAMPLES)


def regression(design, y, mean=lambda eta: eta):
    return lambda beta: design * (y - mean(design @ beta))[:, None]


def with_intercept(*columns):
    return np.column_stack([np.ones(len(columns[0])), *columns])


def jackknife_interval(design, y):
    """By refitting. Unit i's part in the covariance V is (XᵀX)⁻¹ x_i x_iᵀ V."""
    n, p = design.shape
    refits = [np.linalg.lstsq(np.delete(design, i, 0), np.delete(y, i))[0] for i in range(n)]
    covariance, weights = (n - 1) * np.cov(refits, rowvar=False, bias=True), np.linalg.pinv(design)
    parts = weights.T * (design @ covariance)
    df = np.clip(parts.sum(axis=0) ** 2 / (parts**2).sum(axis=0), 1, n - p)
    return stats.t.interval(0.95, df, weights @ y, np.sqrt(covariance.diagonal()))


def test_a_mean_gets_students_interval():
    z = SAMPLES[0][0]
    fit = solve(lambda mean: z - mean, 0)
    assert isinstance(fit.value, float)
    assert_allclose([fit.value, fit.covariance], [z.mean(), z.var() / 12])
    assert_allclose(fit.confidence_interval(0.9), stats.ttest_1samp(z, 0).confidence_interval(0.9))


def test_least_squares_gets_whites_covariance_and_the_jackknifes_interval():
    z, y = SAMPLES[0]
    design = with_intercept(z)
    fit, weights = solve(regression(design, y), [0, 0]), np.linalg.pinv(design)
    influence = weights * (y - design @ weights @ y)
    assert_allclose(fit.covariance, influence @ influence.T)
    assert_allclose(fit.confidence_interval(), jackknife_interval(design, y))


@pytest.mark.parametrize("seed", range(10))
@pytest.mark.parametrize("mean", [np.positive, np.exp])
def test_a_lone_unit_is_noticed_however_the_design_is_coded(seed, mean):
    z, w = np.random.default_rng(seed).normal(size=(2, 60))
    lone = np.arange(60) == 0
    for columns in (
        [lone],
        [~lone],
        [z, 0.3 * z + 0.7 * lone],
        [z + 2000, lone],
        [z - z[0], ~lone],
    ):
        design = with_intercept(*columns)
        fit = solve(regression(design, np.exp(w / 2), mean), np.zeros(design.shape[1]))
        assert fit.confidence_interval().high[-1] == np.inf


@pytest.mark.parametrize("seed", range(10))
@pytest.mark.parametrize("mean", [np.positive, np.exp])
def test_a_lone_unit_costs_the_other_parameters_nothing(seed, mean):
    z, w = np.random.default_rng(seed).normal(size=(2, 60))
    design, y = with_intercept(z, np.arange(60) == 0, np.arange(60) == 1), np.exp(w / 2)
    low, high = solve(regression(design, y, mean), np.zeros(4)).confidence_interval()
    without = solve(regression(design[2:, :2], y[2:], mean), [0, 0]).confidence_interval()
    assert_array_equal([low[2:], high[2:]], [[-np.inf] * 2, [np.inf] * 2])
    # The two lone units still count in the jackknife's factor, 1 − 1/N.
    factor = np.sqrt((1 - 1 / 60) / (1 - 1 / 58))
    assert_allclose((high - low)[:2], factor * np.diff(without, axis=0)[0], rtol=1e-4)


def test_a_unit_that_nearly_fixes_a_parameter_keeps_the_jackknifes_interval():
    z, y = np.r_[1000, Z[:11]], W[:12]
    low, high = solve(regression(with_intercept(z), y), [0, 0]).confidence_interval()
    expected = np.diff(jackknife_interval(with_intercept(z), y), axis=0)[0]
    assert_allclose(high - low, expected, rtol=1e-3)


@each_sample
@pytest.mark.parametrize(("shift", "unit"), [(0, 1), (1e9, 1), (0, 1e-12), (0, 1e15), (1e6, 1e-3)])
def test_origin_and_units_do_not_matter(z, w, shift, unit):
    x = shift + unit * z
    z = (x - shift) / unit
    moments = solve(lambda t: np.column_stack([x - t[0], (x - t[0]) ** 2 - t[1]]), [0, 1])
    errors = np.array([unit * z.std(), unit**2 * np.std((z - z.mean()) ** 2)]) / len(z) ** 0.5
    assert_allclose((moments.value - [x.mean(), unit**2 * z.var()]) / errors, 0, atol=1e-4)
    assert_allclose(moments.standard_error, errors, rtol=1e-4)

    robust = solve(lambda centre: np.tanh((x - centre) / unit), shift)
    root = optimize.brentq(lambda centre: np.tanh(z - centre).sum(), -3, 3)
    f = np.tanh(z - root)
    assert_allclose((robust.value - shift) / unit, root, atol=1e-6)
    assert_allclose(robust.standard_error / unit, np.sqrt(f @ f) / np.sum(1 - f**2), rtol=1e-4)


@pytest.mark.parametrize(("shift", "unit"), [(2000, 1), (1.7e9, 1e5), (0, 1e-9), (0, 1e9)])
def test_logistic_regression_on_an_uncentred_regressor(shift, unit):
    y = Z + W > 0
    plain = solve(regression(with_intercept(Z), y, special.expit), [0, 0])
    moved = solve(regression(with_intercept(shift + unit * Z), y, special.expit), [0, 0])
    change = np.array([[1, -shift / unit], [0, 1 / unit]])
    assert_allclose(moved.value, change @ plain.value)
    assert_allclose(moved.covariance, change @ plain.covariance @ change.T, rtol=1e-5)


@pytest.mark.parametrize("seed", range(10))
@pytest.mark.parametrize(("shift", "unit"), [(1e6, 1), (1e7, 1), (1.7e9, 1e3), (0, 1e12)])
@pytest.mark.parametrize("mean", [special.expit, np.exp])
def test_a_regressor_millions_of_spreads_from_zero(seed, shift, unit, mean):
    z, w, noise = np.random.default_rng(seed).normal(size=(3, 100))
    y = z + 2 * noise > 0
    plain = solve(regression(with_intercept(z, w), y, mean), [0, 0, 0])
    moved = solve(regression(with_intercept(shift + unit * z, w), y, mean), [0, 0, 0])
    assert_allclose(moved.value[1:] * [unit, 1], plain.value[1:], atol=1e-6)
    assert_allclose(moved.standard_error[1:] * [unit, 1], plain.standard_error[1:], rtol=1e-3)


@pytest.mark.parametrize("unit", [1e-9, 1e4, 1e9])
def test_a_start_that_is_wrong_by_orders_of_magnitude(unit):
    x = unit * np.exp(Z)
    assert_allclose(solve(lambda rate: 1 / rate - x, 1).value, 1 / x.mean())
    assert_allclose(solve(lambda log_mean: x - np.exp(log_mean), 0).value, np.log(x.mean()))


def test_one_exact_parameter_beside_a_noisy_one():
    fit = solve(lambda t: np.c_[Z - t[0], np.ones(200) - t[1]], [0, 0])
    assert_allclose(fit.value, [Z.mean(), 1])
    assert_allclose(fit.standard_error, [Z.std() / 200**0.5, 0], atol=1e-12)


@pytest.mark.parametrize("seed", range(20))
def test_shares_that_add_to_one_give_their_total_no_error(seed):
    a = np.random.default_rng(seed).random(50)
    fit = solve(lambda t: np.c_[a - t[0], 1 - a - t[1], np.full(50, t[0] + t[1] - t[2])], [0, 0, 0])
    assert 0 <= fit.standard_error[2] < 1e-8 * fit.standard_error[0]


@each_sample
def test_an_equation_that_is_the_same_in_every_row_gives_the_delta_method(z, w):
    a, b = z + 5, w + 3
    fit = solve(lambda t: np.c_[a - t[0], b - t[1], np.full(len(a), t[0] / t[1] - t[2])], [1, 1, 1])
    ratio = a.mean() / b.mean()
    error = np.std(a - ratio * b) / b.mean() / len(a) ** 0.5
    assert_allclose([fit.value[2], fit.standard_error[2]], [ratio, error], rtol=1e-5)


@each_sample
@pytest.mark.parametrize("beta", [(1, 2), (0, 2), (3, 0), (0, 0)])
def test_an_exact_fit(z, w, beta):
    design = with_intercept(z)
    fit = solve(regression(design, design @ beta), [1, 1])
    assert_allclose([fit.value, fit.standard_error], [beta, (0, 0)], atol=1e-12)


@pytest.mark.parametrize(
    ("f", "start"),
    [
        (lambda t: np.arctan(Z - t), 100),  # undamped Newton diverges
        (lambda t: Z - np.log(t), 50),  # the first step lands where f is NaN
        (lambda t: 1000 * np.exp(Z) - np.exp(t), 0),  # and here where it overflows
        (lambda t: np.clip(Z - t, -1.3, 1.3), 1),  # Huber's function has corners
    ],
)
def test_hard_starts_reach_the_root(f, start):
    root = optimize.bisect(lambda t: f(t).sum(), 0.1 if start == 50 else -3, 20, xtol=1e-14)
    assert_allclose(solve(f, start).value, root)


def test_the_start_chooses_between_the_roots_of_total_least_squares():
    x, y = np.array([1, 2, 0.5, 1.5]), np.array([-1.2, -3.3, -0.4, -2.6])
    roots = [solve(lambda u: (y - u * x) * (x + u * y), start).value for start in (-1, 1)]
    assert_allclose(roots, [-1.60892714177979, 1 / 1.60892714177979], rtol=1e-12)


@each_sample
def test_no_false_root_is_returned(z, w):
    rare = np.arange(len(z)) < 3
    problems = [
        (lambda t: (z - t) ** 2 + 1, 1),
        (lambda t: np.exp(z - t), 0),
        (lambda t: np.sign(z - t), 0.1),
        (regression(with_intercept(z), z > 0, special.expit), [0, 0]),
        (regression(with_intercept(z, rare), rare | (w > 0), special.expit), [0, 0, 0]),
        (regression(with_intercept(z, z), w), [0, 0, 0]),
        (regression(with_intercept(z > 0, z <= 0), w), [0, 0, 0]),
        (regression(with_intercept(z, 0.3 * z + 0.7), w > 0, special.expit), [0, 0, 0]),
    ]
    for f, start in problems:
        with pytest.raises(RuntimeError, match="no root"):
            solve(f, start)


@pytest.mark.parametrize("n", [13, 2001, 200_001])
@pytest.mark.parametrize("digits", [0, 12])
def test_a_start_in_the_middle_of_a_jump_is_not_taken_for_a_smooth_root(n, digits):
    x = np.random.default_rng(n).normal(3, 1, n).round(digits)
    with pytest.raises(RuntimeError, match="not smooth"):
        solve(lambda t: np.sign(x - t), np.median(x))


def test_a_start_on_the_root_gives_the_same_fit():
    f = regression(with_intercept(Z), Z + W > 0, special.expit)
    fit = solve(f, [0, 0])
    again = solve(f, fit.value)
    assert_allclose(again.value, fit.value)
    assert_allclose(again.confidence_interval(), fit.confidence_interval(), rtol=1e-5)


@pytest.mark.parametrize("seed", range(5))
@pytest.mark.parametrize(("mean", "sd"), [(37, 0.3), (1013, 5), (7.4, 0.04)])
def test_a_float32_column_which_makes_pandas_round_theta(seed, mean, sd):
    y = pd.Series(np.random.default_rng(seed).normal(mean, sd, 100), dtype="float32")
    fit, exact = solve(lambda t: y - t, 0), y.to_numpy(float)
    assert_allclose(fit.value, exact.mean(), rtol=2e-7)
    assert_allclose(fit.standard_error, exact.std() / 10, rtol=0.01)


def test_missing_terms_at_a_trial_point_shorten_the_step():
    y = np.exp(SAMPLES[2].T / 5 - 7)
    root, frame = stats.gmean(y), pd.DataFrame(y, dtype="Float64")
    assert_allclose(solve(lambda t: np.log(frame / t), [1, 1]).value, root)
    assert_allclose(solve(lambda t: np.ma.log(y / t), [1, 1]).value, root)


@pytest.mark.parametrize("seed", range(5))
@pytest.mark.parametrize("almost_zero", [0, 1e-17, 1e-12, 1e-6])
def test_a_stacked_equation_started_on_or_near_its_root(seed, almost_zero):
    y = stats.zscore(np.random.default_rng(seed).normal(size=50))

    def f(t):
        return np.c_[y - t[0], (y - t[0]) ** 2 - t[1], np.full(50, t[0] / np.sqrt(t[1]) - t[2])]

    errors = np.array([1, np.std(y**2), 1]) / np.sqrt(50)
    assert_allclose(solve(f, [almost_zero, 1, almost_zero]).standard_error, errors, rtol=1e-4)


@pytest.mark.parametrize("seed", range(10))
def test_which_parameters_a_lone_unit_fixes_does_not_depend_on_the_start(seed):
    rng, level = np.random.default_rng(seed), np.r_[0, np.arange(29) % 3 + 1]
    design = with_intercept(level == 0, level == 1, rng.normal(size=30))
    f = regression(design, rng.poisson(20, 30), np.exp)
    far, near = (solve(f, [start, 0, 0, 0]).confidence_interval() for start in (0, 3))
    assert np.isinf(near.high).tolist() == [False, True, False, False]
    assert_allclose(far, near, atol=1e-4)


@pytest.mark.parametrize("is_reference", [False, True])
def test_a_rare_category_in_a_large_sample_gets_the_jackknife(is_reference):
    y = SAMPLES[3][1][:600]
    design = with_intercept((np.arange(600) < 3) ^ is_reference)
    fit = solve(regression(design, y), [0, 0])
    assert_allclose(fit.confidence_interval(), jackknife_interval(design, y), rtol=1e-6)


def test_a_first_probe_that_saturates_f_is_shortened():
    # Each sign is as common as the other, so that saturation leaves the first equation's sum alone.
    z = np.r_[abs(Z[:100]), -abs(Z[100:])]
    plain = solve(regression(with_intercept(z), z + W > 0, special.expit), [0.1, 0])
    moved = solve(regression(with_intercept(1e12 * z), z + W > 0, special.expit), [1e-14, 0])
    assert_allclose(moved.value * [1, 1e12], plain.value)


@pytest.mark.parametrize(
    ("f", "start", "message"),
    [
        (lambda t: Z - t, np.nan, "start has a missing value"),
        (lambda t: Z - t, [[0]], "start must be a number or have shape"),
        (lambda t: np.r_[Z, np.nan] - t, 0, r"f\(start\) has a missing value.* position 200"),
        (lambda t: np.sum(Z - t), 0, r"f must return shape \(N,\)"),
        (lambda t: Z[:, None] - t, 0, r"f must return shape \(N,\)"),
        (lambda t: np.array([Z - t[0], W - t[1]]), [0, 0], r"f must return shape \(N, 2\)"),
        (lambda t: Z[:1] - t, 0, "too few rows"),
        (lambda t: Z[: 5 if t == 0 else 6] - t, 0, "changed its shape"),
    ],
)
def test_bad_input_is_refused(f, start, message):
    with pytest.raises(ValueError, match=message):
        solve(f, start)


def test_f_may_reuse_its_output_and_spoil_its_argument():
    data, output, start = np.c_[Z, W], np.empty((200, 2)), np.zeros(2)

    def f(theta):
        np.subtract(data, theta, out=output)
        theta[:] = 99
        return output

    fit, clean = solve(f, start), solve(lambda theta: data - theta, [0, 0])
    output[:] = data[:] = 0
    assert_array_equal(start, 0)
    assert_allclose(
        pickle.loads(pickle.dumps(fit)).confidence_interval(), clean.confidence_interval()
    )


@pytest.mark.parametrize(("n", "uneven"), [(12, False), (50, True)])
def test_a_slope_from_few_points_is_covered(n, uneven):
    covered = []
    for z, y in np.random.default_rng(0).normal(size=(2000, 2, n)):
        if uneven:  # a few far and noisy points fix the slope: N − p degrees of freedom cover 88%
            z, y = np.exp(z), np.exp(z) * y
        low, high = solve(regression(with_intercept(z), y), [0, 0]).confidence_interval()
        covered.append(low[1] <= 0 <= high[1])
    assert 0.93 <= np.mean(covered) <= 0.98


def panel(units, seed=0):
    """Two periods a unit, with the slope first and then a dummy for each unit."""
    rng, dummies = np.random.default_rng(seed), np.repeat(np.eye(units), 2, axis=0)
    x = rng.normal(size=2 * units)
    return np.c_[x, dummies], x + dummies @ rng.normal(size=units) + rng.normal(size=2 * units)


@pytest.mark.parametrize("units", [100, 171, 220])
def test_a_dummy_for_every_unit_gives_the_interval_of_the_differences(units):
    design, y = panel(units)
    low, high = solve(regression(design, y), np.zeros(units + 1)).confidence_interval()
    dx, dy = np.diff(np.reshape([design[:, 0], y], (2, units, 2)))[..., 0]
    expected = np.ptp(solve(lambda slope: dx * (dy - slope * dx), 0).confidence_interval())
    assert_allclose(high[0] - low[0], expected, rtol=0.05)  # the plain sandwich gives 0.7 of it


@pytest.mark.parametrize(("n", "levels"), [(20_000, 2), (330_000, 8)])
def test_a_reference_level_of_four_gets_students_interval_however_large_the_rest(n, levels):
    y = np.random.default_rng(0).normal(size=n)
    level = np.r_[0, 0, 0, 0, np.arange(n - 4) % (levels - 1) + 1]
    fit = solve(regression(with_intercept(*np.eye(levels)[1:, level]), y), np.zeros(levels))
    half_width = stats.t.ppf(0.975, 4) * y[:4].std(ddof=1) / np.sqrt(3)
    assert_allclose(fit.confidence_interval().high[0] - fit.value[0], half_width, rtol=1e-3)


@pytest.mark.parametrize(("n", "p"), [(600, 501), (10_000, 450)])
def test_a_problem_past_the_limits_is_refused_after_one_call(n, p):
    outputs = [np.ones((n, p))]
    with pytest.raises(ValueError, match="too large"):
        solve(lambda theta: outputs.pop(), np.zeros(p))


@pytest.mark.parametrize("n", [100, 500, 20_000])
@pytest.mark.parametrize("seed", range(5))
def test_jumps_away_from_the_root_are_refused(n, seed):
    y = np.random.default_rng(seed).normal(size=n)
    problems = [
        (lambda t: (y - t) * (abs(y - t) < 1.5), np.median(y)),
        (lambda t: np.c_[y - t[0], (y < t[0]) - t[1]], [0.1, 0.5]),
        (lambda t: np.c_[(y < t[1]) - t[0], y - t[1]], [0.5, 0.1]),
    ]
    for f, start in problems:
        with pytest.raises(RuntimeError, match="not smooth"):
            solve(f, start)


@pytest.mark.parametrize("seed", range(20))
def test_corners_bends_and_poles_are_not_taken_for_jumps(seed):
    a, b = np.random.default_rng(seed).normal(0.3, 1, (2, 8))
    ratio = solve(
        lambda t: np.c_[a - t[0], b - t[1], np.full(8, t[0] / t[1] - t[2])], [1, b.mean(), 1]
    )
    assert_allclose(ratio.value[2], a.mean() / b.mean())
    deviation = solve(lambda t: np.c_[a - t[0], abs(a - t[0]) - t[1]], [0, 1])
    assert_allclose(deviation.value[1], abs(a - a.mean()).mean())
    assert_allclose(solve(lambda rate: 1 / rate - a[:3] ** 2, 1).value, 1 / np.mean(a[:3] ** 2))
    share = solve(lambda t: np.c_[a - t[0], special.expit((t[0] - a) / 0.1) - t[1]], [0, 0.5])
    assert_allclose(share.value[1], special.expit((a.mean() - a) / 0.1).mean())


@pytest.mark.parametrize("library", [pd, pl])
def test_f_may_return_a_series_or_a_frame(library):
    z, w = library.Series(Z), library.Series(W)
    assert_allclose(solve(lambda t: z - t, 0).value, Z.mean())
    both = solve(lambda t: library.DataFrame({"z": z - t[0], "w": w - t[1]}), [0, 0])
    assert_allclose(both.value, [Z.mean(), W.mean()])


def test_names_reach_the_printed_result():
    assert "level" in repr(solve(lambda t: Z - t, 0, names="level"))
    f = regression(with_intercept(Z), W)
    assert solve(f, [0, 0], names=pd.Index(["intercept", "dose"])).names == ("intercept", "dose")
    with pytest.raises(ValueError, match="names has 1 entries, but start has 2"):
        solve(f, [0, 0], names="dose")


@pytest.mark.parametrize("seed", range(5))
def test_separation_is_blamed_on_the_parameter_that_ran_away(seed):
    x, rare = np.random.default_rng(seed).normal(size=(6, 300)), np.arange(300) < 5
    f = regression(with_intercept(x[1], rare, *x[2:]), rare | (x[0] + x[1] > 0), special.expit)
    with pytest.raises(RuntimeError, match="no root found: rare had reached"):
        solve(f, np.zeros(7), names=["one", "a", "rare", "b", "c", "d", "e"])
