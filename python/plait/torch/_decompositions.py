"""What PyTorch rewrites into other ops before Plait sees a graph."""

import functools
from typing import Any

import torch
import torch._inductor.inductor_prims
from torch._decomp import core_aten_decompositions, get_decompositions

from plait.torch._layers import LAYERS
from plait.torch._ops import RULES
from plait.torch._random import DRAWS

aten = torch.ops.aten

# These belong to Core ATen, but PyTorch can decompose them too.
_CORE_BUT_DECOMPOSED = """
    _native_batch_norm_legit _native_batch_norm_legit_functional
    _native_batch_norm_legit_no_training native_batch_norm native_batch_norm_backward
    native_group_norm native_group_norm_backward native_layer_norm_backward native_dropout_backward
    col2im elu hardtanh leaky_relu reflection_pad1d reflection_pad2d
    reflection_pad3d replication_pad1d replication_pad2d replication_pad3d upsample_bicubic2d
    upsample_linear1d upsample_nearest1d upsample_nearest2d upsample_nearest3d upsample_trilinear3d
    upsample_bilinear2d linalg_vector_norm addmv _addmm_activation dist ldexp gcd lcm narrow_copy
    permute_copy unbind_copy view_copy tril_indices triu_indices
    _batch_norm_no_update _batch_norm_with_update_functional batch_norm_backward
    rrelu_with_noise_backward"""


@functools.cache
def decompositions() -> dict[Any, Any]:
    more = get_decompositions([getattr(aten, name) for name in _CORE_BUT_DECOMPOSED.split()])
    table = {**dict(core_aten_decompositions().items()), **more}
    kept = {
        op: rule
        for op, rule in table.items()
        if op not in RULES and torch.Tag.nondeterministic_seeded not in op.tags
    }
    return kept | {torch.ops.prims.fma.default: lambda x, y, z: x * y + z} | LAYERS | DRAWS
