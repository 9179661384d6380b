"""What is computed from frozen weights once, and the layout that it is kept in."""

import dataclasses
import hashlib
import weakref
from collections.abc import Sequence
from typing import Any, Self

import torch
from torch.fx import Node
from torch.fx.node import map_arg
from torch.utils.weak import WeakIdKeyDictionary

import plait
from plait import _core
from plait.torch._changes import Snapshot
from plait.torch._exchange import inverse, restore
from plait.torch._marks import take
from plait.torch._ops import RULES, Faults
from plait.torch._recording import Recording, raise_faults
from plait.torch._sides import is_view
from plait.torch._source import caller_at

aten = torch.ops.aten


def _is_filter(node: Node, user: Node) -> bool:
    is_convolution = user.target is aten.convolution.default and user.args[1] is node
    return is_convolution and not user.args[6] and user.args[8] == 1


def _is_right_factor(node: Node, user: Node) -> bool:
    if user.target not in (aten.mm.default, aten.addmm.default) or user.args[-1] is not node:
        return False
    sizes = (user.meta["val"].shape[0], *node.meta["val"].shape)
    return not all(isinstance(n, int) for n in sizes) or _core._gains_from_packing(*sizes)


@dataclasses.dataclass
class _Panels:
    """Keeps a tensor, transposed to `order`, as the matrix that a product reads: in panels."""

    shape: tuple[int, ...]
    order: Sequence[int]

    @classmethod
    def suiting(cls, node: Node) -> Self | None:
        example = node.meta["val"]
        if all(_is_filter(node, user) for user in node.users):
            order = (*range(2, example.dim()), 1, 0)
        elif all(_is_right_factor(node, user) for user in node.users):
            order = (0, 1)
        else:
            return None
        if not all(isinstance(size, int) and size > 0 for size in example.shape):
            return None
        return cls(tuple(example.shape[dim] for dim in order), order)

    def pack(self, tensor: plait.Tensor) -> plait.Tensor:
        return _core._pack(plait.transpose(tensor, self.order).reshape(-1, self.shape[-1]))

    def unpack(self, panels: plait.Tensor) -> plait.Tensor:
        matrix = _core._unpack(panels, self.shape[-1])
        return plait.transpose(matrix.reshape(self.shape), inverse(self.order))


def _widens(node: Node) -> bool:
    """Whether it makes a matrix's elements larger. Kernels do that as they read them."""
    example, operands = node.meta["val"], [x.meta["val"] for x in node.all_input_nodes]
    matrices = [x for x in operands if isinstance(x, torch.Tensor) and x.dim() > 1]
    return any(x.itemsize < example.itemsize for x in matrices)


@dataclasses.dataclass
class _Kept:
    """A tensor that was computed from weights, and what those were then."""

    snapshot: Snapshot
    tensor: plait.Tensor


@dataclasses.dataclass
class _Prepared:
    snapshot: Snapshot
    parts: list[_Kept]
    tensors: list[plait.Tensor]


# By how each was computed, and from which weights, so that all graphs of a model share them.
_shared = weakref.WeakValueDictionary[tuple[str, str], _Kept]()


class Freezing:
    """Splits `nodes` into those that depend on `weights` alone, and those of each call."""

    def __init__(self, nodes: Sequence[Node], weights: Sequence[Node], results: Sequence[Node]):
        self.weights = weights
        fixed = dict.fromkeys(weights)
        for node in nodes:
            rule, operands = RULES.get(node.target), node.all_input_nodes
            is_single = isinstance(node.meta["val"], torch.Tensor)
            is_worth_keeping = rule and rule.freezes and is_single and node not in results
            is_fixed = operands and all(x in fixed for x in operands)
            if is_worth_keeping and is_fixed and not _widens(node):
                fixed[node] = None
        # A view that is not packed is read where its weight lies.
        for node in reversed(nodes):
            is_last = node in fixed and not any(user in fixed for user in node.users)
            if is_last and is_view(node) and not _Panels.suiting(node):
                del fixed[node]
        self.once = [node for node in nodes if node in fixed]
        self.each_call = [node for node in nodes if node not in fixed]
        read = {x for node in self.each_call for x in node.all_input_nodes}
        self.kept = [(node, _Panels.suiting(node)) for node in fixed if node in read]
        # By the first weight: Dynamo uses one graph for all the modules of one structure.
        self.prepared = WeakIdKeyDictionary()

    def prepare(self, weights: Sequence[Any]) -> list[plait.Tensor]:
        """The kept tensors for these weights. They are computed again only after a change."""
        known: _Prepared | None = self.prepared.get(weights[0])
        if known is None or not known.snapshot.matches(weights):
            snapshot, parts = Snapshot(weights), self._find_or_compute(weights)
            known = _Prepared(snapshot, parts, [part.tensor for part in parts])
            self.prepared[weights[0]] = known
        return known.tensors

    def _find_or_compute(self, weights: Sequence[Any]) -> list[_Kept]:
        recipes: dict[Node, str] = {}
        sources: dict[Node, set[int]] = {}
        for i, (node, x) in enumerate(zip(self.weights, weights, strict=True)):
            recipes[node], sources[node] = repr((id(x), x.dtype, x.shape, x.stride())), {i}
        for node in self.once:
            recipe = repr((node.target, map_arg((node.args, node.kwargs), recipes.__getitem__)))
            recipes[node] = hashlib.sha256(recipe.encode()).hexdigest()
            sources[node] = set().union(*(sources[x] for x in node.all_input_nodes))

        tensors, faults = self._record(weights)
        parts, fresh = [], {}
        for node, panels in self.kept:
            key, tensor = (recipes[node], repr(panels)), tensors.pop(0)
            part, own = _shared.get(key), sorted((weights[i] for i in sources[node]), key=id)
            if part is None or not part.snapshot.matches(own):
                part = fresh[key] = _Kept(Snapshot(own), tensor)
            parts.append(part)
            del tensor
        plait.evaluate([part.tensor for part in parts], faults)
        raise_faults(faults)
        _shared.update(fresh)
        return parts

    def _record(self, weights: Sequence[Any]) -> tuple[list[plait.Tensor], Faults]:
        """Apart from its caller, which would compute whatever is still referred to there."""
        recording = Recording({}, {})
        for node, weight in zip(self.weights, weights, strict=True):
            shared, order = caller_at(node)(take, weight)
            recording.values[node] = restore(shared, order, weight.dtype)
        recording.add(self.once)
        tensors = [
            panels.pack(recording.values[node]) if panels else recording.values[node]
            for node, panels in self.kept
        ]
        return tensors, recording.faults

    def unpack(self, prepared: Sequence[plait.Tensor]) -> dict[Node, plait.Tensor]:
        return {
            node: panels.unpack(tensor) if panels else tensor
            for (node, panels), tensor in zip(self.kept, prepared, strict=True)
        }
