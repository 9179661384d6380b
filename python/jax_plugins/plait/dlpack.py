"""JAX offers DLPack only on platforms that it knows, so arrays go through a view on its CPU."""

from typing import Any

import jax
import numpy
from jax._src.array import ArrayImpl
from jax_plugins.plait.calls import PLATFORM

_DLPACK_CPU = 1, 0


def _is_whole_on_plait(array: Any) -> bool:
    return [device.platform for device in array.devices()] == [PLATFORM]


def register() -> None:
    export, locate = ArrayImpl.__dlpack__, ArrayImpl.__dlpack_device__

    def export_anywhere(array: Any, **options: Any) -> Any:
        if _is_whole_on_plait(array):
            array = jax.device_put(numpy.asarray(array), jax.local_devices(backend="cpu")[0])
        return export(array, **options)

    ArrayImpl.__dlpack__ = export_anywhere
    ArrayImpl.__dlpack_device__ = lambda x: _DLPACK_CPU if _is_whole_on_plait(x) else locate(x)
