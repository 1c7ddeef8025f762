"""Empirical Bayes on a grid: estimate the mixing law k by EM, and return the posterior mean."""

import numpy as np

from helpers.estimators.inputs import Array, Integers

# Stopping EM early smooths the estimate, which a larger sample needs less. This was set by
# simulation, in benchmarks/efficiency.py.
EM_STEPS_PER_ROOT_N = 3


def learn_posterior_mean(
    position: Array, likelihood: Array, atoms: Array, start: Array
) -> tuple[Array, Array]:
    """Estimate k on given atoms: E[v | s] at each node of a grid of s, and k's log-likelihood.

    `position` (..., N) places each unit's s on that grid, in node numbers, and `likelihood` (B, J)
    is p(s | v) at its nodes and the `atoms`. Each EM step, from the weights `start`, replaces k by
    the average posterior. The units enter only through counts, so a step's cost is free of N.
    """
    node, fraction = _locate(position, len(likelihood))
    shape = (*position.shape[:-1], len(likelihood))
    # A unit is shared between its two nodes, which keeps the result continuous in the data.
    counts = np.bincount(node.ravel(), minlength=np.prod(shape)).astype(float)
    passed_on = np.bincount(node.ravel(), fraction.ravel(), len(counts))
    counts += np.roll(passed_on, 1) - passed_on
    shares = counts.reshape(-1, len(likelihood)) / position.shape[-1]

    # The floor keeps 0/0 and slow subnormal numbers away from atoms that the data rule out.
    floor, peak = 1e-30, likelihood.max(axis=-1)
    likelihood = likelihood / peak[:, None] + floor
    k = start.reshape(-1, len(atoms))
    for _ in range(int(EM_STEPS_PER_ROOT_N * np.sqrt(position.shape[-1]))):
        k = k * ((shares / (k @ likelihood.T)) @ likelihood) + floor
    density, moment = (np.reshape(a @ likelihood.T, shape) for a in (k, k * atoms))
    return moment / density, np.vecdot(counts.reshape(shape), np.log(density * peak))


def interpolate(table: Array, position: Array) -> tuple[Array, Array]:
    """Each replicate's table (..., B) at positions (..., N), and its slope from node to node."""
    node, fraction = _locate(position, table.shape[-1])
    slope = np.diff(table, append=0).take(node)
    return table.take(node) + fraction * slope, slope


def _locate(position: Array, nodes: int) -> tuple[Integers, Array]:
    """The node on the left, numbered through all the replicates, and the way on to the next."""
    left = np.fmin(position, nodes - 2).astype(np.intp)  # fmin gives a failed replicate a node too
    fraction = position - left
    if position.ndim > 1:
        left += nodes * np.arange(left[..., 0].size).reshape(*left.shape[:-1], 1)
    return left, fraction
