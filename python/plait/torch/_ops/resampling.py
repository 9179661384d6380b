"""The gradients of resampling and of padding. PyTorch itself decomposes the forward ops."""

from collections.abc import Sequence
from typing import Any

import plait
from plait import Tensor
from plait.torch._ops.rules import Call, along, at, rule, widen

Sizes = Sequence[int]
# Where each element of a result was read, and with what weight.
Tap = tuple[Tensor, Tensor | None]


def _spread(gradient: Tensor, dim: int, size: int, taps: Sequence[Tap]) -> Tensor:
    shape = list(gradient.shape)
    shape[dim] = size
    total = plait.zeros(shape, gradient.dtype)
    for index, weight in taps:
        share = gradient if weight is None else gradient * along(weight, dim, gradient.ndim)
        total = total.at[at(dim, gradient.ndim, plait.clip(index, 0, size - 1))].add(share)
    return total


def cubic_weight(distance: Tensor) -> Tensor:
    """Keys's kernel, with PyTorch's parameter of -0.75."""
    near = (1.25 * distance - 2.25) * distance * distance + 1
    return plait.where(
        distance <= 1, near, ((-0.75 * distance + 3.75) * distance - 6) * distance + 3
    )


def _taps(name: str, steps: Tensor, size: int, aligns: bool, scale: float | None) -> list[Tap]:
    count = len(steps)
    ratio = 1 / scale if scale else size / count
    if "nearest" in name:
        return [((((steps + 0.5) if "exact" in name else steps) * ratio).astype("int64"), None)]
    place = steps * ((size - 1) / max(count - 1, 1)) if aligns else (steps + 0.5) * ratio - 0.5
    place = place if "cubic" in name else plait.maximum(place, 0)
    first, part = plait.floor(place).astype("int64"), place - plait.floor(place)
    if "cubic" in name:
        return [(first + k, cubic_weight(abs(part - k))) for k in (-1, 0, 1, 2)]
    return [(first, 1 - part), (first + 1, part)]


@rule(
    """upsample_nearest1d_backward upsample_nearest2d_backward upsample_nearest3d_backward
    _upsample_nearest_exact1d_backward _upsample_nearest_exact2d_backward
    _upsample_nearest_exact3d_backward upsample_linear1d_backward upsample_bilinear2d_backward
    upsample_trilinear3d_backward upsample_bicubic2d_backward"""
)
def _upsample_backward(call: Call, gradient: Tensor, _: Sizes, shape: Sizes, *rest: Any) -> Tensor:
    name, gradient = str(call.node.target), widen(gradient)
    aligns, *scales = (False, *rest) if "nearest" in name else rest
    scales += [None] * len(shape)
    for dim in range(2, len(shape)):
        steps = plait.arange(gradient.shape[dim], dtype=gradient.dtype)
        taps = _taps(name, steps, shape[dim], aligns, scales[dim - 2])
        gradient = _spread(gradient, dim, shape[dim], taps)
    return gradient


@rule(
    """reflection_pad1d_backward reflection_pad2d_backward reflection_pad3d_backward
    replication_pad1d_backward replication_pad2d_backward replication_pad3d_backward"""
)
def _pad_backward(call: Call, gradient: Tensor, x: Tensor, amounts: Sizes) -> Tensor:
    gradient = widen(gradient)
    for i, before in enumerate(amounts[::2]):
        dim = x.ndim - 1 - i
        index, last = plait.arange(gradient.shape[dim]) - before, x.shape[dim] - 1
        if "reflection" in str(call.node.target):
            index = last - abs(last - abs(index))
        gradient = _spread(gradient, dim, last + 1, [(index, None)])
    return gradient
