"""Sums, extremes, norms, running results, orders and matrix products."""

import math
from collections.abc import Callable, Sequence
from typing import Any

import plait
from plait import Tensor
from plait.torch._ops.rules import Call, cast, has_dimensions, rule, wide, widen

Dims = int | Sequence[int] | None


def _axes(x: Tensor, dim: Dims) -> list[int]:
    """No dimensions mean all, and a scalar has none to name."""
    dims = [dim] if isinstance(dim, int) else dim
    return list(dims if dims and x.ndim else range(x.ndim))


def _register(names: str, function: Callable[..., Tensor]) -> None:
    @rule(names)
    def record(call: Call, x: Tensor, dim: Dims = None, keepdim: bool = False, **_: Any) -> Tensor:
        return function(widen(cast(x, call.dtype)), _axes(x, dim), keepdims=keepdim)


_register("sum.default sum.dim_IntList", plait.sum)
_register("mean.default mean.dim", plait.mean)
_register("prod.default prod.dim_int", plait.prod)
_register("amax max.default", plait.max)
_register("amin min.default", plait.min)


@rule("any.default any.dim any.dims")
def _any(call: Call, x: Tensor, dim: Dims = None, keepdim: bool = False) -> Tensor:
    return plait.any(x != 0, [] if dim == [] else _axes(x, dim), keepdims=keepdim)


def _register_extreme(name: str) -> None:
    @rule(f"arg{name}")
    def position(call: Call, x: Tensor, dim: int | None = None, keepdim: bool = False) -> Any:
        return getattr(x, f"arg{name}")(dim if x.ndim else None, keepdims=keepdim)

    @rule(f"{name}.dim")
    def both(call: Call, x: Tensor, dim: int, keepdim: bool = False) -> tuple[Tensor, Tensor]:
        return getattr(x, name)(_axes(x, dim), keepdims=keepdim), position(call, x, dim, keepdim)


_register_extreme("max")
_register_extreme("min")


@rule("var_mean.correction")
def _variance_and_mean(
    call: Call, x: Tensor, dim: Dims = None, correction: float | None = None, keepdim: bool = False
) -> tuple[Tensor, Tensor]:
    # As in PyTorch: squares leave the range of float32 long before a deviation does.
    x, axes = x.astype("float64"), _axes(x, dim)
    squares = plait.square(x - x.mean(axes, keepdims=True)).sum(axes, keepdims=keepdim)
    count = math.prod(x.shape[axis] for axis in axes) - (1 if correction is None else correction)
    return squares / float(max(count, 0)), x.mean(axes, keepdims=keepdim)


@rule("var.correction")
def _variance(*args: Any, **options: Any) -> Tensor:
    return _variance_and_mean(*args, **options)[0]


@rule("std_mean.correction")
def _deviation_and_mean(*args: Any, **options: Any) -> tuple[Tensor, Tensor]:
    variance, mean = _variance_and_mean(*args, **options)
    return plait.sqrt(variance), mean


@rule("std.correction")
def _deviation(*args: Any, **options: Any) -> Tensor:
    return _deviation_and_mean(*args, **options)[0]


@rule("native_layer_norm")
def _layer_norm(
    call: Call, x: Tensor, shape: Sequence[int], scale: Any, shift: Any, epsilon: float
) -> tuple[Tensor, Tensor, Tensor]:
    x, axes = widen(x), list(range(x.ndim - len(shape), x.ndim))
    mean = x.mean(axes, keepdims=True)
    centered = x - mean
    factor = plait.inverse_rms(centered, axes, epsilon)
    y = centered * factor
    y = y if scale is None else y * scale
    return y if shift is None else y + shift, mean, factor


@rule("_softmax")
def _softmax(call: Call, x: Tensor, dim: int, half_to_float: bool) -> Tensor:
    return plait.softmax(widen(x), _axes(x, dim))


@rule("_log_softmax")
def _log_softmax(call: Call, x: Tensor, dim: int, half_to_float: bool) -> Tensor:
    return plait.log_softmax(widen(x), _axes(x, dim))


def _register_running(name: str) -> None:
    @rule(f"{name}.default")
    def record(call: Call, x: Tensor, dim: int, **_: object) -> Any:
        return getattr(widen(cast(x, call.dtype)), name)(dim) if x.ndim else x


_register_running("cumsum")
_register_running("cumprod")


@rule("sort.default sort.stable", applies=has_dimensions)
def _sort(
    call: Call, x: Tensor, dim: int = -1, descending: bool = False, stable: bool | None = None
) -> tuple[Tensor, Tensor]:
    order = x.argsort(dim, descending=descending)
    return plait.take_along_axis(x, order, dim), order


@rule("topk", applies=has_dimensions)
def _top_k(
    call: Call, x: Tensor, k: int, dim: int = -1, largest: bool = True, sorted: bool = True
) -> list[Tensor]:
    order = plait.split(x.argsort(dim, descending=largest), [k], dim)[0]
    return [plait.take_along_axis(x, order, dim), order]


@rule("mm.default bmm.default")
def _product(call: Call, x: Tensor, y: Tensor) -> Tensor:
    return x @ y


@rule("addmm.default baddbmm.default")
def _add_product(
    call: Call, bias: Tensor, x: Tensor, y: Tensor, beta: Any = 1, alpha: Any = 1
) -> Tensor:
    dtype = wide(call.dtype)
    product = widen(x) @ widen(y)
    # What is scaled by 0 is not read, NaNs and all. Of the factors, that holds only where PyTorch
    # calls BLAS, which has no 16-bit floats.
    if alpha == 0 and dtype == call.dtype:
        product = plait.zeros_like(product)
    elif alpha != 1:
        product = product * cast(alpha, dtype)
    if beta == 0:
        return product
    return product + (bias if beta == 1 else bias * cast(beta, dtype))
