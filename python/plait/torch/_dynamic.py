"""Runs a segment as one program for many sizes."""

from collections.abc import Callable, Hashable, Mapping, Sequence
from typing import Any

import torch
from torch.fx import Node

import plait
from plait import _core
from plait.torch import _symbols

# The tensors of a call, and the weights that were prepared for it.
Operands = tuple[list[plait.Tensor], list[plait.Tensor]]


def sources_of_symbols(inputs: Sequence[Node]) -> list[Node]:
    """The graph's own arguments for the symbols that `inputs` show only inside formulas."""
    shown = _symbols.find_symbols(inputs)
    hidden = [symbol for symbol in _symbols.free_symbols(inputs) if symbol not in shown]
    places = _symbols.find_symbols(inputs[0].graph.find_nodes(op="placeholder")) if hidden else {}
    return list(dict.fromkeys(places[symbol][0] for symbol in hidden if symbol in places))


class DynamicCalls:
    def __init__(self, inputs: Sequence[Node], sizes_have_varied: bool) -> None:
        self.dimensions = _symbols.Dimensions(inputs, sizes_have_varied)
        self.has_symbols = bool(self.dimensions.places)
        self.replay = _core._DynamicReplays().call_sized

    def call(
        self,
        record: Callable[[list[Any], Operands], object],
        inputs: Mapping[Node, Any],
        facts: Mapping[Node, Any],
        operands: Operands,
        variant: Hashable,
    ) -> Any:
        """What `record` gives, or None if this call is better served by a program of its own.

        `facts` has each tensor argument's order in memory, and the value of any other argument.
        `record` is given those as they are at other sizes. Calls share a program only if they have
        the same `variant`.
        """
        now, groups = self.dimensions.observe(inputs)
        integers, moving = self.dimensions.integers, {s for group in groups for s in group}

        def values_at(sizes: Sequence[int]) -> _symbols.Values:
            return {**now, **{s: n for group, n in zip(groups, sizes, strict=True) for s in group}}

        def shapes_at(sizes: list[int]) -> list[list[int]]:
            values, shapes = values_at(sizes), []
            for node, order in facts.items():
                if isinstance(inputs[node], torch.Tensor):
                    shape = [_symbols.evaluate(n, values) for n in _symbols.sizes_of(node)]
                    shapes.append(shape if order is None else [shape[dim] for dim in order])
            return shapes + [list(tensor.shape) for tensor in operands[1]]

        def record_at(both: Any, sizes: list[int]) -> object:
            values = values_at(sizes)
            own = [
                _symbols.evaluate(node.meta["val"], values) if node in integers else fact
                for node, fact in facts.items()
            ]
            return record(own, both)

        statics = (
            variant,
            *(fact for node, fact in facts.items() if node not in integers),
            *(None if symbol in moving else value for symbol, value in now.items()),
            *map(tuple, groups),
        )
        ranges = [self.dimensions.ranges[group[0]] for group in groups]
        sizes = [now[group[0]] for group in groups]
        outcome = self.replay(record_at, operands, statics, ranges, sizes, shapes_at)
        return outcome[0] if outcome else None
