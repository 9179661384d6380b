"""Searches, ranks, running extremes, bags and distances."""

import math
from typing import Any

import torch
from torch.fx import Node

import plait
from plait import Tensor
from plait.torch._exchange import DTYPES
from plait.torch._ops.rules import Call, along, cast, rule, widen


def _search(table: Tensor, values: Tensor, right: bool) -> Tensor:
    """How many entries of each row of `table` lie before each of that row's `values`."""
    size, count = table.shape[-1], plait.zeros(values.shape, "int64")
    for bit in reversed(range(size.bit_length())):
        further = count + (1 << bit)
        entry = plait.take_along_axis(table, plait.minimum(further, size) - 1, -1)
        stops = entry > values if right else entry >= values
        count = plait.where((further > size) | stops, count, further)
    return count


@rule("searchsorted")
def _search_sorted(
    call: Call, table: Tensor, values: Any, right: bool = False, **options: Any
) -> Tensor:
    examples = [x.meta["val"] if isinstance(x, Node) else x for x in call.node.args[:2]]
    dtype = DTYPES[torch.result_type(*examples)]
    if options.get("sorter") is not None:
        order = call.check_index(options["sorter"], table.shape[-1])
        table = plait.take_along_axis(table, order, -1)
    values = cast(values, dtype)
    rows = values.reshape(-1) if table.ndim == 1 else values
    right = right or options.get("side") == "right"
    return _search(cast(table, dtype), rows, right).reshape(values.shape)


@rule("bucketize")
def _bucketize(call: Call, values: Any, table: Tensor, **options: Any) -> Tensor:
    return _search_sorted(call, table, values, **options)


def _ranked(x: Tensor, dim: int, rank: Tensor, keepdim: bool) -> tuple[Tensor, Tensor]:
    """The element of each line that has this rank, and its position."""
    position = plait.take_along_axis(x.argsort(dim), rank, dim)
    value = plait.take_along_axis(x, position, dim)
    return (value, position) if keepdim else (value.squeeze(dim), position.squeeze(dim))


@rule("kthvalue")
def _kth(call: Call, x: Tensor, k: int, dim: int = -1, keepdim: bool = False) -> Any:
    if x.ndim == 0:
        return x, plait.zeros((), "int64")
    return _ranked(x, dim, plait.full([1] * x.ndim, k - 1), keepdim)


def _register_median(name: str, skips_nan: bool) -> None:
    @rule(f"{name}.dim")
    def of_lines(call: Call, x: Tensor, dim: int, keepdim: bool = False) -> Any:
        if x.ndim == 0:
            return x, plait.zeros((), "int64")
        count = (x == x).sum(dim, keepdims=True)
        middle = plait.maximum(count - 1, 0) // 2
        # NaNs come last in the order.
        rank = middle if skips_nan else plait.where(count < x.shape[dim], count, middle)
        return _ranked(x, dim, rank, keepdim)

    @rule(f"{name}.default", applies=lambda node: node.args[0].meta["val"].numel() != 0)
    def of_all(call: Call, x: Tensor) -> Any:
        return of_lines(call, x.reshape(-1), 0)[0]


_register_median("median", skips_nan=False)
_register_median("nanmedian", skips_nan=True)


def _register_running(name: str) -> None:
    @rule(f"{name}.default")
    def record(call: Call, x: Tensor, dim: int) -> tuple[Tensor, Tensor]:
        if x.ndim == 0:
            return x, plait.zeros((), "int64")
        extremes = getattr(plait, name)(x, dim)
        steps = along(plait.arange(x.shape[dim]), dim, x.ndim)
        return extremes, plait.cummax(plait.where((x == extremes) | (x != x), steps, 0), dim)


_register_running("cummax")
_register_running("cummin")


@rule("logcumsumexp.default")
def _running_logsumexp(call: Call, x: Tensor, dim: int) -> Tensor:
    if x.ndim == 0 or x.size == 0:
        return x

    def add(total: Tensor, row: Tensor) -> tuple[Tensor, Tensor]:
        total = plait.logaddexp(total, row)
        return total, total

    rows = plait.moveaxis(widen(x), dim, 0)
    start = plait.full(rows.shape[1:], -math.inf, rows.dtype)
    return plait.moveaxis(plait.scan(add, start, rows)[1], 0, dim)


@rule("histc", applies=lambda node: len(node.args) == 4 and node.args[2] < node.args[3])
def _histogram(call: Call, x: Tensor, bins: int, low: float, high: float) -> Tensor:
    x = widen(x).reshape(-1)
    index = plait.clip(((x - low) * bins / (high - low)).astype("int64"), 0, bins - 1)
    return plait.zeros(bins, "int64").at[index].add(((x >= low) & (x <= high)).astype("int64"))


def _only_sums_are_read(node: Node) -> bool:
    """The other results are PyTorch's notes for its own backward pass."""
    return all(user.args[1] == 0 for user in node.users)


@rule("_embedding_bag _embedding_bag_forward_only", applies=_only_sums_are_read)
def _embedding_bag(
    call: Call,
    table: Tensor,
    index: Tensor,
    offsets: Tensor,
    by_frequency: bool = False,
    mode: int = 0,
    sparse: bool = False,
    weights: Tensor | None = None,
    has_last_offset: bool = False,
    padding: int = -1,
) -> tuple[Tensor, None, None, None]:
    count, steps = len(offsets) - has_last_offset, plait.arange(len(index))
    call.raise_if(offsets[:1] != 0, RuntimeError, "the first offset must be 0")
    call.raise_if(offsets > len(index), RuntimeError, "an offset lies beyond the indices")
    rows = widen(plait.take(table, call.check_index(index, len(table)), 0))
    rows = rows if weights is None else rows * weights[:, None]
    # One more bag takes what belongs to none.
    bags = _search(offsets.astype("int64"), steps, right=True) - 1
    bags = plait.where((index == padding) | (bags < 0), count, bags)
    sizes = plait.zeros(count + 1, rows.dtype).at[bags].add(1)[:, None]
    shape = count + 1, table.shape[1]
    if mode == 2:
        peaks = plait.full(shape, -math.inf, rows.dtype).at[bags].max(rows)
        return plait.where(sizes > 0, peaks, 0)[:count], None, None, None
    sums = plait.zeros(shape, rows.dtype).at[bags].add(rows)
    return (sums / plait.maximum(sizes, 1) if mode == 1 else sums)[:count], None, None, None


def _length(steps: Tensor, order: float) -> Tensor:
    if order == 0:
        return (steps != 0).sum(-1)
    if steps.shape[-1] == 0:
        return steps.sum(-1)
    return plait.vector_norm(steps, axis=-1, ord=order)


def _length_gradient(steps: Tensor, order: float, lengths: Tensor) -> Tensor:
    lengths = lengths[..., None]
    if order == 0:
        return plait.zeros_like(steps)
    if order == math.inf:
        return plait.sign(steps) * (abs(steps) == lengths)
    return plait.where(steps == 0, 0, plait.sign(steps) * (abs(steps) / lengths) ** (order - 1))


@rule("_cdist_forward")
def _distances(call: Call, x: Tensor, y: Tensor, order: float, mode: object) -> Tensor:
    return _length(x[..., :, None, :] - y[..., None, :, :], order)


@rule("_cdist_backward")
def _distances_backward(
    call: Call, gradient: Tensor, x: Tensor, y: Tensor, order: float, lengths: Tensor
) -> Tensor:
    steps = x[..., :, None, :] - y[..., None, :, :]
    return (gradient[..., None] * _length_gradient(steps, order, lengths)).sum(-2)


def _pairs(count: int) -> tuple[Tensor, Tensor]:
    """The positions above the diagonal of a square, row by row."""
    rows, steps = plait.arange(count), plait.arange(count * (count - 1) // 2)
    starts = rows * (2 * count - rows - 1) // 2
    first = _search(starts, steps, right=True) - 1
    return first, steps - starts[first] + first + 1


@rule("_pdist_forward")
def _pairwise(call: Call, x: Tensor, order: float = 2) -> Tensor:
    first, second = _pairs(len(x))
    return _length(x[first] - x[second], order)


@rule("_pdist_backward")
def _pairwise_backward(
    call: Call, gradient: Tensor, x: Tensor, order: float, lengths: Tensor
) -> Tensor:
    first, second = _pairs(len(x))
    pulls = gradient[:, None] * _length_gradient(x[first] - x[second], order, lengths)
    return plait.zeros_like(x).at[first].add(pulls).at[second].add(-pulls)
