"""ATen's ops on lazy tensors, a family to a file."""

from plait.torch._ops import (  # noqa: F401
    attention,
    complex,
    elementwise,
    grid_sample,
    indexing,
    linalg,
    quantized,
    reductions,
    resampling,
    shapes,
    special,
    statistics,
    windows,
)
from plait.torch._ops.rules import RULES as RULES, Call as Call, Faults as Faults
