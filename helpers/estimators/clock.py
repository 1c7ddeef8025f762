"""Spike times on a clock's grid: how to recognise one, and what it does to a pair's statistic.

Rounding blurs each pair, which raises the statistic. It also turns the shortest intervals into
zeros, which the user must drop, and that lowers it.
"""

from typing import NamedTuple, Self

import numpy as np
from scipy import special

from helpers.estimators.inputs import Array

SAMPLE = 300  # intervals, or pairs: enough to show a grid and its effect
FALSE_ALARMS = 1e-9
LEAST_MISFIT = 1e-3  # so that five whole numbers, as in an exercise, do not make a grid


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
    """The least gap between intervals, if the others are nearer its multiples than chance allows.

    With no grid each misfit is uniform, so the sum of their logarithms has a gamma law.
    """
    tolerance = 2e-7 * t.sum(axis=-1, keepdims=True)  # the times may have been float32
    gaps = np.diff(np.sort(t), prepend=0)
    apart, equal = gaps > tolerance, gaps < 1e-6 * tolerance
    step = np.min(gaps, axis=-1, keepdims=True, initial=np.inf, where=apart)
    multiples = np.round(gaps / step)
    misfit = abs(gaps - multiples * step)
    fits = np.all(misfit <= (1 + multiples) * tolerance, axis=-1)
    logs = np.log(np.maximum(2 * misfit / step, LEAST_MISFIT))
    # The least gap fits itself, and does not count.
    surprise = np.log(LEAST_MISFIT) - np.sum(logs, axis=-1, where=apart | equal)
    chance = special.gammaincc(np.sum(apart | equal, axis=-1) - 1, surprise)
    two_values_and_no_zero = apart[..., 1:].any(axis=-1) & apart[..., 0]
    return np.where(fits & two_values_and_no_zero & (chance < FALSE_ALARMS), step[..., 0], 0)
