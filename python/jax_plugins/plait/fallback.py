"""What only JAX's CPU back end can compute runs there, through a callback, with one warning."""

import dataclasses
import functools
import warnings
from typing import Any

import jax
from jax._src import ffi
from jax._src.interpreters import mlir
from jax._src.lib import xla_client
from jax_plugins.plait import callbacks
from jax_plugins.plait.calls import PLATFORM


@functools.cache
def _warn(name: str) -> None:
    message = f"Plait lacks {name}, so JAX's CPU back end computes it"
    warnings.warn(message, RuntimeWarning, stacklevel=1)


def lower(primitive: Any, ctx: Any, *operands: Any, **parameters: Any) -> Any:
    _warn(parameters.get("target_name", primitive.name))

    def compute(*arrays: Any) -> Any:
        cpu = jax.local_devices(backend="cpu")[0]
        with jax.default_device(cpu), jax.enable_x64():
            return jax.tree.leaves(primitive.bind(*jax.device_put(arrays, cpu), **parameters))

    return callbacks.emit(ctx, compute, None, operands, ctx.avals_in, ctx.avals_out)[0]


def _entry_for(primitive: Any) -> Any:
    """Like any other entry, but for its rule. The fields differ between JAX's releases."""
    model = mlir._platform_specific_lowerings[PLATFORM][ffi.ffi_call_p]
    return dataclasses.replace(model, rule=functools.partial(lower, primitive))


class _Rules(dict[Any, Any]):
    """Libraries register their primitives at any time, so the CPU's rules are read on demand."""

    def __contains__(self, primitive: object) -> bool:
        on_cpu = mlir._platform_specific_lowerings["cpu"]
        is_cpu_only = primitive in on_cpu and primitive not in mlir._lowerings
        return super().__contains__(primitive) or is_cpu_only

    def __missing__(self, primitive: Any) -> Any:
        if primitive not in self:
            raise KeyError(primitive)
        return _entry_for(primitive)

    def get(self, primitive: Any, default: Any = None) -> Any:
        return self[primitive] if primitive in self else default  # noqa: SIM401 (this is get)


def _lower_ffi_call(ctx: Any, *operands: Any, **parameters: Any) -> Any:
    if parameters["target_name"] in xla_client.custom_call_targets("cpu"):
        return lower(ffi.ffi_call_p, ctx, *operands, **parameters)
    return mlir._lowerings[ffi.ffi_call_p].rule(ctx, *operands, **parameters)


def register() -> None:
    tables = mlir._platform_specific_lowerings
    rules = tables[PLATFORM] = _Rules(tables[PLATFORM])
    mlir.register_lowering(ffi.ffi_call_p, _lower_ffi_call, platform=PLATFORM)
    # It promises one rounding, which Plait's multiply-add does not.
    if primitive := getattr(jax.lax, "fma_p", None):
        rules[primitive] = _entry_for(primitive)
