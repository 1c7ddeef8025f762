"""The gamma shape: reference values, other tools' answers, pairing, and coverage."""

import mpmath
import numpy as np
import pandas as pd
import polars as pl
import pytest
from numpy.testing import assert_allclose
from scipy import stats

from helpers import data, fit_gamma_shape
from helpers.theory import spikes

each_variant = pytest.mark.parametrize(
    "options", [{"method": m, "overlapping": o} for m in ("efficient", "lv") for o in (False, True)]
)


def train(*shape, kappa=3.0):
    return np.random.default_rng(0).gamma(kappa, size=shape)


def summary(fit):
    return np.array([fit.value, fit.standard_error, *fit.confidence_interval()])


def test_closed_forms():
    assert_allclose(spikes.efficient_information(2.5), 0.0954236892520084, rtol=1e-12)
    assert_allclose(spikes.expected_s(2.5), 0.109813847226612, rtol=1e-12)
    assert_allclose([spikes.lv_variance(2.5), spikes.shape_from_lv(0.5)], [11.25, 2.5])
    assert_allclose(spikes.joint_mle_limit(2.5), 4.71344889850041, rtol=1e-12)
    assert_allclose(spikes.joint_mle_limit(0.2321044754) / 0.2321044754, 1.66467535051977)
    ratios = [spikes.joint_mle_limit(4, m) / 4 for m in (2, 3, 5, 10)]
    assert_allclose(ratios, [1.924, 1.462, 1.231, 1.103], atol=5e-4)


@pytest.mark.parametrize("m", [2, 7])
@pytest.mark.parametrize("kappa", [1e-4, 0.3, 99, 201, 1e6, 1e20])
def test_formulas_keep_their_digits(kappa, m):
    with mpmath.workdps(60):
        k = mpmath.mpf(kappa)
        mean = float(mpmath.psi(0, m * k) - mpmath.psi(0, k) - mpmath.log(m))
        information = float(m * mpmath.psi(1, k) - m**2 * mpmath.psi(1, m * k))
    assert_allclose(spikes.expected_s(kappa, m), mean, rtol=1e-11)
    assert_allclose(spikes.efficient_information(kappa, m), information, rtol=1e-11)
    assert_allclose(spikes.shape_from_s(mean, m), kappa, rtol=1e-11)


def test_grasshopper_agrees_with_other_tools():
    columns = data.load("grasshopper_spikes")
    intervals = np.diff(columns["time_us"][columns["recording"] == 1])
    assert_allclose(fit_gamma_shape(intervals).value, 5.09671353568, rtol=1e-11)
    assert_allclose(spikes.pooled_mle(intervals), 4.31639377757, rtol=1e-11)
    shape = fit_gamma_shape(intervals, method="lv", overlapping=True).value
    assert_allclose(3 / (2 * shape + 1), 0.270182838834, rtol=1e-11)


def test_the_joint_mle_is_the_gamma_fit_of_rescaled_boxes():
    rng = np.random.default_rng(0)
    rates = rng.lognormal(size=20_000)
    intervals = spikes.simulate(2.5, rates, 3, rng=rng)
    boxes = intervals.reshape(-1, 3)
    theirs = stats.gamma.fit(boxes / boxes.mean(axis=1, keepdims=True), floc=0)[0]
    assert_allclose(spikes.joint_mle(intervals, 3), theirs)
    assert_allclose([theirs, np.mean(boxes.T * rates)], [spikes.joint_mle_limit(2.5, 3), 1], 0.02)


def test_long_trains_give_the_beta_likelihoods_maximum():
    intervals = train(40_000)
    d = intervals[::2] / (intervals[::2] + intervals[1::2])
    theirs = stats.beta.fit(np.r_[d, 1 - d], floc=0, fscale=1)[0]
    assert_allclose(fit_gamma_shape(intervals).value, theirs, rtol=1e-6)


def test_one_pair_has_the_exact_interval_of_its_beta_law():
    ends = fit_gamma_shape([1, 3], method="lv").confidence_interval()
    assert_allclose(2 * stats.beta.cdf(0.25, ends, ends), [0.975, 0.025])


@each_variant
def test_pairs_never_cross_trials(options):
    rng = np.random.default_rng(0)
    trials = np.repeat(np.arange(5), [5, 1, 4, 7, 3])
    intervals = train(20)
    fit = fit_gamma_shape(intervals, trials, **options)
    starts = [i for i in range(19) if trials[i] == trials[i + 1]]
    starts = starts if options["overlapping"] else [0, 2, 6, 8, 10, 12, 14, 17]
    pairs = np.ravel([intervals[i : i + 2] for i in starts])
    assert_allclose(fit.value, fit_gamma_shape(pairs, method=options["method"]).value)
    assert fit.unused == (1 if options["overlapping"] else 4)

    interleaved = rng.permutation(trials)
    moved = np.empty(20)
    moved[np.argsort(interleaved, kind="stable")] = intervals * 10.0 ** (10 * trials - 20)
    labels = np.array(list("edcba"))[interleaved]
    assert_allclose(summary(fit_gamma_shape(moved, labels, **options)), summary(fit))


@each_variant
def test_extreme_regularity(options):
    for kappa in (0.1, 1e16):
        fit = fit_gamma_shape(train(2000, kappa=kappa), **options)
        low, high = fit.confidence_interval(0.9999)
        assert kappa / 2 < low < kappa < high < 2 * kappa


@each_variant
def test_exact_ties_bound_the_shape_from_below(options):
    tied = np.repeat([20, 21, 20, 22], 3)
    trials = np.arange(12) // 3
    fit = fit_gamma_shape([tied, train(12)], trials, **options)
    low, high = fit.confidence_interval()
    assert fit.value[0] == high[0] == np.inf
    assert_allclose(summary(fit)[..., 1], summary(fit_gamma_shape(train(12), trials, **options)))
    # The most jitter that rounding to whole numbers could hide gives the same lower limit.
    jittered = (tied + np.tile([-0.5, 0.5, -0.5], 4)) * np.exp(trials)  # so on no common grid
    hidden = fit_gamma_shape(jittered, trials, **options)
    assert hidden.confidence_interval().low == pytest.approx(low[0], rel=1e-3)
    assert 0 < fit_gamma_shape([2] * 6, **options).confidence_interval().low < 4


@each_variant
@pytest.mark.parametrize("origin", [0, 3_600_000])
def test_ties_in_milliseconds_are_ties_in_seconds(options, origin):
    times, trials = origin + np.cumsum([0, 25, 25, 24, 24, 26, 26, 25, 25]), np.arange(8) // 2
    whole, seconds = (fit_gamma_shape(np.diff(t), trials, **options) for t in (times, times / 1e3))
    assert_allclose(summary(seconds), summary(whole))


TIMES = train(24).cumsum()


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (([1, 2, 0, -1],), "must be positive.*spike times.*grid.* position 2: 0"),
        ((TIMES[:12],), "look like spike times, or were sorted"),
        ((TIMES[::-1],), "look like spike times, or were sorted"),
        ((np.r_[TIMES, TIMES[:15], TIMES],), "look like spike times"),
        ((np.repeat(TIMES, 2),), "look like spike times"),
        ((np.tile(TIMES[:6], 3), np.arange(18) // 6), "look like spike times"),
        ((np.r_[train(90), TIMES], np.repeat(["b", "a"], [90, 24])), "from position 90, so"),
        (([1, 2], [0, 1]), "no pair of intervals"),
    ],
)
def test_bad_data_is_refused(arguments, message):
    with pytest.raises(ValueError, match=message):
        fit_gamma_shape(*arguments)


def test_durations_are_intervals():
    durations = (1e6 * train(20)).astype("timedelta64[us]")
    clean = summary(fit_gamma_shape(durations.astype(int)))
    for held in (durations, pd.Series(durations), pl.Series(durations)):
        assert_allclose(summary(fit_gamma_shape(held)), clean)
    durations[3] = np.timedelta64("NaT")
    with pytest.raises(ValueError, match=r"missing value.* position 3"):
        fit_gamma_shape(durations)


def test_a_batch_of_any_shapes_is_solved_to_rounding():
    kappa = np.geomspace(1e-4, 1e20, 5000)
    assert_allclose(spikes.shape_from_s(spikes.expected_s(kappa)), kappa, rtol=1e-10)


def test_what_may_rise_by_chance_is_accepted():
    assert fit_gamma_shape(TIMES[:11]).units == 5
    assert fit_gamma_shape(np.tile([1, 2.3], 8), np.arange(16) // 2).units == 8


@each_variant
@pytest.mark.parametrize(("n", "kappa"), [(12, 0.5), (12, 20), (400, 0.3), (400, 4)])
def test_coverage(options, n, kappa):
    fit = fit_gamma_shape(train(4000, n, kappa=kappa), **options)
    low, high = fit.confidence_interval()
    assert 0.93 <= np.mean((low <= kappa) & (kappa <= high)) <= 0.98
    if n == 400:  # overlapping pairs taken as independent would be a fifth too small
        assert_allclose(np.mean(fit.standard_error), np.std(fit.value), rtol=0.06)


@pytest.mark.parametrize("spikes_a_trial", [2, 3, 5, 10])
@pytest.mark.parametrize("labelled", [False, True])
def test_times_from_short_trials_are_refused(spikes_a_trial, labelled):
    rng = np.random.default_rng(0)
    trials = [np.sort(rng.uniform(0, 0.5, n)) for n in rng.poisson(spikes_a_trial, 100)]
    groups = np.repeat(np.arange(100), list(map(len, trials))) if labelled else None
    with pytest.raises(ValueError, match="look like spike times"):
        fit_gamma_shape(np.concatenate(trials), groups)


def test_intervals_that_lengthen_a_little_through_each_trial_are_accepted():
    intervals = train(2000, 10) * 1.1 ** np.arange(10)
    assert fit_gamma_shape(intervals.ravel(), np.arange(20_000) // 10).success


@pytest.mark.parametrize("kappa", [0.2, 1, 30])
@pytest.mark.parametrize("n", [12, 20, 300])
def test_true_intervals_are_not_refused(kappa, n):
    assert fit_gamma_shape(train(3000, n, kappa=kappa)).success.all()


@pytest.mark.parametrize("kappa", [0.3, 0.5, 1e7])
@pytest.mark.parametrize("n", [60, 300])
def test_a_fine_clock_is_not_taken_for_a_grid(kappa, n):
    assert fit_gamma_shape(train(30_000, n, kappa=kappa)).success.all()


def on_a_grid(exact, dtype=float):
    """Intervals in seconds, without the zeros, from times in ms that were rounded to 1 ms."""
    times = np.round(np.cumsum(exact)) / 1000
    intervals = np.diff(times.astype(dtype))
    return intervals[intervals > 0]


@pytest.mark.parametrize("dtype", [float, np.float32])
@pytest.mark.parametrize(("kappa", "mean"), [(1, 20), (1, 50), (0.5, 200), (0.5, 1000), (200, 20)])
def test_a_grid_that_would_bias_the_shape_is_named(kappa, mean, dtype):
    with pytest.raises(ValueError, match=r"grid of step 0\.00(1|09)"):
        fit_gamma_shape(on_a_grid(mean / kappa * train(4000, kappa=kappa), dtype))


@pytest.mark.parametrize(("kappa", "mean"), [(1, 1000), (4, 20), (20, 50)])
def test_a_harmless_grid_biases_by_under_half_an_error(kappa, mean):
    trains = mean / kappa * train(20, 2000, kappa=kappa)
    exact = fit_gamma_shape(trains)
    rounded = [fit_gamma_shape(on_a_grid(intervals)).value for intervals in trains]
    assert abs(np.mean(rounded - exact.value)) < exact.standard_error.mean() / 2


@pytest.mark.parametrize("method", ["efficient", "lv"])
@pytest.mark.parametrize(
    ("n", "kappa", "mean"),
    [(12, 0.5, 5), (18, 0.5, 20), (18, 200, 5), (60, 0.5, 200), (60, 1, 20), (2000, 1, 200)],
)
def test_a_grid_seldom_gives_an_interval_that_misses(method, n, kappa, mean):
    """Short trains, and those on the edge of refusal, where luck decides which are fitted."""
    trains = [on_a_grid(exact)[:n] for exact in mean / kappa * train(1000, 3 * n, kappa=kappa)]
    fine = train(n)  # so that the batch has a good replicate
    low, high = fit_gamma_shape([fine, *trains], method=method).confidence_interval()
    assert np.mean((kappa < low[1:]) | (high[1:] < kappa)) <= 0.07


def test_a_refractory_neuron_loses_no_interval_to_the_grid():
    exact = 2 + 48 * train(4000, kappa=1)
    fit = fit_gamma_shape(exact[1:])  # the first has no spike before it
    assert abs(fit_gamma_shape(on_a_grid(exact)).value - fit.value) < fit.standard_error / 2
