"""The search for a root of Σ f = 0, by SciPy, and the test that it ended at one."""

import numpy as np
from scipy import optimize

from helpers.estimators import differences
from helpers.estimators.differences import Function, Slope, total
from helpers.estimators.inputs import Array

ROUNDS = 20
RADIUS = 10  # of the first trust region, in spreads of one unit
# The lengths and thicknesses of steps to try. Thin ones suit nearly collinear regressors, long ones
# rise above f's own rounding, and short ones miss a corner.
STENCILS = [(1, 0.3), (1, 0), (30, 0), (1e3, 0.3), (1e-2, 0.3), (1e-5, 0), (1e-8, 0)]
PRECISE, TRUSTED = 1e-4, 0.03  # a slope's relative error: the aim, and the most that is accepted


def is_root(at: Slope) -> bool:
    """Whether f is linear over the steps taken, and the line's zero lies within them."""
    return at.error < TRUSTED and abs(at.newton_step).max() < 1


def search(f: Function, start: Array, terms: Array) -> Slope:
    """The slope at a root, or else where the search ended. Each round measures it afresh."""
    at, radius = differences.first_slope(f, start, terms), RADIUS / differences.STEP
    for _ in range(ROUNDS):
        trial = _measure(f, _powell(f, at, radius), at)
        if is_root(at) and not is_root(trial):  # f's rounding allows no more
            break
        if trial.error < TRUSTED and not np.array_equal(trial.theta, at.theta):
            at = trial
        else:  # it is stuck, or ran out to where f is flat: go back, and take shorter steps
            at = at if at.error < PRECISE else _measure(f, at.theta, at)
            radius /= 30
        spreads = np.sqrt(at.covariance.diagonal() * terms.shape[1])
        settled = at.error < PRECISE and np.all(abs(at.newton_step) <= 1e-6 * spreads)
        if (is_root(at) and settled) or radius < 1:
            break
    return at


def _powell(f: Function, at: Slope, radius: float) -> Array:
    """Powell's hybrid method, in coordinates that make the slope the identity at the start."""
    axes, first = np.eye(len(at.theta)), at.newton_step
    if not np.isfinite(first).all():
        return at.theta
    if is_root(at):
        return at.theta - at.steps @ first

    ceiling = 3 * abs(first).max()

    def residual(z: Array) -> Array:
        found = at.inverse @ total(f(at.theta + at.steps @ z)) if z.any() else first
        size = abs(found).max()
        if not size < ceiling:  # SciPy steps back from this, but NaN or 1e100 would spoil its slope
            return found * (ceiling / size) if size < np.inf else 3 * first
        return found * (size > 0.02)  # and it stops at an exact zero

    def jacobian(z: Array) -> Array:
        return optimize.approx_fprime(z, residual, 1.0).reshape(axes.shape) if z.any() else axes

    options = {"factor": radius, "xtol": 1e-13, "maxfev": 50, "diag": np.ones(len(axes))}
    return at.theta + at.steps @ optimize.root(residual, 0 * first, jac=jacobian, options=options).x


def _measure(f: Function, theta: Array, last: Slope) -> Slope:
    """The slope at θ, on the first stencil that gives a precise one, or else on the best."""
    terms = np.array(f(theta))
    best = guess = Slope.of(theta, terms, last.steps, last.inverse)
    for stretch, thickness in STENCILS:
        steps = stretch * differences.covariance_axes(guess, thickness)
        slope = differences.central_slope(f, theta, terms, steps)
        best = slope if slope.error < best.error else best
        if best.error < PRECISE:
            break
    return best
