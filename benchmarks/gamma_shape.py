"""`fit_gamma_shape` beside scipy's gamma fit, which takes the rate for constant."""

from collections.abc import Iterator
from itertools import product
from typing import Any

import numpy as np
from scipy import special, stats

from benchmarks.harness import (
    Case,
    Table,
    benchmark,
    coverage_table,
    growth_table,
    intervals,
    looped,
)
from helpers import fit_gamma_shape
from helpers.theory import spikes

# Intervals, the shape, the drift of the log-rate an interval, trials, and whether it is harder.
DESIGNS = [
    (2000, 4, 0.01, 1, False),
    (2000, 0.5, 0.01, 1, False),
    (300, 0.2, 0.02, 1, False),
    (300, 4, 0.02, 100, False),
    (12, 0.5, 0, 1, False),
    (12, 4, 0.02, 1, False),
    (12, 50, 0, 1, False),
    (4, 2, 0, 1, False),
    (2000, 4, 0.3, 1, True),
]
GRIDS = list(product((12, 60, 300, 2000), (0.5, 1, 2, 4, 200), (5, 20, 50, 200, 1000)))


def train(rng: np.random.Generator, n: int) -> tuple[np.ndarray]:
    return (rng.gamma(4, size=n),)


def ours(intervals: np.ndarray) -> Any:
    fit = fit_gamma_shape(intervals)
    return fit.value, fit.standard_error


def scipy_wald(intervals: np.ndarray) -> tuple[float, float, float]:
    shape = stats.gamma.fit(intervals, floc=0)[0]
    error = np.sqrt(1 / (len(intervals) * (special.polygamma(1, shape) - 1 / shape)))
    return shape, shape - 1.96 * error, shape + 1.96 * error


@benchmark
def growth(quick: bool) -> Iterator[Table]:
    yield growth_table("fit_gamma_shape", train, ours, quick)


def cases(replicates: int) -> Iterator[Case]:
    rng = np.random.default_rng(0)
    for n, kappa, drift, trials, hard in DESIGNS:
        rates = np.exp(np.sin(drift * np.arange(n)))
        t = spikes.simulate(kappa, np.broadcast_to(rates, (replicates, n)), 1, rng=rng)
        groups = np.arange(n) * trials // n
        name = f"{n:,} intervals in {trials} trial{'s' * (trials > 1)}, κ = {kappa}, drift {drift}"
        for method in ("efficient", "lv"):
            for overlapping in (False, True):
                label = method + ", overlapping" * overlapping
                fit = fit_gamma_shape(t, groups, method=method, overlapping=overlapping)
                methods = {label: intervals(fit)}
                if label == "efficient":
                    methods["gamma.fit, Wald"] = looped(scipy_wald, t[: replicates // 10])
                yield Case(name, kappa, methods, hard)


def on_a_grid(n: int, kappa: float, mean: float, replicates: int) -> list[str]:
    rng = np.random.default_rng(0)
    rounded = np.diff(np.round(np.cumsum(rng.gamma(kappa, mean / kappa, (replicates, 3 * n)), 1)))
    fine = rng.gamma(kappa, size=n)  # so that the batch has a good replicate
    fit = fit_gamma_shape([fine, *(t[t > 0][:n] for t in rounded)])
    low, high = (end[1:] for end in fit.confidence_interval())
    fitted, covered = np.isfinite(low).sum(), np.sum((low <= kappa) & (kappa <= high))
    rest = f"{100 * covered / fitted:.1f} of {fitted}" if fitted else ""
    refused, missed = (
        f"{100 * k / replicates:.1f}" for k in (replicates - fitted, fitted - covered)
    )
    return [f"{n:,}", f"{kappa}", f"{mean:,}", refused, rest, missed]


@benchmark
def coverage(quick: bool) -> Iterator[Table]:
    note = "The log-rate of interval i is sin(drift × i)."
    yield coverage_table("gamma shape", cases(1000 if quick else 5000), note=note)
    header = ["Intervals", "κ", "Mean, ms", "Refused, %", "The rest cover, %", "Misses, % of all"]
    rows = [on_a_grid(*design, 20 if quick else 2000) for design in GRIDS]
    note = "Each train's zeros are dropped."
    yield Table("Coverage: gamma shape, from spike times rounded to 1 ms", header, rows, note)
