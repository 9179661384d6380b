"""Lazy tensors that feel eager, and run as compiled graphs on a mesh of devices."""

import importlib as _importlib
import types as _types

from ml_dtypes import bfloat16 as bfloat16
from numpy import (
    bool_ as bool_,
    complex64 as complex64,
    complex128 as complex128,
    float16 as float16,
    float32 as float32,
    float64 as float64,
    int8 as int8,
    int16 as int16,
    int32 as int32,
    int64 as int64,
    uint8 as uint8,
    uint16 as uint16,
    uint32 as uint32,
    uint64 as uint64,
)

from plait import _core, fft as fft, linalg as linalg
from plait._checkpoints import (
    Checkpoint as Checkpoint,
    load_safetensors as load_safetensors,
    save_safetensors as save_safetensors,
    visit_safetensors as visit_safetensors,
)
from plait._core import *  # noqa: F403
from plait._nests import (
    evaluate as evaluate,
    evaluate_async as evaluate_async,
    explain as explain,
    export_graph as export_graph,
    tree_leaves as tree_leaves,
    tree_map as tree_map,
)
from plait._quantized import Quantized as Quantized, quantize as quantize
from plait._transforms import (
    compile as compile,
    cond as cond,
    grad as grad,
    scan as scan,
    value_and_grad as value_and_grad,
    while_loop as while_loop,
)

_core._hide_folder(__file__.rpartition("/")[0])


def __getattr__(name: str) -> _types.ModuleType:
    # PyTorch is optional, and slow to import.
    if name == "torch":
        return _importlib.import_module("plait.torch")
    raise AttributeError(f"module 'plait' has no attribute {name!r}")
