"""Turns a hang into an error: jaxlib compiles on a pool of threads, which a forked child lacks."""

import os
from typing import Any

from jax._src import compiler, xla_bridge
from jax_plugins.plait.calls import PLATFORM


def _refuse_compiling() -> None:
    inherited = xla_bridge._backends.get(PLATFORM)
    if inherited is None:
        return
    compile_program = compiler.compile_or_get_cached

    def compile_unless_inherited(backend: Any, *args: Any, **kwargs: Any) -> Any:
        if backend is inherited:
            raise RuntimeError(
                "JAX cannot compile a new program in a process that was forked after it had "
                'started. Call the function once before forking, or start the process with "spawn"'
            )
        return compile_program(backend, *args, **kwargs)

    compiler.compile_or_get_cached = compile_unless_inherited


def register() -> None:
    os.register_at_fork(after_in_child=_refuse_compiling)
