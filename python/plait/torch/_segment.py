"""Nodes of an ATen graph that run as one program of Plait's."""

import contextlib
import dataclasses
from collections.abc import Iterator, Sequence
from typing import Any

import torch
from torch.fx import Node
from torch.utils.weak import WeakIdKeyDictionary

import plait
from plait import _core
from plait.torch._exchange import Order, give, inverse, order_of
from plait.torch._freezing import Freezing
from plait.torch._marks import mark_of, take, version_of
from plait.torch._recording import Recording
from plait.torch._source import caller_at


@contextlib.contextmanager
def _tuning(max_autotune: bool) -> Iterator[None]:
    before = _core._set_max_autotune(max_autotune)
    try:
        yield
    finally:
        _core._set_max_autotune(before)


def _eager_order(node: Node) -> Order:
    """The layout that eager PyTorch gives the node's value, which later views may rely on."""
    value = node.meta["val"]
    strides = [s if isinstance(s, int) else s.node.hint for s in value.stride()]
    return None if None in strides else order_of(strides)


def _restore(tensor: plait.Tensor, order: Order) -> plait.Tensor:
    return tensor if order is None else plait.transpose(tensor, inverse(order))


@dataclasses.dataclass
class _Prepared:
    """What was computed from frozen weights."""

    state: object
    # These keep the addresses in `state` from being used again.
    sources: list[Any]
    tensors: list[plait.Tensor]
    is_split: bool


class Segment:
    def __init__(self, nodes: Sequence[Node], weights: set[Node], max_autotune: bool) -> None:
        inside = set(nodes)
        self.max_autotune = max_autotune
        self.all_input_nodes = list(
            dict.fromkeys(x for node in nodes for x in node.all_input_nodes if x not in inside)
        )
        self.results = [node for node in nodes if any(user not in inside for user in node.users)]
        self.result_orders = [_eager_order(node) for node in self.results]
        self.weights = [node for node in self.all_input_nodes if node in weights]
        self.arguments = [node for node in self.all_input_nodes if node not in weights]
        self.callers = {node: caller_at(node) for node in self.all_input_nodes}
        self.freezing = Freezing(nodes, self.weights, self.results)
        # By the first weight: Dynamo uses one graph for all the modules of one structure.
        self.prepared = WeakIdKeyDictionary()
        self.replay = plait.compile(self._record, static_argnums=(0, 1))

    def run(self, values: dict[Node, Any]) -> None:
        """Adds the results to `values`."""
        tensors, facts = [], []
        for node in self.arguments:
            value = values[node]
            if isinstance(value, torch.Tensor):
                tensor, value = self.callers[node](take, value)
                tensors.append(tensor)
            facts.append(value)
        prepared = self._prepare([values[node] for node in self.weights])
        results, faults = self.replay(tuple(facts), prepared.is_split, tensors, prepared.tensors)
        with _tuning(self.max_autotune):
            _core._evaluate([*results, *faults.values()])
        for message, has_happened in faults.items():
            if has_happened:
                raise IndexError(message)
        for node, result, order in zip(self.results, results, self.result_orders, strict=True):
            values[node] = give(result, order)

    def _prepare(self, weights: list[Any]) -> _Prepared:
        if not weights:
            return _Prepared(None, [], [], is_split=False)
        state = [(version_of(weight), mark_of(weight)) for weight in weights]
        known: _Prepared | None = self.prepared.get(weights[0])
        if known is None or known.state != state:
            is_split = any(mark for _, mark in state)
            taken = (self.callers[x](take, w) for x, w in zip(self.weights, weights, strict=True))
            tensors = self.freezing.prepare([_restore(*pair) for pair in taken], is_split)
            known = _Prepared(state, [weight.detach() for weight in weights], tensors, is_split)
            self.prepared[weights[0]] = known
        return known

    def _record(
        self,
        facts: tuple[Any, ...],
        is_split: bool,
        tensors: list[plait.Tensor],
        prepared: list[plait.Tensor],
    ) -> tuple[list[plait.Tensor], dict[str, plait.Tensor]]:
        """`facts` has each tensor's order in memory, and the value of any other argument."""
        recording = Recording(self.freezing.unpack(prepared, is_split))
        rest = iter(tensors)
        for node, fact in zip(self.arguments, facts, strict=True):
            is_tensor = isinstance(node.meta.get("val"), torch.Tensor)
            recording.values[node] = _restore(next(rest), fact) if is_tensor else fact
        recording.add(self.freezing.each_call)
        results = [
            recording.values[node]
            if order is None
            else plait.transpose(recording.values[node], order)
            for node, order in zip(self.results, self.result_orders, strict=True)
        ]
        return results, recording.faults
