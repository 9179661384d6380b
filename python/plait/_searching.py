"""Finding elements. Where the result's shape depends on the values, the operand is evaluated."""

from typing import Literal, NamedTuple

import numpy

from plait import _core
from plait._core import Tensor
from plait._dtypes import Operand, isdtype


class UniqueAllResult(NamedTuple):
    values: Tensor
    indices: Tensor
    inverse_indices: Tensor
    counts: Tensor


class UniqueCountsResult(NamedTuple):
    values: Tensor
    counts: Tensor


class UniqueInverseResult(NamedTuple):
    values: Tensor
    inverse_indices: Tensor


def nonzero(x: Operand, /) -> tuple[Tensor, ...]:
    """For each axis, the coordinates of the elements that are not zero. It evaluates x."""
    mask = _core.astype(x, "bool")
    if mask.ndim == 0:
        raise ValueError("nonzero: needs at least one dimension")
    return tuple(_core.tensor(positions, "int64") for positions in mask.numpy().nonzero())


def unique_all(x: Operand, /) -> UniqueAllResult:
    """The distinct elements in rising order, the first place of each in the flattened tensor, the
    number among them of each element of x, and how often each occurs.

    It evaluates x. Every NaN is distinct.
    """
    x = _core.tensor(x)
    elements = x.numpy().ravel()
    if elements.dtype.itemsize <= 2:
        # NumPy does not know the order of the narrow types of ml_dtypes.
        elements = elements.astype("float32")
    found = numpy.unique(
        elements, return_index=True, return_inverse=True, return_counts=True, equal_nan=False
    )
    first, inverse, counts = (_core.tensor(array, "int64") for array in found[1:])
    return UniqueAllResult(x.ravel()[first], first, inverse.reshape(x.shape), counts)


def unique_counts(x: Operand, /) -> UniqueCountsResult:
    """The distinct elements, and how often each occurs. It evaluates x."""
    found = unique_all(x)
    return UniqueCountsResult(found.values, found.counts)


def unique_inverse(x: Operand, /) -> UniqueInverseResult:
    """The distinct elements, and the indices into them that give x again. It evaluates x."""
    found = unique_all(x)
    return UniqueInverseResult(found.values, found.inverse_indices)


def unique_values(x: Operand, /) -> Tensor:
    """The distinct elements in rising order. It evaluates x."""
    return unique_all(x).values


def _precedes(x: Tensor, y: Tensor) -> Tensor:
    """In the order of sort, which puts NaN last."""
    return (x < y) | (_core.isnan(y) & ~_core.isnan(x))


def searchsorted(
    x1: Operand,
    x2: Operand,
    /,
    *,
    side: Literal["left", "right"] = "left",
    sorter: Operand | None = None,
) -> Tensor:
    """For each element of x2, the first or last place in the sorted vector x1 at which it fits.

    With `sorter`, it is x1[sorter] that is sorted.
    """
    table, wanted = _core.tensor(x1), _core.positive(x2)
    if side not in ("left", "right"):
        raise ValueError(f'searchsorted: side must be "left" or "right", not {side!r}')
    if table.ndim != 1:
        raise ValueError(f"searchsorted: needs a vector to search, but the shape is {table.shape}")
    if sorter is not None:
        order = _core.tensor(sorter)
        if order.shape != table.shape:
            raise ValueError(f"searchsorted: a sorter of {order.shape} does not fit {table.shape}")
        table = table.take(order)
    # A bisection for all elements at once, which settles one bit of the place in each step.
    place = _core.zeros(wanted.shape, "int64")
    for bit in reversed(range(len(table).bit_length())):
        further = place + (1 << bit)
        last = table.take(further - 1, mode="clip")
        is_passed = _precedes(last, wanted) if side == "left" else ~_precedes(wanted, last)
        place = _core.where(is_passed & (further <= len(table)), further, place)
    return place


def isin(x1: Operand, x2: Operand, /, *, invert: bool = False) -> Tensor:
    """Whether each element of x1 is among those of x2, or with `invert` whether it is not."""
    x, table = _core.positive(x1), _core.positive(x2)
    if table.ndim == 0:
        is_found = x == table
    elif table.size == 0 or isdtype(_core._promote([x, table]), "complex floating"):
        is_found = (x[..., None] == table.ravel()).any(-1)
    else:
        table = _core.sort(table.ravel())
        is_found = table.take(searchsorted(table, x), mode="clip") == x
    return ~is_found if invert else is_found
