"""The common mean: each box holds m readings N(u, 1/v), with a precision v of its own.

A box enters through S = Σ(x − u) and Q = Σ(x − u)², and every S·h(Q) is an estimating function.
"""

from functools import partial

import numpy as np
from numpy.typing import ArrayLike
from scipy import special

from helpers.estimators.adaptive import learned_mean
from helpers.estimators.adaptive.inversion import Equation, crossing
from helpers.estimators.groups import as_grouped
from helpers.estimators.inputs import Array, Integers, check_choice
from helpers.estimators.result import Estimate, Limits, make_estimate, t_interval, t_quantile
from helpers.estimators.ties import rounding_step

# With fewer groups, even terms all of one sign are too likely to be rejected at 5%.
ENOUGH_SIGNS = 6
# The search for a limit goes on until |t| is this far, in proportion, past its critical value.
MARGIN = 0.25  # set by simulation, in benchmarks/common_mean.py


def fit_common_mean(values: ArrayLike, groups: ArrayLike, *, method: str = "mean") -> Estimate:
    r"""Estimate the mean shared by groups, such as laboratories, whose precisions are unknown.

    The model is :math:`x_{ij} = u + \varepsilon_{ij}`, where the noise of group i has a variance
    of its own. Both methods solve :math:`\sum_i h_i \sum_j (x_{ij} - u) = 0`. Section 9.5 of the
    book derives the weights h, and "Learning the weights" shows how to learn them.

    Parameters
    ----------
    values : array_like
        The readings, on the last axis. Leading axes are replicates.
    groups : array_like
        One label a reading. Two or more groups, of any sizes.
    method : {"mean", "adaptive"}
        ``"mean"`` averages the group means, and needs only noise of mean zero.
        ``"adaptive"`` learns the law of the precisions and weights each group by its expected
        precision. With thousands of groups it nears the efficiency bound. **It needs noise that is
        symmetric about zero:** skewed noise biases it, however many groups there are.

    Returns
    -------
    Estimate
        The common mean u.

    Raises
    ------
    ValueError
        If the data are malformed, or there is only one group.
    RuntimeError
        If the search for a root of the ``"adaptive"`` equation fails.

    Notes
    -----
    The groups are the independent units, so each may also have a random offset of its own, which
    for ``"adaptive"`` must be symmetric too. If no group has two different readings, nothing tells
    of the precisions, and ``"adaptive"`` weights the groups equally.

    The interval inverts a t test on the groups' terms. Up to five groups it is Student's. From six
    on, the critical value allows for terms of very unequal size.

    Error and interval allow for rounding, whose step is read from the data. If the group means tie,
    the scatter of the readings sets the error. If the noise is under about half a step, averaging
    cannot remove the rounding, and the interval holds its bias too, so it covers more than it says.
    Values that are truly 0 or 1 look just like that: for them, pass each group's mean as its one
    reading. If every reading is the same, nothing shows the step, and the error is infinite.

    A few groups cannot show much, and no t test escapes that:

    - Very skewed noise makes the interval cover too little: 88% for six lognormal pairs.
    - With very unequal precisions, a 95% interval from five groups or fewer can cover over 99%, and
      a 68% or 90% interval from a dozen or fewer can be up to three points short.
    - For ``"adaptive"`` with half a dozen groups the interval is too wide if a few carry the
      estimate, since two groups that agree cannot show that they have no offsets. The standard
      error is then right only in mean square.

    Examples
    --------
    >>> from helpers import fit_common_mean
    >>> fit = fit_common_mean([9.8, 10.2, 10.1, 10.5, 9.4, 10.0], ["a", "a", "b", "b", "c", "c"])
    >>> print(f"{fit.value:.2f} ± {fit.standard_error:.2f}")
    10.00 ± 0.17
    """
    check_choice("method", method, ("mean", "adaptive"))
    (x,), boxes = as_grouped(groups, values=values)
    batch, n, m = x.shape[:-1], boxes.count, boxes.sizes
    if n < 2:
        raise ValueError("groups has too few different labels: 1, and 2 are needed")
    origin = np.median(x, axis=-1)  # measuring from it keeps the digits of data far from zero
    step = np.ravel(rounding_step(x))
    x = (x - origin[..., None]).reshape(len(step), -1)
    means, variance = boxes.mean(x), x.var(axis=-1)

    with np.errstate(all="ignore"):
        if method == "mean":
            u, error = means.mean(axis=-1), means.std(axis=-1, ddof=1) / np.sqrt(n)
            terms, bias = partial(_residuals, means), _rounding_bias(step, variance)
        else:
            summary = learned_mean.Boxes(means, boxes.sum((x - boxes.expand(means)) ** 2), m, step)
            u, error, shares, variances = learned_mean.fit(summary)
            terms = partial(learned_mean.terms, summary)
            bias = np.vecdot(shares, _rounding_bias(step[:, None], variances))
    # Means that agree more closely than their rounding do so by luck: the readings set the error.
    least = step**2 / 12
    tied = means.var(axis=-1, ddof=1) < least * np.mean(1 / m)
    hidden = np.where(tied, np.maximum(variance, least) * np.mean(1 / m) / n, 0)
    rounding_error = np.sqrt(hidden + bias**2 / 3)  # as if the bias were uniform within its bounds
    limits = partial(_limits, terms, means, u, error, rounding_error, origin)
    value, error = origin + u.reshape(batch), np.hypot(error, rounding_error).reshape(batch)
    student = partial(t_interval, value, error, n - 1)
    return make_estimate(
        value,
        error,
        names="mean",
        units=n,
        unit_name="groups",
        interval=student if method == "mean" and n < ENOUGH_SIGNS else limits,
    )


def _rounding_bias(step: Array, variance: Array) -> Array:
    """The most that rounding moves the mean of readings with this variance, however many they are.

    If a share p < ½ of them lies one step from the rest, their variance is p(1 − p) steps², and
    the truth lies between p and ½ a step from the rest. Larger noise averages the rounding away.
    """
    return np.sqrt(np.fmax(step**2 / 4 - variance, 0))


def _residuals(means: Array, u: Array, rows: Integers) -> Array:
    return means[rows] - u[:, None]


def _limits(
    terms: Equation,
    means: Array,
    u: Array,
    error: Array,
    rounding_error: Array,
    origin: Array,
    level: float,
) -> Limits:
    """The values about u that the t test of the groups' terms accepts, widened for rounding."""
    n = means.shape[-1]
    student = t_quantile(n - 1, level)
    step = student * np.maximum(error, rounding_error)

    def excess(side: int, distance: Array, rows: Integers) -> Array:
        f = terms(u[rows] + side * distance, rows)
        t = np.sqrt(n) * f.mean(axis=-1) / f.std(axis=-1, ddof=1)
        return abs(t) / (student if n < ENOUGH_SIGNS else _critical_t(f, level)) - 1

    def limit(side: int) -> Array:
        distance = crossing(partial(excess, side), step, np.full_like(u, MARGIN))
        if 2.0 ** (1 - n) <= 1 - level:  # it is that unlikely that all the groups err to one side
            distance = np.minimum(distance, np.max(side * (means - u[:, None]), axis=-1))
        return origin + (u + side * np.hypot(distance, student * rounding_error)).reshape(
            origin.shape
        )

    return limit(-1), limit(1)


def _critical_t(f: Array, level: float) -> Array:
    """The quantile of |t| if the terms f keep their sizes and take random signs.

    Student's is too large when a few terms dwarf the rest, for then |t| stays near 1. Under random
    signs, (Σf)²/Σf² has mean 1 and variance 2(1 − Σf⁴/(Σf²)²). Taking t² as F on d and d(n − 1)
    degrees of freedom matches both, and terms like Gaussian ones of one size give d near 1.
    """
    n, squares = f.shape[-1], f * f
    evenness = 1 - np.sum((squares / squares.sum(axis=-1, keepdims=True)) ** 2, axis=-1)
    d = ((n - 1) / np.maximum(evenness, 1e-6) - 2) / n
    return np.sqrt(special.fdtri(d, d * (n - 1), level))
