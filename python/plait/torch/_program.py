"""Runs one ATen graph."""

import operator
import warnings
from collections.abc import Sequence
from typing import Any

from torch.fx import Graph, Node
from torch.fx.node import map_arg

from plait import _core
from plait.torch._segment import Segment
from plait.torch._sides import split_into_stages, with_bases

_warned_of: set[str] = set()


def _report(lacking: Sequence[str], may_fall_back: bool) -> None:
    if lacking and not may_fall_back:
        raise NotImplementedError(
            f"Plait lacks {', '.join(lacking)} for these operands. "
            "Set the option 'fallback' to let PyTorch compute that"
        )
    for name in lacking:
        if name not in _warned_of:
            _warned_of.add(name)
            message = f"Plait lacks {name} for these operands, so PyTorch computes it"
            warnings.warn(message, RuntimeWarning, stacklevel=1)


def _mark_what_is_only_saved(graph: Graph, returned: int | None) -> None:
    """Marks the nodes that serve the backward pass alone, so that the model never sees them."""
    output = graph.output_node()
    seen = set(output.args[0][:returned])
    for node in reversed(graph.nodes):
        is_seen = node in seen or (node is not output and node.is_impure())
        node.meta["is_only_saved"] = not is_seen
        if is_seen:
            seen.update(node.all_input_nodes)


class Program:
    def __init__(
        self,
        module: Any,
        frozen: Sequence[int],
        returned: int | None,
        max_autotune: bool,
        profiles: bool,
        planning: _core._Planning | None,
        may_fall_back: bool,
        sizes_have_varied: bool,
    ) -> None:
        """The outputs after the first `returned` are only saved for the backward pass.

        `sizes_have_varied` says that sizes are symbolic only where PyTorch has seen them change.
        """
        # AOTAutograd then passes one list, which a call empties to free saved tensors early.
        self._boxed_call = True
        self.module = module
        _mark_what_is_only_saved(module.graph, returned)
        stages, lacking = split_into_stages(module.graph)
        _report(lacking, may_fall_back)
        self.arguments = module.graph.find_nodes(op="placeholder")
        self.output = module.graph.output_node()
        weights = {self.arguments[i] for i in frozen}
        exposed = with_bases(self.output.args[0][:returned])
        self.steps: list[Node | Segment] = []
        for stage in stages:
            self.steps += stage.in_torch
            if stage.in_plait:
                options = max_autotune, profiles, planning, sizes_have_varied
                self.steps.append(Segment(stage.in_plait, weights, exposed, *options))

        last_reads = {
            node: i
            for i, step in enumerate([*self.steps, self.output])
            for node in step.all_input_nodes
        }
        self.dead_after: list[list[Node]] = [[] for _ in range(len(self.steps) + 1)]
        for node, i in last_reads.items():
            self.dead_after[i].append(node)

    def __call__(self, arguments: list[Any]) -> Any:
        values = dict(zip(self.arguments, arguments, strict=True))
        arguments.clear()
        for step, dead in zip(self.steps, self.dead_after, strict=False):
            if isinstance(step, Segment):
                step.run(values)
            elif step.op == "get_attr":
                values[step] = operator.attrgetter(step.target)(self.module)
            else:
                args, kwargs = map_arg((step.args, step.kwargs), values.__getitem__)
                values[step] = step.target(*args, **kwargs)
            for node in dead:
                del values[node]
        return list(map_arg(self.output.args[0], values.__getitem__))
