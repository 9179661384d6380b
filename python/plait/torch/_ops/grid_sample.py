"""Reads of an image or a volume at fractional positions, and their gradients."""

import itertools
import math

import plait
from plait import Tensor
from plait.torch._ops.resampling import cubic_weight
from plait.torch._ops.rules import Call, rule, widen

_LINEAR, _NEAREST, _CUBIC = range(3)
_ZEROS, _BORDER, _REFLECTION = range(3)


def _bring_inside(place: Tensor, size: int, padding: int, aligns: bool) -> Tensor:
    if padding == _REFLECTION:
        low, span = (0.0, size - 1) if aligns else (-0.5, size)
        distance = abs(place - low) % (2 * span)
        place = (
            plait.where(distance < span, distance, 2 * span - distance) + low if span else place * 0
        )
    if padding == _ZEROS:
        return place
    return plait.where(place <= 0, 0, plait.where(place >= size - 1, size - 1, place))


def _taps(
    place: Tensor, size: int, mode: int, padding: int, aligns: bool
) -> list[tuple[Tensor, Tensor]]:
    """Along one dimension, the positions that are read and their weights."""
    # The product is rounded by itself, as in PyTorch. A fused one could choose another neighbour.
    scaled = ((place + 1).astype("float64") * (size - aligns)).astype(place.dtype)
    place = scaled / 2 if aligns else (scaled - 1) / 2
    place = place if mode == _CUBIC else _bring_inside(place, size, padding, aligns)
    first = plait.floor(place)
    if mode == _NEAREST:
        taps = [(plait.round(place), plait.ones_like(place))]
    elif mode == _LINEAR:
        taps = [(first, first + 1 - place), (first + 1, place - first)]
    else:
        taps = [
            (_bring_inside(first + k, size, padding, aligns), cubic_weight(abs(place - first - k)))
            for k in (-1, 0, 1, 2)
        ]
    return [
        (plait.clip(at.astype("int64"), 0, size - 1), plait.where((at >= 0) & (at < size), w, 0))
        for at, w in taps
    ]


@rule("grid_sampler_2d grid_sampler_3d")
def _sample(call: Call, x: Tensor, grid: Tensor, mode: int, padding: int, aligns: bool) -> Tensor:
    sizes, points = x.shape[2:], math.prod(grid.shape[1:-1])
    planes = widen(x).reshape(*x.shape[:2], math.prod(sizes))
    places = widen(grid).reshape(len(x), 1, points, len(sizes))
    # A grid lists the innermost coordinate first.
    lines = [_taps(places[..., -1 - d], n, mode, padding, aligns) for d, n in enumerate(sizes)]
    total = plait.zeros((), planes.dtype)
    for corner in itertools.product(*lines):
        position, share = corner[0]
        for (index, weight), size in zip(corner[1:], sizes[1:], strict=True):
            position, share = position * size + index, share * weight
        total = total + plait.take_along_axis(planes, position, 2) * share
    return total.reshape(*x.shape[:2], *grid.shape[1:-1])


@rule("grid_sampler_2d_backward grid_sampler_3d_backward")
def _sample_backward(
    call: Call,
    gradient: Tensor,
    x: Tensor,
    grid: Tensor,
    mode: int,
    padding: int,
    aligns: bool,
    _: object,
) -> list[Tensor]:
    def objective(pair: list[Tensor]) -> Tensor:
        return (_sample(call, pair[0], pair[1], mode, padding, aligns) * gradient).sum()

    gradients: list[Tensor] = plait.grad(objective)([widen(x), widen(grid)])
    return gradients
