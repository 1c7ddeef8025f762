"""The one result type, and the one place where degenerate replicates are dealt with."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, fields
from functools import reduce
from html import escape
from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike
from scipy import special

from helpers.estimators.inputs import Array, Integers, Mask, as_number

Limits = tuple[Array, Array]
Interval = Callable[[float], Limits]
ROWS_SHOWN = 8


class ConfidenceInterval(NamedTuple):
    """The ends of an interval, each shaped like the estimate's value."""

    low: Array
    high: Array


@dataclass(frozen=True, eq=False, repr=False)
class Estimate:
    """What every estimator returns. It is frozen, and its arrays are read-only.

    It pickles, to pass between processes. To keep a result across versions, store its numbers.

    Attributes
    ----------
    value, standard_error : float or ndarray
        Of one shape. Replicates lie on the leading axes, several parameters on the last.
    correlation : ndarray or None
        Of shape (..., p, p) for several parameters, and None for one.
    success : bool or ndarray
        False for a degenerate replicate of a batch, whose numbers are all NaN.
    names : tuple of str
        The parameters' names.
    units : int or ndarray
        How many independent units (points, groups, pairs) the estimate rests on.
    unit_name : str
        What those units are.
    unused : int or ndarray
        How many observations could not be used, such as those alone in their group.
    """

    value: Array
    standard_error: Array
    correlation: Array | None
    success: bool | Mask
    names: tuple[str, ...]
    units: int | Integers
    unit_name: str
    unused: int | Integers
    _interval: Interval

    def __post_init__(self) -> None:
        for member in vars(self).values():
            if isinstance(member, np.ndarray):
                member.setflags(write=False)

    def __reduce__(self) -> tuple[type, tuple]:
        # Unpickled arrays are writable, so a copy goes through the constructor again.
        return Estimate, tuple(getattr(self, member.name) for member in fields(self))

    @property
    def covariance(self) -> Array:
        """Shaped like `value` for one parameter, else (..., p, p)."""
        error = self.standard_error
        if self.correlation is None:
            return error**2
        with np.errstate(invalid="ignore"):  # an infinite error may meet a correlation of 0
            return self.correlation * error[..., :, None] * error[..., None, :]

    def confidence_interval(self, confidence_level: float = 0.95) -> ConfidenceInterval:
        """The smallest interval that holds each parameter's confidence set, as (low, high).

        Report this, since it is often not the value plus or minus two standard errors.

        Examples
        --------
        >>> from helpers import fit_variance
        >>> fit = fit_variance([10.1, 9.9, 20.3, 20.1, 15.0, 15.4], [1, 1, 2, 2, 3, 3])
        >>> low, high = fit.confidence_interval(0.9)
        >>> print(f"{fit.value:.3f}, from {low:.3f} to {high:.3f}")
        0.040, from 0.015 to 0.341
        """
        level = as_number("confidence_level", confidence_level, above=0, below=1)
        with np.errstate(all="ignore"):
            ends = self._interval(level)
        failed = np.isnan(self.value)
        return ConfidenceInterval(*(np.where(failed, np.nan, end)[()] for end in ends))

    def __repr__(self) -> str:
        table, note = self._summary()
        widths = [max(map(len, column)) for column in zip(*table, strict=True)]
        lines = ("  ".join(map(str.ljust, row, widths)).rstrip() for row in table)
        return "\n".join([*lines, note])

    def _repr_html_(self) -> str:
        (header, *rows), note = self._summary()
        head = "".join(f'<th scope="col">{escape(cell)}</th>' for cell in header)
        body = "".join(
            "<tr>" + "".join(f"<td>{escape(cell)}</td>" for cell in row) + "</tr>" for row in rows
        )
        return (
            '<table class="estimate computed">'
            f'<caption style="caption-side: bottom; font-size: inherit">{escape(note)}</caption>'
            f"<thead><tr>{head}</tr></thead><tbody>{body}</tbody></table>"
        )

    def _summary(self) -> tuple[list[list[str]], str]:
        batch, p = np.shape(self.success), len(self.names)
        numbers = (self.value, self.standard_error, *self.confidence_interval())
        rows = np.stack(numbers, axis=-1).reshape(-1, p, 4)
        shown = rows[: max(1, ROWS_SHOWN // p)]
        table = [["parameter", "value", "standard error", "95% interval"]]
        for i, replicate in enumerate(shown):
            index = f" {list(map(int, np.unravel_index(i, batch)))}" if batch else ""
            for name, (value, error, low, high) in zip(self.names, replicate, strict=True):
                style = f".{_digits(value, error)}g"
                interval = f"[{low:{style}}, {high:{style}}]"
                table.append([name + index, f"{value:{style}}", f"{error:.3g}", interval])
        notes = [f"independent {self.unit_name}: {_span(self.units)}"]
        if np.any(self.unused):
            notes.append(f"observations that could not be used: {_span(self.unused)}")
        if batch:
            failed = len(rows) - np.count_nonzero(self.success)
            notes.append(f"replicates: {len(rows):,} ({len(shown)} shown, {failed:,} failed)")
        return table, "; ".join(notes)


def _digits(value: float, error: float) -> int:
    """Significant digits enough to show the error, however far the value is from the origin."""
    if not (0 < error < abs(value) < np.inf):
        return 4
    return min(16, max(4, 3 + int(np.log10(abs(value)) - np.log10(error))))


def _span(counts: int | Integers) -> str:
    least, most = np.min(counts), np.max(counts)
    return f"{least:,}" if least == most else f"{least:,} to {most:,}"


def t_quantile(df: ArrayLike, level: float) -> Array:
    """The t for which (−t, t) holds `level` of Student's law; the normal's if df is infinite."""
    return -special.stdtrit(df, (1 - level) / 2)


def t_interval(value: Array, standard_error: Array, df: ArrayLike, level: float) -> Limits:
    """value ± t · standard_error."""
    half_width = t_quantile(df, level) * standard_error
    return value - half_width, value + half_width


def make_estimate(
    value: ArrayLike,
    standard_error: ArrayLike,
    *,
    names: str | tuple[str, ...],
    units: int | Integers,
    unit_name: str,
    interval: Interval,
    correlation: ArrayLike | None = None,
    unused: int | Integers = 0,
    degenerate: Mapping[str, Mask | np.bool_ | bool] | None = None,
) -> Estimate:
    """Build an `Estimate` with NaN in each failed replicate, or raise if no replicate is good.

    Several parameters come with a `correlation` and a tuple of `names`. `interval` maps a level to
    (low, high), with numpy's warnings off. It must pickle and hold none of the caller's arrays: use
    a `partial` of a module's function. `degenerate` maps each error message to the replicates that
    it is true of (ValueError). Any other NaN value means that a solver gave up (RuntimeError).
    """
    several, causes = correlation is not None, degenerate or {}
    lost = np.isnan(value).any(axis=-1) if several else np.isnan(value)
    failed = np.asarray(reduce(np.logical_or, causes.values(), lost))
    if failed.all():
        prefix = "no replicate can be fitted: " if failed.ndim else ""
        for message, replicates in causes.items():
            if np.any(replicates):
                raise ValueError(prefix + message)
        raise RuntimeError(prefix + "the solver found no root of the estimating equation")
    blank = failed[..., None] if several else failed
    value, error = (np.where(blank, np.nan, numbers)[()] for numbers in (value, standard_error))
    return Estimate(
        value,
        error,
        None if correlation is None else np.where(blank[..., None], np.nan, correlation),
        ~failed if failed.ndim else True,
        (names,) if isinstance(names, str) else names,
        units,
        unit_name,
        unused,
        interval,
    )
