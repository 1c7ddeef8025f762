"""A straight line with an intercept, and errors in both variables."""

from functools import partial
from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from helpers.estimators import angles
from helpers.estimators.angles import Complex
from helpers.estimators.inputs import Array, as_number, as_observations, check_choice, refuse
from helpers.estimators.result import Estimate, Limits, make_estimate, t_quantile

NOT_POSITIVE = 'must be positive for noise="proportional", but is not'
FALLING = 'y does not rise with x, so the two share no level for noise="proportional" to follow'


@np.errstate(all="ignore")
def fit_line(
    x: ArrayLike, y: ArrayLike, *, variance_ratio: float, noise: str = "constant"
) -> Estimate:
    r"""Fit y = u·x + b when x is as much a measurement as y: Deming regression.

    The model is :math:`x_i = v_i + \varepsilon_i`, :math:`y_i = u v_i + b + \varepsilon'_i`, with
    a true value :math:`v_i` of its own for each point. Rescale y so that both noises are equal,
    and let :math:`z = y - b - ux` and :math:`s = x + uy`. The estimate solves
    :math:`\sum g z = \sum g z s = 0` for weights g: it is the principal axis through the centre of
    the weighted points. Sections 9.2 and 9.5 of the book derive it.

    Parameters
    ----------
    x, y : array_like of shape (..., n)
        Three or more points, one for each specimen. Leading axes are independent data sets.
    variance_ratio : float
        The noise variance of y over that of x, in the data's own units. The data hardly reveal it,
        and a wrong one biases the slope however many points there are.
    noise : {"constant", "proportional"}
        ``"constant"`` has g = 1. ``"proportional"`` has g = 1/s², for noise that is a fixed
        percentage of the level: weighted Deming regression. It needs positive readings and a rising
        line. The right choice can be many times more precise, and either's interval allows for the
        other's noise.

    Returns
    -------
    Estimate
        (slope, intercept) on the last axis.

    Notes
    -----
    The two noises must be uncorrelated and have that ratio at every point. They need not be
    Gaussian, though with g = 1/s² skewed noise leaves a bias of third order in the percentage.

    The standard errors are the jackknife's. The slope's interval inverts a t test in the line's
    angle, and the intercept's carries it over. Both are the whole line when the points show no
    clear direction, or allow a vertical one. Points exactly on a line are taken to be rounded, in
    steps as large as the least gap between different readings. With g = 1 and a dozen skewed
    points whose noise is a percentage, the slope's 95% interval covers about 91%.

    Examples
    --------
    >>> from helpers import fit_line
    >>> fit = fit_line([1, 2, 3, 4, 5, 6], [3.1, 4.9, 7.2, 8.8, 11.1, 12.9], variance_ratio=1)
    >>> fit.value.round(2)
    array([1.98, 1.07])
    """
    check_choice("noise", noise, ("constant", "proportional"))
    x, y = as_observations(x=x, y=y, at_least=3)
    stretch = np.sqrt(as_number("variance_ratio", variance_ratio))
    n = x.shape[-1]
    weights = np.full(1, 1 / n)
    if noise == "proportional":
        for name, column in (("x", x), ("y", y)):
            refuse(name, column <= 0, NOT_POSITIVE, column)
        weights = _proportional_weights(x, y, stretch)
    centre, points = _centred(x, y, stretch, weights)
    # The estimating functions of the height and the angle are zc and zw, where c = √weight.
    angle, (cc, cw, ww), _, no_slope = angles.fit_axis(points, x, y, stretch, np.sqrt(weights))
    line = _Line(
        angle,
        centre,
        height_error=np.sqrt(cc) / angle.direction.real,
        height_df=np.minimum(n - 2, 1 / (n * np.mean(weights**2, axis=-1))),  # 1/Σ weights²
        rho=np.clip(np.nan_to_num(cw / np.sqrt(cc) / np.sqrt(ww)), -1, 1),
    )
    errors, correlation = line.errors()
    return make_estimate(
        stretch * np.stack([angle.slope, line.intercept], axis=-1),
        stretch * errors,
        correlation=correlation,
        names=("slope", "intercept"),
        units=n,
        unit_name="points",
        interval=partial(line.limits, stretch),
        degenerate={
            angles.NO_SLOPE: no_slope,
            FALLING: (noise == "proportional") & (angle.slope <= 0),
        },
    )


class _Line(NamedTuple):
    """A line through the centre of the points. Its intercept is that height less slope × mean x."""

    angle: angles.Angle
    centre: Complex
    height_error: Array
    height_df: Array
    rho: Array  # the correlation of height and slope, which noise of uneven size brings about

    @property
    def intercept(self) -> Array:
        return self.centre.imag - self.angle.slope * self.centre.real

    def intercept_error(self, height_error: Array, slope_error: Array) -> Array:
        swing = self.centre.real * slope_error
        error = np.hypot(height_error - self.rho * swing, np.sqrt(1 - self.rho**2) * swing)
        return np.where(np.isfinite(slope_error), error, np.inf)

    def errors(self) -> tuple[Array, Array]:
        """The standard errors of slope and intercept, and their correlation matrix."""
        slope_error = self.angle.slope_error
        error = self.intercept_error(self.height_error, slope_error)
        r = np.nan_to_num((self.rho * self.height_error - self.centre.real * slope_error) / error)
        return np.stack([slope_error, error], axis=-1), np.where(np.eye(2), 1.0, r[..., None, None])

    def limits(self, stretch: float, level: float) -> Limits:
        """The slope's margins and the height's combine as their errors do, one side at a time."""
        low, high = angles.axis_limits(self.angle, level)
        height, swing = self.height_error**2, (self.centre.real * self.angle.slope_error) ** 2
        welch_df = (height + swing) ** 2 / (height**2 / self.height_df + swing**2 / self.angle.df)
        t = t_quantile(welch_df, level)
        rescale = t / t_quantile(self.angle.df, level)
        margins = rescale * np.array([self.angle.slope - low, high - self.angle.slope])
        shallow, steep = self.intercept_error(t * self.height_error, margins)
        down, up = np.where(self.centre.real > 0, (steep, shallow), (shallow, steep))
        return (
            stretch * np.stack([low, self.intercept - down], axis=-1),
            stretch * np.stack([high, self.intercept + up], axis=-1),
        )


def _centred(x: Array, y: Array, stretch: float, weights: Array) -> tuple[Complex, Complex]:
    """The centre under weights that add up to 1, and the points less it, each times √weight."""
    points = angles.as_points(x, y, stretch)
    first = points[..., :1].copy()
    points -= first  # so that a constant column becomes exactly zero
    shift = np.einsum("...i,...i", points, weights)[..., None]
    points -= shift
    points *= np.sqrt(weights)
    return (first + shift)[..., 0], points


def _proportional_weights(x: Array, y: Array, stretch: float) -> Array:
    """The weights 1/s² at the slope that they themselves give; NaN where there is none."""
    u = y.sum(axis=-1) / x.sum(axis=-1) / stretch
    for _ in range(100):  # the weights hardly depend on u, so a few rounds are the rule
        weights = 1 / (x + u[..., None] * y / stretch) ** 2
        weights /= weights.sum(axis=-1, keepdims=True)
        _, points = _centred(x, y, stretch, weights)
        axis = angles.principal_axis(*angles.scatter(points.real, points.imag))
        u, last = abs(angles.slope_of(axis)), u
        if not (moving := abs(u - last) > 1e-10 * u).any():
            break
    return np.where(moving[..., None], np.nan, weights)
