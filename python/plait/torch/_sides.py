"""Which nodes of an ATen graph Plait computes, and how they alternate with PyTorch's."""

import dataclasses
import operator
from collections.abc import Iterable
from typing import Any

import torch
from torch._ops import HigherOrderOperator
from torch.fx import Graph, Node
from torch.fx.experimental.symbolic_shapes import statically_known_true, sym_eq
from torch.utils._pytree import tree_leaves

from plait.torch._exchange import DTYPES
from plait.torch._ops.rules import ON_COMPLEX, RULES
from plait.torch._random import describe_redraws, is_random
from plait.torch._recording import ASSERTIONS
from plait.torch._symbols import take_sizes_from_inputs

aten = torch.ops.aten

_BLANKS = (aten.empty.memory_format, aten.empty_permuted.default, aten.empty_strided.default)
# These address memory rather than elements. AOTAutograd writes them for inputs that overlap.
_ON_MEMORY = (aten.as_strided_copy.default, aten.as_strided_scatter.default)


@dataclasses.dataclass
class Stage:
    """PyTorch runs its nodes, and then Plait runs its own as one program."""

    in_torch: list[Node] = dataclasses.field(default_factory=list)
    in_plait: list[Node] = dataclasses.field(default_factory=list)


def _tensors_of(node: Node) -> list[Any]:
    return [leaf for leaf in tree_leaves(node.meta.get("val")) if isinstance(leaf, torch.Tensor)]


def _producer(node: Node) -> Node:
    return node.args[0] if node.target is operator.getitem else node


def is_view(node: Node) -> bool:
    return getattr(_producer(node).target, "is_view", False) is True


def with_bases(nodes: Iterable[Any]) -> set[Node]:
    """The nodes among `nodes`, and all that they are views of."""
    found = set()
    for node in nodes:
        while isinstance(node, Node):
            found.add(node)
            node = _producer(node).args[0] if is_view(node) else None
    return found


def find_overwritten_inputs(inputs: Iterable[Node], nodes: set[Node]) -> dict[Node, Node]:
    """Those of `nodes` that may be computed in the memory of an input of the graph, with the input.

    AOTAutograd writes an update of an input as a new value, and a copy of that at the end.
    """
    found = {}
    for target in inputs:
        others = [user for user in target.users if user not in nodes]
        if target.op != "placeholder" or [x.target for x in others] != [aten.copy_.default]:
            continue
        written, value = others[0].args[:2]
        if written is target and value in nodes and set(value.users) - nodes == {others[0]}:
            old, new = target.meta["val"], value.meta["val"]
            if old.dtype == new.dtype and statically_known_true(sym_eq(old.shape, new.shape)):
                found[value] = target
    return found


def _suits_plait(node: Node) -> bool:
    node = _producer(node)
    rule = RULES.get(node.target) if node.op == "call_function" else None
    tensors = [tensor for each in (node, *node.all_input_nodes) for tensor in _tensors_of(each)]
    takes_complex = getattr(node.target, "overloadpacket", None) in ON_COMPLEX
    return (
        rule is not None
        and all(x.dtype in DTYPES and x.is_cpu and x.layout == torch.strided for x in tensors)
        and (takes_complex or not any(x.is_complex() for x in tensors))
        and rule.applies(node)
    )


def is_recordable(node: Node) -> bool:
    """Whether it can be part of a graph that Plait takes whole, with its arithmetic on sizes."""
    if node.op == "get_attr":
        return not _tensors_of(node)
    if node.op != "call_function" or node.target in (*ASSERTIONS, aten.sym_size.int):
        return True
    return _suits_plait(node) or not any(map(_tensors_of, (node, *node.all_input_nodes)))


def _repeat_views_for_torch(graph: Graph, in_torch: set[Node]) -> None:
    """PyTorch takes the views that it needs itself, so that they alias what they would eagerly."""
    repeated: dict[Node, Node] = {}

    def in_torch_too(node: Node) -> Node:
        if node in in_torch or not (is_view(node) or node.target in _BLANKS):
            return node
        if node not in repeated:
            with graph.inserting_before(node):
                repeated[node] = graph.node_copy(node, in_torch_too)
            in_torch.add(repeated[node])
        return repeated[node]

    for node in [node for node in graph.nodes if node in in_torch]:
        for operand in node.all_input_nodes:
            node.replace_input_with(operand, in_torch_too(operand))
    for node in reversed(graph.nodes):
        if node not in in_torch and not node.users:
            graph.erase_node(node)


def _falls_back(node: Node) -> bool:
    """Whether PyTorch computes something here only because Plait cannot."""
    return (
        node.op == "call_function"
        and node.target not in (operator.getitem, aten.copy_.default, *_BLANKS, *_ON_MEMORY)
        and aten._linalg_check_errors.default not in node.args
        and bool(_tensors_of(node))
        and not is_random(_producer(node))
        and not is_view(node)
    )


def split_into_stages(graph: Graph) -> tuple[list[Stage], list[str]]:
    """Changes `graph`. Returns its stages, as few as can be, and the ops that Plait lacks."""
    for node in list(
        graph.find_nodes(op="call_function", target=aten._assert_tensor_metadata.default)
    ):
        graph.erase_node(node)
    describe_redraws(graph)
    take_sizes_from_inputs(graph)
    in_torch = {node for node in graph.nodes if not _suits_plait(node)}
    _repeat_views_for_torch(graph, in_torch)

    stages = [Stage()]
    numbers: dict[Node, int] = {}
    last_effect = 0
    for node in graph.nodes:
        is_torch = node in in_torch
        number = max(
            (numbers[x] + (is_torch and x not in in_torch) for x in node.all_input_nodes), default=0
        )
        if node.op in ("placeholder", "output"):
            numbers[node] = 0
            continue
        # A higher-order op may hide a draw in its subgraphs.
        has_effect = is_random(node) or isinstance(node.target, HigherOrderOperator)
        if is_torch and (has_effect or node.is_impure()):
            number = last_effect = max(number, last_effect)
        numbers[node] = number
        stages += [Stage() for _ in range(number + 1 - len(stages))]
        (stages[number].in_torch if is_torch else stages[number].in_plait).append(node)
    lacking = {str(node.target) for node in in_torch if _falls_back(node)}
    return stages, sorted(lacking)
