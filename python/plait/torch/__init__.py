"""Plait as a back end of torch.compile. See docs/pytorch.md."""

from plait.torch import _control_flow  # noqa: F401
from plait.torch._backend import backend as backend
from plait.torch._export import export as export
from plait.torch._marks import mark_sharding as mark_sharding
