"""Lets JAX show how Plait has split a program: inspect_array_sharding, and as_text."""

import ast
import ctypes
import re
from collections.abc import Callable
from typing import Any

import jax
import numpy
from jax._src import debugging, sharding_impls, stages
from jax._src.interpreters import mlir
from jax._src.lib import xla_client
from jax._src.lib.mlir.dialects import hlo
from jax_plugins.plait import callbacks
from jax_plugins.plait.calls import PLATFORM, custom_call

_OUTLINE = re.compile(r'custom_call_target="plait",.* backend_config=("(?:[^"\\]|\\.)*")')


def _inspect(ctx: Any, value: Any, *, callback: Callable[[Any], None]) -> Any:
    context = ctx.module_context.axis_context
    if isinstance(context, sharding_impls.SPMDAxisContext):
        callback(jax.NamedSharding(context.mesh, jax.P()))
        return []
    devices = context.device_assignment
    if len(devices) == 1:
        return mlir._lowerings[debugging.inspect_sharding_p].rule(ctx, value, callback=callback)

    def report(buffers: Any) -> None:
        proto = xla_client.OpSharding()
        proto.ParseFromString(
            ctypes.string_at(buffers[1], ctypes.c_int64.from_address(buffers[0]).value)
        )
        sharding = xla_client.HloSharding.from_proto(proto)
        if (axes := context.abstract_mesh) is None:
            return callback(sharding_impls.GSPMDSharding(devices, sharding))
        mesh = jax.sharding.Mesh(numpy.reshape(devices, axes.axis_sizes), axes.axis_names)
        return callback(
            jax.NamedSharding(mesh, sharding_impls.parse_flatten_op_sharding(sharding, mesh)[0])
        )

    if ctx.avals_in[0].dtype.kind == "c":
        value = hlo.real(value)
    key = callbacks.keep(ctx, report)
    return custom_call("plait.inspect", [value], [], str(key), has_side_effect=True)


def register() -> None:
    mlir.register_lowering(debugging.inspect_sharding_p, _inspect, platform=PLATFORM)
    as_hlo = stages.Executable.as_text

    # XLA cannot hold Plait's program, so the plugin puts its text into a custom call.
    def as_text(self: Any) -> str:
        text: str = as_hlo(self)
        found = _OUTLINE.search(text)
        return ast.literal_eval("b" + found[1]).decode(errors="replace") if found else text

    stages.Executable.as_text = as_text
