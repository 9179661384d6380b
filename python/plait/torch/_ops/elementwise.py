"""Ops on single elements. Their operands are first cast to the type that PyTorch computes in."""

from collections.abc import Callable
from typing import Any

import torch
from torch.fx import Node

import plait
from plait import Tensor
from plait.torch._exchange import DTYPES
from plait.torch._ops.rules import Call, cast, is_float, rule, wide, widen


def _operand(call: Call, x: Any) -> Tensor:
    """PyTorch rounds an operand to the result's type, even if it then computes in a wider one."""
    return widen(cast(x, call.dtype))


def _factor(call: Call, x: Any) -> Tensor:
    """The second operand of a product or a quotient, which keeps its precision if it is single."""
    return cast(x, wide(call.dtype)) if _is_single(x) else _operand(call, x)


def _is_single(x: Any) -> bool:
    return not isinstance(x, Tensor) or x.size == 1


def register(names: str, function: Callable[..., Tensor]) -> None:
    """`function` gets its positional arguments as tensors, and the others as they are."""

    @rule(names, freezes=True)
    def record(call: Call, *operands: Any, **options: Any) -> Tensor:
        return function(*(x if x is None else _operand(call, x) for x in operands), **options)


def _register_test(names: str, function: Callable[..., Tensor]) -> None:
    @rule(names, freezes=True)
    def record(call: Call, *operands: Any) -> Tensor:
        examples = [x.meta["val"] if isinstance(x, Node) else x for x in call.node.args]
        # The examples of numbers may be symbols.
        known = [e if isinstance(x, Tensor) else x for x, e in zip(operands, examples, strict=True)]
        dtype = DTYPES[torch.result_type(known[0], known[-1])]
        return function(*(cast(x, dtype) for x in operands))


def real_sign(x: Tensor) -> Tensor:
    """To PyTorch, the sign of NaN is 0."""
    return x if x.dtype == bool else (x > 0).astype(x.dtype) - (x < 0)


def _clamp(x: Tensor, min: Any = None, max: Any = None) -> Tensor:
    x = x if min is None else plait.maximum(x, cast(min, x.dtype))
    return x if max is None else plait.minimum(x, cast(max, x.dtype))


_SAME_NAME = """ceil floor trunc reciprocal sqrt rsqrt exp exp2 expm1 log log2 log10 log1p
    sin cos tan sinh cosh tanh erf relu sigmoid silu maximum minimum bitwise_and
    bitwise_or bitwise_xor logical_not logical_and logical_or logical_xor"""
_OTHERS: dict[str, Callable[..., Tensor]] = {
    "neg": plait.negative,
    "sign": real_sign,
    "round.default": plait.round,
    "clamp": _clamp,
    "asin": plait.arcsin,
    "acos": plait.arccos,
    "atan": plait.arctan,
    "atan2": plait.arctan2,
    "asinh": plait.arcsinh,
    "acosh": plait.arccosh,
    "atanh": plait.arctanh,
    "bitwise_not": plait.invert,
    "bitwise_left_shift __lshift__": plait.left_shift,
    "bitwise_right_shift __rshift__": plait.right_shift,
    "gelu": lambda x, approximate="none": plait.gelu(x, approximate == "tanh"),
}
_TESTS: dict[str, Callable[..., Tensor]] = {
    "eq": plait.equal,
    "ne": plait.not_equal,
    "lt": plait.less,
    "le": plait.less_equal,
    "gt": plait.greater,
    "ge": plait.greater_equal,
    "isnan": plait.isnan,
    "isinf": plait.isinf,
}

for _names, _function in ({n: getattr(plait, n) for n in _SAME_NAME.split()} | _OTHERS).items():
    register(_names, _function)
for _names, _function in _TESTS.items():
    _register_test(_names, _function)


def _scaled(call: Call, x: Any, alpha: Any) -> Tensor:
    return _operand(call, x) if alpha == 1 else _operand(call, x) * _operand(call, alpha)


@rule("add", freezes=True)
def _add(call: Call, x: Any, y: Any, alpha: Any = 1) -> Tensor:
    return _operand(call, x) + _scaled(call, y, alpha)


@rule("sub", freezes=True)
def _subtract(call: Call, x: Any, y: Any, alpha: Any = 1) -> Tensor:
    return _operand(call, x) - _scaled(call, y, alpha)


@rule("mul", freezes=True)
def _multiply(call: Call, x: Any, y: Any) -> Tensor:
    return _operand(call, x) * _factor(call, y)


def _check_divisor(call: Call, x: Tensor, y: Tensor) -> None:
    if not is_float(y.dtype) and x.size:
        call.raise_if(y == 0, RuntimeError, "ZeroDivisionError")


def _was_rounded_down(x: Tensor, y: Tensor) -> Tensor:
    """Whether `x // y`, of integers, lies below the quotient that is rounded toward zero."""
    return (x % y != 0) & ((x < 0) != (y < 0))


@rule("div", freezes=True)
def _divide(call: Call, dividend: Any, divisor: Any, rounding_mode: str | None = None) -> Tensor:
    x, y = _operand(call, dividend), _factor(call, divisor)
    _check_divisor(call, x, y)
    if rounding_mode is None:
        return x / y
    if rounding_mode == "floor":
        return x // y
    if is_float(x.dtype):
        return plait.trunc(x / y if _is_single(y) else _operand(call, x / y))
    return x // y + _was_rounded_down(x, y)


@rule("remainder", freezes=True)
def _remainder(call: Call, dividend: Any, divisor: Any) -> Tensor:
    x, y = _operand(call, dividend), _operand(call, divisor)
    _check_divisor(call, x, y)
    return x % y


@rule("fmod", freezes=True)
def _fmod(call: Call, dividend: Any, divisor: Any) -> Tensor:
    x, y = _operand(call, dividend), _operand(call, divisor)
    _check_divisor(call, x, y)
    if is_float(x.dtype):
        return x % plait.where(x < 0, -abs(y), abs(y))
    return x % y - plait.where(_was_rounded_down(x, y), y, 0)


@rule("pow", freezes=True)
def _power(call: Call, x: Any, exponent: Any) -> Tensor:
    base = _operand(call, x)
    if not isinstance(exponent, Tensor):
        if not is_float(base.dtype) and exponent < 0:
            raise RuntimeError(f"{call.node.target}: an integer has no negative powers")
        shortcuts: dict[float, Callable[[], Tensor]] = {
            2: lambda: base * base,
            3: lambda: base * base * base,
            0.5: lambda: plait.sqrt(base),
            -0.5: lambda: plait.rsqrt(base),
        }
        if exponent in shortcuts:
            return shortcuts[exponent]()
    return base ** _operand(call, exponent)


@rule("where.self", freezes=True)
def _where(call: Call, condition: Tensor, x: Any, y: Any) -> Tensor:
    return plait.where(condition, cast(x, call.dtype), cast(y, call.dtype))
