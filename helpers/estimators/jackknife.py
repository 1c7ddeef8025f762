"""The one-step jackknife, from which `solve` takes its intervals.

Leaving out unit i moves the root by about (I − Bᵢ)⁻¹ A⁻¹fᵢ, where Bᵢ = A⁻¹Aᵢ is the unit's share of
the slope A. The trace of Bᵢ is its leverage. Moves and shares are counted in the slope's steps.
"""

import numpy as np

from helpers.estimators.differences import STORED, Slope
from helpers.estimators.inputs import Array
from helpers.estimators.result import t_interval
from helpers.estimators.sandwich import inverse, spread


def jackknife_interval(value: Array, slope: Slope, level: float) -> tuple[Array, Array]:
    return t_interval(value, *jackknife(value, slope), level)


def jackknife(value: Array, slope: Slope) -> tuple[Array, Array]:
    """Each parameter's standard error and its degrees of freedom, shaped like `value`."""
    influence = slope.influence()
    p, n = influence.shape
    noise = min(10 * slope.error + 1e-8, 0.1)
    moves, fixed = _moves(influence, slope, noise)
    # The moves allow for leverage twice, in effect. With a dummy for every pair of units that would
    # double each variance, so the usual factor 1 − 1/N counts all the other parameters.
    leverages = 1 - np.sqrt(np.sum(influence**2, axis=0) / np.sum(moves**2, axis=0))
    others = np.clip(np.fmax(leverages, 0).sum() - 1, 1, max(p - 1, 1))
    moves -= moves.mean(axis=1, keepdims=True)
    error = spread(slope.steps @ moves)[0] * np.sqrt(1 - others / n)
    # The rest are not told apart if the slope is rough, or a fixed parameter shows no error at all.
    fixed |= np.any(fixed & ((noise > 0.01) | (error < 1e-5 * abs(value))))
    df = np.clip(np.fmin(_even_units(moves, slope), n - p), 1, None)
    return np.where(fixed, np.inf, error).reshape(value.shape), df.reshape(value.shape)


def _moves(influence: Array, slope: Slope, noise: float) -> tuple[Array, np.ndarray]:
    """The move that each unit's absence makes, and the parameters that one unit alone fixes."""
    p, n = influence.shape
    leverage, pull = np.zeros(n), np.zeros((p, n))
    for k, change in enumerate(slope.changes):
        leverage += slope.inverse[k] @ change
        pull += change * influence[k]
    # In a regression Bᵢ only stretches the unit's influence. Take that to be so for all units, and
    # then solve exactly for as many of the highest leverage as memory allows.
    stretch = np.sum(influence * (slope.inverse @ pull), axis=0) / np.sum(influence**2, axis=0)
    moves = influence / (1 - np.nan_to_num(stretch))
    count = max(min(STORED // p**2, 10**4), np.count_nonzero(leverage > 0.9))
    heavy = np.argsort(-abs(leverage))[:count]
    fixed = np.zeros(p, dtype=bool)
    rest = np.eye(p) - slope.inverse @ np.transpose([change[:, heavy] for change in slope.changes])
    gains = inverse(rest)
    odds = abs(gains.trace(0, 1, 2) - p)  # h/(1 − h), for a unit of leverage h
    for i in np.flatnonzero(~(noise * odds < 1)):
        gains[i], its_own = _lone_unit(rest[i], slope.steps, noise)
        fixed |= its_own
    moves[:, heavy] = np.einsum("ijk,ki->ji", gains, influence[:, heavy])
    return moves, fixed


def _lone_unit(rest: Array, steps: Array, noise: float) -> tuple[Array, np.ndarray]:
    """For a unit that alone fixes some parameters: its gain for the others, and which it fixes."""
    left, sizes, right = np.linalg.svd(rest)
    null = sizes <= max(noise, sizes[-1])
    parts = abs(right[null] @ steps.T) / abs(steps).sum(axis=1)
    fixed = np.any(parts > 1e-4 * parts.max(axis=1, keepdims=True), axis=0)
    return right[~null].T / sizes[~null] @ left[:, ~null].T, fixed


def _even_units(moves: Array, slope: Slope) -> Array:
    """Satterthwaite's degrees of freedom: how many equal units would fix each variance as well.

    A unit's expected part in the covariance V is Bᵢ V.
    """
    directions = slope.steps / abs(slope.steps).sum(axis=1, keepdims=True)
    rows, columns = directions @ slope.inverse, moves @ moves.T @ directions.T
    parts = sum(rows @ change * columns[k, :, None] for k, change in enumerate(slope.changes))
    return np.sum(parts, axis=1) ** 2 / np.sum(parts**2, axis=1)
