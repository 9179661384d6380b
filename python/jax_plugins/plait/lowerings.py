"""Rules for the primitives that JAX lowers only for the platforms that it knows."""

import functools
from typing import Any

import jax
import jax.numpy as jnp
from jax import lax
from jax._src.interpreters import mlir
from jax._src.lax import ann, linalg
from jax_plugins.plait.calls import PLATFORM, custom_call


def _require_all(subset_by_index: tuple[int, int] | None, count: int) -> None:
    if subset_by_index not in (None, (0, count)):
        raise NotImplementedError("Plait does not support subset_by_index; slice the results")


def _eigh(ctx: Any, a: Any, *, lower: bool, subset_by_index: Any, **_: object) -> list[Any]:
    _require_all(subset_by_index, ctx.avals_in[0].shape[-1])
    return custom_call("Eigh", [a], ctx.avals_out, str(int(lower)))


def _svd(ctx: Any, a: Any, *, subset_by_index: Any, **_: object) -> list[Any]:
    _require_all(subset_by_index, min(ctx.avals_in[0].shape[-2:]))
    return custom_call("plait.svd", [a], ctx.avals_out)


def _approx_top_k(
    ctx: Any, operand: Any, *, reduction_dimension: int, is_max_k: bool, **_: object
) -> Any:
    def exact(x: Any) -> list[Any]:
        axis = reduction_dimension % x.ndim
        order = jnp.argsort(x, axis, descending=is_max_k).astype(jnp.int32)
        best = lax.slice_in_dim(order, 0, ctx.avals_out[0].shape[axis], axis=axis)
        return [jnp.take_along_axis(x, best, axis), best]

    return mlir.lower_fun(exact, multiple_results=True)(ctx, operand)


def _multiply_add(a: Any, b: Any, c: Any) -> Any:
    wide = a.dtype if a.dtype.itemsize >= 4 else jnp.float32
    return (a.astype(wide) * b.astype(wide) + c.astype(wide)).astype(a.dtype)


def _on_cpu(primitive: Any, ctx: Any, *operands: Any, **parameters: Any) -> Any:
    """Has JAX's CPU back end compute the primitive, through a callback."""
    types = [jax.ShapeDtypeStruct(aval.shape, aval.dtype) for aval in ctx.avals_out]

    def compute(*arrays: Any) -> Any:
        return jax.tree.leaves(primitive.bind(*arrays, **parameters))

    def call(*arrays: Any) -> Any:
        return jax.pure_callback(compute, types, *arrays)

    return mlir.lower_fun(call, multiple_results=True)(ctx, *operands)


def _tridiagonal_solve(ctx: Any, *operands: Any, **parameters: Any) -> Any:
    """JAX's own expansion does not pivot."""
    if parameters.get("perturb_singular"):
        return _on_cpu(linalg.tridiagonal_solve_p, ctx, *operands, **parameters)
    return custom_call("plait.tridiagonal_solve", operands, ctx.avals_out)


def register() -> None:
    rules: dict[Any, Any] = {
        linalg.eigh_p: _eigh,
        linalg.svd_p: _svd,
        linalg.tridiagonal_solve_p: _tridiagonal_solve,
        ann.approx_top_k_p: _approx_top_k,
    }
    for name in ("eig", "geqp3", "hessenberg", "schur", "tridiagonal"):
        primitive = getattr(linalg, f"{name}_p")
        rules[primitive] = functools.partial(_on_cpu, primitive)
    # JAX would lower this to an op of a later StableHLO than the plugin reads.
    if hasattr(lax, "fmuladd_p"):
        rules[lax.fmuladd_p] = mlir.lower_fun(_multiply_add, multiple_results=False)
    for primitive, rule in rules.items():
        mlir.register_lowering(primitive, rule, platform=PLATFORM)
