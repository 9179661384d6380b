"""torch.cond and torch.while_loop, whose operands are graphs."""

from collections.abc import Sequence
from typing import Any

import torch
from torch.fx import GraphModule, Node

import plait
from plait import Tensor
from plait.torch._ops.rules import RULES, Call, Rule
from plait.torch._recording import Recording
from plait.torch._sides import is_recordable


def _has_only_known_ops(node: Node) -> bool:
    graphs = [x for x in node.all_input_nodes if x.op == "get_attr"]
    parts = [getattr(node.graph.owning_module, str(x.target)) for x in graphs]
    modules = [part for part in parts if isinstance(part, GraphModule)]
    return all(is_recordable(inner) for module in modules for inner in module.graph.nodes)


class _Bodies:
    """Records graphs inside control flow. Each also gives the number of its first fault, or 0."""

    def __init__(self, call: Call) -> None:
        self.call = call
        self.faults: list[tuple[type[Exception], str]] = []

    def record(self, module: GraphModule, operands: Sequence[Any]) -> tuple[Any, Tensor]:
        recording = Recording({}, {}, checks=self.call.faults is not None)
        results = recording.add_graph(module, operands)
        number = plait.zeros((), "int32")
        for fault, has_happened in reversed(recording.faults.items()):
            self.faults.append(fault)
            number = plait.where(has_happened, len(self.faults), number)
        return results, number

    def raise_fault(self, number: Tensor) -> None:
        for i, fault in enumerate(self.faults, 1):
            self.call.raise_if(number == i, *fault)


def _cond(call: Call, test: Any, on_true: Any, on_false: Any, operands: Sequence[Any]) -> Any:
    bodies = _Bodies(call)
    results, fault = plait.cond(
        test.reshape(()) != 0 if isinstance(test, Tensor) else bool(test),
        lambda: bodies.record(on_true, operands),
        lambda: bodies.record(on_false, operands),
    )
    bodies.raise_fault(fault)
    return results


def _has_one_shape(node: Node) -> bool:
    """Branches that differ in shape give a result whose sizes only the run can tell."""
    return _has_only_known_ops(node) and not node.meta.get("unbacked_bindings")


def _while_loop(
    call: Call, test: Any, body: Any, start: Sequence[Any], others: Sequence[Any]
) -> Any:
    bodies = _Bodies(call)

    def with_test(carry: Sequence[Tensor], fault: Tensor) -> tuple[Any, ...]:
        goes_on, later = bodies.record(test, [*carry, *others])
        goes_on = goes_on[0] if isinstance(goes_on, list | tuple) else goes_on
        return list(carry), goes_on.reshape(()), plait.where(fault == 0, later, fault)

    results, _, fault = plait.while_loop(
        lambda state: state[1] & (state[2] == 0),
        lambda state: with_test(*bodies.record(body, [*state[0], *others])),
        with_test(start, plait.zeros((), "int32")),
    )
    bodies.raise_fault(fault)
    return results


RULES[torch.ops.higher_order.cond] = Rule(_cond, _has_one_shape, freezes=False)
RULES[torch.ops.higher_order.while_loop] = Rule(_while_loop, _has_one_shape, freezes=False)
