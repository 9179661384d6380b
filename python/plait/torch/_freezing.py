"""What is computed from frozen weights once, and the layout that it is kept in."""

import dataclasses
from collections.abc import Sequence
from typing import Self

import torch
from torch.fx import Node

import plait
from plait import _core
from plait.torch._exchange import inverse
from plait.torch._ops import RULES, Faults
from plait.torch._recording import Recording, raise_faults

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


class Freezing:
    """Splits `nodes` into those that depend on `weights` alone, and those of each call."""

    def __init__(self, nodes: Sequence[Node], weights: Sequence[Node], results: Sequence[Node]):
        self.weights = weights
        fixed = dict.fromkeys(weights)
        for node in nodes:
            rule, operands = RULES.get(node.target), node.all_input_nodes
            is_single = isinstance(node.meta["val"], torch.Tensor)
            is_worth_keeping = rule and rule.freezes and is_single and node not in results
            if is_worth_keeping and operands and all(x in fixed for x in operands):
                fixed[node] = None
        self.once = [node for node in nodes if node in fixed]
        self.each_call = [node for node in nodes if node not in fixed]
        read = {x for node in self.each_call for x in node.all_input_nodes}
        self.kept = [(node, _Panels.suiting(node)) for node in fixed if node in read]

    def prepare(self, weights: Sequence[plait.Tensor]) -> list[plait.Tensor]:
        tensors, faults = self._record(weights)
        plait.evaluate(tensors, faults)
        raise_faults(faults)
        return tensors

    def _record(self, weights: Sequence[plait.Tensor]) -> tuple[list[plait.Tensor], Faults]:
        """Apart from prepare, since whatever is still referred to there would be computed too."""
        recording = Recording(dict(zip(self.weights, weights, strict=True)), {})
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
