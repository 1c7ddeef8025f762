"""What the values of a caller's estimating function show: its slope, and whether it jumps.

A finite difference is only as good as its step. So the steps follow the axes of the estimate's
covariance, and a length that is counted in steps has no units and no origin.
"""

from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass
from operator import itemgetter
from typing import NamedTuple, Self

import numpy as np

from helpers.estimators.inputs import Array
from helpers.estimators.sandwich import EPSILON, inverse

# From θ of shape (p,) to the units' terms, of shape (p, N). The next call may overwrite them.
Function = Callable[[Array], Array]

STEP = 2e-5  # of one unit's spread: about ∛ε each way, the best for a central difference
SHORTEST = 1e3 * EPSILON  # of θ: a shorter step would be mostly rounding
GOLDEN = (5**0.5 - 1) / 2  # far from every simple fraction, so that jumps cannot mimic a line
STORED = 2 * 10**7  # the most numbers that are kept of the units' own slopes
SMALLEST_JUMP = 0.02  # of a typical term


class Slope(NamedTuple):
    """Near θ, Σ f(θ + steps · z) ≈ Σ f(θ) + J z. `inverse` is J⁻¹."""

    theta: Array
    terms: Array  # f(θ)
    steps: Array
    inverse: Array
    newton_step: Array  # the way from the zero of the tangent to θ, in steps
    covariance: Array  # the sandwich, in steps
    error: float = np.inf  # J's relative error, as far as it was measured
    changes: Iterable[Array] = ()  # each unit's part in each column of J

    @classmethod
    def of(cls, theta: Array, terms: Array, steps: Array, j_inverse: Array) -> Self:
        influence = j_inverse.dot(terms)
        covariance = np.vecdot(influence[:, None], influence)
        return cls(theta, terms, steps, j_inverse, total(influence), covariance)

    def influence(self) -> Array:
        """J⁻¹ f(θ): each unit's pull on the root, in steps. It is too large to keep."""
        return self.inverse.dot(self.terms)


@dataclass
class Changes:
    """The units' central differences along each step, computed anew on every pass."""

    f: Function
    theta: Array
    steps: Array

    def __iter__(self) -> Iterator[Array]:
        for step in self.steps.T:
            change = np.array(self.f(self.theta + step / 2))
            change -= self.f(self.theta - step / 2)
            yield change


def total(terms: Array) -> Array:
    """The sum over units, which `einsum` takes quickly however f has laid its rows out."""
    return np.einsum("ji->j", terms)


def first_slope(f: Function, theta: Array, terms: Array) -> Slope:
    """Forward differences, each on a step that changes the terms a little, but measurably."""
    size, steps, columns = _length(terms), [], []
    for origin, axis in zip(theta, np.eye(len(theta)), strict=True):
        length = 1e-6 * max(abs(origin), 1)
        for _ in range(12):
            step = origin + max(length, SHORTEST * abs(origin)) - origin
            change = f(theta + step * axis) - terms
            moved = _length(change)
            shares = (moved / (size + moved))[moved != 0]
            share = shares.min() if shares.size else 0.0
            if 1e-5 * STEP < share < 50 * STEP:
                break
            length *= 1e-4 if np.isnan(share) else min(np.divide(STEP, share), 1e4)
        stretch = STEP / share if 0 < share < 50 * STEP else 1
        steps.append(stretch * step)
        columns.append(stretch * total(change))
    return Slope.of(theta, terms, np.diag(steps), inverse(np.transpose(columns)))


def covariance_axes(at: Slope, thickness: float) -> Array:
    """New steps, shaped like one unit's covariance.

    That is singular if one parameter is a function of others, and zero for an exact fit. So no axis
    is thinner than rounding, or than `thickness` times the parameters' own spreads.
    """
    covariance = STEP**2 * at.terms.shape[1] * at.covariance
    covariance += np.diag(1e-6 + 1e-8 * covariance.diagonal())
    spreads = np.sqrt(np.vecdot(at.steps @ covariance, at.steps))
    floor = inverse(at.steps) * (SHORTEST * abs(at.theta) + thickness * spreads)
    try:
        return at.steps @ np.linalg.cholesky(covariance + floor @ floor.T)
    except np.linalg.LinAlgError:  # the last slope was too poor to give a covariance
        return at.steps


def central_slope(f: Function, theta: Array, terms: Array, steps: Array) -> Slope:
    """Central differences. Their error is how far they mispredict f on a step of another length."""
    steps = 2 * (theta[:, None] + steps / 2 - theta[:, None])  # exactly what will be added
    changes: Iterable[Array] = Changes(f, theta, steps)
    if terms.size * len(theta) <= STORED:
        changes = list(changes)
    j_inverse = inverse(np.transpose([total(change) for change in changes]))
    trial = theta + steps @ oblique(len(theta)) / 2
    miss = j_inverse @ (total(f(trial)) - total(terms)) - inverse(steps) @ (trial - theta)
    # With collinear regressors, J⁻¹ is made of nothing but rounding.
    rounding = EPSILON * abs(j_inverse) @ _length(terms) * terms.shape[1] ** 0.5
    error = (abs(miss) + rounding).max()
    return Slope.of(theta, terms, steps, j_inverse)._replace(error=error, changes=changes)


def jumping_unit(f: Function, at: Slope) -> int | None:
    """A unit whose terms jump on a line through θ, some ten standard errors long, if there is one.

    Close in on the term that departs most from a straight line. If f is smooth the departure dies
    away, at a pole it grows, and at a jump it stays.
    """
    p, n = at.terms.shape
    axes = covariance_axes(at, 0) * 8 / (STEP * n**0.5)
    line = np.zeros(p)
    for j, length in enumerate(oblique(p)):  # with these signs, no parameter's moves cancel
        line += np.copysign(length, line[j]) * axes[:, j]

    def along(t: float) -> Array:
        return np.array(f(at.theta + t * line))

    def piece(start: float, end: float, first: Array, last: Array, inner: Array) -> tuple:
        bends = abs((last - first) * GOLDEN + first - inner)
        shares, cut = bends.max(axis=1) / size, start + GOLDEN * (end - start)
        halves = (start, cut, first, inner), (cut, end, inner, last)
        return shares.max(), bends[shares.argmax()].argmax(), halves

    for _ in range(24):  # stay where f is defined
        low, high = along(-GOLDEN), along(1 - GOLDEN)
        if np.isfinite(size := np.hypot(_length(low), _length(high)) / (2 * n) ** 0.5).all():
            break
        line /= 2
    bend, unit, halves = piece(-GOLDEN, 1 - GOLDEN, low, high, at.terms)
    for _ in range(24):
        if not SMALLEST_JUMP < bend < 10 * n**0.5:
            return None
        pieces = (piece(a, b, fa, fb, along(a + GOLDEN * (b - a))) for a, b, fa, fb in halves)
        bend, unit, halves = max(pieces, key=itemgetter(0))
    return int(unit)


def _length(terms: Array) -> Array:
    return np.sqrt(np.vecdot(terms, terms))


def oblique(p: int) -> Array:
    """A direction with a part in every axis, of unequal sizes between 1 and 2."""
    return 1 + GOLDEN * np.arange(1, p + 1) % 1
