"""Python functions that programs call: pure_callback, io_callback, debug.print and the like."""

import ctypes
import dataclasses
import math
import secrets
import threading
import traceback
import weakref
from collections.abc import Callable, Sequence
from concurrent.futures import ThreadPoolExecutor
from typing import Any

import jax
import numpy
from jax._src import callback, checkify, core, debugging, dtypes, sharding_impls
from jax._src.interpreters import mlir
from jax_plugins.plait.calls import PLATFORM, custom_call


def _view(address: int, aval: Any) -> numpy.ndarray[Any, Any]:
    memory = (ctypes.c_char * (math.prod(aval.shape) * aval.dtype.itemsize)).from_address(address)
    return numpy.ndarray(aval.shape, aval.dtype, memoryview(memory))


def _call_outside_traces(function: Callable[..., Any], arguments: Sequence[Any]) -> Any:
    """A callback may be called by a thread that is tracing, or that has set a mesh."""
    if core.trace_state_clean() and jax.sharding.get_abstract_mesh().empty:
        return function(*arguments)
    with ThreadPoolExecutor(1) as other:
        return other.submit(function, *arguments).result()


@dataclasses.dataclass(eq=False)
class _Callback:
    """JAX keeps it alive for as long as the executable that calls it."""

    function: Callable[..., Sequence[Any]]
    operands: Sequence[Any]
    results: Sequence[Any]

    def __call__(self, buffers: Any) -> None:
        # Copies, since the function may keep them.
        arguments = [_view(buffers[i] or 0, a).copy() for i, a in enumerate(self.operands)]
        values = _call_outside_traces(self.function, arguments)
        if len(values) != len(self.results):
            raise ValueError(f"the callback must return {len(self.results)} arrays: {len(values)}")
        for i, (value, aval) in enumerate(zip(values, self.results, strict=True)):
            array = numpy.asarray(value)
            if (array.shape, dtypes.canonicalize_dtype(array.dtype)) != (aval.shape, aval.dtype):
                raise ValueError(
                    f"result {i} of the callback must be {aval.dtype}{list(aval.shape)}, "
                    f"but is {array.dtype}{list(array.shape)}"
                )
            _view(buffers[len(arguments) + i] or 0, aval)[...] = array


_callbacks = weakref.WeakValueDictionary[int, Callable[[Any], None]]()
# By thread. A thread of the plugin's has no Python state that outlasts a call.
_messages: dict[int, ctypes.Array[ctypes.c_char]] = {}


@ctypes.CFUNCTYPE(ctypes.c_void_p, ctypes.c_int64, ctypes.POINTER(ctypes.c_void_p))  # type: ignore[untyped-decorator]
def _handle(key: int, buffers: Any) -> int | None:
    try:
        if (target := _callbacks.get(key)) is None:
            raise LookupError("the callback belongs to another process; compile the program again")
        target(buffers)
    except BaseException:
        text = traceback.format_exc().encode(errors="replace")
        message = _messages[threading.get_ident()] = ctypes.create_string_buffer(text)
        return ctypes.addressof(message)
    return None


HANDLER_ADDRESS = ctypes.cast(_handle, ctypes.c_void_p).value


def keep(ctx: Any, target: Callable[[Any], None]) -> int:
    """The key by which the program calls `target` on its buffers, for as long as that exists."""
    # Random, so that an executable from another process finds no function, rather than a wrong one.
    key = secrets.randbits(53)
    _callbacks[key] = target
    ctx.module_context.add_host_callback(target)
    return key


def emit(
    ctx: Any,
    callback: Callable[..., Sequence[Any]],
    token: Any,
    operands: Sequence[Any],
    operand_avals: Sequence[Any],
    result_avals: Sequence[Any],
    **_: object,
) -> tuple[list[Any], Any, _Callback]:
    """As JAX's emit_python_callback. Plait keeps callbacks in order, so tokens only pass."""
    target = _Callback(callback, list(operand_avals), list(result_avals))
    key = keep(ctx, target)
    is_manual = isinstance(ctx.module_context.axis_context, sharding_impls.SPMDAxisContext)
    config = f"{key},{'each' if is_manual else 'once'}"
    results = custom_call("plait.callback", operands, result_avals, config, has_side_effect=True)
    return results, token, target


def register() -> None:
    # All of JAX's rules for callbacks end in this function, which refuses unknown platforms.
    emit_elsewhere = callback.emit_python_callback

    def emit_anywhere(ctx: Any, *args: Any, **kwargs: Any) -> Any:
        is_plait = tuple(ctx.module_context.platforms) == (PLATFORM,)
        return (emit if is_plait else emit_elsewhere)(ctx, *args, **kwargs)

    callback.emit_python_callback = emit_anywhere
    on_cpu = mlir._platform_specific_lowerings["cpu"]
    for primitive in (debugging.debug_callback_p, debugging.debug_print_p, checkify.check_p):
        mlir.register_lowering(primitive, on_cpu[primitive].rule, platform=PLATFORM)
