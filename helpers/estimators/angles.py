"""A line as an angle, among points whose noise is circular: what every fit of a slope shares.

A point is the complex number x + iy, and a direction at angle θ is e^{iθ}, which keeps steep slopes
accurate. Dividing the one by the other gives w + iz, where the point lies w along the line and z
across it. Every estimating function is z·h(w), and total least squares has h(w) = w.
"""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from helpers.estimators.inputs import Array, Mask, Real, check_size
from helpers.estimators.result import Limits, t_quantile
from helpers.estimators.ties import rounding_step

Complex = NDArray[np.complex128]

NEGLIGIBLE = 1e-13  # a relative size that floating-point error alone can explain
NO_SLOPE = "x and y do not identify a slope: the best line is vertical, or all fit equally well"


class Angle(NamedTuple):
    """An estimated direction, the standard error of its angle, and that error's df."""

    direction: Complex
    error: Array
    df: Array

    @property
    def slope(self) -> Array:
        return slope_of(self.direction)

    @property
    def slope_error(self) -> Array:
        return self.error / self.direction.real**2

    def slope_limits(self, below: Array, above: Array) -> Limits:
        """The slopes at the ends of an arc; all slopes, if the arc holds the vertical."""
        rightwards = self.direction * np.sign(self.direction.real)
        low, high = rightwards * np.exp(-1j * below), rightwards * np.exp(1j * above)
        bounded = (below + above < np.pi) & (low.real > 0) & (high.real > 0)
        return np.where(bounded, slope_of(low), -np.inf), np.where(bounded, slope_of(high), np.inf)


def slope_of(direction: Complex) -> Array:
    return direction.imag / direction.real


def as_points(x: Array, y: Array, stretch: float) -> Complex:
    """The points (x, y/stretch), whose two noises are equal if stretch² is the variance ratio."""
    points = x + y * (1j / stretch)
    check_size("y / √variance_ratio", points.imag)
    return points


def along_and_across(points: Complex, direction: Complex) -> tuple[Array, Array]:
    """The coordinates w and z."""
    turned = points * np.conj(direction)[..., None]
    return turned.real, turned.imag


def scatter(x: Array, y: Array) -> Array:
    """Σx², Σxy and Σy², on the first axis."""
    return np.array([np.vecdot(x, x), np.vecdot(x, y), np.vecdot(y, y)])


def principal_axis(xx: Array, xy: Array, yy: Array) -> Complex:
    """The direction that minimises Σz², where tan 2θ = 2Σxy/(Σx² − Σy²)."""
    return np.sign(np.sqrt(xx - yy + 2j * xy))


class Axis(NamedTuple):
    """Total least squares: its angle, the covariance from `jackknife`, and its special cases."""

    angle: Angle
    covariance: Array
    tied: Mask  # the points lie exactly on the line
    no_slope: Mask  # the axis is vertical or undefined


def fit_axis(points: Complex, x: Array, y: Array, stretch: float, c: Array | None = None) -> Axis:
    """The principal axis of `points`, which it overwrites. They were made from the readings x, y.

    If the line has a height too, they come centred and multiplied by `jackknife`'s unit vector c.
    """
    xx, xy, yy = scatter(points.real, points.imag)
    direction = principal_axis(xx, xy, yy)
    points *= np.conj(direction)[..., None]
    w, z = points.real, points.imag
    zz = np.vecdot(z, z) * (1 if c is None else x.shape[-1])
    hidden = _hidden_noise(x, y, stretch, direction, zz)
    covariance, df = jackknife(w, z, c, hidden)
    steepness = np.hypot(xx - yy, 2 * xy)  # Σw² − Σz²
    no_slope = (abs(xy) <= NEGLIGIBLE * np.sqrt(xx * yy)) & (yy >= (1 - NEGLIGIBLE) * xx)
    angle = Angle(direction, np.sqrt(covariance[2]) / steepness, df)
    return Axis(angle, covariance, hidden > 0, no_slope)


def _hidden_noise(x: Array, y: Array, stretch: float, direction: Complex, zz: Array) -> Array:
    """The size of z that rounding could hide where Σz² is zero, and elsewhere 0."""
    # z = y cos θ − x sin θ, and rounding to steps of δ adds δ²/12 to a coordinate's variance.
    by_x, by_y = direction.imag**2, (direction.real / stretch) ** 2
    tied = zz <= NEGLIGIBLE**2 * (by_x * np.vecdot(x, x) + by_y * np.vecdot(y, y))
    if not tied.any():
        return np.zeros_like(zz)
    variance = (by_x * rounding_step(x) ** 2 + by_y * rounding_step(y) ** 2) / 12
    return np.where(tied, np.sqrt(variance), 0)


def jackknife(h: Array, z: Array, c: Array | None = None, hidden: Real = 0) -> tuple[Array, Array]:
    """The covariance of Σzc and Σzh at their root, as from `scatter`, and the df of the second.

    The unit vector c comes with a line whose height is fitted too. A far point pulls the line to
    itself, so that its z understates its noise. Its residual from the other points' line,
    z/(1 − leverage), does not. The degrees of freedom are Satterthwaite's: those that equal noise
    would give, or those that the terms show, if a few noisy points make them fewer. Where there is
    `hidden` noise, that takes the place of the residuals.
    """
    n, heights, c = h.shape[-1], c is not None, np.zeros(1) if c is None else c
    leverage = h * h
    leverage /= leverage.sum(axis=-1, keepdims=True)
    share, residual_df = np.vecdot(leverage, leverage), n - 1 - heights
    mean = share + heights / n  # the mean leverage, weighted by h²
    expected_df = 1 / (share * (1 - mean) + mean * (2 - mean) / residual_df)

    # From here on one array is reused: fresh ones would make a large fit four times as slow.
    leverage += c**2 - 1
    alone = (leverage > -NEGLIGIBLE).any(axis=-1)  # one point fixes the line: its noise is unseen
    terms = np.divide(z, leverage, out=leverage)
    terms *= terms
    cc = np.einsum("...i,...i", terms, c**2)
    terms *= h
    ch = np.einsum("...i,...i", terms, c)
    terms *= h
    hh = np.where(alone, np.inf, terms.sum(axis=-1))
    terms /= hh[..., None]
    df = np.fmin(np.minimum(expected_df, residual_df), 2 / np.vecdot(terms, terms))
    covariance = np.array([cc, ch, hh]) * (n - 1) / n
    if np.any(tied := np.greater(hidden, 0)):
        weight = c if heights else 1
        covariance = np.where(tied, hidden**2 * scatter(weight * c + 0 * h, weight * h), covariance)
    return covariance, np.where(tied, residual_df, df)


def angle_error(h: Array, z: Array, steepness: Array) -> tuple[Array, Array]:
    """The standard error of a root of Σzh = 0, whose slope is −steepness, and its df."""
    (_, _, variance), df = jackknife(h, z)
    return np.sqrt(variance) / steepness, df


def axis_limits(fit: Angle, level: float) -> Limits:
    """The slopes that the t test of Σzw = 0 accepts about the principal axis.

    At an angle δ from it, t = sin(2δ)/(2·error). The test accepts an arc about the worst line too,
    which is dropped only if a wall stands between the two.
    """
    arc = np.arcsin(2 * fit.error * t_quantile(fit.df, level)) / 2
    arc = np.where(2 * fit.error * wall_height(fit.df, level) < 1, arc, np.inf)
    return fit.slope_limits(arc, arc)


def wall_height(df: Array, level: float) -> Array:
    """What |t| must reach between two roots for the data to prefer one of them.

    With no signal, the largest t² over all angles is 2F on 2 and df degrees of freedom. A chance
    wall shuts out the truth only about half the time, so this is the quantile at level², whose
    tail is about twice that of the level.
    """
    twice_f = df * np.expm1(-2 * np.log1p(-(level**2)) / df)
    return np.maximum(np.sqrt(twice_f), t_quantile(df, level))
