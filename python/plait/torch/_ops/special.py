"""Special functions, and the functions that take a float apart."""

import math
from collections.abc import Callable
from typing import Any

import numpy

import plait
from plait import Tensor
from plait.torch._ops.elementwise import register
from plait.torch._ops.rules import Call, cast, is_float, rule, wide


def _bits(x: Tensor) -> Tensor:
    return plait.bitcast(x, f"int{8 * x.dtype.itemsize}")


def _sign_bit(x: Tensor) -> Tensor:
    return (_bits(x) if is_float(x.dtype) else x) < 0


def _digamma(x: Tensor) -> Tensor:
    """PyTorch gives the pole at zero an infinity, of the opposite sign."""
    return plait.where(x == 0, -1 / x, plait.digamma(x))


def _hypotenuse(x: Tensor, y: Tensor) -> Tensor:
    return abs(plait.make_complex(x, y))


def _unscaled(scaled: Callable[[Tensor], Tensor]) -> Callable[[Tensor], Tensor]:
    """The exponential comes in two halves, since it overflows before the product does."""
    return lambda x: scaled(x) * plait.exp(abs(x) / 2) * plait.exp(abs(x) / 2)


def _scaled_erfc(x: Tensor) -> Tensor:
    """exp(x^2) erfc(x). Where the factors leave their range, an asymptotic series takes over."""
    x = x.astype("float64")
    series, step = plait.ones_like(x), -0.5 / (x * x)
    for odd in range(15, 0, -2):
        series = 1 + odd * step * series
    return plait.where(x < 20, plait.exp(x * x) * plait.erfc(x), series / (x * math.sqrt(math.pi)))


def _normal_quantile(p: Tensor) -> Tensor:
    """Newton's method on log(erfc) mends the tails, where 2p - 1 has lost its digits."""
    tail = 2 * plait.minimum(p, 1 - p).astype("float64")
    x = plait.where(tail > 1e-10, plait.erfinv(1 - tail), plait.sqrt(-plait.log(tail)))
    for _ in range(4):
        scaled = _scaled_erfc(x)
        x = x + (plait.log(scaled / tail) - x * x) * scaled * (math.sqrt(math.pi) / 2)
    x = plait.where(tail == 0, math.inf, x) * math.sqrt(2)
    return plait.where(p < 0.5, -x, x)


_FUNCTIONS: dict[str, Callable[..., Tensor]] = {
    "erfc": plait.erfc,
    "erfinv": plait.erfinv,
    "lgamma": plait.lgamma,
    "digamma": _digamma,
    "special_i0e": plait.i0e,
    "special_i1e": plait.i1e,
    "i0 special_modified_bessel_i0": _unscaled(plait.i0e),
    "special_i1 special_modified_bessel_i1": _unscaled(plait.i1e),
    "special_zeta": plait.zeta,
    "special_erfcx": _scaled_erfc,
    "special_ndtri": _normal_quantile,
    "special_spherical_bessel_j0": lambda x: plait.where(
        x == 0, 1, plait.where(plait.isinf(x), 0, plait.sin(x) / x)
    ),
    "hypot": _hypotenuse,
    "copysign": lambda x, y: plait.where(_sign_bit(y), -abs(x), abs(x)),
    "fmax": lambda x, y: plait.where((x > y) | (y != y), x, y),
    "fmin": lambda x, y: plait.where((x < y) | (y != y), x, y),
    "lerp": lambda x, y, w: plait.where(abs(w) < 0.5, x + w * (y - x), y - (y - x) * (1 - w)),
}
for _names, _function in _FUNCTIONS.items():
    register(_names, _function)


@rule("polygamma")
def _polygamma(call: Call, order: int, x: Tensor) -> Tensor:
    x = cast(x, wide(call.dtype))
    return plait.polygamma(order, x) if order else _digamma(x)


@rule("signbit")
def _is_signed(call: Call, x: Tensor) -> Tensor:
    return _sign_bit(x)


@rule("nextafter")
def _next_after(call: Call, start: Tensor, goal: Tensor) -> Tensor:
    x, y = cast(start, call.dtype), cast(goal, call.dtype)
    start = plait.where(x == 0, y * 0, x)
    start = plait.where(plait.isnan(start), plait.where(y < 0, -abs(x), abs(x)), start)
    grows = (x == 0) | ((x < y) == (x > 0))
    moved = plait.bitcast(plait.where(grows, _bits(start) + 1, _bits(start) - 1), x.dtype)
    return plait.where(plait.isnan(x) | plait.isnan(y), math.nan, plait.where(x == y, y, moved))


@rule("frexp.Tensor")
def _take_apart(call: Call, value: Tensor) -> tuple[Tensor, Tensor]:
    x, facts = value.astype("float64"), numpy.finfo("float64")
    is_subnormal, is_plain = abs(x) < float(facts.tiny), plait.isfinite(x) & (x != 0)
    bits = _bits(plait.where(is_subnormal, x * 2.0**64, x))
    exponent = (bits >> facts.nmant & 0x7FF) - 1022
    mantissa = plait.bitcast(bits - (exponent << facts.nmant), "float64")
    exponent = plait.where(is_subnormal, exponent - 64, exponent)
    return plait.where(is_plain, mantissa, x), plait.where(is_plain, exponent, 0)


Recurrence = Callable[[Tensor, Tensor, Tensor, Tensor], Tensor]


def _register_polynomial(name: str, first: Callable[[Tensor], Tensor], step: Recurrence) -> None:
    """`first` is the polynomial of degree 1. `step` gives that of degree k + 1, from x, k, and the
    two before it."""

    def evaluate(x: Tensor, degree: Tensor) -> Tensor:
        x, degree = x + plait.zeros_like(degree), plait.trunc(degree) + plait.zeros_like(x)
        x = 2 * x - 1 if name.startswith("shifted") else x

        def is_unfinished(state: tuple[Tensor, ...]) -> Tensor:
            return (state[0] < degree) & ~plait.isnan(state[2]) & plait.isfinite(degree)

        def advance(state: tuple[Tensor, ...]) -> tuple[Tensor, ...]:
            k, older, old = state
            new = step(x, k.astype(x.dtype), older, old)
            return k + 1, old, plait.where(is_unfinished(state), new, old)

        start = plait.ones((), "int64"), plait.ones_like(x), first(x)
        value = plait.while_loop(lambda state: is_unfinished(state).any(), advance, start)[2]
        return plait.where(degree < 0, 0, plait.where(degree == 0, 1, value))

    register(f"special_{name}", evaluate)


def _chebyshev(x: Tensor, k: Tensor, older: Tensor, old: Tensor) -> Tensor:
    return 2 * x * old - older


_CHEBYSHEV: dict[str, Any] = {
    "t": lambda x: x,
    "u": lambda x: 2 * x,
    "v": lambda x: 2 * x - 1,
    "w": lambda x: 2 * x + 1,
}
for _kind, _first in _CHEBYSHEV.items():
    _register_polynomial(f"chebyshev_polynomial_{_kind}", _first, _chebyshev)
    _register_polynomial(f"shifted_chebyshev_polynomial_{_kind}", _first, _chebyshev)
_register_polynomial(
    "hermite_polynomial_h", lambda x: 2 * x, lambda x, k, p, q: 2 * (x * q - k * p)
)
_register_polynomial("hermite_polynomial_he", lambda x: x, lambda x, k, p, q: x * q - k * p)
_register_polynomial(
    "laguerre_polynomial_l",
    lambda x: 1 - x,
    lambda x, k, p, q: ((2 * k + 1 - x) * q - k * p) / (k + 1),
)
_register_polynomial(
    "legendre_polynomial_p", lambda x: x, lambda x, k, p, q: ((2 * k + 1) * x * q - k * p) / (k + 1)
)
