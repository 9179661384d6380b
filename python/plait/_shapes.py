"""Rearrangements that are made of simpler ones: common shapes, grids and diagonals."""

from collections.abc import Sequence
from typing import Literal

import numpy

from plait import _core
from plait._core import Tensor
from plait._dtypes import Operand


def check_axis(name: str, axis: int, x: Tensor) -> int:
    """The axis, counted from the front."""
    if not -x.ndim <= axis < x.ndim:
        raise ValueError(f"{name}: axis {axis} is out of range for the shape {x.shape}")
    return axis % x.ndim


def as_matrices(name: str, operand: Operand) -> Tensor:
    """The operand as a tensor, which must have at least two dimensions."""
    x = _core.tensor(operand)
    if x.ndim < 2:
        raise ValueError(f"{name}: needs at least two dimensions, but the shape is {x.shape}")
    return x


def broadcast_shapes(*shapes: Sequence[int]) -> tuple[int, ...]:
    """The shape that tensors of these shapes broadcast to."""
    return numpy.broadcast_shapes(*shapes)


def broadcast_arrays(*arrays: Operand) -> tuple[Tensor, ...]:
    """The tensors, each broadcast to their common shape."""
    tensors = [_core.tensor(x) for x in arrays]
    shape = broadcast_shapes(*(x.shape for x in tensors))
    return tuple(_core.broadcast_to(x, shape) for x in tensors)


def meshgrid(*arrays: Operand, indexing: Literal["xy", "ij"] = "xy") -> tuple[Tensor, ...]:
    """For each vector, its coordinate at every point of the grid that the vectors span.

    With "ij", vector i runs along axis i. With "xy", the first two axes are exchanged.
    """
    if indexing not in ("xy", "ij"):
        raise ValueError(f'meshgrid: indexing must be "xy" or "ij", not {indexing!r}')
    axes = list(range(len(arrays)))
    if indexing == "xy":
        axes[:2] = axes[:2][::-1]
    lines = [_core.tensor(x).ravel() for x in arrays]
    shapes = [[len(x) if a == i else 1 for a in axes] for i, x in enumerate(lines)]
    return broadcast_arrays(*map(_core.reshape, lines, shapes))


def unstack(x: Operand, /, *, axis: int = 0) -> tuple[Tensor, ...]:
    """The slices of x along an axis, which they lack. It is the inverse of stack."""
    x = _core.tensor(x)
    count = x.shape[check_axis("unstack", axis, x)]
    return tuple(part.squeeze(axis) for part in _core.split(x, count, axis)) if count else ()


def matrix_transpose(x: Operand, /) -> Tensor:
    """Exchanges the last two axes."""
    return as_matrices("matrix_transpose", x).mT


def diagonal(x: Operand, /, *, offset: int = 0) -> Tensor:
    """The diagonal of each matrix in the last two axes. A positive offset is above the main one."""
    corner = as_matrices("diagonal", x)[..., max(-offset, 0) :, max(offset, 0) :]
    steps = _core.arange(min(corner.shape[-2:]))
    return corner[..., steps, steps]


def diag(v: Operand, k: int = 0) -> Tensor:
    """The kth diagonal of a matrix, or a square matrix with a vector on that diagonal."""
    x = _core.tensor(v)
    if x.ndim == 2:
        return diagonal(x, offset=k)
    if x.ndim != 1:
        raise ValueError(f"diag: needs a vector or a matrix, but the shape is {x.shape}")
    square = _core.where(_core.eye(len(x), dtype="bool"), x, _core.zeros((), x.dtype))
    return _core.pad(square, [(max(-k, 0), max(k, 0)), (max(k, 0), max(-k, 0))])
