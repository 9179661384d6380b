"""Linear algebra, as in numpy.linalg, on real or complex matrices in the last two dimensions.

A matrix that is singular, not positive definite or not finite gives NaN or infinity, and no error.
"""

import math
from typing import Literal, NamedTuple

import numpy
from numpy.typing import DTypeLike

from plait import _core
from plait._core import (
    Tensor,
    matmul as matmul,
    outer as outer,
    tensordot as tensordot,
    vector_norm as vector_norm,
)
from plait._dtypes import Operand
from plait._shapes import as_matrices, diagonal as diagonal, matrix_transpose as matrix_transpose
from plait._sums import vecdot as vecdot, vectors_last


class EigResult(NamedTuple):
    eigenvalues: Tensor
    eigenvectors: Tensor


class LUResult(NamedTuple):
    LU: Tensor
    pivots: Tensor


class QRResult(NamedTuple):
    Q: Tensor
    R: Tensor


class SlogdetResult(NamedTuple):
    sign: Tensor
    logabsdet: Tensor


class SVDResult(NamedTuple):
    U: Tensor
    S: Tensor
    Vh: Tensor


def _adjoint(a: Operand) -> Tensor:
    return _core.conj(a).mT


def trace(x: Operand, /, *, offset: int = 0, dtype: DTypeLike | None = None) -> Tensor:
    """The sum of a diagonal of each matrix. A positive offset is above the main one."""
    return diagonal(as_matrices("trace", x), offset=offset).sum(-1, dtype=dtype)


def cross(x1: Operand, x2: Operand, /, *, axis: int = -1) -> Tensor:
    """The cross products of the vectors of three elements along an axis. Other axes broadcast."""
    x, y = vectors_last("cross", x1, x2, axis)
    if x.shape[-1] != 3:
        raise ValueError(f"cross: needs vectors of 3 elements, not of {x.shape[-1]}")
    turned = x * _core.roll(y, -1, -1) - _core.roll(x, -1, -1) * y
    return _core.moveaxis(_core.roll(turned, -1, -1), -1, axis)


def solve(a: Operand, b: Operand) -> Tensor:
    """The x of a @ x = b. Leading dimensions broadcast, and a `b` of one dimension is a vector."""
    return _core._solve(a, b)


def solve_triangular(
    a: Operand, b: Operand, *, lower: bool = False, unit_diagonal: bool = False, left: bool = True
) -> Tensor:
    """The x of a @ x = b, or without `left` of x @ a = b. Only one triangle of `a` is read."""
    return _core._solve_triangular(a, b, lower, unit_diagonal, not left)


def inv(a: Operand) -> Tensor:
    """The inverse of square matrices."""
    return _core._inv(a)


def cholesky(a: Operand, *, upper: bool = False) -> Tensor:
    """The lower factor of positive definite matrices, or the upper. Only that triangle is read."""
    return _adjoint(_core._cholesky(_adjoint(a))) if upper else _core._cholesky(a)


def lu_factor(a: Operand) -> LUResult:
    """As scipy.linalg.lu_factor: both factors in one matrix, and the row that each step took."""
    return LUResult(*_core._lu_factor(a)[:2])


def det(a: Operand) -> Tensor:
    """The determinant."""
    return _core._det(a)


def slogdet(a: Operand) -> SlogdetResult:
    """The sign of the determinant, and the logarithm of its magnitude."""
    return SlogdetResult(*_core._slogdet(a))


def qr(a: Operand, mode: Literal["reduced", "complete"] = "reduced") -> QRResult:
    """An orthonormal Q and an upper triangular R. A tall matrix's complete ones lack gradients."""
    if mode not in ("reduced", "complete"):
        raise ValueError(f'the mode must be "reduced" or "complete", not {mode!r}')
    return QRResult(*_core._qr(a, mode == "complete"))


def eigh(a: Operand, UPLO: Literal["L", "U"] = "L") -> EigResult:
    """The rising eigenvalues of Hermitian matrices, and their vectors. One triangle is read."""
    if UPLO not in ("L", "U"):
        raise ValueError(f'UPLO must be "L" or "U", not {UPLO!r}')
    return EigResult(*_core._eigh(a if UPLO == "L" else _adjoint(a)))


def eigvalsh(a: Operand, UPLO: Literal["L", "U"] = "L") -> Tensor:
    """The rising eigenvalues of Hermitian matrices."""
    return eigh(a, UPLO).eigenvalues


def eig(a: Operand) -> EigResult:
    """The eigenvalues and right eigenvectors of square matrices. Both are complex."""
    return EigResult(*_core._eig(a))


def eigvals(a: Operand) -> Tensor:
    """The complex eigenvalues of square matrices."""
    return eig(a).eigenvalues


def svd(a: Operand, full_matrices: bool = True) -> SVDResult:
    """The factors of a = U * S @ Vh. With `full_matrices`, the larger one has no gradient."""
    return SVDResult(*_core._svd(a, full_matrices))


def svdvals(a: Operand) -> Tensor:
    """The falling singular values."""
    return _core._svdvals(a)


def _are_significant(a: Operand, values: Tensor, rtol: Operand | None) -> Tensor:
    if rtol is None:
        rtol = max(_core.tensor(a).shape[-2:]) * float(numpy.finfo(values.dtype).eps)
    return values > _core.expand_dims(rtol, -1).astype(values.dtype) * values[..., :1]


def pinv(a: Operand, *, rtol: Operand | None = None) -> Tensor:
    """The pseudo-inverse. Singular values of at most `rtol` times the greatest count as zero."""
    u, values, vh = svd(a, full_matrices=False)
    is_kept = _are_significant(a, values, rtol)
    inverses = is_kept / _core.where(is_kept, values, 1)
    return _adjoint(vh) * inverses[..., None, :] @ _adjoint(u)


def matrix_rank(a: Operand, *, rtol: Operand | None = None) -> Tensor:
    """How many singular values exceed `rtol` times the greatest."""
    return _are_significant(a, svdvals(a), rtol).sum(-1)


def matrix_power(a: Operand, n: int) -> Tensor:
    """The product of `n` copies of square matrices, or of their inverses."""
    base = _core.tensor(a) if n >= 0 else inv(a)
    if base.ndim < 2 or base.shape[-1] != base.shape[-2]:
        raise ValueError(f"matrix_power: needs square matrices, but the shape is {base.shape}")
    if n == 0:
        return _core.broadcast_to(_core.eye(base.shape[-1], dtype=base.dtype), base.shape)
    result = base
    for bit in bin(abs(n))[3:]:
        result = result @ result @ base if bit == "1" else result @ result
    return result


def matrix_norm(a: Operand, *, keepdims: bool = False, ord: float | str = "fro") -> Tensor:
    """The norm of order "fro", "nuc", 1, 2 or inf, or the least value for a negative order."""
    if ord == "fro":
        return vector_norm(a, axis=(-2, -1), keepdims=keepdims)
    if ord == "nuc":
        norm = svdvals(a).sum(-1)
    elif isinstance(ord, str) or abs(ord) not in (1, 2, math.inf):
        raise ValueError(f"matrix_norm: there is no order {ord!r}")
    else:
        sizes = svdvals(a) if abs(ord) == 2 else _core.abs(a).sum(-2 if abs(ord) == 1 else -1)
        norm = sizes.max(-1) if ord > 0 else sizes.min(-1)
    return norm[..., None, None] if keepdims else norm
