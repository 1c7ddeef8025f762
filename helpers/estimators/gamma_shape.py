"""Spike trains: gamma intervals of one shape κ, and a firing rate v that drifts.

A box is m consecutive intervals that share a rate. Its statistic S is the logarithm of their
arithmetic over their geometric mean. For a pair, with D = T₁/(T₁ + T₂), that is −½ log 4D(1 − D),
and the local variation L_V is 3(2D − 1)².
"""

from functools import cache, partial

import numpy as np
from numpy.typing import ArrayLike
from scipy import special
from scipy.optimize.elementwise import find_root

from helpers.estimators import trains
from helpers.estimators.clock import Clock
from helpers.estimators.inputs import Array, Mask, Real, check_choice
from helpers.estimators.result import Estimate, Limits, make_estimate
from helpers.estimators.ties import rounding_step

TIED = 1e-9  # relative jitter: subtracting rounded spike times can leave this much in equal ones
COARSE_GRID = (
    "intervals lie on a grid of step {:.3g}, coarse enough to bias the shape by roughly {:.0%}: "
    "use spike times from a finer clock"
)


def _gap(kappa: Real) -> Array:
    """log κ − ψ(κ). The two cancel for large κ, where the asymptotic series takes over."""
    t = 1 / np.maximum(kappa, 200)
    series = t / 2 + t**2 / 12 - t**4 / 120
    return np.where(kappa > 200, series, np.log(kappa) - special.digamma(kappa))


def _gap_slope(kappa: Real) -> Array:
    """ψ₁(κ) − 1/κ, which is minus the derivative of `_gap`."""
    t = 1 / np.maximum(kappa, 200)
    series = t**2 / 2 + t**3 / 6 - t**5 / 30
    return np.where(kappa > 200, series, special.zeta(2, kappa) - 1 / kappa)


def expected_s(kappa: Real, m: float = 2) -> Array:
    """E S = ψ(mκ) − ψ(κ) − log m. One endless box, m = inf, gives log κ − ψ(κ)."""
    return _gap(kappa) - (_gap(m * kappa) if m < np.inf else 0)


def efficient_information(kappa: Real, m: int = 2) -> Array:
    """ḡ = m ψ₁(κ) − m² ψ₁(mκ), the information about κ in one box of unknown rate."""
    return m * (_gap_slope(kappa) - m * _gap_slope(m * kappa))


def lv_variance(kappa: Real) -> Real:
    """N times the asymptotic variance of the shape from L_V, for N disjoint pairs."""
    return kappa * (2 * kappa + 1) ** 2 / (2 * kappa + 3)


@np.errstate(all="ignore")
def shape_from_s(s: ArrayLike, m: float = 2) -> Array:
    """The efficient estimate from the mean S of boxes of m: the κ at which E S = s.

    With m = inf it is the maximum likelihood estimate that takes the fitted rates for the truth.
    """
    bound = np.divide(1 - 1 / m, s)  # κ lies between half this and this
    found = find_root(lambda kappa, s: expected_s(kappa, m) - s, (bound / 3, 2 * bound), args=(s,))
    return np.where(bound == np.inf, np.inf, found.x)[()]


@np.errstate(divide="ignore")
def shape_from_lv(lv: ArrayLike) -> Array:
    """The κ at which E L_V = 3/(2κ + 1) equals the observed mean."""
    return (np.divide(3, lv) - 1) / 2


@np.errstate(all="ignore")
def fit_gamma_shape(
    intervals: ArrayLike,
    groups: ArrayLike | None = None,
    *,
    method: str = "efficient",
    overlapping: bool = False,
) -> Estimate:
    r"""The regularity of a spike train: the gamma shape κ of its intervals, under a drifting rate.

    κ is 1 for a Poisson train, and larger for a more regular one. If two intervals share a rate,
    then :math:`D = T_1/(T_1 + T_2)` has the law Beta(κ, κ) whatever that rate is. The efficient
    estimate sets the mean of :math:`S = -\frac12 \log 4D(1 - D)` to its expectation,
    :math:`\psi(2\kappa) - \psi(\kappa) - \log 2`. Section 9.5 of the book derives it.

    **The intervals must be independent and gamma, and the rate change little within a pair.** A
    change within pairs lowers the estimate.

    Parameters
    ----------
    intervals : array_like of shape (..., n)
        Positive times between spikes, in order and in any unit: ``numpy.diff(spike_times)``.
        Leading axes are independent data sets.
    groups : array_like of shape (n,), optional
        Each interval's trial. Pairs start at a trial's first interval and never cross trials. An
        interval left without a partner counts as unused.
    method : {"efficient", "lv"}
        ``"lv"`` sets the local variation, the mean of :math:`3(2D - 1)^2`, to
        :math:`3/(2\kappa + 1)`. It is less precise, but one very short interval moves it less.
    overlapping : bool
        Pair every interval with the next, as the usual L_V does. That lowers the variance, but
        needs a rate that is steady across every pair of neighbours. The standard error allows for
        the correlation between pairs that share an interval.

    Returns
    -------
    Estimate
        Of κ. It is infinite if the two intervals of every pair are equal, to about nine digits. The
        interval is then one-sided, and allows for all the jitter that rounding could hide.

    Raises
    ------
    ValueError
        If the values mostly rise or mostly fall, as spike times do; or if they lie on a grid so
        coarse that it could move the estimate by half a standard error and by 1%.

    Notes
    -----
    The interval holds every κ under which the observed statistic is in neither tail. The
    statistic's law is taken as gamma (for S) or beta (for L_V), with its exact mean and variance.
    Both this and the standard error rest on the model above. If the intervals lie on a grid, each
    limit also allows for what rounding, and dropping the zeros, would have done at that κ.

    Examples
    --------
    >>> import numpy as np
    >>> from helpers import fit_gamma_shape
    >>> rng = np.random.default_rng(0)
    >>> rate = 20 + 15 * np.sin(np.arange(4000) / 100)
    >>> fit = fit_gamma_shape(rng.gamma(4, 1 / (4 * rate)))
    >>> print(f"{fit.value:.0f} ± {fit.standard_error:.1f}")
    4 ± 0.1
    """
    check_choice("method", method, ("efficient", "lv"))
    check_choice("overlapping", overlapping, (False, True))
    t, sizes, mistaken = trains.as_trials(intervals, groups)
    stride = 1 if overlapping else 2
    starts = trains.pair_starts(sizes, stride)
    first, second = t[..., starts], t[..., starts + 1]
    pairs, used = len(starts), int(np.sum((sizes - sizes % stride)[sizes > 1]))
    if pairs == 0:
        raise ValueError("groups has no label twice, so there is no pair of intervals")

    statistic = _terms(method, first, second).mean(axis=-1)
    tied = statistic <= TIED**2
    kappa = _shape(method, np.where(tied, 0, statistic))
    if tied.any():  # the interval starts from the most jitter that rounding could hide
        step = rounding_step(t, 100 * TIED * t.max(axis=-1))
        half = np.minimum(step, t.min(axis=-1))[..., None] / 2
        statistic = np.where(tied, _terms(method, first + half, first - half).mean(-1), statistic)

    # As many independent pairs would be as precise. 2·pairs − used intervals belong to two pairs.
    rho = np.interp(np.log(kappa), *_neighbour_correlation(method)) if overlapping else 0
    effective = pairs / (1 + 2 * rho * (2 * pairs - used) / pairs)
    variance = 1 / efficient_information(kappa) if method == "efficient" else lv_variance(kappa)
    error = np.where(tied, np.inf, np.sqrt(variance / effective))
    clock = Clock.of(t, first + second)
    return make_estimate(
        kappa,
        error,
        names="shape",
        units=int(np.sum(sizes // 2)),
        unit_name="pairs",
        unused=t.shape[-1] - used,
        interval=partial(_inverted_interval, method, statistic, kappa, effective, clock),
        degenerate=mistaken | _coarse_grid(clock, method, statistic, kappa, error),
    )


def _terms(method: str, first: Array, second: Array) -> Array:
    """Each pair's S or L_V, written so as to keep their digits for very regular trains."""
    if method == "lv":
        return 3 * ((first - second) / (first + second)) ** 2
    return np.log1p((first - second) ** 2 / (4 * first * second)) / 2


def _shape(method: str, statistic: Array) -> Array:
    return shape_from_s(statistic) if method == "efficient" else shape_from_lv(statistic)


def _coarse_grid(
    clock: Clock, method: str, statistic: Array, kappa: Array, error: Array
) -> dict[str, Mask]:
    """The replicates whose grid moves the shape too far. Ties have an infinite error, and pass."""
    if not clock.step.any():
        return {}
    ends = clock.with_lost_pairs(method, statistic, kappa), clock.without_blur(method, statistic)
    bias = abs(kappa / _shape(method, np.array(ends)) - 1).max(axis=0)
    coarse = np.isfinite(error) & (bias > np.maximum(0.01, error / kappa / 2))
    first = coarse.argmax()
    return {COARSE_GRID.format(clock.step.flat[first], bias.flat[first]): coarse}


@cache
def _neighbour_correlation(method: str) -> tuple[Array, Array]:
    """log κ on a grid, and there the correlation of two pairs that share an interval.

    Given the shared interval they are independent, so their covariance is the variance of a
    conditional mean. The quadrature is over normal scores. The result tends to ¼ as κ grows.
    """
    z = np.linspace(-6, 6, 97)
    weights = special.softmax(-(z**2) / 2)
    kappa = np.geomspace(0.04, 1000, 45)
    t = special.gammaincinv(kappa[:, None], special.ndtr(z))
    terms = _terms(method, t[:, :, None], t[:, None, :])
    terms -= (terms @ weights @ weights)[:, None, None]
    return np.log(kappa), (terms @ weights) ** 2 @ weights / (terms**2 @ weights @ weights)


def _inverted_interval(
    method: str, statistic: Array, kappa: Array, pairs: Array | float, clock: Clock, level: float
) -> Limits:
    def excess(log_kappa: Array, statistic: Array, n: Array, chance: Array) -> Array:
        """The probability of a smaller statistic from n pairs, less `chance`."""
        k = np.exp(log_kappa)
        if method == "lv":
            a = (n * (k + 1.5) - 1) / (2 * k + 1)
            return special.betainc(a, 2 * k * a, statistic / 3) - chance
        mean, variance = expected_s(k), efficient_information(k) / (4 * n)
        return special.gammainc(mean**2 / variance, statistic * mean / variance) - chance

    def limit(statistic: Array, chance: float) -> Array:
        centre = np.log(_shape(method, statistic))
        found = find_root(excess, (centre - 80, centre + 10), args=(statistic, pairs, chance))
        return np.where(statistic == 0, np.inf, np.exp(found.x))

    low = limit(statistic, (1 - level) / 2)
    for _ in range(2 * clock.may_lose.any()):  # a lower shape loses more pairs
        low = limit(clock.with_lost_pairs(method, statistic, low), (1 - level) / 2)
    high = limit(clock.without_blur(method, statistic), (1 + level) / 2)
    return low, np.where(kappa == np.inf, np.inf, high)
