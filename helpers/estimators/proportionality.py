"""The coefficient of proportionality: x = v + ε and y = uv + ε′, with a new v for each point."""

from functools import partial
from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from helpers.estimators import angles
from helpers.estimators.adaptive import learned_slope
from helpers.estimators.inputs import Array, Mask, as_number, as_observations, check_choice
from helpers.estimators.result import Estimate, Interval, Limits, make_estimate, t_quantile

ZERO_TOTAL = "x sums to zero, so the ratio of totals does not identify a slope"


@np.errstate(all="ignore")
def fit_proportionality(
    x: ArrayLike,
    y: ArrayLike,
    *,
    variance_ratio: float,
    method: str = "tls",
    sigma: float | None = None,
) -> Estimate:
    r"""Fit y = u·x through the origin, when x is as much a measurement as y.

    The model is :math:`x_i = v_i + \varepsilon_i`, :math:`y_i = u v_i + \varepsilon'_i`, with a
    true value :math:`v_i` of its own for each point. Once y is rescaled so that both noises are
    equal, every method solves :math:`\sum (y_i - u x_i)\,h(x_i + u y_i) = 0` for some weight h.
    Section 9.5 of the book derives them, and "Learning the weights" the last.

    Parameters
    ----------
    x, y : array_like of shape (..., n)
        Two or more points, one for each specimen. Leading axes are independent data sets.
    variance_ratio : float
        The noise variance of y over that of x, in the data's own units. The data hardly reveal it,
        and a wrong one biases every method but ``"totals"``.
    method : {"tls", "totals", "linear", "adaptive"}
        ``"tls"``, total least squares, has h(s) = s. It loses little unless the signal is weak.
        ``"totals"`` is Σy/Σx, and needs true values whose mean is not zero.
        ``"linear"`` has h(s) = s + c with the best c, and in large samples beats both.
        ``"adaptive"`` learns h(s) = E[v | s], and with thousands of points nears the efficiency
        bound. **It needs noise that is circular after rescaling**, as Gaussian noise is.
        Independent Laplace noises, for example, bias it. The others need only uncorrelated noises.
    sigma : float, optional
        The standard deviation of the noise in x, which the last two methods need and the first two
        do not use. A wrong one leaves the equation unbiased, but costs precision.

    Returns
    -------
    Estimate
        The slope u.

    Raises
    ------
    ValueError
        If the data are malformed, or do not identify a slope.
    RuntimeError
        If the search for a root of the ``"linear"`` or ``"adaptive"`` equation fails.

    Notes
    -----
    The standard error is the jackknife's, or for ``"totals"`` the delta method's. The interval
    inverts a t test in the line's angle, with h refitted at each angle; for ``"totals"`` it is
    Fieller's, which is wide when a few true values differ much. With a weak signal, trust it
    rather than the standard error. It is the whole line when the points show no clear direction,
    or allow a vertical one. Points exactly on a line are taken to be rounded, as in `fit_line`.

    Examples
    --------
    >>> from helpers import fit_proportionality
    >>> fit = fit_proportionality([1, 2, 3, 4, 5], [2.1, 3.8, 6.2, 7.9, 10.1], variance_ratio=1)
    >>> print(f"{fit.value:.3f}")
    2.008
    """
    check_choice("method", method, ("tls", "totals", "linear", "adaptive"))
    x, y = as_observations(x=x, y=y)
    stretch = np.sqrt(as_number("variance_ratio", variance_ratio))
    if sigma is None and method in ("linear", "adaptive"):
        raise ValueError(f"method {method!r} needs sigma, the standard deviation of the noise in x")
    noise = 1.0 if sigma is None else as_number("sigma", sigma)

    points = angles.as_points(x, y, stretch)
    tls, _, tied, no_slope = angles.fit_axis(points.copy(), x, y, stretch)
    tls_limits = partial(angles.axis_limits, tls)
    fit = _Fit(tls.slope, tls.slope_error, tls_limits, {angles.NO_SLOPE: no_slope})
    if method == "totals":
        fit = _fit_totals(points)
    elif method != "tls":
        angle, limits = learned_slope.fit(points / noise, method)
        fit = _Fit(angle.slope, angle.slope_error, limits, fit.degenerate)
    # Points exactly on a line give every method that line, and only their rounding is in doubt.
    return make_estimate(
        stretch * np.where(tied, tls.slope, fit.slope),
        stretch * np.where(tied, tls.slope_error, fit.error),
        names="slope",
        units=x.shape[-1],
        unit_name="points",
        interval=partial(_limits, tied, tls_limits, fit.limits, stretch),
        degenerate=fit.degenerate,
    )


class _Fit(NamedTuple):
    slope: Array
    error: Array
    limits: Interval
    degenerate: dict[str, Mask]


def _limits(tied: Mask, if_tied: Interval, usual: Interval, stretch: float, level: float) -> Limits:
    low, high = stretch * np.where(tied, if_tied(level), usual(level))
    return low, high


def _fit_totals(points: angles.Complex) -> _Fit:
    n, centre = points.shape[-1], points.mean(axis=-1)
    u, offsets = angles.slope_of(centre), points - centre[..., None]
    x, z = offsets.real, offsets.imag - u[..., None] * offsets.real
    # The covariance of the means of x and z = y − ux, relative to the mean of x.
    xx, xz, zz = angles.scatter(x, z) / (n * (n - 1) * centre.real**2)
    limits = partial(_fieller_limits, u, xx, xz, zz, n - 1)
    return _Fit(u, np.sqrt(zz), limits, {ZERO_TOTAL: ~(n * xx < angles.NEGLIGIBLE**-2)})


def _fieller_limits(u: Array, xx: Array, xz: Array, zz: Array, df: int, level: float) -> Limits:
    """The slopes u + d that Student's test accepts: d² ≤ t²(zz − 2d·xz + d²·xx)."""
    t2 = t_quantile(df, level) ** 2
    a, b = 1 - t2 * xx, t2 * xz
    root = np.sqrt(b**2 + a * t2 * zz)
    return np.where(a > 0, u - (b + root) / a, -np.inf), np.where(a > 0, u - (b - root) / a, np.inf)
