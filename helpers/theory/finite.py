"""The geometry of a mixture model on a finite sample space (Section 9.4 of the book).

A law and a random variable are both vectors with one entry for each outcome, and a subspace is
a matrix whose rows span it. Fractions give exact answers. Floats give fast ones.
"""

from fractions import Fraction
from math import comb
from numbers import Rational
from typing import Any, NamedTuple

import numpy as np
import sympy
from scipy import linalg

from helpers.estimators import projection


class Family(NamedTuple):
    """The laws p(·; u, v) at one u, a row for each v, and their derivatives in u and in v."""

    p: np.ndarray
    du: np.ndarray
    dv: np.ndarray


def numbers(values: Any) -> np.ndarray:
    """Return an array of fractions if every entry is rational, and otherwise of floats."""
    array = np.asarray(values)
    if array.dtype.kind in "iuO" and all(isinstance(x, Rational) for x in array.flat):
        # Python's own integers, because numpy's overflow.
        exact = [Fraction(int(x.numerator), int(x.denominator)) for x in array.flat]
        return np.array(exact, dtype=object).reshape(array.shape)
    return array.astype(float)


def pair_outcomes(m: int) -> tuple[np.ndarray, np.ndarray]:
    """Return x and y for each outcome of a binomial pair, in the order 00, 01, …, 10, 11, …"""
    return np.divmod(np.arange((m + 1) ** 2), m + 1)


def binomial_pairs(m: int, u: Any, odds: Any) -> Family:
    """Independent counts x and y out of m trials, with odds eᵛ and u eᵛ. ``odds`` lists eᵛ."""
    parameters = numbers([u, *odds])
    if m < 1 or len(parameters) < 2 or not all(0 < value < np.inf for value in parameters):
        raise ValueError("binomial pairs need m ≥ 1, and u and the odds positive and finite")
    u, odds = parameters[0], parameters[1:, None]
    x, y = pair_outcomes(m)
    ways = numbers([comb(m, i) * comb(m, j) for i, j in zip(x, y, strict=True)])
    first, second = odds / (1 + odds), u * odds / (1 + u * odds)
    p = first**x * (1 - first) ** (m - x) * second**y * (1 - second) ** (m - y)
    p = p * ways.astype(p.dtype)
    return Family(p, p * (y - m * second) / u, p * (x + y - m * (first + second)))


def mixture(family: Family, k: Any) -> np.ndarray:
    """Return p_k, the law of an observation when v has the weights ``k``."""
    k = numbers(k)
    if k.shape != (len(family.p),) or (k < 0).any() or not abs(k.sum() - 1) < 1e-9:
        raise ValueError(f"a mixing law needs {len(family.p)} non-negative weights with sum 1")
    return numbers(k @ family.p)


def interest_score(family: Family, k: Any) -> np.ndarray:
    """Return the derivative of log p_k in u."""
    return numbers(numbers(k) @ family.du / mixture(family, k))


def nuisance_scores(family: Family, k: Any) -> np.ndarray:
    """Return the scores of moving weight from ``k`` onto each value of v. They span T_K."""
    return numbers(family.p / mixture(family, k) - 1)


def efficient_score(family: Family, k: Any) -> np.ndarray:
    """Return the score of u less its projection on T_K."""
    score, p = interest_score(family, k), mixture(family, k)
    # T_K and the constants, to which the score is orthogonal. Subtracting 1 would only lose digits.
    return score - project(score, family.p / p, p)


def ancillary_space(family: Family, k: Any) -> np.ndarray:
    """Return a basis of T_A: what is orthogonal, under p_k, to 1, the score of u and T_K."""
    p = mixture(family, k)
    span = [np.ones(len(p), int), interest_score(family, k), *nuisance_scores(family, k)]
    indicators = np.eye(len(p), dtype=int)
    rest = indicators - project(indicators, span, p)
    if rest.dtype == float:  # the trace of a projection is its rank
        return np.linalg.svd(rest)[2][: round(np.trace(rest))]
    return null_space(null_space(rest))


def inner(a: Any, b: Any, p: np.ndarray) -> Any:
    """Return E[ab] under the law ``p``. Stacks of rows give the matrix of all products."""
    return (np.asarray(a) * p) @ np.transpose(b)


def conditional_mean(a: Any, s: np.ndarray, p: np.ndarray) -> np.ndarray:
    """Return E[a | s] under the law ``p``, as a function of the outcome."""
    levels, level_of = np.unique(s, return_inverse=True)
    members = levels[:, None] == s
    return (inner(a, members, p) / (members @ p))[..., level_of]


def e_transport(a: Any, end: np.ndarray) -> np.ndarray:
    """Carry a vector to the law ``end``, keeping the change in log p up to a constant."""
    return a - np.expand_dims(a @ end, -1)


def m_transport(a: Any, start: np.ndarray, end: np.ndarray) -> np.ndarray:
    """Carry a vector from the law ``start`` to the law ``end``, keeping the change in p."""
    return a * start / end


def project(a: Any, span: Any, p: np.ndarray) -> np.ndarray:
    """Project ``a``, or each row of it, on the rows of ``span``, which may be dependent."""
    a, span, p = numbers(a), numbers(np.atleast_2d(span)), numbers(p)
    if any(array.dtype == float for array in (a, span, p)):
        a, span, p = a.astype(float), span.astype(float), p.astype(float)
        return a - projection.residual(np.atleast_2d(a), span, p).reshape(a.shape)
    basis = _echelon(span)
    duals = numbers(_matrix(inner(basis, basis, p)).inv()) @ basis
    return numbers(inner(a, basis, p) @ duals)


def rank(rows: Any) -> int:
    """Return the dimension of the span. Floats may give too low an answer; fractions cannot."""
    rows = numbers(np.atleast_2d(rows))
    basis = projection.axes(rows) if rows.dtype == float else _echelon(rows)
    return int(np.any(basis != 0, axis=1).sum())


def null_space(rows: Any) -> np.ndarray:
    """Return a basis of the f with ``rows @ f == 0``: if the rows are laws, the unbiased f."""
    rows = numbers(np.atleast_2d(rows))
    if rows.dtype == float:
        return linalg.null_space(projection.axes(rows)).T
    return numbers(_matrix(rows).nullspace()).reshape(-1, rows.shape[1])


def _echelon(rows: np.ndarray) -> np.ndarray:
    """Independent rows of fractions with the same span."""
    reduced, pivots = _matrix(rows).rref()
    return numbers(reduced)[: len(pivots)]


def _matrix(rows: np.ndarray) -> sympy.Matrix:
    return sympy.Matrix(*rows.shape, rows.ravel())
