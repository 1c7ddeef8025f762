"""The common mean with weights learned from the sample, h(Q) = E[v | Q] under an estimate of k.

At the true u, reflecting a box about u changes the sign of its S and none of the weights. So under
symmetric noise ΣSh stays unbiased, and no sample needs to be split.
"""

from functools import partial
from typing import NamedTuple

import numpy as np

from helpers.estimators.adaptive.inversion import root_near
from helpers.estimators.adaptive.mixing import interpolate, learn_posterior_mean
from helpers.estimators.inputs import Array, Integers

# The grids are of log(Q/m) and log(1/v), measured from the least variance that is allowed.
SPACING = 0.3
NODES = SPACING * np.arange(-4, 50)
LOG_VARIANCES = NODES[4:]
# Each box is treated as having the nearest size at or below its own, which bounds the table.
SIZES = np.array([1, 2, 3, 4, 5, 6, 8, 11, 16])

# These were set by simulation, in benchmarks/common_mean.py and efficiency.py.
LUCKY_PER_ROOT_N = 1 / 2  # how many of the smallest Q are put down to luck
LEAST_SLOPE = 1 / 8  # of the total weight
OFFSET_START, OFFSET_STEPS, OFFSET_ALLOWANCE = 4, 4, 2


class Boxes(NamedTuple):
    """Each box's mean and sum of squares about it, a row a replicate; its size; the rounding."""

    means: Array
    within: Array
    sizes: Integers
    rounding_step: Array


def adaptive_weight(Q: Array, m: int | Integers, at: Array | None = None) -> tuple[Array, Array]:
    """E[v | Q] under the law learned from the sums of squares, and its derivative, at Q or `at`."""
    logs = np.log(Q / m)
    # An atom fitted to the few luckiest boxes would take all the weight.
    rank = int(LUCKY_PER_ROOT_N * np.sqrt(Q.shape[-1]))
    least = np.partition(logs, rank, axis=-1)[..., rank, None]

    # The table has a run of nodes for each size of box, and all share the atoms.
    size_class = np.searchsorted(SIZES, m, side="right") - 1
    present = np.bincount(np.ravel(size_class), minlength=len(SIZES)) > 0
    first_node = len(NODES) * (np.cumsum(present) - 1)[size_class]
    ratio = NODES[:, None] - LOG_VARIANCES
    likelihood = np.exp(np.vstack([size / 2 * (ratio - np.exp(ratio)) for size in SIZES[present]]))

    def place(logs: Array) -> tuple[Array, Array]:
        inner = np.clip(logs - least, NODES[0], NODES[-1] - 1e-9)
        return first_node + (inner - NODES[0]) / SPACING, logs - least - inner

    position, beyond = place(logs)
    start = np.ones((*Q.shape[:-1], len(LOG_VARIANCES)))
    table, _ = learn_posterior_mean(position, likelihood, np.exp(-LOG_VARIANCES), start)
    if at is not None:
        Q, (position, beyond) = at, place(np.log(at / m))
    log_h, slope = interpolate(np.log(table), position)
    # Past the last node h falls like 1/Q, and before the first it is constant.
    h = np.exp(log_h - least - np.maximum(beyond, 0))
    return h, np.where(beyond == 0, slope / SPACING, -1.0 * (beyond > 0)) * h / Q


def fit(boxes: Boxes) -> tuple[Array, Array, Array, Array]:
    """Solve ΣSh = 0 from the median box: u, its error, and each box's share and noise variance."""
    start = np.median(boxes.means, axis=-1)
    d, weight, _, _ = _weigh(boxes, start)
    u = root_near(partial(terms, boxes), start, np.average(d, axis=-1, weights=weight))
    d, weight, h, derivative = _weigh(boxes, u)
    total = weight.sum(axis=-1)
    # The weights move with u too, by ∂Q/∂u = −2S, and that flattens the equation.
    slope = total + 2 * np.nansum(d**2 * (weight / h) ** 3 / boxes.sizes * derivative, axis=-1)
    # A box draws u towards itself, so its term is taken as it would be with the box left out.
    share = weight / total[:, None]
    f = weight * d / np.maximum(1 - share, 1e-6)
    return u, np.sqrt(np.vecdot(f, f)) / np.fmax(slope, LEAST_SLOPE * total), share, 1 / h


def terms(boxes: Boxes, u: Array, rows: Integers) -> Array:
    """Each box's S·h at a trial u, for some of the replicates."""
    d, weight, _, _ = _weigh(boxes, u, rows)
    return weight * d


def _weigh(
    boxes: Boxes, u: Array, rows: Integers | slice = slice(None)
) -> tuple[Array, Array, Array, Array]:
    """Each box mean's distance d from u, the weight on d, and the h and ∂h/∂Q behind that."""
    m, within, step = boxes.sizes, boxes.within[rows], boxes.rounding_step[rows, None]
    d = boxes.means[rows] - u[:, None]
    # Readings that all equal u are no more precise than their rounding.
    h, derivative = adaptive_weight(np.maximum(within + m * d**2, m * step**2 / 12), m)
    variance = 1 / (m * h)
    weight = 1 / np.sqrt(variance**2 + _variance_floor(d, within, m, variance) ** 2)
    # If no box has two different readings, nothing tells of the precisions.
    all_tied = within.max(axis=-1) < step[:, 0] ** 2 / 4
    weight[all_tied], derivative[all_tied] = 1, 0
    return d, weight, h, derivative


def _variance_floor(d: Array, within: Array, m: Integers, variance: Array) -> Array:
    """A multiple of the offsets' variance: no box mean counts as more precise than that.

    Without offsets each box's excess has mean zero given Q, so the floor tends to zero. With large
    ones it evens out the weights, which would otherwise favour whichever boxes lie near the trial
    u. The allowance makes up for the same favour in the weighted average here.
    """
    excess = d**2 - within / np.maximum(m * (m - 1), 1)
    # Start high, as if offsets were everything. From the median of d², a cluster of half the boxes
    # would pass for the mean, and the rest for noise.
    floor = OFFSET_START * np.quantile(d**2, 0.75, axis=-1, keepdims=True)
    for _ in range(OFFSET_STEPS):
        weight = (m > 1) / (variance**2 + floor**2)
        average = np.vecdot(weight, excess) / weight.sum(axis=-1)
        floor = OFFSET_ALLOWANCE * np.maximum(average, 0)[:, None]
    return floor
