"""Functions of each element that look at the sign, the spacing or the special values of floats."""

import math

from plait import _core
from plait._core import Tensor
from plait._dtypes import Operand, finfo, isdtype


def _as_real_floats(name: str, x: Operand, y: Operand) -> tuple[Tensor, Tensor]:
    """Both in the type that a function of two floats, such as arctan2, gives."""
    x, y = _core.positive(x), _core.positive(y)
    if isdtype(x.dtype, "complex floating") or isdtype(y.dtype, "complex floating"):
        raise ValueError(f"{name}: not defined for complex numbers")
    dtype = _core.arctan2(x, y).dtype
    return x.astype(dtype), y.astype(dtype)


def _bits(x: Tensor) -> Tensor:
    return _core.stop_gradient(x).bitcast(f"int{finfo(x).bits}")


def signbit(x: Operand, /) -> Tensor:
    """Whether the sign bit of each element is set, as it is for -0.0."""
    x = _as_real_floats("signbit", x, x)[0]
    return _bits(x if finfo(x).bits >= 16 else x.astype("float32")) < 0


def copysign(x1: Operand, x2: Operand, /) -> Tensor:
    """The magnitude of x1 with the sign of x2."""
    size, sign = _as_real_floats("copysign", x1, x2)
    return _core.where(signbit(size) == signbit(sign), size, -size)


def hypot(x1: Operand, x2: Operand, /) -> Tensor:
    """sqrt(x1 ** 2 + x2 ** 2), without overflow or underflow on the way."""
    x, y = _as_real_floats("hypot", x1, x2)
    return abs(_core.make_complex(x, y)).astype(x.dtype)


def nextafter(x1: Operand, x2: Operand, /) -> Tensor:
    """The float next to x1 in the direction of x2. It has no gradient."""
    x, goal = map(_core.stop_gradient, _as_real_floats("nextafter", x1, x2))
    if finfo(x).bits < 16:
        raise ValueError(f"nextafter: needs floats of at least 16 bits, not {x.dtype}")
    # The bits of a float count up with its magnitude, from a zero of either sign.
    bits = _bits(_core.where(x == 0, copysign(x, goal), x))
    grows = (x == 0) | ((x < goal) == (x > 0))
    moved = _core.where(grows, bits + 1, bits - 1).bitcast(x.dtype)
    is_nan = _core.isnan(x) | _core.isnan(goal)
    return _core.where(is_nan, math.nan, _core.where(x == goal, goal, moved))


def nan_to_num(
    x: Operand, *, nan: float = 0.0, posinf: float | None = None, neginf: float | None = None
) -> Tensor:
    """Replaces NaN and the infinities, by default with 0 and with the type's extremes."""
    x = _core.tensor(x)
    if isdtype(x.dtype, "complex floating"):
        parts = (nan_to_num(p, nan=nan, posinf=posinf, neginf=neginf) for p in (x.real, x.imag))
        return _core.make_complex(*parts)
    if not isdtype(x.dtype, "real floating"):
        return x
    limits = finfo(x)
    high, low = limits.max if posinf is None else posinf, limits.min if neginf is None else neginf
    bounded = _core.where(_core.isinf(x), _core.where(x > 0, _core.full_like(x, high), low), x)
    return _core.where(_core.isnan(x), nan, bounded)


def isclose(
    a: Operand, b: Operand, rtol: float = 1e-5, atol: float = 1e-8, equal_nan: bool = False
) -> Tensor:
    """Whether abs(a - b) <= atol + rtol * abs(b), for each pair of elements."""
    x, y = _core.positive(a), _core.positive(b)
    # A difference of integers could wrap around, and the tolerance could vanish in narrow floats.
    dtype = _core.promote_types(_core._promote([x, y]), "float32")
    wide_x, wide_y = x.astype(dtype), y.astype(dtype)
    is_near = (abs(wide_x - wide_y) <= atol + rtol * abs(wide_y)) & _core.isfinite(y) | (x == y)
    return is_near | (_core.isnan(x) & _core.isnan(y)) if equal_nan else is_near


def allclose(
    a: Operand, b: Operand, rtol: float = 1e-5, atol: float = 1e-8, equal_nan: bool = False
) -> Tensor:
    """Whether isclose holds for every pair of elements, as a lazy boolean scalar."""
    return isclose(a, b, rtol, atol, equal_nan).all()
