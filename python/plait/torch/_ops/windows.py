"""Convolutions and pooling, and their gradients."""

import dataclasses
import itertools
import math
from collections.abc import Callable, Sequence
from typing import Any

import plait
from plait import Tensor
from plait.torch._ops.rules import Call, along, rule, widen

Sizes = Sequence[int]

# Each element of a window this small is an op of its own, which vectorizes better than a search.
_MOST_UNROLLED = 27


def _each(sizes: int | Sizes, rank: int) -> list[int]:
    listed = [sizes] if isinstance(sizes, int) else list(sizes)
    return listed * rank if len(listed) == 1 else listed


def _pull_back(function: Callable[[Tensor], Tensor], x: Tensor, gradient: Tensor) -> Any:
    return plait.grad(lambda x: (function(x) * gradient).sum())(x)


@rule("convolution")
def _convolve(
    call: Call,
    x: Tensor,
    weight: Tensor,
    bias: Tensor | None,
    stride: Sizes,
    padding: Sizes,
    dilation: Sizes,
    transposed: bool,
    output_padding: Sizes,
    groups: int,
) -> Tensor:
    rank, window = x.ndim - 2, weight.shape[2:]
    if transposed:
        weight = weight.reshape(groups, -1, *weight.shape[1:]).swapaxes(1, 2)
        weight = plait.flip(weight.reshape(-1, *weight.shape[2:]), list(range(2, x.ndim)))
        spans = zip(
            window, *(_each(n, rank) for n in (dilation, padding, output_padding)), strict=True
        )
        edges = [((k - 1) * d - p, (k - 1) * d - p + extra) for k, d, p, extra in spans]
        y = plait.conv(x, weight, 1, edges, dilation, groups, input_dilation=stride)
    else:
        y = plait.conv(x, weight, stride, padding, dilation, groups)
    return y if bias is None else y + along(bias, 1, y.ndim)


@rule("convolution_backward")
def _convolve_backward(
    call: Call, gradient: Tensor, x: Tensor, weight: Tensor, bias_shape: object, *rest: Any
) -> list[Tensor | None]:
    *options, (by_x, by_weight, by_bias) = rest
    return [
        _pull_back(lambda x: _convolve(call, x, weight, None, *options), x, gradient)
        if by_x
        else None,
        _pull_back(lambda w: _convolve(call, x, w, None, *options), weight, gradient)
        if by_weight
        else None,
        widen(gradient).sum([0, *range(2, gradient.ndim)]) if by_bias else None,
    ]


@dataclasses.dataclass
class _Span:
    """How windows lie along one dimension."""

    size: int
    window: int
    stride: int
    padding: int
    dilation: int
    rounds_up: bool

    @property
    def count(self) -> int:
        room = self.size + 2 * self.padding - self.dilation * (self.window - 1) - 1
        count = (room + (self.stride - 1 if self.rounds_up else 0)) // self.stride + 1
        return count - (self.rounds_up and (count - 1) * self.stride >= self.size + self.padding)

    @property
    def edges(self) -> tuple[int, int]:
        reach = (self.count - 1) * self.stride + self.dilation * (self.window - 1) + 1
        return self.padding, max(reach - self.size - self.padding, 0)

    def starts(self) -> Tensor:
        return plait.arange(self.count) * self.stride - self.padding


def _spans(
    call: Call, x: Tensor, window: Sizes, stride: Sizes, padding: Any, dilation: Any, ceil: bool
) -> list[_Span]:
    rank = 3 if "3d" in str(call.node.target) else 2
    options = (_each(n, rank) for n in (window, stride or window, padding, dilation))
    return [
        _Span(n, k, s, p, d, ceil) for n, k, s, p, d in zip(x.shape[-rank:], *options, strict=True)
    ]


def _windows_along(x: Tensor, dim: int, span: _Span) -> Tensor:
    """Replaces a dimension, which has its padding, by the windows and then their elements."""
    x = plait.moveaxis(x, dim, -1)
    if span.stride == span.window and span.dilation == 1:
        x = x[..., : span.count * span.window].reshape(*x.shape[:-1], span.count, span.window)
    else:
        offsets = plait.arange(span.window) * span.dilation
        x = x[..., plait.arange(span.count)[:, None] * span.stride + offsets]
    return plait.moveaxis(plait.moveaxis(x, -2, dim), -1, dim + 1)


def _locate(peaks: Tensor, elements: Tensor, positions: Tensor, plane: int) -> Tensor:
    """The last dimensions run over the windows and over their elements, in turn."""
    inner = list(range(1 - positions.ndim, 0, 2))
    first = plait.where((elements == peaks) & (positions >= 0), positions, plane).min(inner)
    last_nan = plait.where(plait.isnan(elements), positions, -1).max(inner)
    return plait.where(last_nan >= 0, last_nan, plait.where(first < plane, first, 0))


def _search_peaks(x: Tensor, peaks: Tensor, spans: Sequence[_Span]) -> Tensor:
    """As _find_peaks, in a graph whose size does not depend on the window's."""
    rank, plane = len(spans), math.prod(span.size for span in spans)
    edges = [span.edges for span in spans]
    # Padding is at position -1.
    numbers = plait.arange(1, plane + 1, dtype="int32" if plane < 2**31 - 1 else "int64")
    positions = plait.pad(numbers.reshape(x.shape[-rank:]), edges) - 1
    elements = plait.pad(x, [(0, 0)] * (x.ndim - rank) + edges)
    for dim, span in reversed(list(enumerate(spans))):
        positions = _windows_along(positions, dim, span)
        elements = _windows_along(elements, x.ndim - rank + dim, span)
    peaks = peaks.reshape([*x.shape[:-rank], *(n for span in spans for n in (span.count, 1))])
    return _locate(peaks, elements, positions, plane)


def _find_peaks(x: Tensor, peaks: Tensor, spans: Sequence[_Span]) -> Tensor:
    """Where each window's first maximum, or its last NaN, lies in its plane."""
    if math.prod(span.window for span in spans) > _MOST_UNROLLED:
        return _search_peaks(x, peaks, spans)
    rank = len(spans)
    padded = plait.pad(x, [(0, 0)] * (x.ndim - rank) + [span.edges for span in spans])
    candidates = []
    for offsets in itertools.product(*(range(span.window) for span in spans)):
        position, is_inside, key = plait.zeros((), "int64"), plait.ones((), bool), []
        for dim, (span, offset) in enumerate(zip(spans, offsets, strict=True)):
            first = offset * span.dilation
            coordinate = along(span.starts() + first, dim, rank)
            position = position * span.size + coordinate
            is_inside = is_inside & (coordinate >= 0) & (coordinate < span.size)
            key.append(slice(first, first + (span.count - 1) * span.stride + 1, span.stride))
        candidates.append((padded[(..., *key)], position, is_inside))
    found = plait.zeros((), "int64")
    for element, position, is_inside in reversed(candidates):
        found = plait.where(is_inside & (element == peaks), position, found)
    for element, position, _ in candidates:
        found = plait.where(plait.isnan(element), position, found)
    return found


@rule("max_pool2d_with_indices max_pool3d_with_indices")
def _max_pool(
    call: Call,
    x: Tensor,
    window: Sizes,
    stride: Sizes = (),
    padding: Any = 0,
    dilation: Any = 1,
    ceil_mode: bool = False,
) -> tuple[Tensor, Tensor | None]:
    spans = _spans(call, x, window, stride, padding, dilation, ceil_mode)
    peaks = plait.max_pool(
        x,
        [span.window for span in spans],
        [span.stride for span in spans],
        [span.edges for span in spans],
        [span.dilation for span in spans],
    )
    wants_positions = any(user.args[1] == 1 for user in call.node.users)
    return peaks, _find_peaks(x, peaks, spans) if wants_positions else None


@rule(
    """max_pool2d_with_indices_backward max_pool3d_with_indices_backward
    adaptive_max_pool2d_backward adaptive_max_pool3d_backward"""
)
def _max_pool_backward(call: Call, gradient: Tensor, x: Tensor, *rest: Any) -> Tensor:
    rank = 3 if "3d" in str(call.node.target) else 2

    def by_plane(y: Tensor) -> Tensor:
        return y.reshape(math.prod(y.shape[:-rank]), math.prod(y.shape[-rank:]))

    total = plait.zeros_like(by_plane(widen(x)))
    key = plait.arange(len(total))[:, None], by_plane(rest[-1])
    return total.at[key].add(by_plane(widen(gradient))).reshape(x.shape)


@rule("avg_pool2d avg_pool3d", applies=lambda node: node.meta["val"].is_floating_point())
def _average_pool(
    call: Call,
    x: Tensor,
    window: Sizes,
    stride: Sizes = (),
    padding: Any = 0,
    ceil_mode: bool = False,
    count_include_pad: bool = True,
    divisor_override: int | None = None,
) -> Tensor:
    spans = _spans(call, x, window, stride, padding, 1, ceil_mode)
    padded = plait.pad(widen(x), [(0, 0)] * (x.ndim - len(spans)) + [span.edges for span in spans])
    sizes = [span.window for span in spans]
    means = plait.avg_pool(padded, sizes, [span.stride for span in spans])
    if divisor_override:
        return means * (math.prod(sizes) / divisor_override)
    for dim, span in enumerate(spans):
        margin = span.padding if count_include_pad else 0
        if max(span.edges) > margin:
            ends = plait.minimum(span.starts() + span.window, span.size + margin)
            counted = (ends - plait.maximum(span.starts(), -margin)).astype(means.dtype)
            means = means * along(span.window / counted, dim, len(spans))
    return means


@rule("avg_pool2d_backward avg_pool3d_backward")
def _average_pool_backward(call: Call, gradient: Tensor, x: Tensor, *options: Any) -> Any:
    return _pull_back(lambda x: _average_pool(call, x, *options), x, gradient)


def _overlaps(size: int, count: int) -> tuple[Tensor, Tensor]:
    """With a line cut into both numbers of equal cells: for each of the `count` cells, the first of
    the others that it overlaps, and how many it does."""
    cells = plait.arange(count)
    starts = cells * size // count
    return starts, ((cells + 1) * size + count - 1) // count - starts


def _sum_overlaps(x: Tensor, dim: int, count: int) -> Tensor:
    """Gives a negative `dim` the size `count`, by summing what each new cell overlaps."""
    size = x.shape[dim]
    before, after = x.shape[:dim], x.shape[x.ndim + dim + 1 :]
    if count == 0 or size % count == 0:
        return x.reshape(*before, count, size // max(count, 1), *after).sum(dim)
    starts, lengths = _overlaps(size, count)
    offsets = plait.arange(size // count + 2)
    terms = plait.take(x, plait.minimum(starts[:, None] + offsets, size - 1), dim)
    is_inside = (offsets < lengths[:, None]).reshape(count, -1, *[1] * len(after))
    return plait.where(is_inside, terms, 0).sum(dim)


def _per_overlap(x: Tensor, dim: int, size: int) -> Tensor:
    return x / along(_overlaps(size, x.shape[dim])[1].astype(x.dtype), dim, x.ndim)


@rule("_adaptive_avg_pool2d _adaptive_avg_pool3d")
def _adaptive_pool(call: Call, x: Tensor, shape: Sizes) -> Tensor:
    x = widen(x)
    for dim, count in enumerate(shape, -len(shape)):
        x = _per_overlap(_sum_overlaps(x, dim, count), dim, x.shape[dim])
    return x


@rule("_adaptive_avg_pool2d_backward _adaptive_avg_pool3d_backward")
def _adaptive_pool_backward(call: Call, gradient: Tensor, x: Tensor) -> Tensor:
    gradient = widen(gradient)
    for dim in range(-1, -4 if "3d" in str(call.node.target) else -3, -1):
        gradient = _sum_overlaps(_per_overlap(gradient, dim, x.shape[dim]), dim, x.shape[dim])
    return gradient


@rule("adaptive_max_pool2d adaptive_max_pool3d")
def _adaptive_max_pool(call: Call, x: Tensor, shape: Sizes) -> tuple[Tensor, Tensor]:
    rank, plane = len(shape), math.prod(x.shape[-len(shape) :])
    elements, positions = x, plait.arange(plane).reshape(x.shape[-rank:])
    for dim, count in enumerate(shape, -rank):
        size = x.shape[dim]
        if count == 0 or size % count == 0:
            cells = count, size // max(count, 1)
            elements, positions = (
                y.reshape(*y.shape[:dim], *cells, *y.shape[y.ndim + dim + 1 :])
                for y in (elements, positions)
            )
            continue
        # A short window repeats its last element.
        starts, lengths = _overlaps(size, count)
        key = starts[:, None] + plait.minimum(plait.arange(size // count + 2), lengths[:, None] - 1)
        elements, positions = (plait.take(y, key, dim) for y in (elements, positions))
    peaks = elements.max(list(range(1 - 2 * rank, 0, 2)), keepdims=True)
    return peaks.reshape(*x.shape[:-rank], *shape), _locate(peaks, elements, positions, plane)
