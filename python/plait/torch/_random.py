"""Random numbers. PyTorch draws them, and a seed must give the ones that it gives eagerly."""

from typing import Any

import torch
from torch._functorch.partitioners import must_recompute
from torch._guards import detect_fake_mode
from torch._prims.rng_prims import run_and_save_rng_state, run_with_rng_state
from torch.fx import Graph, GraphModule, Node
from torch.fx.node import map_arg

from plait.torch._ops import RULES

aten = torch.ops.aten

# Activation checkpointing wraps each draw in the first, and repeats it by the second.
_CHECKPOINTED = (run_and_save_rng_state, run_with_rng_state)
_NEW_BERNOULLI = (torch.bernoulli, "bernoulli", aten.bernoulli, aten.bernoulli.p)


def is_random(node: Node) -> bool:
    is_seeded = torch.Tag.nondeterministic_seeded in getattr(node.target, "tags", ())
    return (is_seeded and node.target not in RULES) or node.target in _CHECKPOINTED


def describe_redraws(graph: Graph) -> None:
    """PyTorch gives no example of the value of a draw that a backward pass repeats."""
    for node in graph.find_nodes(op="call_function", target=run_with_rng_state):
        args, kwargs = map_arg((node.args, node.kwargs), lambda x: x.meta["val"])
        with detect_fake_mode(args):
            node.meta["val"] = args[1](*args[2:], **kwargs)


def keep_bernoulli_row_major(module: GraphModule) -> None:
    """Changes Dynamo's graph. `bernoulli` fills a row-major tensor and `bernoulli_` follows its
    operand's memory, but AOTAutograd makes one op of both, which is then taken for the second."""
    for part in module.modules():
        if not isinstance(part, GraphModule):
            continue
        for node in part.graph.nodes:
            if node.op.startswith("call_") and node.target in _NEW_BERNOULLI:
                operand = node.args[0] if node.args else node.kwargs["input"]
                with part.graph.inserting_before(node):
                    node.replace_input_with(
                        operand, part.graph.call_method("contiguous", (operand,))
                    )
                part.recompile()


def pin_draws(joint: Graph) -> None:
    """Keeps each draw in its own pass, whichever pass uses its numbers, if any does."""
    for node in filter(is_random, joint.nodes):
        if not must_recompute(node):
            # The backward pass of a custom Function has no tag.
            is_forward = node.meta.get("partitioner_tag") in ("is_forward", "must_be_in_forward")
            node.meta["partitioner_tag"] = (
                "must_be_in_forward" if is_forward else "must_be_in_backward"
            )


def _draw_mask(x: Any, p: float, **options: Any) -> Any:
    """Reads no tensor, so that the mask can be drawn before the program that uses it."""
    mask = aten.bernoulli.p(torch.empty(x.numel(), dtype=x.dtype, device=x.device), p, **options)
    return mask.as_strided(x.shape, torch.empty_like(x).stride())


def _bernoulli(x: Any, p: float, **options: Any) -> Any:
    return NotImplemented if x.dim() == 1 else _draw_mask(x, p, **options)


def _dropout(x: Any, p: float, train: bool | None) -> tuple[Any, Any]:
    if train is False:
        return x.clone(), torch.ones_like(x, dtype=torch.bool)
    if p == 1:
        return x * 0, torch.zeros_like(x, dtype=torch.bool)
    kept = _draw_mask(x, 1 - p)
    return x * (kept / (1 - p)), kept != 0


DRAWS = {aten.bernoulli.p: _bernoulli, aten.native_dropout.default: _dropout}
