"""Scaled dot-product attention, and its gradient. The compiler makes one kernel of each."""

import math
from typing import Any

import plait
from plait import Tensor
from plait.torch._exchange import DTYPES
from plait.torch._ops.rules import Call, rule, widen


def _for_each_head(x: Tensor, query: Tensor) -> Tensor:
    """Groups of heads may share their keys and values."""
    copies = query.shape[-3] // x.shape[-3]
    return widen(x if copies == 1 else x.repeat(copies, -3))


def _scores(query: Tensor, key: Tensor, is_causal: bool, mask: Any, scale: float) -> Tensor:
    scores = (widen(query) @ _for_each_head(key, query).mT) * scale
    if mask is not None:
        scores = scores + widen(mask)
    if is_causal:
        rows, columns = map(plait.arange, scores.shape[-2:])
        scores = plait.where(columns <= rows[:, None], scores, -math.inf)
    return scores


def _scale(query: Tensor, scale: float | None) -> float:
    return query.shape[-1] ** -0.5 if scale is None else scale


def _softmax(scores: Tensor, axis: int, may_be_blind: bool) -> tuple[Tensor, Tensor]:
    """The weights, and the logarithm of their divisor. A row that is wholly masked gives zeros."""
    peak = scores.max(axis, keepdims=True)
    is_blind = peak == -math.inf
    peak = plait.where(is_blind, 0, peak) if may_be_blind else peak
    powers = plait.exp(scores - peak)
    total = powers.sum(axis, keepdims=True)
    total = plait.where(is_blind, 1, total) if may_be_blind else total
    return powers / total, peak + plait.log(total)


@rule("_safe_softmax")
def _safe_softmax(call: Call, x: Tensor, dim: int, dtype: object = None) -> Tensor:
    """What attention uses where PyTorch has no fused op for its operands."""
    if x.size == 0:
        return x
    scores = widen(x.astype(DTYPES[call.node.meta["val"].dtype]))
    return _softmax(scores.reshape(x.shape or (1,)), dim, may_be_blind=True)[0].reshape(x.shape)


@rule("_scaled_dot_product_flash_attention_for_cpu")
def _attend(
    call: Call,
    query: Tensor,
    key: Tensor,
    value: Tensor,
    dropout_p: float = 0,
    is_causal: bool = False,
    attn_mask: Tensor | None = None,
    scale: float | None = None,
) -> tuple[Tensor, Tensor]:
    scores = _scores(query, key, is_causal, attn_mask, _scale(query, scale))
    weights, log_total = _softmax(scores, -1, may_be_blind=attn_mask is not None)
    return weights @ _for_each_head(value, query), log_total[..., 0]


@rule("_scaled_dot_product_flash_attention_for_cpu_backward")
def _attend_backward(
    call: Call,
    gradient: Tensor,
    query: Tensor,
    key: Tensor,
    value: Tensor,
    result: Tensor,
    log_total: Tensor,
    dropout_p: float,
    is_causal: bool,
    attn_mask: Tensor | None = None,
    scale: float | None = None,
) -> tuple[Tensor, Tensor, Tensor]:
    def for_each_group(x: Tensor) -> Tensor:
        groups = key.shape[-3]
        return x.reshape(*x.shape[:-3], groups, x.shape[-3] // groups, *x.shape[-2:]).sum(-3)

    gradient, scale = widen(gradient), _scale(query, scale)
    weights = plait.exp(_scores(query, key, is_causal, attn_mask, scale) - log_total[..., None])
    by_weight = gradient @ _for_each_head(value, query).mT
    by_score = weights * (by_weight - (gradient * result).sum(-1, keepdims=True)) * scale
    return (
        by_score @ _for_each_head(key, query),
        for_each_group(by_score.mT @ widen(query)),
        for_each_group(weights.mT @ gradient),
    )
