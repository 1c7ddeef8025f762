"""Spike times on a clock's grid: how to recognise one, and what it does to a pair's statistic.

Rounding blurs each pair, which raises the statistic. It also turns the shortest intervals into
zeros, which the user must drop, and that lowers it.
"""

from typing import NamedTuple, Self

import numpy as np
from scipy import special

from helpers.estimators.inputs import Array

SAMPLE = 300  # intervals, or pairs: enough to show a grid and its effect
FEWEST_COINCIDENCES = 5


class Clock(NamedTuple):
    """A grid's step, or 0 if there is none; and half of that as a share of some pairs' lengths."""

    step: Array
    half_steps: Array
    may_lose: Array  # a train with no interval of one step has lost none that were shorter

    @classmethod
    def of(cls, t: Array, lengths: Array) -> Self:
        step = _grid_step(t[..., :SAMPLE])
        some = lengths[..., :: 1 + lengths.shape[-1] // SAMPLE]
        return cls(step, step[..., None] / 2 / some, t.min(axis=-1) < 1.5 * step)

    def without_blur(self, method: str, statistic: Array) -> Array:
        """Rounding three spike times adds step²/2 to the variance of T₁ − T₂."""
        blur = np.mean(self.half_steps**2, axis=-1) * (6 if method == "lv" else 1)
        return np.maximum(statistic - blur, 0)

    def with_lost_pairs(self, method: str, statistic: Array, kappa: Array) -> Array:
        """Under the shape κ, put back the pairs in which an interval was under half a step."""
        k, edge = kappa[..., None], self.half_steps
        lost = np.nan_to_num(2 * special.betainc(k, k, edge * self.may_lose[..., None]))
        # Below the edge, D has a density in proportion to D^(κ − 1).
        theirs = 3 if method == "lv" else (1 / k - np.log(4 * edge)) / 2
        return statistic + np.mean(np.nan_to_num(lost * (theirs - statistic[..., None])), axis=-1)


def _grid_step(t: Array) -> Array:
    """The least gap between intervals, if the others are its multiples, as far as one can tell."""
    tolerance = 2e-7 * t.sum(axis=-1, keepdims=True)  # the times may have been float32
    gaps = np.diff(np.sort(t), prepend=0)
    step = np.min(gaps, axis=-1, keepdims=True, initial=np.inf, where=gaps > tolerance)
    multiples = np.round(gaps / step)
    allowed = (1 + multiples) * tolerance
    telling, fits = allowed < step / 4, abs(gaps - multiples * step) <= allowed
    on_grid = np.all(fits | ~telling, axis=-1) & (telling.sum(axis=-1) >= FEWEST_COINCIDENCES)
    on_grid &= (multiples[..., 0] > 0) & multiples[..., 1:].any(axis=-1)  # not 0, nor all equal
    return np.where(on_grid, step[..., 0], 0)
