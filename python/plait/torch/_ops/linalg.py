"""Factorizations and solves. As in LAPACK, pivots and the place of a failure count from 1."""

from typing import Any

from torch.fx import Node
from torch.fx.experimental.symbolic_shapes import statically_known_true
from torch.linalg import LinAlgError

import plait
from plait import Tensor, _core, linalg
from plait.linalg import _adjoint
from plait.torch._ops.rules import Call, allow_complex, rule


def _diagonal(a: Tensor) -> Tensor:
    steps = plait.arange(min(a.shape[-2:]))
    return a[..., steps, steps]


def _first_zero_pivot(factors: Tensor) -> Tensor:
    is_zero = _diagonal(factors) == 0
    if is_zero.shape[-1] == 0:
        return plait.zeros(is_zero.shape[:-1], "int32")
    return plait.where(is_zero.any(-1), is_zero.argmax(-1) + 1, 0)


def _check_info(call: Call, info: Tensor, checks: bool, cause: str) -> Tensor:
    if checks:
        call.raise_if(info != 0, LinAlgError, cause)
    return info


def _first_indefinite_minor(a: Tensor, factor: Tensor) -> Tensor:
    """Found by bisection, which takes no step if all went well."""
    size = a.shape[-1]
    steps, identity = plait.arange(size), plait.eye(size, dtype=a.dtype)

    def has_failed(factor: Tensor) -> Tensor:
        return plait.isnan(_diagonal(factor).real).any(-1)

    def halve(bounds: tuple[Tensor, Tensor]) -> tuple[Tensor, Tensor]:
        good, bad = bounds
        middle = (good + bad) // 2
        is_inside = plait.maximum(steps[:, None], steps) < middle[..., None, None]
        fails = has_failed(linalg.cholesky(plait.where(is_inside, a, identity)))
        return plait.where(fails, good, middle), plait.where(fails, middle, bad)

    bad = has_failed(factor).astype("int64") * size
    bounds = plait.zeros_like(bad), bad
    found: Tensor = plait.while_loop(lambda x: (x[1] - x[0] > 1).any(), halve, bounds)[1]
    return found


@rule("linalg_cholesky_ex")
def _cholesky(
    call: Call, a: Tensor, upper: bool = False, check_errors: bool = False
) -> tuple[Tensor, Tensor]:
    a = _adjoint(a) if upper else a
    factor = linalg.cholesky(a)
    info = _first_indefinite_minor(a, factor)
    _check_info(call, info, check_errors, "the input is not positive-definite")
    return _adjoint(factor) if upper else factor, info


@rule("cholesky_solve")
def _cholesky_solve(call: Call, b: Tensor, factor: Tensor, upper: bool = False) -> Tensor:
    factor = _adjoint(factor) if upper else factor
    return linalg.solve_triangular(_adjoint(factor), linalg.solve_triangular(factor, b, lower=True))


@rule("cholesky_inverse")
def _cholesky_inverse(call: Call, factor: Tensor, upper: bool = False) -> Tensor:
    return _cholesky_solve(call, plait.eye(factor.shape[-1], dtype=factor.dtype), factor, upper)


@rule("linalg_solve_triangular")
def _solve_triangular(
    call: Call, a: Tensor, b: Tensor, upper: bool, left: bool = True, unitriangular: bool = False
) -> Tensor:
    return linalg.solve_triangular(a, b, lower=not upper, unit_diagonal=unitriangular, left=left)


@rule("triangular_solve")
def _triangular_solve(
    call: Call, b: Tensor, a: Tensor, upper: bool = True, flips: bool = False, unit: bool = False
) -> tuple[Tensor, Tensor]:
    x = _solve_triangular(call, a.mT if flips else a, b, upper != flips, True, unit)
    return x, plait.broadcast_to(a, x.shape[:-2] + a.shape[-2:])


def _take_rows(b: Tensor, rows: Tensor) -> Tensor:
    shape = (plait.zeros(b.shape[:-2]) + plait.zeros(rows.shape[:-1])).shape
    rows = plait.broadcast_to(rows[..., None], (*shape, rows.shape[-1], 1))
    return plait.take_along_axis(plait.broadcast_to(b, shape + b.shape[-2:]), rows, -2)


def _solve_factored(factors: Tensor, rows: Tensor, b: Tensor, left: bool, adjoint: bool) -> Tensor:
    """Row i of the factors' product is row `rows[i]` of the matrix."""
    if not left:
        return _adjoint(_solve_factored(factors, rows, _adjoint(b), True, not adjoint))
    if adjoint:
        b = linalg.solve_triangular(_adjoint(factors), b, lower=True)
        b = linalg.solve_triangular(_adjoint(factors), b, unit_diagonal=True)
        return _take_rows(b, rows.argsort(-1))
    b = linalg.solve_triangular(factors, _take_rows(b, rows), lower=True, unit_diagonal=True)
    return linalg.solve_triangular(factors, b)


def _permutation(pivots: Tensor, size: int) -> Tensor:
    steps = plait.arange(size)

    def exchange(rows: Tensor, step: tuple[Tensor, Tensor]) -> tuple[Tensor, None]:
        here, there = step[0], step[1][..., None] - 1
        sources = plait.where(steps == here, there, plait.where(steps == there, here, steps))
        return plait.take_along_axis(rows, plait.clip(sources, 0, size - 1), -1), None

    rows = plait.broadcast_to(steps, (*pivots.shape[:-1], size))
    exchanges = steps[: pivots.shape[-1]], plait.moveaxis(pivots, -1, 0).astype("int64")
    return plait.scan(exchange, rows, exchanges)[0] if pivots.size else rows


def _pivots(node: Node) -> bool:
    return bool(node.kwargs.get("pivot", True))


@rule("linalg_lu_factor_ex", applies=_pivots)
def _lu_factor(
    call: Call, a: Tensor, pivot: bool = True, check_errors: bool = False
) -> tuple[Tensor, Tensor, Tensor]:
    factors, pivots = linalg.lu_factor(a)
    info = _check_info(call, _first_zero_pivot(factors), check_errors, "the matrix is singular")
    return factors, pivots + 1, info


def _unpack(factors: Tensor, rows: Tensor) -> tuple[Tensor, Tensor, Tensor]:
    height, depth = factors.shape[-2], min(factors.shape[-2:])
    lower = plait.tril(factors[..., :depth], -1) + plait.eye(height, depth, dtype=factors.dtype)
    permutation = plait.arange(height)[:, None] == rows[..., None, :]
    return permutation, lower, plait.triu(factors[..., :depth, :])


@rule("lu_unpack")
def _lu_unpack(
    call: Call, factors: Tensor, pivots: Tensor, data: bool = True, permutes: bool = True
) -> list[Tensor]:
    parts = _unpack(factors, _permutation(pivots, factors.shape[-2]))
    pairs = zip(parts, (permutes, data, data), strict=True)
    return [part if is_wanted else plait.zeros(0) for part, is_wanted in pairs]


@rule("linalg_lu", applies=_pivots)
def _lu(call: Call, a: Tensor, pivot: bool = True) -> tuple[Tensor, Tensor, Tensor]:
    factors, _, rows = _core._lu_factor(a)
    return _unpack(factors, rows)


@rule("linalg_lu_solve")
def _lu_solve(
    call: Call, factors: Tensor, pivots: Tensor, b: Tensor, left: bool = True, adjoint: bool = False
) -> Tensor:
    return _solve_factored(factors, _permutation(pivots, factors.shape[-2]), b, left, adjoint)


@rule("_linalg_solve_ex")
def _solve(
    call: Call, a: Tensor, b: Tensor, left: bool = True, check_errors: bool = False
) -> tuple[Tensor, ...]:
    factors, pivots, rows = _core._lu_factor(a)
    is_vector = b.ndim == 1 or b.shape == a.shape[:-1]
    x = _solve_factored(factors, rows, b[..., None] if is_vector else b, left, adjoint=False)
    info = _check_info(call, _first_zero_pivot(factors), check_errors, "the matrix is singular")
    return x[..., 0] if is_vector else x, factors, pivots + 1, info


@rule("linalg_inv_ex")
def _invert(call: Call, a: Tensor, check_errors: bool = False) -> tuple[Tensor, Tensor]:
    identity = plait.broadcast_to(plait.eye(a.shape[-1], dtype=a.dtype), a.shape)
    inverse, *_, info = _solve(call, a, identity, True, check_errors)
    return inverse, info


def _as_factored(call: Call, a: Tensor) -> Tensor:
    """PyTorch's gradients of determinants expect the factors of a row-major matrix's transpose."""
    example = call.node.all_input_nodes[0].meta["val"]
    return a.mT if example.is_contiguous() and not example.is_complex() else a


@rule("_linalg_det")
def _determinant(call: Call, a: Tensor) -> tuple[Tensor, ...]:
    a = _as_factored(call, a)
    return linalg.det(a), *_lu_factor(call, a)[:2]


@rule("_linalg_slogdet")
def _log_determinant(call: Call, a: Tensor) -> tuple[Tensor, ...]:
    a = _as_factored(call, a)
    return *linalg.slogdet(a), *_lu_factor(call, a)[:2]


@rule("linalg_qr")
def _qr(call: Call, a: Tensor, mode: str = "reduced") -> tuple[Tensor, Tensor]:
    q, r = linalg.qr(a, "complete" if mode == "complete" else "reduced")
    return plait.zeros(0) if mode == "r" else q, r


@rule("geqrf")
def _reflectors(call: Call, a: Tensor) -> tuple[Tensor, Tensor]:
    return _core._householder_qr(a)


@rule("linalg_householder_product")
def _householder_product(call: Call, reflectors: Tensor, taus: Tensor) -> Tensor:
    return _core._householder_product(reflectors, taus)


@rule("ormqr")
def _apply_reflectors(
    call: Call, reflectors: Tensor, taus: Tensor, b: Tensor, left: bool = True, flips: bool = False
) -> Tensor:
    size, count = reflectors.shape[-2], taus.shape[-1]
    edges = [(0, 0)] * (reflectors.ndim - 1) + [(0, size - count)]
    q = _core._householder_product(plait.pad(reflectors[..., :count], edges), taus)
    q = _adjoint(q) if flips else q
    return q @ b if left else b @ q


def _check_convergence(call: Call, values: Tensor) -> None:
    cause = "the algorithm failed to converge, as it does for values that are not finite"
    call.raise_if(plait.isnan(values.real), LinAlgError, cause)


def _hides_signs(node: Node, values: int) -> bool:
    """Each LAPACK gives vectors other signs, so PyTorch computes those that the model sees."""
    return all(x.args[1] == values or x.meta.get("is_only_saved") for x in node.users)


def _has_usual_signs(node: Node) -> bool:
    rows, columns = node.all_input_nodes[0].meta["val"].shape[-2:]
    return statically_known_true(rows >= columns) or _hides_signs(node, values=1)


@rule("_linalg_eigh", applies=lambda node: _hides_signs(node, values=0))
def _eigh(call: Call, a: Tensor, side: str = "L", vectors: bool = True) -> tuple[Tensor, Tensor]:
    values, basis = linalg.eigh(a, "L" if side.upper() == "L" else "U")
    _check_convergence(call, values)
    return values, basis if vectors else plait.zeros(0)


@rule("linalg_eig")
def _eig(call: Call, a: Tensor) -> tuple[Tensor, Tensor]:
    values, basis = linalg.eig(a)
    _check_convergence(call, values)
    return values, basis


@rule("_linalg_eigvals")
def _eigenvalues(call: Call, a: Tensor) -> Tensor:
    return _eig(call, a)[0]


@rule("_linalg_svd", applies=_has_usual_signs)
def _svd(
    call: Call, a: Tensor, full: bool = False, vectors: bool = True, driver: str | None = None
) -> tuple[Tensor, ...]:
    parts = linalg.svd(a, full) if vectors else (plait.zeros(0), linalg.svdvals(a), plait.zeros(0))
    _check_convergence(call, parts[1])
    return parts


@rule("linalg_pinv.atol_rtol_tensor", applies=lambda node: not node.kwargs.get("hermitian"))
def _pseudo_inverse(
    call: Call, a: Tensor, atol: Any = None, rtol: Any = None, hermitian: bool = False
) -> Tensor:
    if a.size == 0:
        return a.mT
    if atol is not None:
        floor = atol / linalg.svdvals(a)[..., 0]
        rtol = floor if rtol is None else plait.maximum(rtol, floor)
    return linalg.pinv(a, rtol=rtol)


allow_complex(
    """linalg_cholesky_ex cholesky_solve cholesky_inverse linalg_solve_triangular triangular_solve
    linalg_lu_factor_ex lu_unpack linalg_lu linalg_lu_solve _linalg_solve_ex linalg_inv_ex
    _linalg_det _linalg_slogdet linalg_qr geqrf linalg_householder_product ormqr _linalg_eigh
    linalg_eig _linalg_eigvals _linalg_svd linalg_pinv"""
)
