"""Reads and updates at positions that tensors give."""

import math
from collections.abc import Sequence
from typing import Any

import torch
from torch.fx import Node

import plait
from plait import Tensor
from plait.torch._ops.rules import Call, along, at, cast, has_dimensions, is_float, rule, widen

_MASKS = (torch.bool, torch.uint8)
_REDUCERS = {"sum": "add", "mean": "add", "prod": "multiply", "amax": "max", "amin": "min"}


def _has_no_mask(node: Node) -> bool:
    return all(x is None or x.meta["val"].dtype not in _MASKS for x in node.args[1])


def _fills_by_mask(node: Node) -> bool:
    indices, values = node.args[1:3]
    return len(indices) == 1 and values.meta["val"].dim() == 0


def _key(call: Call, x: Tensor, indices: Sequence[Tensor | None]) -> tuple[Any, ...]:
    return tuple(
        slice(None) if index is None else call.check_index(index, size, wraps=True)
        for index, size in zip(indices, x.shape, strict=False)
    )


def _grid(call: Call, x: Tensor, dim: int, index: Tensor) -> tuple[Tensor, ...]:
    """The key of the elements that gather and scatter touch."""
    key = [along(plait.arange(size), d, x.ndim) for d, size in enumerate(index.shape)]
    key[dim] = call.check_index(index, x.shape[dim])
    return tuple(key)


def _corner(x: Any, shape: Sequence[int]) -> Any:
    return x[tuple(slice(size) for size in shape)] if isinstance(x, Tensor) else x


@rule("index.Tensor _unsafe_index.Tensor", applies=_has_no_mask)
def _index(call: Call, x: Tensor, indices: Sequence[Tensor | None]) -> Tensor:
    return x[_key(call, x, indices)]


@rule(
    "index_put.default _unsafe_index_put",
    applies=lambda node: _has_no_mask(node) or _fills_by_mask(node),
)
def _index_put(
    call: Call, x: Tensor, indices: Sequence[Any], values: Tensor, accumulate: bool = False
) -> Tensor:
    values = cast(values, x.dtype)
    if not _has_no_mask(call.node):
        mask = indices[0].reshape(indices[0].shape + (1,) * (x.ndim - indices[0].ndim))
        return plait.where(mask != 0, x + values if accumulate else values, x)
    key = _key(call, x, indices)
    return widen(x).at[key].add(widen(values)) if accumulate else x.at[key].set(values)


def _slices(call: Call, x: Tensor, dim: int, index: Tensor) -> tuple[Any, ...]:
    """The key of the slices that `index` names along `dim`."""
    return at(dim, x.ndim, call.check_index(index.reshape(-1), x.shape[dim]))


@rule("index_select.default", applies=lambda node: node.args[0].meta["val"].dim() > 0)
def _index_select(call: Call, x: Tensor, dim: int, index: Tensor) -> Tensor:
    return x[_slices(call, x, dim, index)]


@rule("index_copy.default")
def _index_copy(call: Call, x: Tensor, dim: int, index: Tensor, values: Tensor) -> Tensor:
    whole = x.reshape(x.shape or (1,))
    return whole.at[_slices(call, whole, dim, index)].set(values).reshape(x.shape)


@rule("index_add.default")
def _index_add(
    call: Call, x: Tensor, dim: int, index: Tensor, values: Tensor, alpha: Any = 1
) -> Tensor:
    whole = widen(x.reshape(x.shape or (1,)))
    values = widen(values) if alpha == 1 else widen(values) * cast(alpha, x.dtype)
    return whole.at[_slices(call, whole, dim, index)].add(values).reshape(x.shape)


@rule("embedding")
def _embedding(call: Call, table: Tensor, index: Tensor, *_: object) -> Tensor:
    return plait.take(table, call.check_index(index, len(table)), 0)


@rule("embedding_dense_backward")
def _embedding_gradient(
    call: Call, gradient: Tensor, index: Tensor, rows: int, padding: int, by_frequency: bool
) -> Tensor:
    gradient = widen(gradient)
    if by_frequency:
        counts = plait.zeros(rows, gradient.dtype).at[index].add(1)
        gradient = gradient / counts[index][..., None]
    gradient = plait.where((index == padding)[..., None], 0, gradient)
    return plait.zeros((rows, gradient.shape[-1]), gradient.dtype).at[index].add(gradient)


@rule("gather.default", applies=has_dimensions)
def _gather(call: Call, x: Tensor, dim: int, index: Tensor, sparse_grad: bool = False) -> Tensor:
    if not index.size:
        return plait.zeros(index.shape, x.dtype)
    shape = list(index.shape)
    shape[dim] = x.shape[dim]
    return plait.take_along_axis(_corner(x, shape), call.check_index(index, x.shape[dim]), dim)


@rule("scatter.src scatter.value", applies=has_dimensions)
def _scatter(call: Call, x: Tensor, dim: int, index: Tensor, values: Any) -> Tensor:
    if not index.size:
        return x
    return x.at[_grid(call, x, dim, index)].set(cast(_corner(values, index.shape), x.dtype))


@rule("scatter_add.default", applies=has_dimensions)
def _scatter_add(call: Call, x: Tensor, dim: int, index: Tensor, values: Tensor) -> Tensor:
    return _scatter_reduce(call, x, dim, index, values, "sum")


def _reduce_at(x: Tensor, key: Any, values: Tensor, reduce: str, include_self: bool) -> Tensor:
    if reduce not in ("amax", "amin"):
        x, values = widen(x), widen(values)
    if not include_self:
        # An extreme may start from any of its values.
        x = x.at[key].set({"sum": 0, "mean": 0, "prod": 1}.get(reduce, values))
    result: Tensor = getattr(x.at[key], _REDUCERS[reduce])(values)
    if reduce != "mean":
        return result
    counts = plait.maximum(plait.full(x.shape, int(include_self), "int64").at[key].add(1), 1)
    return result / counts.astype(x.dtype) if is_float(x.dtype) else result // counts


@rule("scatter_reduce.two", applies=has_dimensions)
def _scatter_reduce(
    call: Call,
    x: Tensor,
    dim: int,
    index: Tensor,
    values: Tensor,
    reduce: str,
    include_self: bool = True,
) -> Tensor:
    if not index.size:
        return x
    key = _grid(call, x, dim, index)
    return _reduce_at(x, key, _corner(values, index.shape), reduce, include_self)


@rule("scatter.reduce scatter.value_reduce", applies=has_dimensions)
def _scatter_by(call: Call, x: Tensor, dim: int, index: Tensor, values: Any, reduce: str) -> Tensor:
    reduce = "sum" if reduce == "add" else "prod"
    values = values if isinstance(values, Tensor) else plait.full(index.shape, values, x.dtype)
    return _scatter_reduce(call, x, dim, index, values, reduce)


@rule("index_reduce.default", applies=has_dimensions)
def _index_reduce(
    call: Call,
    x: Tensor,
    dim: int,
    index: Tensor,
    values: Tensor,
    reduce: str,
    include_self: bool = True,
) -> Tensor:
    return _reduce_at(x, _slices(call, x, dim, index), values, reduce, include_self)


@rule("put.default")
def _put(call: Call, x: Tensor, index: Tensor, values: Tensor, accumulate: bool = False) -> Tensor:
    place = x.reshape(-1).at[call.check_index(index.reshape(-1), x.size, wraps=True)]
    return (place.add if accumulate else place.set)(values.reshape(-1)).reshape(x.shape)


def _ranks_in(mask: Tensor, shape: Sequence[int]) -> tuple[Tensor, Tensor]:
    """A mask as one row, and how many of its elements are set before each."""
    row = plait.broadcast_to(mask, shape).reshape(-1)
    return row, row.astype("int64").cumsum(0) - row.astype("int64")


@rule("masked_scatter.default")
def _masked_scatter(call: Call, x: Tensor, mask: Tensor, source: Tensor) -> Tensor:
    x = plait.where(mask, x, x)
    row, ranks = _ranks_in(mask, x.shape)
    call.raise_if(row & (ranks >= source.size), RuntimeError, "the source has too few elements")
    if source.size == 0:
        return x
    taken = source.reshape(-1)[plait.minimum(ranks, source.size - 1)]
    return plait.where(mask, taken.reshape(x.shape), x)


@rule("masked_scatter_backward")
def _masked_scatter_backward(call: Call, gradient: Tensor, mask: Tensor, shape: Any) -> Tensor:
    (row, ranks), size = _ranks_in(mask, gradient.shape), math.prod(shape)
    places = plait.where(row, plait.minimum(ranks, size), size)
    spread = plait.zeros(size + 1, gradient.dtype).at[places].set(gradient.reshape(-1))
    return spread[:size].reshape(shape)
