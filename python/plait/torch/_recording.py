"""Records ATen nodes on lazy tensors."""

import functools
import operator
from collections.abc import Iterable, Mapping
from typing import Any

from torch.fx import Node
from torch.fx.node import map_arg

import plait
from plait.torch._exchange import DTYPES
from plait.torch._ops import RULES, Call, Faults
from plait.torch._source import caller_at


def _conform(result: Any, example: Any) -> Any:
    """A rule may leave its results in other types than PyTorch's."""
    if isinstance(example, list | tuple):
        return [_conform(*pair) for pair in zip(result, example, strict=True)]
    return None if example is None or result is None else result.astype(DTYPES[example.dtype])


def raise_faults(faults: Faults) -> None:
    for (error, message), has_happened in faults.items():
        if has_happened:
            raise error(message)


class Recording:
    def __init__(self, values: dict[Node, Any], overwritten: Mapping[Node, Node]) -> None:
        """`overwritten` has the input that a node's value will replace, if any."""
        self.values, self.overwritten = values, overwritten
        self.faults: Faults = {}

    def add(self, nodes: Iterable[Node]) -> None:
        for node in nodes:
            self.values[node] = caller_at(node)(self._record, node)
            if node in self.overwritten and self.faults:
                # PyTorch would have raised its error before writing anything.
                has_failed = functools.reduce(operator.or_, self.faults.values())
                old = self.values[self.overwritten[node]]
                self.values[node] = plait.where(has_failed, old, self.values[node])

    def _record(self, node: Node) -> Any:
        args, kwargs = map_arg((node.args, node.kwargs), self.values.__getitem__)
        if node.target is operator.getitem:
            return args[0][args[1]]
        result = RULES[node.target].record(Call(node, self.faults), *args, **kwargs)
        return _conform(result, node.meta["val"])
