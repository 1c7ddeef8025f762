"""The reading of inputs. Each error names the argument, the cause and the first position."""

import numbers
from collections.abc import Sequence
from contextlib import suppress
from decimal import Decimal

import numpy as np
from numpy.typing import ArrayLike, NDArray

# These have the shape of a batch where they hold one entry a replicate, so that for a single fit
# they may be numpy scalars.
Array = NDArray[np.float64]
Real = Array | float
Mask = NDArray[np.bool_]
Integers = NDArray[np.intp]

LARGEST = 1e60  # data between this size and its reciprocal have fourth powers in floating point


def refuse(name: str, offending: Mask, cause: str, values: NDArray | None = None) -> None:
    """Raise "`name` `cause`" at the first offending position, if there is one."""
    if offending.any():
        index = tuple(map(int, np.argwhere(offending)[0]))
        where = f" at position {index[0] if len(index) == 1 else index}" if index else ""
        found = "" if values is None else f": {values.item(index)!r}"
        raise ValueError(f"{name} {cause}{where}{found}")


def is_missing(item: object) -> bool:
    """True of None and of whatever does not equal itself: NaN, NaT, and pandas' NA."""
    same = item == item
    return item is None or not (isinstance(same, bool | np.bool_) and same)


def as_real(name: str, values: ArrayLike) -> Array:
    """Finite numbers of any shape. This may be the caller's array: never write to it."""
    real = as_floats(name, values)
    if not np.isfinite(real).all():
        refuse(name, np.isnan(real), "has a missing value")
        refuse(name, np.isinf(real), "has an infinite value")
    return real


def as_floats(name: str, values: ArrayLike) -> Array:
    """Numbers of any shape, with NaN for whatever is missing or masked. Text is refused."""
    try:
        array = np.asarray(values)
    except ValueError as error:
        raise ValueError(f"{name} must be rectangular, but its rows are unequal") from error
    if array.dtype.kind in "OU":
        array = _from_objects(name, np.asarray(values, dtype=object))
    elif array.dtype.kind not in "biuf":
        raise ValueError(f"{name} must hold real numbers, not values of dtype {array.dtype}")
    elif array.dtype.kind in "iu" and array.size and max(array.max(), -int(array.min())) > 2**53:
        # Such as nanoseconds since 1970: harmless, unless the rounding rivals their differences.
        gaps = np.diff(np.unique(array)).view(np.uint64)
        if len(gaps) and np.spacing(abs(array.astype(float))).max() > np.quantile(gaps, 0.25) / 1e3:
            raise ValueError(f"{name} has integers too long for floating point: subtract an offset")
    real = array.astype(np.float64, copy=False)
    if np.ma.isMaskedArray(values) or (array.ndim > 1 and isinstance(values, list | tuple)):
        return np.where(np.ma.getmaskarray(np.ma.asarray(values)), np.nan, real)
    return real


def _from_objects(name: str, items: NDArray[np.object_]) -> Array:
    if items.ndim == 0 and not isinstance(items.item(), numbers.Real | Decimal):
        raise ValueError(f"{name} must hold numbers, but is of type {type(items.item()).__name__}")
    items = np.where(np.vectorize(is_missing, [bool])(items), np.nan, items)
    kind = np.vectorize(_kind, [object])(items)
    if (kind == "word").all() and len(words := set(map(str, items.flat))) == 2:
        raise ValueError(f"{name} holds two words: pass a test, such as {name} == {max(words)!r}")
    refuse(name, kind == "word", "has text in place of a number", items)
    refuse(name, kind == "digits", "has a number stored as text (use .astype(float))", items)
    refuse(name, kind == "other", "has something other than a real number", items)
    return items.astype(np.float64)


def _kind(item: object) -> str:
    if not isinstance(item, str):
        return "number" if isinstance(item, numbers.Real | Decimal | np.bool_) else "other"
    with suppress(ValueError):
        float(item)
        return "digits"
    return "word"


def check_aligned(**named: object) -> None:
    """Refuse pandas objects whose indexes differ: pairing them by position would mix up rows."""
    indexes = {name: getattr(values, "index", None) for name, values in named.items()}
    labelled = [(name, index) for name, index in indexes.items() if hasattr(index, "equals")]
    for name, index in labelled[1:]:
        if not index.equals(labelled[0][1]):  # type: ignore[union-attr]
            raise ValueError(
                f"{labelled[0][0]} and {name} have different pandas indexes, so their rows may not "
                "correspond: take both from one DataFrame, after any dropna() or sorting of the "
                "whole frame. To pair them by position, pass .to_numpy()"
            )


def as_observations(*, at_least: int = 2, **named: ArrayLike) -> list[Array]:
    """Check data arguments and broadcast their replicates: ``x, y = as_observations(x=x, y=y)``.

    Observations lie on the last axis. The results may be the caller's arrays: never write to them.
    """
    check_aligned(**named)
    arrays = [_as_column(name, values, at_least) for name, values in named.items()]
    if len({array.shape for array in arrays}) == 1:
        return arrays
    if len({array.shape[-1] for array in arrays}) > 1:
        lengths = " and ".join(str(array.shape[-1]) for array in arrays)
        raise ValueError(f"{' and '.join(named)} have unequal lengths: {lengths}")
    try:
        return list(np.broadcast_arrays(*arrays))
    except ValueError as error:
        found = " and ".join(f"{name} {a.shape}" for name, a in zip(named, arrays, strict=True))
        raise ValueError(f"the replicates' axes do not broadcast: {found}") from error


def _as_column(name: str, values: ArrayLike, at_least: int) -> Array:
    if hasattr(type(values), "columns"):
        raise ValueError(
            f"{name} is a DataFrame, but one column is needed, with one row an observation: select "
            "it, melt the table to long form, or average repeated readings with .mean(axis=1). "
            "For a batch of fits, one to a row, pass .to_numpy()"
        )
    array = as_real(name, values)
    if array.ndim == 0:
        raise ValueError(f"{name} must be an array of observations, not a single value")
    if (length := array.shape[-1]) < at_least:
        cure = "flatten it with numpy.ravel" if length == 1 else "average repeated readings first"
        advice = f". They lie on the last axis of {array.shape}: {cure}" if array.ndim > 1 else ""
        raise ValueError(f"{name} has too few observations: {length} of {at_least} needed{advice}")
    if not array.size:
        raise ValueError(f"{name} has no replicates: its shape is {array.shape}")
    check_size(name, array)
    return array


@np.errstate(over="ignore", under="ignore")
def check_size(name: str, values: Array) -> None:
    """Refuse a replicate so large, or so small without being zero, that its powers are lost."""
    size = np.sqrt(np.vecdot(values, values))
    if size.max() > LARGEST or values[size < 1 / LARGEST].any():
        raise ValueError(f"{name} lies outside {1 / LARGEST:.0e} to {LARGEST}: change its units")


def as_start(start: ArrayLike) -> Array:
    """A first guess at θ: a number, or a vector."""
    theta = as_real("start", start)
    if theta.ndim > 1 or not theta.size:
        raise ValueError(f"start must be a number or have shape (p,), not {theta.shape}")
    return theta


def as_number(name: str, value: object, *, above: float = 0, below: float = np.inf) -> float:
    """One real number strictly between two bounds: by default, positive and finite."""
    number = value[()] if isinstance(value, np.ndarray) else value
    if isinstance(number, bool) or not isinstance(number, numbers.Real | Decimal):
        raise ValueError(f"{name} must be a single real number, not {value!r}")
    if not above < float(number) < below:
        raise ValueError(f"{name} must lie strictly between {above} and {below}, but is {value}")
    return float(number)


def check_choice(name: str, value: object, choices: Sequence[object]) -> None:
    """Refuse an option, such as a method's name, that is not among the choices."""
    if not (np.isscalar(value) and value in choices):
        raise ValueError(f"{name} must be one of {', '.join(map(repr, choices))}, not {value!r}")
