"""Slopes whose weight h is fitted to the sample: the best linear h, and the learned E[v | s].

Points are in units of the noise. At the true angle each z is N(0, 1) and independent of all the w,
so any h computed from the w alone leaves Σzh unbiased, and no sample needs to be split.
"""

from collections.abc import Callable
from functools import partial

import numpy as np
from scipy import special

from helpers.estimators import angles
from helpers.estimators.adaptive.inversion import crossing, root_near
from helpers.estimators.adaptive.mixing import interpolate, learn_posterior_mean
from helpers.estimators.angles import Complex
from helpers.estimators.inputs import Array, Integers
from helpers.estimators.result import Interval, Limits, t_quantile

Weight = Callable[[Array], tuple[Array, Array]]

# Beyond the cut, w is so much larger than its noise that shrinking it gains nothing.
CUT, SPACING = 10, 0.25
NODES = np.arange(-CUT, CUT + SPACING, SPACING)
ATOMS = NODES[::2]
# The likelihood of each atom over that of the middle one. Sharing each point between two nodes adds
# SPACING²/6 to the variance of the noise.
LIKELIHOOD = np.exp(ATOMS * (NODES[:, None] - ATOMS / 2) / (1 + SPACING**2 / 6))

# These were set by simulation, in benchmarks/efficiency.py.
UNIFORM_SHARE = 0.01  # of EM's first law, so that the data can raise an atom anywhere
LEAST_HURDLE = 1 / 2  # of Schwarz's log N
LEAST_SLOPE = 1 / 4  # of Σh², which is the mean of the equation's slope for the best h
LONGEST_STEP = 0.15  # radians: a longer first step could pass two roots


def linear_weight(w: Array) -> tuple[Array, Array]:
    """The best linear predictor of each true position from w, and its derivative."""
    mean, variance = w.mean(axis=-1, keepdims=True), w.var(axis=-1, keepdims=True)
    signal_share = np.maximum(1 - 1 / variance, 1 / w.shape[-1])  # positive, lest h vanish
    return mean + signal_share * (w - mean), signal_share


def adaptive_weight(w: Array, at: Array | None = None) -> tuple[Array, Array]:
    """The posterior mean under the law learned from w, and its derivative, at w or elsewhere."""
    # An atom at the mean lets a law with no spread be fitted exactly, wherever it lies.
    centre = np.clip(w, -CUT, CUT).mean(axis=-1, keepdims=True)
    inner = np.clip(w - centre, -CUT, CUT)
    # EM starts from the lattice's Gaussian law of the right variance, which gives a linear h.
    variance = np.maximum(inner.var(axis=-1, keepdims=True) - 1, 0)
    gap = 2 * SPACING
    start = special.ive(ATOMS / gap, variance / gap**2) + UNIFORM_SHARE / len(ATOMS)
    position = (inner + CUT) / SPACING
    table, log_ratio = learn_posterior_mean(position, LIKELIHOOD, ATOMS, start)
    h, slope = interpolate(table, position)
    # Beside a weak mean, chance wiggles in h would cost much. So they count only as far as the law
    # fits better than one atom, by Schwarz's criterion. With no clear mean, less is asked of them.
    n = w.shape[-1]
    hurdle = np.clip(n * centre**2, LEAST_HURDLE * np.log(n), np.log(n))
    shrinkage = special.expit(log_ratio[..., None] - hurdle / 2)
    if at is not None:
        w, inner = at, np.clip(at - centre, -CUT, CUT)
        h, slope = interpolate(table, (inner + CUT) / SPACING)
    return w - inner + shrinkage * h, np.where(abs(inner) < CUT, shrinkage / SPACING * slope, 1)


def fit(points: Complex, method: str) -> tuple[angles.Angle, Interval]:
    """Solve Σzh = 0, learning h anew at each angle. Return the root, and its slope's limits."""
    weight: Weight = adaptive_weight if method == "adaptive" else linear_weight
    batch, points = points.shape[:-1], points.reshape(-1, points.shape[-1])
    start = _strongest_direction(points, weight)

    def terms(turn: Array, rows: Integers) -> Array:
        w, z = angles.along_and_across(points[rows], start[rows] * np.exp(1j * turn))
        return z * weight(w)[0]

    h, z, slope = _linearise(points, weight, start)
    step = np.clip(np.vecdot(z, h) / slope, -LONGEST_STEP, LONGEST_STEP)
    direction = start * np.exp(1j * root_near(terms, np.zeros(len(points)), step))
    error, df = angles.angle_error(*_linearise(points, weight, direction))
    angle = angles.Angle(direction.reshape(batch), error.reshape(batch), df.reshape(batch))
    return angle, partial(_limits, points, weight, angle)


def _strongest_direction(points: Complex, weight: Weight) -> Complex:
    """Of three cheap guesses, the one along which the learned signal Σh² is largest.

    A weak signal of one sign shows in the mean, and a rare one may lie across the principal axis.
    The mean counts twice, since chance alone gives a spread twice the Σh² that it gives a mean.
    """
    axis = angles.principal_axis(*angles.scatter(points.real, points.imag))
    guesses = np.array([axis, 1j * axis, np.exp(1j * np.angle(points.mean(axis=-1)))])
    weights = (weight(angles.along_and_across(points, guess)[0])[0] for guess in guesses)
    strengths = [np.vecdot(h, h) + h.sum(axis=-1) ** 2 / h.shape[-1] for h in weights]
    return np.argmax(strengths, axis=0).choose(guesses)


def _linearise(points: Complex, weight: Weight, direction: Complex) -> tuple[Array, Array, Array]:
    """The weights h, the residuals z, and −∂Σzh/∂θ with h held as a fixed function."""
    w, z = angles.along_and_across(points, direction)
    h, derivative = weight(w)
    slope = np.vecdot(w, h) - np.vecdot(z * derivative, z)
    return h, z, np.maximum(slope, LEAST_SLOPE * np.vecdot(h, h))


def _limits(points: Complex, weight: Weight, angle: angles.Angle, level: float) -> Limits:
    """The slopes about the estimate that the t test of Σzh = 0 accepts."""
    direction, error, df = np.ravel(angle.direction), np.ravel(angle.error), np.ravel(angle.df)
    critical, decisive = t_quantile(df, level), angles.wall_height(df, level)

    def excess(side: int, turn: Array, rows: Integers) -> Array:
        w, z = angles.along_and_across(points[rows], direction[rows] * np.exp(1j * side * turn))
        h, _ = weight(w)
        total = np.vecdot(h, h)
        coefficient = np.vecdot(z, h) / total  # t is that of the regression of z on h
        t = coefficient / angles.angle_error(h, z - coefficient[:, None] * h, total)[0]
        return abs(t) - critical[rows]

    step = np.minimum(critical * error, LONGEST_STEP)
    arcs = (
        crossing(partial(excess, side), step, decisive - critical, np.pi / 2) for side in (-1, 1)
    )
    return angle.slope_limits(*(arc.reshape(np.shape(angle.error)) for arc in arcs))
