"""The shardings of PyTorch's tensors.

No shard is kept between calls, since PyTorch cannot tell of every write to a tensor. Devices read
their shards in place where those lie one after another, and otherwise get a new copy at each call.
"""

import functools
import weakref
from collections.abc import Iterable, Mapping, Sequence
from typing import Any, TypeVar

import torch
from torch.nn.modules import module as modules
from torch.utils.weak import WeakIdKeyDictionary

import plait
from plait.torch._exchange import DTYPES, Order, in_memory_order, share

T = TypeVar("T")
Spec = Sequence[str | Sequence[str] | None]

_shardings = WeakIdKeyDictionary()
# The marked tensors that have been taken. A backward pass gets transposes of the weights, rather
# than the weights themselves.
_by_address = weakref.WeakValueDictionary[int, Any]()


def _can_be_marked(tensor: Any) -> bool:
    return isinstance(tensor, torch.Tensor) and tensor.dtype in DTYPES and tensor.is_cpu


def _inherit(members: Mapping[str, Any], name: str, new: Any) -> None:
    if torch.compiler.is_compiling():
        return
    old = members.get(name)
    if old is not None and old in _shardings and _can_be_marked(new) and new.dim() == old.dim():
        _shardings.setdefault(new, _shardings[old])


@functools.cache
def _watch_modules() -> None:
    """A tensor that takes a marked one's place in a module takes its mark too."""
    modules.register_module_parameter_registration_hook(
        lambda module, name, new: _inherit(module._parameters, name, new)
    )
    modules.register_module_buffer_registration_hook(
        lambda module, name, new: _inherit(module._buffers, name, new)
    )


def mark_sharding(tensor: T, mesh: plait.Mesh, spec: Spec) -> T:
    """Has compiled functions split `tensor`, a parameter or an input, over `mesh`, and returns it.

    `spec` names, for each dimension, the axes of the mesh that split it. Sizes need not divide.
    """
    given: Any = tensor
    if not _can_be_marked(given):
        raise TypeError("mark_sharding takes a CPU tensor of booleans or numbers")
    if torch.compiler.is_compiling():
        raise RuntimeError("mark_sharding must be called outside the compiled function")
    if len(spec) != given.dim():
        raise ValueError(f"the spec {spec} does not fit a tensor of shape {tuple(given.shape)}")
    # The ranks of a PyTorch job each have their own data, and exchange it themselves.
    _shardings[given] = plait.Sharding(mesh.local(), spec)
    _watch_modules()
    return tensor


def any_marked(tensors: Iterable[Any]) -> bool:
    return bool(_shardings) and any(tensor in _shardings for tensor in tensors)


def _sharding_in_memory(tensor: Any, source: Any, order: Order) -> plait.Sharding | None:
    """The sharding of `source`, the `tensor` in memory's order, if a transpose of it is marked."""
    if tensor in _shardings:
        _by_address[tensor.data_ptr()] = tensor
    else:
        tensor = _by_address.get(source.data_ptr())
        if tensor is None or tensor.dtype != source.dtype:
            return None
        marked, order = in_memory_order(tensor)
        if not source.is_set_to(marked):
            return None
    sharding: plait.Sharding = _shardings[tensor]
    if order is None:
        return sharding
    return plait.Sharding(sharding.mesh, [sharding.spec[dim] for dim in order])


def take(tensor: Any) -> tuple[plait.Tensor, Order]:
    """The tensor's elements in the order that they have in memory, split if it is marked."""
    source, order = in_memory_order(tensor)
    shared = share(source)
    sharding = _sharding_in_memory(tensor, source, order) if _shardings else None
    return shared if sharding is None else plait.mark_sharding(shared, sharding), order
