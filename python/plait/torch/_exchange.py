"""How tensors cross between PyTorch and Plait: by DLPack, in the order that they have in memory."""

from collections.abc import Sequence
from typing import Any

import numpy
import torch
from torch.utils.dlpack import to_dlpack

import plait
from plait import _core

_NAMES = "bool uint8 int8 int16 int32 int64 float16 bfloat16 float32 float64 complex64 complex128"
DTYPES = {getattr(torch, name): numpy.dtype(name) for name in _NAMES.split()}

# A permutation of dimensions, from the slowest to the fastest. None means row-major.
Order = tuple[int, ...] | None


def order_of(strides: Sequence[int]) -> Order:
    """A dimension that is only broadcast leaves the order row-major."""
    order = tuple(sorted(range(len(strides)), key=lambda dim: -strides[dim]))
    return None if 0 in strides or order == tuple(range(len(strides))) else order


def inverse(order: Sequence[int]) -> list[int]:
    return sorted(range(len(order)), key=order.__getitem__)


def _is_literal(tensor: Any) -> bool:
    """Whether its memory holds its values, and not their negatives or conjugates."""
    return not (tensor.is_neg() or tensor.is_conj())


def in_memory_order(tensor: Any) -> tuple[Any, Order]:
    """The tensor, transposed so that it is row-major if any transpose of it is."""
    if tensor.is_contiguous() and _is_literal(tensor):
        return tensor, None
    tensor = tensor.detach().resolve_neg().resolve_conj()
    order = None if tensor.is_contiguous() else order_of(tensor.stride())
    return (tensor, None) if order is None else (tensor.permute(order), order)


def share(tensor: Any) -> plait.Tensor:
    """Copies only if it must. The result may be used only until the tensor changes.

    Booleans cross as bytes: to PyTorch any byte but 0 is true, where Plait expects a 1.
    """
    return _core._borrow(
        to_dlpack(tensor.view(torch.uint8) if tensor.dtype is torch.bool else tensor)
    )


def restore(shared: plait.Tensor, order: Order, dtype: Any) -> plait.Tensor:
    """The value of a tensor of PyTorch's `dtype`, which was shared as it lies in memory."""
    value = shared != 0 if dtype is torch.bool else shared
    return value if order is None else plait.transpose(value, inverse(order))


def _in_logical_order(tensor: Any, order: Order) -> Any:
    # Autograd would take a view that permute makes for an alias of something else.
    return tensor if order is None else tensor.permute(inverse(order)).detach()


def blank_for(tensor: plait.Tensor, order: Order, dtype: Any) -> tuple[Any, object]:
    """A tensor for a result that lies in `order`, and the capsule through which to fill it.

    Only memory that PyTorch has allocated itself can be resized.
    """
    blank = torch.empty(tensor.shape, dtype=dtype, device="cpu")
    return _in_logical_order(blank, order), to_dlpack(blank)


def capsule_over(tensor: Any, order: Order) -> object | None:
    """A capsule through which a result that lies in `order` overwrites the tensor, if it can."""
    source, own_order = in_memory_order(tensor)
    is_plain = source.is_contiguous() and _is_literal(tensor)
    return to_dlpack(source) if is_plain and own_order == order else None


def give(tensor: plait.Tensor, order: Order) -> Any:
    """Hands over a result that lies in `order`, with its memory. It may not be used again."""
    return _in_logical_order(torch.from_dlpack(_core._hand_over(tensor)), order)
