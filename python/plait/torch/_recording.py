"""Records ATen nodes on lazy tensors."""

import functools
import operator
from collections.abc import Iterable, Mapping, Sequence
from typing import Any

import torch
from torch.fx import GraphModule, Node
from torch.fx.node import map_arg

import plait
from plait.torch._exchange import DTYPES
from plait.torch._ops import RULES, Call, Faults
from plait.torch._source import caller_at

aten = torch.ops.aten

# These repeat what tracing has established.
ASSERTIONS = (aten._assert_tensor_metadata.default, aten._assert_scalar.default)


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
    def __init__(
        self, values: dict[Node, Any], overwritten: Mapping[Node, Node], checks: bool = True
    ) -> None:
        """`overwritten` has the input that a node's value will replace, if any. With `checks`,
        PyTorch's errors are gathered in `faults`."""
        self.values, self.overwritten, self.checks = values, overwritten, checks
        self.faults: Faults = {}

    def add(self, nodes: Iterable[Node]) -> None:
        for node in nodes:
            self.values[node] = caller_at(node)(self._record, node)
            if node in self.overwritten and self.faults:
                # PyTorch would have raised its error before writing anything.
                has_failed = functools.reduce(operator.or_, self.faults.values())
                old = self.values[self.overwritten[node]]
                self.values[node] = plait.where(has_failed, old, self.values[node])

    def add_graph(self, module: GraphModule, operands: Sequence[Any]) -> Any:
        """Records a whole graph, all of whose nodes are recordable, and returns its results."""
        graph = module.graph
        self.values.update(zip(graph.find_nodes(op="placeholder"), operands, strict=True))
        for node in graph.find_nodes(op="get_attr"):
            self.values[node] = operator.attrgetter(node.target)(module)
        self.add(x for x in graph.nodes if x.op == "call_function" and x.target not in ASSERTIONS)
        return map_arg(graph.output_node().args[0], self.values.__getitem__)

    def _record(self, node: Node) -> Any:
        args, kwargs = map_arg((node.args, node.kwargs), self.values.__getitem__)
        if node.target is operator.getitem:
            return args[0][args[1]]
        if node.target is aten.sym_size.int:
            return args[0].shape[args[1]]
        if node.target not in RULES:
            return node.target(*args, **kwargs)
        call = Call(node, self.faults if self.checks else None)
        result = RULES[node.target].record(call, *args, **kwargs)
        return _conform(result, node.meta["val"])
