"""The estimating function of a finite model: its score, less the projection on the nuisance."""

from collections.abc import Callable
from contextlib import suppress
from typing import TypeVar

import numpy as np
from numpy.linalg import pinv

from helpers.estimators.differences import oblique
from helpers.estimators.inputs import Array, Integers
from helpers.estimators.outcomes import Outcomes
from helpers.estimators.projection import ratio, residual

SCORE_STEP = 1e-7  # times θ's natural scale
# As shares of the score's information: too little to call a function, and mere rounding.
NO_FUNCTION, NO_DATA = 1e-6, 1e-12
LARGEST_BIAS = 0.1  # standard errors
EM_STEPS = 20

Result = TypeVar("Result")


class NoLaw(ValueError):
    """At this θ the model is undefined, or rules out what was seen."""


class ProjectedScore:
    """The projected score `f` at one θ, as a table of row × parameter × outcome.

    `distance` says how many standard errors its sum over the data lies from zero.
    """

    def __init__(self, data: Outcomes, v: Array, theta: Array, scale: Array) -> None:
        self.data, self.v, self.theta, self.scale = data, v, theta, scale
        self.k = _mixing_weights(data.observed(theta, v), data.units_in_cell)
        p_k, *nearby = (
            np.vstack([self.k @ p for _, p in data.laws(t, v)])[:, None]
            for t in (theta, *theta + np.diag(SCORE_STEP * scale))
        )
        self.score = ratio(np.hstack(nearby) - p_k, p_k) / SCORE_STEP
        self.f = self.project(theta)
        # Σ f fᵀ over the units: as the working law expects it, and as it is.
        self.expected = np.tensordot(data.units_in_row, self.f * p_k @ self.f.mT, 1)
        self.terms = terms = self.f[data.row, :, data.outcome]
        self.observed = terms.T * data.units_in_cell @ terms
        self.inverse, total = pinv(self.observed), data.units_in_cell @ terms
        # The observed sum is the better slope, except at a poor θ, where surprises inflate it.
        poor = np.trace(self.observed) > 4 * np.trace(self.expected)
        self.scoring_step = scale * (pinv(self.expected if poor else self.observed) @ total)
        # On the way to an infinite estimate the terms fade into rounding, and that is no root.
        self.faded = _lost(self.observed, len(data.cell) * NO_DATA)
        self.distance = np.inf if self.faded else np.sqrt(abs(total @ self.inverse @ total))

    def project(self, theta: Array) -> Array:
        """The score less its projection on the ratios p_v / p_k at `theta`."""
        blocks = []
        for rows, p in self.data.laws(theta, self.v):
            p_k, score = self.k @ p, self.score[rows]
            if np.isnan(p_k.sum() + score.sum()):
                raise NoLaw("law must be defined a little above start")
            blocks.append(residual(score, ratio(p, p_k[:, None]), p_k))
        return np.vstack(blocks)

    def moved(self, step: Array) -> "ProjectedScore":
        """The same after a step, of the natural scale at most, that ends on no special point."""
        step = step / max(abs(step / self.scale).max(), 1)
        step = step + self.scale * oblique(len(step)) * 1e-4 / len(self.data.cell) ** 0.5
        return shortened(step, lambda h: type(self)(self.data, self.v, self.theta + h, self.scale))

    def secant(self) -> Callable[[Array], Array]:
        """Each unit's f as a linear function of θ, with its slope over ± a standard error."""
        data, theta = self.data, self.theta

        def slope(step: Array) -> Array:
            change = self.project(theta + step) - self.project(theta - step)
            return change[data.row, :, data.outcome] / np.sum(2 * step / self.scale)

        steps = np.diag(self.scale * np.clip(self.inverse.diagonal(), 1e-12, 1) ** 0.5)
        slopes = np.stack([shortened(step, slope) for step in steps], axis=-1)
        # If k is right the slope is minus the information. One that would halve a standard error
        # shows only that f bends within the step, or that a few units rule it.
        a = pinv(np.tensordot(data.units_in_cell, slopes, 1))
        least = np.minimum(pinv(self.expected), self.inverse).diagonal()
        if np.any((a @ self.observed @ a.T).diagonal() < least / 4):
            slopes = -self.terms[:, :, None] * self.terms[:, None]
        slopes, shape = slopes / self.scale, (-1, *data.shape)
        return lambda t: (self.terms + slopes @ (t - theta))[data.cell].reshape(shape)

    def check_information(self) -> None:
        """Refuse a parameter that the model, or else these data, cannot fix."""
        if lost := _lost(self.expected + self.observed, len(self.data.cell) * NO_FUNCTION):
            raise ValueError(
                f"the model has no estimating function for {lost}: the nuisance can imitate a "
                "change in it, so the projection leaves nothing of its score. That is so for a "
                "short probit, an intercept, and a covariate that hardly changes within a unit"
            )
        if self.faded:
            raise ValueError(f"no unit has an outcome that tells anything about {self.faded}")

    def check_unbiased(self) -> None:
        """Bound the estimate's bias, were each unit's v the worst of many that did not build f."""
        v, width = self.v, self.v[-1] - self.v[0]
        between, ends = (v[1::2] + v[:-1:2]) / 2, v[[0, -1], None]
        beyond = ends + np.outer([-width, width], 2.0 ** np.arange(-3, 11))
        towards_zero = ends / 3.0 ** np.arange(1, 9)  # for a rate, and for a range far too wide
        unused, bias = np.r_[between, beyond.ravel(), towards_zero.ravel()], 0.0
        for rows, p in self.data.laws(self.theta, unused):
            means = np.nan_to_num(p) @ self.f[rows].mT
            worst = np.sqrt(np.vecdot(means @ self.inverse, means).max(axis=1))
            bias += self.data.units_in_row[rows] @ worst
        if bias > LARGEST_BIAS:
            raise ValueError(
                f"nuisance=({v[0]:g}, {v[-1]:g}) does not suit this law: other values of v could "
                f"bias the estimate by {bias:.2g} standard errors. Give a range that just takes "
                "a unit from one extreme to the other, and centre any large covariate"
            )


def shortened(step: Array, attempt: Callable[[Array], Result]) -> Result:
    """Try a step, and halve it while it leads out of the model."""
    for _ in range(30):
        with suppress(NoLaw):
            return attempt(step)
        step = step / 2
    return attempt(step)


def natural_scale(data: Outcomes, theta: Array, v: Array) -> Array:
    """Each parameter's change that moves a log-likelihood by about 1, in a unit that feels it."""
    scale, here = np.ones(len(theta)), data.observed(theta, v).mean(axis=1)
    for _ in range(3):  # a step of the wrong size still points to a better one
        moved = [data.observed(t, v).mean(axis=1) for t in theta + np.diag(SCORE_STEP * scale)]
        squares = (moved / here - 1) ** 2
        change = np.sqrt(ratio(squares @ data.units_in_cell, (squares > 0) @ data.units_in_cell))
        scale *= SCORE_STEP / np.clip(change, 1e-13, 1)
    return scale


def _mixing_weights(chances: Array, counts: Integers) -> Array:
    """Some steps of EM from equal weights. A tenth stays equal, so that no v is left out."""
    k = np.full(chances.shape[1], 1 / chances.shape[1])
    for _ in range(EM_STEPS):
        k = k * (counts / (chances @ k) @ chances) / counts.sum()
    return 0.9 * k + 0.1 / len(k)


def _lost(information: Array, least: float) -> str:
    """Name the parameters in the directions that have no information."""
    sizes, directions = np.linalg.eigh(information)
    lost = np.flatnonzero(np.sum(directions[:, sizes < least] ** 2, axis=1) > 1e-4)
    return ", ".join(f"theta[{j}]" if sizes.size > 1 else "theta" for j in lost)
