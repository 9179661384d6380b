"""flex_attention, written out in ordinary ops. The compiler makes one attention kernel of those."""

import math
from collections.abc import Callable, Sequence
from typing import Any

import torch
from torch import Tensor
from torch._dynamo._trace_wrapped_higher_order_op import TransformGetItemToIndex


def _for_every_score(
    function: Callable[..., Tensor], scores: Tensor, takes_score: bool, captured: Sequence[Any]
) -> Tensor:
    """Calls a score_mod or a mask_mod, which are written for one element and its four indices."""

    def with_captured(*arguments: Tensor) -> Tensor:
        return function(*arguments, *captured)

    mapped: Callable[..., Tensor] = with_captured
    for dim in reversed(range(4)):
        indices = [0 if other == dim else None for other in range(4)]
        mapped = torch.vmap(mapped, in_dims=tuple([0] * takes_score + indices))
    positions = [torch.arange(size) for size in scores.shape]
    with TransformGetItemToIndex():
        return mapped(*[scores] * takes_score, *positions)


def _attend(
    query: Tensor,
    key: Tensor,
    value: Tensor,
    score_mod: Callable[..., Tensor],
    block_mask: Sequence[Any],
    scale: float,
    kernel_options: object,
    score_captures: Sequence[Any] = (),
    mask_captures: Sequence[Any] = (),
) -> tuple[Tensor, Tensor, Tensor]:
    """Gives the result, and each query's logsumexp and greatest score in units of ln 2. The lists
    of blocks in `block_mask` are not needed, since the kernel finds the hidden ones itself."""
    wide = torch.promote_types(query.dtype, torch.float32)
    copies = query.shape[1] // key.shape[1]
    key, value = (x.repeat_interleave(copies, 1).to(wide) for x in (key, value))
    scores = query.to(wide) @ key.mT * scale
    is_visible = _for_every_score(block_mask[-1], scores, False, mask_captures)
    scores = _for_every_score(score_mod, scores, True, score_captures).to(wide)
    scores = torch.where(is_visible, scores, -math.inf)

    # A query that sees nothing gives zeros.
    peak = scores.amax(-1, keepdim=True)
    is_blind = peak == -math.inf
    powers = (scores - torch.where(is_blind, 0, peak)).exp()
    total = torch.where(is_blind, 1, powers.sum(-1, keepdim=True))
    result = ((powers / total) @ value).to(query.dtype)
    return result, (peak + total.log())[..., 0] / math.log(2), peak[..., 0] / math.log(2)


def write_out_flex_attention(graph: torch.fx.GraphModule) -> None:
    """Changes Dynamo's graph, before it is traced to ATen."""
    calls = graph.graph.find_nodes(op="call_function", target=torch.ops.higher_order.flex_attention)
    for node in calls:
        node.target = _attend
    if calls:
        graph.recompile()
