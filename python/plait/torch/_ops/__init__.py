"""ATen's ops on lazy tensors, a family to a file."""

from plait.torch._ops import (  # noqa: F401
    attention,
    elementwise,
    indexing,
    reductions,
    shapes,
    windows,
)
from plait.torch._ops.rules import RULES as RULES, Call as Call, Faults as Faults
