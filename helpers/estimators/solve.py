"""`solve`: a verified root of any estimating function, with its sandwich."""

from collections.abc import Callable, Sequence
from functools import partial
from typing import Any

import numpy as np
from numpy.typing import ArrayLike
from scipy import optimize

from helpers.estimators.differences import Function, Slope, jumping_unit, total
from helpers.estimators.inputs import Array, as_floats, as_real, as_start
from helpers.estimators.jackknife import jackknife, jackknife_interval
from helpers.estimators.result import Estimate, make_estimate, t_interval
from helpers.estimators.sandwich import spread
from helpers.estimators.search import TRUSTED, is_root, search

MOST_PARAMETERS, MOST_WORK = 500, 2 * 10**9  # limits on p, and on N p²


@np.errstate(all="ignore")
def solve(
    f: Callable[[Any], ArrayLike], start: ArrayLike, *, names: str | Sequence[str] | None = None
) -> Estimate:
    r"""Solve the estimating equation Σ f = 0, and give the root's sandwich covariance.

    If each unit's f has mean zero at the true θ, whatever its nuisance parameter, then a root is
    consistent, with covariance :math:`A^{-1} (\sum f f^T) A^{-T}`, where
    :math:`A = \sum \partial f / \partial \theta`. Section 9.3 of the book derives this.

    Parameters
    ----------
    f : callable
        ``f(theta)`` gives an array of shape (N,) for one parameter or (N, p) for p, without jumps
        in `theta`. **Each row must be an independent unit**: add up the readings of one box,
        cluster or subject into one row. Where f is not finite, the solver shortens its step.
    start : float or array_like of shape (p,)
        A first guess, which also sets the shape of `theta`.
    names : str or sequence of str, optional
        The parameters' names, for the printed result and for error messages.

    Returns
    -------
    Estimate
        The standard error is the plain sandwich, which is too small if there are few units a
        parameter. The interval allows for that at every size. It uses the one-step jackknife's
        error, with fewer than N − p degrees of freedom if a few units have most of the leverage.
        For a mean it is exactly Student's interval.

    Raises
    ------
    ValueError
        If f has the wrong shape, too few rows, or is not finite at `start`; or if p exceeds 500,
        or N p² exceeds 2·10⁹.
    RuntimeError
        If no root is found, the slope is singular there, or f jumps within several standard errors
        of it, as it does for a median or a rule that rejects outliers. Corners are allowed.

    Notes
    -----
    The search is `scipy.optimize.root`, on a scale set by the spread of the data. **It is local**:
    it finds a root near `start`, and a wrong root has a small standard error too. A poor start can
    make it raise, above all where f fades far from the root, as in nonlinear least squares.

    Slopes are finite differences, which give the standard errors to four or five digits, or two or
    three if f works in float32. If f's own rounding hides its slope, `solve` raises. That happens
    for a regressor more than 10⁷ times its spread from zero: subtract a typical value first.

    Like any Wald interval, this one is symmetric and knows nothing of a parameter's range: solve
    for the logarithm of a positive one. It covers too seldom if the estimate is far from normal:
    about 85% for a variance from a dozen readings. Each unit may have a noise of its own, so the
    interval is wide if one or two units have most of the leverage, and infinite for a parameter
    that one unit alone fixes.

    Examples
    --------
    The equation of total least squares has a second root, perpendicular to the right one.

    >>> import numpy as np
    >>> from helpers import solve
    >>> x, y = np.array([1.0, 2.0, 0.5, 1.5]), np.array([1.2, 3.3, 0.4, 2.6])
    >>> def f(u):
    ...     return (y - u * x) * (x + u * y)
    >>> print(f"{solve(f, 1).value:.4f}, {solve(f, -1).value:.4f}")
    1.6089, -0.6215
    """
    start = as_start(start)
    names = _names(names, start)
    function, terms = _checked(f, start)
    at = _verified_root(function, start.flatten(), terms, names)
    value = (at.theta - at.steps @ at.newton_step).reshape(start.shape)
    error, correlation = _sandwich(at)
    interval = partial(jackknife_interval, value, at)
    if not isinstance(at.changes, list):  # these call f, which a result must not keep
        interval = partial(t_interval, value, *jackknife(value, at))
    return make_estimate(
        value,
        error.reshape(start.shape),
        correlation=correlation if start.ndim else None,
        names=names,
        units=terms.shape[1],
        unit_name="units",
        interval=interval,
    )


def _sandwich(at: Slope) -> tuple[Array, Array]:
    # From the units' terms: transforming `at.covariance` could leave a zero variance negative.
    return spread(at.steps.dot(at.influence()))


def _names(names: str | Sequence[str] | None, start: Array) -> tuple[str, ...]:
    if names is None:
        return tuple(f"theta[{j}]" for j in range(start.size)) if start.ndim else ("theta",)
    names = (names,) if isinstance(names, str) else tuple(map(str, names))
    if len(names) != start.size:
        raise ValueError(f"names has {len(names)} entries, but start has {start.size}")
    return names


def _checked(f: Callable[[Any], ArrayLike], start: Array) -> tuple[Function, Array]:
    """f as a function from shape (p,) to shape (p, N); and its value at `start`."""
    p, first = start.size, as_real("f(start)", f(start.copy()[()]))
    if first.ndim == 0 or not (first.shape[1:] == start.shape or first.ndim == p == 1):
        wanted = f"(N, {p})" if start.ndim else "(N,)"
        raise ValueError(f"f must return shape {wanted}, one row a unit, not {first.shape}")
    n, shape = len(first), first.shape
    if n <= p:
        raise ValueError(f"f has too few rows: {n} units for {p} parameters")
    if p > MOST_PARAMETERS or n * p**2 > MOST_WORK:
        raise ValueError(
            f"the problem is too large: N = {n:,} units and p = {p:,} parameters, where p may be "
            f"{MOST_PARAMETERS} and N p² {MOST_WORK:,} at most. If most are dummies, remove them "
            "by subtracting each group's mean, and give f one row a group"
        )

    def function(theta: Array) -> Array:
        terms = as_floats("f(theta)", f(theta.reshape(start.shape).copy()[()]))
        if terms.shape != shape:
            raise ValueError(f"f changed its shape from {shape} to {terms.shape}")
        return terms.reshape(n, p).T

    return function, np.array(first.reshape(n, p).T)


def _verified_root(f: Function, start: Array, terms: Array, names: tuple[str, ...]) -> Slope:
    at = search(f, start, terms)
    # From a rough start, SciPy's own scaling sometimes has better luck.
    if not is_root(at) and (plain := optimize.root(lambda t: total(f(t)), start)).success:
        again = search(f, plain.x, np.array(f(plain.x)))
        at = again if is_root(again) else at
    if not at.error < TRUSTED:
        raise RuntimeError(
            "no root verified: the derivative of f is singular or does not exist where the search "
            "ended. Either the data do not identify every parameter, as with collinear regressors, "
            "or f is flat or not smooth there (try another start)"
        )
    if (unit := jumping_unit(f, at)) is not None:
        raise RuntimeError(
            f"no root verified: f is not smooth, for row {unit} jumps near theta. A derivative "
            "misses a jump, so the standard errors would be wrong. Replace a step such as "
            "y < theta by a smooth one, such as expit((theta - y) / width), or use a bootstrap"
        )
    if not is_root(at):
        j = np.argmax(abs(at.steps @ at.newton_step) / _sandwich(at)[0])
        raise RuntimeError(
            f"no root found: {names[j]} had reached {at.theta[j]:.4g} and was not settling. The "
            "equation may have no finite root, as when a regressor separates the outcomes; if it "
            "has one, start nearer"
        )
    return at
