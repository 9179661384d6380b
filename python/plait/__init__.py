"""Lazy tensors that feel eager, and run as compiled graphs on a mesh of devices."""

import importlib as _importlib
import types as _types
from math import e as e, inf as inf, nan as nan, pi as pi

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
from plait._dtypes import (
    __array_namespace_info__ as __array_namespace_info__,
    can_cast as can_cast,
    finfo as finfo,
    iinfo as iinfo,
    isdtype as isdtype,
    result_type as result_type,
)
from plait._floats import (
    allclose as allclose,
    copysign as copysign,
    hypot as hypot,
    isclose as isclose,
    nan_to_num as nan_to_num,
    nextafter as nextafter,
    signbit as signbit,
)
from plait._nests import (
    evaluate as evaluate,
    evaluate_async as evaluate_async,
    explain as explain,
    export_graph as export_graph,
    tree_leaves as tree_leaves,
    tree_map as tree_map,
)
from plait._planning import planning as planning
from plait._quantized import Quantized as Quantized, quantize as quantize
from plait._searching import (
    isin as isin,
    nonzero as nonzero,
    searchsorted as searchsorted,
    unique_all as unique_all,
    unique_counts as unique_counts,
    unique_inverse as unique_inverse,
    unique_values as unique_values,
)
from plait._shapes import (
    broadcast_arrays as broadcast_arrays,
    broadcast_shapes as broadcast_shapes,
    diag as diag,
    matrix_transpose as matrix_transpose,
    meshgrid as meshgrid,
    unstack as unstack,
)
from plait._sums import (
    count_nonzero as count_nonzero,
    cumulative_prod as cumulative_prod,
    cumulative_sum as cumulative_sum,
    diff as diff,
    vecdot as vecdot,
)
from plait._transforms import (
    compile as compile,
    cond as cond,
    grad as grad,
    scan as scan,
    value_and_grad as value_and_grad,
    while_loop as while_loop,
)
from plait._vmap import (
    vmap as vmap,
)

__version__: str = _core._version
__array_api_version__ = "2025.12"

bool = bool_
newaxis = None

_core._hide_folder(__file__.rpartition("/")[0])


def __getattr__(name: str) -> _types.ModuleType:
    # PyTorch is optional, and slow to import.
    if name == "torch":
        return _importlib.import_module("plait.torch")
    raise AttributeError(f"module 'plait' has no attribute {name!r}")
