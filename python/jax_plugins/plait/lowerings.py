"""Rules for the primitives that JAX lowers only for the platforms that it knows."""

from typing import Any

import jax.numpy as jnp
from jax import lax
from jax._src.interpreters import mlir
from jax._src.lax import ann
from jax_plugins.plait.calls import PLATFORM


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


def register() -> None:
    mlir.register_lowering(ann.approx_top_k_p, _approx_top_k, platform=PLATFORM)
    # JAX would lower this to an op of a later StableHLO than the plugin reads.
    if hasattr(lax, "fmuladd_p"):
        rule = mlir.lower_fun(_multiply_add, multiple_results=False)
        mlir.register_lowering(lax.fmuladd_p, rule, platform=PLATFORM)
