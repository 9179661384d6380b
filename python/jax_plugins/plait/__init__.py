"""Registers Plait with JAX, which imports the modules of jax_plugins when it starts.

JAX has no public way to give a new platform donation, callbacks or decompositions, so these modules
reach into jax._src. The tests run them on the oldest and the newest release that Plait supports.
"""

import importlib.util
from pathlib import Path

import jax
from jax._src import xla_bridge
from jax._src.interpreters import mlir
from jax_plugins.plait import callbacks, forks, lowerings
from jax_plugins.plait.calls import PLATFORM


def _find_library() -> Path:
    """Without importing the package plait, which would slow the start of every JAX program."""
    spec = importlib.util.find_spec("plait")
    if spec is None or spec.origin is None:
        raise ImportError("the package plait is missing; install it again")
    return Path(spec.origin).with_name("pjrt_plugin_plait.so")


def initialize() -> None:
    platforms = jax.config.jax_platforms.split(",") if jax.config.jax_platforms else []
    if platforms and PLATFORM not in platforms:
        return
    # The priority of JAX's CPU back end is 0, so that stays the default.
    xla_bridge.register_plugin(
        PLATFORM,
        priority=-1,
        library_path=str(_find_library()),
        options={"callback_handler": callbacks.HANDLER_ADDRESS},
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
    callbacks.register()
    forks.register()
    lowerings.register()
