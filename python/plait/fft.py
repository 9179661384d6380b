"""Discrete Fourier transforms, as in numpy.fft. They keep the precision of their operands.

`n` or `s` cuts the signal or pads it with zeros. `norm` says which direction divides by the number
of points: "backward", "forward", or both by its root with "ortho".
"""

import math
from collections.abc import Callable, Sequence
from typing import Literal

from numpy.typing import DTypeLike

from plait import _core
from plait._core import Tensor
from plait._dtypes import Operand, check_device

Norm = Literal["backward", "ortho", "forward"] | None
Sizes = Sequence[int] | None

_POWERS = {None: 0, "backward": 0, "ortho": 0.5, "forward": 1}


def _transform(
    function: Callable[[Tensor, list[int], list[int]], Tensor],
    operand: Operand,
    lengths: Sizes,
    axes: Sizes,
    norm: Norm,
) -> Tensor:
    if norm not in _POWERS:
        raise ValueError(f'norm must be "backward", "ortho" or "forward", not {norm!r}')
    x = _core.tensor(operand)
    if axes is None:
        axes = range(-len(lengths), 0) if lengths else range(x.ndim)
    y = function(x, list(axes), list(lengths or ()))
    power = _POWERS[norm]
    if not power:
        return y
    if function in (_core._ifftn, _core._irfftn):
        return y * float(math.prod(y.shape[axis] for axis in axes) ** power)
    return y / float(math.prod(lengths or [x.shape[axis] for axis in axes]) ** power)


def fftn(x: Operand, s: Sizes = None, axes: Sizes = None, norm: Norm = None) -> Tensor:
    """The transform along several axes, by default all."""
    return _transform(_core._fftn, x, s, axes, norm)


def ifftn(x: Operand, s: Sizes = None, axes: Sizes = None, norm: Norm = None) -> Tensor:
    """The inverse of fftn."""
    return _transform(_core._ifftn, x, s, axes, norm)


def rfftn(x: Operand, s: Sizes = None, axes: Sizes = None, norm: Norm = None) -> Tensor:
    """The transform of a real signal. The last of the axes keeps its first n // 2 + 1 terms."""
    return _transform(_core._rfftn, x, s, axes, norm)


def irfftn(x: Operand, s: Sizes = None, axes: Sizes = None, norm: Norm = None) -> Tensor:
    """The inverse of rfftn. Without `s`, the last length is taken to be even."""
    return _transform(_core._irfftn, x, s, axes, norm)


def fft2(x: Operand, s: Sizes = None, axes: Sizes = (-2, -1), norm: Norm = None) -> Tensor:
    """The transform along two axes."""
    return fftn(x, s, axes, norm)


def ifft2(x: Operand, s: Sizes = None, axes: Sizes = (-2, -1), norm: Norm = None) -> Tensor:
    """The inverse of fft2."""
    return ifftn(x, s, axes, norm)


def rfft2(x: Operand, s: Sizes = None, axes: Sizes = (-2, -1), norm: Norm = None) -> Tensor:
    """The transform of a real signal along two axes."""
    return rfftn(x, s, axes, norm)


def irfft2(x: Operand, s: Sizes = None, axes: Sizes = (-2, -1), norm: Norm = None) -> Tensor:
    """The inverse of rfft2."""
    return irfftn(x, s, axes, norm)


def fft(x: Operand, n: int | None = None, axis: int = -1, norm: Norm = None) -> Tensor:
    """The transform along one axis."""
    return fftn(x, None if n is None else [n], [axis], norm)


def ifft(x: Operand, n: int | None = None, axis: int = -1, norm: Norm = None) -> Tensor:
    """The inverse of fft."""
    return ifftn(x, None if n is None else [n], [axis], norm)


def rfft(x: Operand, n: int | None = None, axis: int = -1, norm: Norm = None) -> Tensor:
    """The first n // 2 + 1 terms of a real signal's transform."""
    return rfftn(x, None if n is None else [n], [axis], norm)


def irfft(x: Operand, n: int | None = None, axis: int = -1, norm: Norm = None) -> Tensor:
    """The inverse of rfft. Without `n`, the length is taken to be even."""
    return irfftn(x, None if n is None else [n], [axis], norm)


def _opposite(norm: Norm) -> Norm:
    return "forward" if norm in (None, "backward") else "backward" if norm == "forward" else norm


def hfft(x: Operand, n: int | None = None, axis: int = -1, norm: Norm = None) -> Tensor:
    """The real transform of a Hermitian signal, given its first half."""
    return irfft(_core.conj(x), n, axis, _opposite(norm))


def ihfft(x: Operand, n: int | None = None, axis: int = -1, norm: Norm = None) -> Tensor:
    """The inverse of hfft."""
    return rfft(x, n, axis, _opposite(norm)).conj()


def _frequencies(
    terms: Tensor, period: float, dtype: DTypeLike | None, device: str | None
) -> Tensor:
    check_device(device)
    return (terms.astype("float64") / period).astype("float32" if dtype is None else dtype)


def fftfreq(
    n: int, d: float = 1.0, *, dtype: DTypeLike | None = None, device: str | None = None
) -> Tensor:
    """The frequency of each term of fft, for samples that lie `d` apart."""
    return _frequencies((_core.arange(n) + n // 2) % n - n // 2, n * d, dtype, device)


def rfftfreq(
    n: int, d: float = 1.0, *, dtype: DTypeLike | None = None, device: str | None = None
) -> Tensor:
    """The frequency of each term of rfft."""
    return _frequencies(_core.arange(n // 2 + 1), n * d, dtype, device)


def _shift(operand: Operand, axes: int | Sizes, direction: int) -> Tensor:
    x = _core.tensor(operand)
    for axis in range(x.ndim) if axes is None else [axes] if isinstance(axes, int) else axes:
        x = _core.roll(x, direction * (x.shape[axis] // 2), axis)
    return x


def fftshift(x: Operand, axes: int | Sizes = None) -> Tensor:
    """Moves the term of frequency zero to the middle."""
    return _shift(x, axes, 1)


def ifftshift(x: Operand, axes: int | Sizes = None) -> Tensor:
    """The inverse of fftshift."""
    return _shift(x, axes, -1)
