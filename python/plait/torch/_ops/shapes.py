"""Views, copies, joins and new tensors. Lazy tensors have no strides, so all are values."""

import itertools
import math
from collections.abc import Sequence
from typing import Any

import torch

import plait
from plait import Tensor
from plait.torch._exchange import inverse
from plait.torch._ops.rules import RULES, Call, at, cast, is_float, rule


@rule("alias clone detach _to_copy lift_fresh_copy", freezes=True)
def _same(call: Call, x: Tensor, *_: object, **__: object) -> Tensor:
    return cast(x, call.dtype)


RULES[torch.ops.prims.convert_element_type.default] = RULES[torch.ops.aten.clone.default]


@rule("view.default _unsafe_view", freezes=True)
def _view(call: Call, x: Tensor, shape: Sequence[int]) -> Tensor:
    return x.reshape(shape)


@rule("permute", freezes=True)
def _permute(call: Call, x: Tensor, dims: Sequence[int]) -> Tensor:
    return plait.transpose(x, dims)


@rule("unsqueeze", freezes=True)
def _unsqueeze(call: Call, x: Tensor, dim: int) -> Tensor:
    return plait.expand_dims(x, dim)


@rule("squeeze.dim squeeze.dims", freezes=True)
def _squeeze(call: Call, x: Tensor, dims: int | Sequence[int]) -> Tensor:
    chosen = {dim % max(x.ndim, 1) for dim in ([dims] if isinstance(dims, int) else dims)}
    return x.reshape([size for d, size in enumerate(x.shape) if size != 1 or d not in chosen])


@rule("expand")
def _expand(call: Call, x: Tensor, shape: Sequence[int], implicit: bool = False) -> Tensor:
    rank = len(shape)
    return plait.broadcast_to(x, [x.shape[d - rank] if n == -1 else n for d, n in enumerate(shape)])


@rule("copy.default")
def _copy(call: Call, x: Tensor, source: Any, non_blocking: bool = False) -> Tensor:
    return plait.broadcast_to(cast(source, x.dtype), x.shape)


@rule("repeat")
def _repeat(call: Call, x: Tensor, counts: Sequence[int]) -> Tensor:
    return plait.tile(x, counts)


@rule("flip")
def _flip(call: Call, x: Tensor, dims: Sequence[int]) -> Tensor:
    return plait.flip(x, dims) if x.ndim else x


def _range(x: Tensor, dim: int, start: int | None, end: int | None, step: int) -> tuple[Any, ...]:
    return at(dim, x.ndim, slice(*slice(start, end, step).indices(x.shape[dim])))


@rule("slice.Tensor")
def _slice(
    call: Call, x: Tensor, dim: int = 0, start: Any = None, end: Any = None, step: int = 1
) -> Tensor:
    return x[_range(x, dim, start, end, step)]


@rule("slice_scatter")
def _slice_scatter(
    call: Call,
    x: Tensor,
    part: Tensor,
    dim: int = 0,
    start: Any = None,
    end: Any = None,
    step: int = 1,
) -> Tensor:
    return x.at[_range(x, dim, start, end, step)].set(cast(part, x.dtype))


@rule("select.int")
def _select(call: Call, x: Tensor, dim: int, index: int) -> Tensor:
    return x[at(dim, x.ndim, index)]


@rule("select_scatter")
def _select_scatter(call: Call, x: Tensor, part: Tensor, dim: int, index: int) -> Tensor:
    return x.at[at(dim, x.ndim, index)].set(cast(part, x.dtype))


@rule("split_with_sizes")
def _split(call: Call, x: Tensor, sizes: Sequence[int], dim: int = 0) -> list[Tensor]:
    return plait.split(x, list(itertools.accumulate(sizes))[:-1], dim)


def _with_last(x: Tensor, *dims: int) -> list[int]:
    last = [dim % x.ndim for dim in dims]
    return [dim for dim in range(x.ndim) if dim not in last] + last


@rule("diagonal.default")
def _diagonal(call: Call, x: Tensor, offset: int = 0, dim1: int = 0, dim2: int = 1) -> Tensor:
    x = plait.transpose(x, _with_last(x, dim1, dim2))
    x = x[..., max(-offset, 0) :, max(offset, 0) :]
    steps = plait.arange(min(x.shape[-2:]))
    return x[..., steps, steps]


@rule("diagonal_scatter")
def _diagonal_scatter(
    call: Call, x: Tensor, part: Tensor, offset: int = 0, dim1: int = 0, dim2: int = 1
) -> Tensor:
    order, steps = _with_last(x, dim1, dim2), plait.arange(part.shape[-1])
    key = ..., steps + max(-offset, 0), steps + max(offset, 0)
    return plait.transpose(plait.transpose(x, order).at[key].set(part), inverse(order))


@rule("cat.default", freezes=True)
def _cat(call: Call, parts: Sequence[Tensor], dim: int = 0) -> Tensor:
    # PyTorch passes over an empty vector, whatever the shape of the others.
    kept = [part for part in parts if part.shape != (0,)]
    return plait.concatenate([cast(part, call.dtype) for part in kept], dim) if kept else parts[0]


@rule("constant_pad_nd")
def _pad(call: Call, x: Tensor, amounts: Sequence[int], value: Any = 0) -> Tensor:
    pairs = list(zip(amounts[::2], amounts[1::2], strict=True))
    pairs = [(0, 0)] * (x.ndim - len(pairs)) + pairs[::-1]
    x = plait.pad(
        x, [(max(a, 0), max(b, 0)) for a, b in pairs], constant_values=cast(value, x.dtype)
    )
    return x[tuple(slice(max(-a, 0), min(b, 0) or None) for a, b in pairs)]


@rule("full.default")
def _full(call: Call, shape: Sequence[int], value: Any, **_: object) -> Tensor:
    return plait.broadcast_to(cast(value, call.dtype), shape)


@rule("full_like fill")
def _full_like(call: Call, x: Tensor, value: Any, **_: object) -> Tensor:
    return _full(call, x.shape, value)


@rule("scalar_tensor")
def _scalar(call: Call, value: Any, **_: object) -> Tensor:
    return _full(call, (), value)


@rule("empty.memory_format empty_permuted empty_strided _efficientzerotensor")
def _empty(call: Call, shape: Sequence[int], *_: object, **__: object) -> Tensor:
    return _full(call, shape, 0)


@rule("new_empty_strided")
def _new_empty(call: Call, x: Tensor, shape: Sequence[int], *_: object, **__: object) -> Tensor:
    return _empty(call, shape)


@rule("arange.start_step")
def _arange(call: Call, start: Any, end: Any, step: Any = 1, **_: object) -> Tensor:
    is_whole = all(isinstance(n, int) for n in (start, end, step))
    count = len(range(start, end, step)) if is_whole else math.ceil((end - start) / step)
    steps = plait.arange(
        count, dtype="int64" if is_whole or not is_float(call.dtype) else "float64"
    )
    if (start, step) == (0, 1):
        return steps
    return steps * cast(step, steps.dtype) + cast(start, steps.dtype)


@rule("unfold")
def _unfold(call: Call, x: Tensor, dim: int, size: int, step: int) -> Tensor:
    if x.ndim == 0:
        return x.reshape(1)[:size]
    starts = plait.arange((x.shape[dim] - size) // step + 1) * step
    windows = plait.take(x, starts[:, None] + plait.arange(size), dim)
    return plait.moveaxis(windows, dim % x.ndim + 1, -1)
