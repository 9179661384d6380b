"""Sums, products and differences along an axis, with the array API standard's arguments."""

from collections.abc import Callable, Sequence

from numpy.typing import DTypeLike

from plait import _core
from plait._core import Tensor
from plait._dtypes import Operand
from plait._shapes import check_axis


def _accumulate(
    name: str,
    running: Callable[[Tensor, int], Tensor],
    operand: Operand,
    axis: int | None,
    dtype: DTypeLike | None,
    initial: int | None,
) -> Tensor:
    x = _core.tensor(operand, dtype)
    if axis is None:
        if x.ndim > 1:
            raise ValueError(f"{name}: a tensor of shape {x.shape} needs an axis")
        x, axis = x.ravel(), 0
    axis = check_axis(name, axis, x)
    result = _core.tensor(running(x, axis), dtype)
    if initial is None:
        return result
    widths = [(int(a == axis), 0) for a in range(x.ndim)]
    return _core.pad(result, widths, constant_values=initial)


def cumulative_sum(
    x: Operand,
    /,
    *,
    axis: int | None = None,
    dtype: DTypeLike | None = None,
    include_initial: bool = False,
) -> Tensor:
    """The running sum along an axis. With `include_initial`, it begins with a 0."""
    initial = 0 if include_initial else None
    return _accumulate("cumulative_sum", _core.cumsum, x, axis, dtype, initial)


def cumulative_prod(
    x: Operand,
    /,
    *,
    axis: int | None = None,
    dtype: DTypeLike | None = None,
    include_initial: bool = False,
) -> Tensor:
    """The running product along an axis. With `include_initial`, it begins with a 1."""
    initial = 1 if include_initial else None
    return _accumulate("cumulative_prod", _core.cumprod, x, axis, dtype, initial)


def count_nonzero(
    x: Operand, /, *, axis: int | Sequence[int] | None = None, keepdims: bool = False
) -> Tensor:
    """How many elements are not zero along the axes, by default all."""
    return _core.astype(x, "bool").sum(axis, keepdims=keepdims)


def diff(
    x: Operand,
    /,
    *,
    axis: int = -1,
    n: int = 1,
    prepend: Operand | None = None,
    append: Operand | None = None,
) -> Tensor:
    """The differences of neighbours along an axis, taken n times.

    `prepend` and `append` are first joined to x. A scalar stands for one slice.
    """
    x = _core.tensor(x)
    axis = check_axis("diff", axis, x)
    if n < 0:
        raise ValueError(f"diff: n must be at least 0, not {n}")
    edge = [1 if a == axis else size for a, size in enumerate(x.shape)]
    parts = [_core.positive(part) for part in (prepend, x, append) if part is not None]
    if len(parts) > 1:
        dtype = _core._promote(parts)
        x = _core.concatenate([p if p.ndim else _core.full(edge, p, dtype) for p in parts], axis)
    before = (slice(None),) * axis
    for _ in range(min(n, x.shape[axis])):
        later, earlier = x[*before, 1:], x[*before, :-1]
        x = later != earlier if x.dtype == bool else later - earlier
    return x


def vectors_last(name: str, x1: Operand, x2: Operand, axis: int) -> tuple[Tensor, Tensor]:
    """Moves the axis of both tensors to the end. It must have one size."""
    x, y = _core.tensor(x1), _core.tensor(x2)
    x, y = (_core.moveaxis(t, check_axis(name, axis, t), -1) for t in (x, y))
    if x.shape[-1] != y.shape[-1]:
        raise ValueError(f"{name}: the vectors have {x.shape[-1]} and {y.shape[-1]} elements")
    return x, y


def vecdot(x1: Operand, x2: Operand, /, *, axis: int = -1) -> Tensor:
    """The dot products of the vectors along an axis, with x1 conjugated. Other axes broadcast."""
    x, y = vectors_last("vecdot", x1, x2, axis)
    return (x.conj()[..., None, :] @ y[..., None])[..., 0, 0]
