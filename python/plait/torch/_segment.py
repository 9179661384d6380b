"""Nodes of an ATen graph that run as one program of Plait's."""

import sys
from collections.abc import Sequence
from typing import Any

import torch
from torch.fx import Node

import plait
from plait import _core
from plait.torch import _symbols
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


def _sources_of_symbols(inputs: Sequence[Node]) -> list[Node]:
    """The graph's own arguments for the symbols that `inputs` show only inside formulas."""
    shown = _symbols.find_symbols(inputs)
    hidden = [symbol for symbol in _symbols.free_symbols(inputs) if symbol not in shown]
    places = _symbols.find_symbols(inputs[0].graph.find_nodes(op="placeholder")) if hidden else {}
    return list(dict.fromkeys(places[symbol][0] for symbol in hidden if symbol in places))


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
        self.all_input_nodes += _sources_of_symbols(self.all_input_nodes)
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
        self.replay, self.replay_sized = _core._Replays().call, _core._DynamicReplays().call_sized
        self.dimensions = _symbols.Dimensions(self.all_input_nodes, sizes_have_varied)
        # Tuning, profiles and plans are for one shape, and only a static program updates in place.
        self.may_be_dynamic = bool(self.dimensions.places) and not (
            max_autotune or profiles or planning or any(map(_is_large, self.targets))
        )

    def run(self, values: dict[Node, Any]) -> None:
        """Adds the results to `values`."""
        weights = [values[node] for node in self.weights]
        # A marked tensor is read at each call, and panels would cross its shards.
        freezes = bool(weights) and not self.planning and not any_marked(weights)
        tensors, kept, facts = [], [], []
        for node in self.arguments if freezes else self.all_input_nodes:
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
            outcome = self._run_dynamic(values, facts, freezes, operands)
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

    def _run_dynamic(
        self,
        inputs: dict[Node, Any],
        facts: list[Any],
        freezes: bool,
        operands: tuple[list[plait.Tensor], list[plait.Tensor]],
    ) -> tuple[list[plait.Tensor], Faults] | None:
        """Runs a program for many sizes, unless this call is better served by one of its own."""
        now, groups = self.dimensions.observe(inputs)
        arguments = self.arguments if freezes else self.all_input_nodes

        def values_at(sizes: Sequence[int]) -> _symbols.Values:
            return {**now, **{s: n for group, n in zip(groups, sizes, strict=True) for s in group}}

        def shapes_at(sizes: list[int]) -> list[list[int]]:
            values, shapes = values_at(sizes), []
            for node, order in zip(arguments, facts, strict=True):
                if isinstance(inputs[node], torch.Tensor):
                    shape = [_symbols.evaluate(n, values) for n in _symbols.sizes_of(node)]
                    shapes.append(shape if order is None else [shape[dim] for dim in order])
            return shapes + [list(tensor.shape) for tensor in operands[1]]

        def record(both: Any, sizes: list[int]) -> object:
            values = values_at(sizes)
            own = [
                _symbols.evaluate(node.meta["val"], values) if node in integers else fact
                for node, fact in zip(arguments, facts, strict=True)
            ]
            return self._record(own, freezes, *both)

        integers, moving = self.dimensions.integers, {s for group in groups for s in group}
        statics = (
            freezes,
            *(fact for node, fact in zip(arguments, facts, strict=True) if node not in integers),
            *(None if symbol in moving else value for symbol, value in now.items()),
            *map(tuple, groups),
        )
        ranges = [self.dimensions.ranges[group[0]] for group in groups]
        sizes = [now[group[0]] for group in groups]
        outcome = self.replay_sized(record, operands, statics, ranges, sizes, shapes_at)
        return outcome[0] if outcome else None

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
