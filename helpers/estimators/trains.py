"""A spike train as people hold it: in trials, as durations, or as times passed by mistake."""

import numpy as np
from numpy.typing import ArrayLike

from helpers.estimators.groups import as_grouped
from helpers.estimators.inputs import Array, Integers, Mask, as_observations, check_aligned, refuse

NOT_POSITIVE = (
    "must be positive: pass numpy.diff of the spike times. Tied times come from a spike counted "
    "twice, or from too coarse a grid, and then dropping the zeros biases the shape. The first is"
)
LIKE_TIMES = (
    "intervals mostly rise or mostly fall{}, so they look like spike times, or were sorted: pass "
    "numpy.diff of each trial's times, and the trials as groups"
)


def as_trials(
    intervals: ArrayLike, groups: ArrayLike | None
) -> tuple[Array, Integers, dict[str, Mask]]:
    """The intervals, trial after trial; the trials' sizes; and the replicates that hold times."""
    if groups is None:
        (t,) = as_observations(intervals=_in_seconds(intervals))
        order, sizes = np.arange(t.shape[-1]), np.array(t.shape[-1:])
    else:
        check_aligned(intervals=intervals, groups=groups)
        (t,), trials = as_grouped(groups, intervals=_in_seconds(intervals))
        order, sizes = np.argsort(trials.codes, kind="stable"), trials.sizes
    refuse("intervals", t <= 0, NOT_POSITIVE, t)
    t, starts = t.take(order, axis=-1), np.cumsum(sizes) - sizes

    # Times rise at every step within a trial. Unlabelled trials of two spikes rise at 7 in 12.
    suspect = _is_one_way(t, starts, share=4 / 7 if groups is None else 4 / 5)
    culprits = order[starts[np.nonzero(suspect[..., :-1])[-1]]]
    where = f" from position {culprits.min()}" if len(culprits) else ""
    return t, sizes, {LIKE_TIMES.format(where): np.any(suspect, axis=-1)}


def _in_seconds(intervals: ArrayLike) -> ArrayLike:
    if not hasattr(intervals, "dtype") or (array := np.asarray(intervals)).dtype.kind != "m":
        return intervals
    return array / np.timedelta64(1, "s")


def _is_one_way(t: Array, starts: Integers, share: float) -> Mask:
    """For each trial and then for all together: do over `share` of the steps go the same way?

    The excess must be five standard deviations too. Among independent intervals, k steps have an
    excess of rises over falls with mean 0 and variance (k + 2)/3.
    """
    steps = np.sign(t - np.roll(t, 1, axis=-1))
    steps[..., starts] = 0
    excess, k = (np.add.reduceat(z, starts, axis=-1) for z in (steps, abs(steps)))
    by_trial = np.array([excess, k, (k + 2 * (k > 0)) / 3])
    excess, k, variance = np.append(by_trial, by_trial.sum(axis=-1, keepdims=True), axis=-1)
    return (excess**2 > 25 * variance) & (abs(excess) > (2 * share - 1) * k)


def pair_starts(sizes: Integers, stride: int) -> Integers:
    """The position of each pair's first interval, in trials laid end to end."""
    counts = (sizes - 2) // stride + 1
    skipped = sizes - stride * counts
    return stride * np.arange(counts.sum()) + np.repeat(np.cumsum(skipped) - skipped, counts)
