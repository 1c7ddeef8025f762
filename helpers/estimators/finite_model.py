"""`fit_finite_model`: the projection of Section 9.4, as an estimator for any finite model."""

from collections.abc import Callable, Sequence

import numpy as np
from numpy.typing import ArrayLike

from helpers.estimators.differences import oblique
from helpers.estimators.inputs import Array, as_real, as_start
from helpers.estimators.outcomes import Outcomes
from helpers.estimators.projected_score import ProjectedScore, natural_scale, shortened
from helpers.estimators.result import Estimate
from helpers.estimators.solve import solve

FEWEST_VALUES, MOST_VALUES = 16, 31  # of v
SCORING_ROUNDS, SECANT_ROUNDS = 15, 5
FIRST_STEP = 0.2  # times θ's natural scale
SETTLED, FURTHEST = 0.003, 0.9  # standard errors. Terms of one sign are at least 1 from a root


@np.errstate(all="ignore")
def fit_finite_model(
    law: Callable[..., ArrayLike],
    y: ArrayLike,
    start: ArrayLike,
    *,
    nuisance: tuple[float, float],
    covariates: ArrayLike | None = None,
    names: str | Sequence[str] | None = None,
) -> Estimate:
    r"""Fit any model in which a unit has finitely many outcomes and one nuisance value of its own.

    The estimating function is the score of θ under a working law k of v, less its projection on the
    ratios :math:`p_v / p_k`. It has mean zero at every v, so its root is consistent whatever the
    v's are, and however they depend on the covariates. k is fitted to the data, and affects only
    the precision. Section 9.4 of the book derives this, and the page on panels uses it.

    Parameters
    ----------
    law : callable
        ``law(theta, v, y, x)``, or ``law(theta, v, y)`` without covariates, gives the probability
        of each row of ``y``, smooth in ``theta``. ``v`` has one entry, and ``x`` one row, for each
        row of ``y``. An outcome may have probability zero. Where the model is undefined, give NaN.
    y : array_like of shape (N, T) or (N,)
        Whole numbers from 0, one row an independent unit. The possible outcomes are all rows of
        such numbers up to the largest seen, and `law` must add up to one over them.
    start : float or array_like of shape (p,)
        A first guess, which also sets the shape of ``theta``. Zero will do, unless it makes an
        observed outcome impossible.
    nuisance : (float, float)
        A range of v that takes a unit from one extreme to the other, such as (-6, 6) for log-odds
        with centred covariates. The true values need not lie in it.
    covariates : array_like of shape (N, ...), optional
        Whatever the law is conditional on, such as the first outcome of a dynamic model.
    names : str or sequence of str, optional
        The parameters' names.

    Returns
    -------
    Estimate
        With the sandwich error and the interval of `solve`.

    Raises
    ------
    ValueError
        If the model has no estimating function for a parameter, or the data say nothing of one. If
        values of v inside `nuisance` or far outside could bias the estimate by a tenth of its
        standard error. If a unit has over 4,096 outcomes, or outcomes × distinct rows of covariates
        exceed 2,000,000 (fewer with many parameters).
    RuntimeError
        If there is no root, as when every unit that changes does so in one direction.

    Notes
    -----
    Each distinct row of covariates has its own projection, so time is linear in their number. After
    five seconds the fit reports its progress on standard error.

    Where the number of estimating functions changes with θ, as when all the coefficients of a
    dynamic logit are zero, f may have no exact root. The result is then one step from a point at
    which Σ f is within a standard error of zero, and its last digits depend on `start`.

    Examples
    --------
    Matched pairs: 29 in which only the case was exposed, and 3 the other way round.

    >>> import numpy as np
    >>> from helpers import fit_finite_model
    >>> from scipy.special import expit
    >>> def law(log_ratio, v, y):
    ...     return expit((2 * y - 1) * (v[:, None] + [0, log_ratio])).prod(axis=1)
    >>> pairs = np.repeat([[0, 0], [0, 1], [1, 0], [1, 1]], [4, 29, 3, 27], axis=0)
    >>> print(f"{np.exp(fit_finite_model(law, pairs, 0, nuisance=(-6, 6)).value):.3f}")
    9.667
    """
    start, ends = as_start(start), as_real("nuisance", nuisance)
    if ends.shape != (2,) or ends[0] >= ends[1]:
        raise ValueError(f"nuisance must be a range (low, high) with low < high, not {nuisance}")
    data, theta = Outcomes(law, y, covariates, start), start.ravel()
    v = np.linspace(ends[0], ends[1], np.clip(2 * len(data.outcomes), FEWEST_VALUES, MOST_VALUES))
    data.check_start(theta, v)
    score = _approach(data, v, theta)
    # A projection is costly, so `solve` is given f's secant. One or two rounds are usually enough.
    rounds = []
    for _ in range(SECANT_ROUNDS):
        rounds.append((score, solve(score.secant(), score.theta.reshape(start.shape), names=names)))
        if score.distance < SETTLED:
            break
        score = score.moved(rounds[-1][1].value - score.theta)
    score, fit = min(rounds, key=lambda pair: pair[0].distance)
    if score.distance > FURTHEST or np.any(abs(fit.value - score.theta) > score.scale):
        raise RuntimeError(
            f"no root was found; the search came nearest at {score.theta}. If all the units that "
            "bear on a parameter point one way, its estimate is infinite. If not, try another "
            "start, or a nuisance range that just takes a unit from one extreme to the other"
        )
    score.check_unbiased()
    return fit


def _approach(data: Outcomes, v: Array, start: Array) -> ProjectedScore:
    """Come near the root by Fisher's scoring, which needs no slope.

    The span loses dimensions at special points, such as a lag of zero. Near them f turns too fast
    for its slope to be a guide, and `start` is often one: so the first step is away from it.
    """
    scale = natural_scale(data, start, v)
    first_step = FIRST_STEP * scale * oblique(len(scale))
    score = nearest = shortened(first_step, lambda h: ProjectedScore(data, v, start + h, scale))
    score.check_information()
    for _ in range(SCORING_ROUNDS):
        before, score = score.distance, score.moved(score.scoring_step)
        nearest = score if score.distance < nearest.distance else nearest
        if score.distance < SETTLED or (before < 1 and score.distance > before / 3):
            break
    return nearest
