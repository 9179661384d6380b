"""Nodes of an ATen graph that run as one program of Plait's."""

import sys
from collections.abc import Sequence
from typing import Any

import torch
from torch.fx import Node

import plait
from plait import _core
from plait.torch._dynamic import DynamicCalls, sources_of_symbols
from plait.torch._exchange import Order, blank_for, capsule_over, give, order_of, restore
from plait.torch._freezing import Freezing
from plait.torch._marks import any_marked, take
from plait.torch._ops import Faults
from plait.torch._recording import Recording, raise_faults
from plait.torch._sides import find_overwritten_inputs
from plait.torch._source import caller_at

# Copying this many elements of an updated input costs a call about as much as Python does.
_MOST_COPIED = 1 << 16


def _eager_order(node: Node) -> Order:
    """The layout that eager PyTorch gives the node's value, which later views may rely on."""
    value = node.meta["val"]
    strides = [s if isinstance(s, int) else s.node.hint for s in value.stride()]
    return None if None in strides else order_of(strides)


def _is_large(node: Node) -> bool:
    count = node.meta["val"].numel()
    return bool((count if isinstance(count, int) else count.node.hint or 0) > _MOST_COPIED)


def _span(kernel: str, source: str) -> Any:
    return torch.profiler.record_function(f"plait::{kernel}", source)


class Segment:
    def __init__(
        self,
        nodes: Sequence[Node],
        weights: set[Node],
        exposed: set[Node],
        max_autotune: bool,
        profiles: bool,
        planning: _core._Planning | None,
        sizes_have_varied: bool,
    ) -> None:
        """The `exposed` results reach the user. The others stay in Plait's pooled memory."""
        inside = set(nodes)
        self.nodes, self.exposed = nodes, exposed
        self.max_autotune, self.profiles, self.planning = max_autotune, profiles, planning
        self.all_input_nodes = list(
            dict.fromkeys(x for node in nodes for x in node.all_input_nodes if x not in inside)
        )
        self.all_input_nodes += sources_of_symbols(self.all_input_nodes)
        # For a result that is only copied into an input, that input. Plait pairs the memory of such
        # inputs with results in order, so these come first.
        self.overwritten = find_overwritten_inputs(self.all_input_nodes, inside)
        used = (node for node in nodes if any(user not in inside for user in node.users))
        self.results = list(dict.fromkeys([*self.overwritten, *used]))
        self.targets = set(self.overwritten.values())
        self.result_orders = [_eager_order(node) for node in self.results]
        self.weights = [node for node in self.all_input_nodes if node in weights]
        self.arguments = [node for node in self.all_input_nodes if node not in weights]
        self.callers = {node: caller_at(node) for node in self.all_input_nodes}
        self.freezing = Freezing(nodes, self.weights, self.results)
        self.replay = _core._Replays().call
        self.dynamic = DynamicCalls(self.all_input_nodes, sizes_have_varied)
        # Tuning, profiles and plans are for one shape, and only a static program updates in place.
        self.may_be_dynamic = self.dynamic.has_symbols and not (
            max_autotune or profiles or planning or any(map(_is_large, self.targets))
        )

    def run(self, values: dict[Node, Any]) -> None:
        """Adds the results to `values`."""
        weights = [values[node] for node in self.weights]
        # A marked tensor is read at each call, and panels would cross its shards.
        freezes = bool(weights) and not self.planning and not any_marked(weights)
        tensors, kept, facts = [], [], []
        arguments = self.arguments if freezes else self.all_input_nodes
        for node in arguments:
            value = values[node]
            if isinstance(value, torch.Tensor):
                value = self.callers[node](take, value)
                tensors.append(value[0])
                if node not in self.targets:
                    kept.append(value[0])
                value = value[1]
            facts.append(value)
        operands = tensors, self.freezing.prepare(weights) if freezes else []
        is_profiled = self.profiles or torch.autograd.profiler._is_profiler_enabled
        outcome = None
        if self.may_be_dynamic and not is_profiled:
            outcome = self.dynamic.call(
                lambda own, both: self._record(own, freezes, *both),
                values,
                dict(zip(arguments, facts, strict=True)),
                operands,
                freezes,
            )
        results, faults = outcome or self.replay(
            lambda both: self._record(facts, freezes, *both), operands, (freezes, *facts)
        )
        # Only an input that nothing refers to any more gives its memory to a result.
        tensors.clear()

        capsules: list[object] = []
        for node, result, order in zip(self.results, results, self.result_orders, strict=True):
            capsule = None
            if node in self.overwritten:
                values[node] = values[self.overwritten[node]]
                capsule = capsule_over(values[node], order)
            elif node in self.exposed:
                values[node], capsule = blank_for(result, order, node.meta["val"].dtype)
            capsules.append(capsule)
        was_tuning = _core._set_max_autotune(self.max_autotune)
        outer = self.planning and _core._set_planning(self.planning)
        try:
            if is_profiled:
                table = _core._evaluate_profiled([*results, *faults.values()], capsules, _span)
                if self.profiles:
                    print(table, end="", file=sys.stderr)
            else:
                _core._evaluate_into([*results, *faults.values()], capsules)
        finally:
            _core._set_max_autotune(was_tuning)
            if outer:
                _core._set_planning(outer)
        if faults:
            raise_faults(faults)
        for i, capsule in enumerate(capsules):
            if capsule is None:
                values[self.results[i]] = give(results[i], self.result_orders[i])

    def _record(
        self,
        facts: list[Any],
        freezes: bool,
        tensors: list[plait.Tensor],
        prepared: list[plait.Tensor],
    ) -> tuple[list[plait.Tensor], Faults]:
        """`facts` has each tensor's order in memory, and the value of any other argument."""
        recording = Recording(self.freezing.unpack(prepared) if freezes else {}, self.overwritten)
        arguments, rest = self.arguments if freezes else self.all_input_nodes, iter(tensors)
        for node, fact in zip(arguments, facts, strict=True):
            example = node.meta.get("val")
            is_tensor = isinstance(example, torch.Tensor)
            recording.values[node] = restore(next(rest), fact, example.dtype) if is_tensor else fact
        recording.add(self.freezing.each_call if freezes else self.nodes)
        results = [
            recording.values[node]
            if order is None
            else plait.transpose(recording.values[node], order)
            for node, order in zip(self.results, self.result_orders, strict=True)
        ]
        return results, recording.faults
