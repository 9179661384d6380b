"""Registers Plait with JAX, which imports the modules of jax_plugins when it starts.

JAX has no public way to give a new platform donation, callbacks or decompositions, so these modules
reach into jax._src. The tests run them on the oldest and the newest release that Plait supports.
"""

import ctypes
import importlib.util
import os
import re
import signal
from pathlib import Path

import jax
from jax._src import xla_bridge
from jax._src.interpreters import mlir
from jax_plugins.plait import (
    callbacks,
    dlpack,
    fallback,
    forks,
    inspection,
    linear_algebra,
    lowerings,
)
from jax_plugins.plait.calls import PLATFORM


def _find_library() -> Path:
    """Without importing the package plait, which would slow the start of every JAX program."""
    spec = importlib.util.find_spec("plait")
    if spec is None or spec.origin is None:
        raise ImportError("the package plait is missing; install it again")
    return Path(spec.origin).with_name("pjrt_plugin_plait.so")


@ctypes.CFUNCTYPE(ctypes.c_bool)  # type: ignore[untyped-decorator]
def _raises_on_interrupt() -> bool:
    return signal.getsignal(signal.SIGINT) is signal.default_int_handler


def _client_options() -> dict[str, object]:
    """Without PLAIT_NUM_DEVICES, there are as many devices as the CPU back end is told to have."""
    options: dict[str, object] = {
        "callback_handler": callbacks.HANDLER_ADDRESS,
        "interrupt_query": ctypes.cast(_raises_on_interrupt, ctypes.c_void_p).value,
    }
    flags = re.findall(r"--xla_force_host_platform_device_count=(\d+)", os.getenv("XLA_FLAGS", ""))
    counts = [count for count in (*map(int, flags), xla_bridge.num_cpu_devices.value) if count >= 0]
    if counts and not os.getenv("PLAIT_NUM_DEVICES"):
        options["num_devices"] = counts[-1]
    if (spec := importlib.util.find_spec("scipy_openblas32")) and spec.origin:
        options["lapack"] = str(Path(spec.origin).with_name("lib") / "libscipy_openblas.so")
    return options


def initialize() -> None:
    platforms = jax.config.jax_platforms.split(",") if jax.config.jax_platforms else []
    if platforms and PLATFORM not in platforms:
        return
    # The priority of JAX's CPU back end is 0, so that stays the default.
    xla_bridge.register_plugin(
        PLATFORM,
        priority=-1,
        library_path=str(_find_library()),
        options=_client_options,
    )
    if not platforms:
        # JAX starts every back end. Those who never use this one must get no warning from it, and
        # no error where it cannot start, as under jax.distributed. JAX keeps that for who asks.
        registration = xla_bridge._backend_factories[PLATFORM]
        registration.experimental, registration.fail_quietly = False, True
    elif "cpu" not in platforms:
        # JAX puts the arguments of a callback on a CPU device.
        jax.config.update("jax_platforms", ",".join([*platforms, "cpu"]))
    mlir._platforms_with_donation.append(PLATFORM)
    for module in (callbacks, dlpack, fallback, forks, inspection, linear_algebra, lowerings):
        module.register()
