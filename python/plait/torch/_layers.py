"""Decompositions of the ops that stand for a whole layer, or for a list of ops."""

from collections.abc import Callable
from typing import Any

import torch
from torch.nn import functional

aten = torch.ops.aten


def _attend(inputs: Any, heads: int, weights: Any, mask: Any, mask_kind: int | None) -> Any:
    """The result, and a function that gives each head's weights. `mask` is true where it hides."""
    inner, inner_bias, outer, outer_bias = weights
    query, key, value = (
        functional.linear(x, weight, bias).unflatten(-1, (heads, -1)).transpose(1, 2)
        for x, weight, bias in zip(inputs, inner.chunk(3), inner_bias.chunk(3), strict=True)
    )
    if mask is not None:
        mask = (mask[:, None, None] if mask_kind == 1 else mask) != 0

    scores = query @ key.mT * query.shape[-1] ** -0.5
    scores = scores if mask is None else scores.masked_fill(mask, -torch.inf)
    shares = scores.softmax(-1)
    return functional.linear((shares @ value).transpose(1, 2).flatten(2), outer, outer_bias), shares


def _multi_head_attention(query: Any, key: Any, value: Any, _: int, heads: int, *rest: Any) -> Any:
    options = (*rest[4:], *(None, True, True, None)[len(rest) - 4 :])
    mask, gives_weights, averages, mask_kind = options
    result, shares = _attend((query, key, value), heads, rest[:4], mask, mask_kind)
    if not gives_weights:
        return result, result.new_empty(0)
    return result, shares.mean(1) if averages else shares


def _encoder_layer(x: Any, width: int, heads: int, *rest: Any) -> Any:
    uses_gelu, normalizes_first, epsilon = rest[4:7]
    mask, mask_kind = (*rest[15:], None, None)[:2]

    def attend(x: Any) -> Any:
        return _attend((x, x, x), heads, rest[:4], mask, mask_kind)[0]

    def feed_forward(x: Any) -> Any:
        activation = functional.gelu if uses_gelu else functional.relu
        return functional.linear(activation(functional.linear(x, *rest[11:13])), *rest[13:15])

    for block, (scale, shift) in ((attend, rest[7:9]), (feed_forward, rest[9:11])):
        if normalizes_first:
            x = x + block(functional.layer_norm(x, [width], scale, shift, epsilon))
        else:
            x = functional.layer_norm(x + block(x), [width], scale, shift, epsilon)
    return x


def _for_each(function: Callable[..., Any]) -> Callable[..., Any]:
    def apply(*operands: Any, **options: Any) -> list[Any]:
        count = max(len(x) for x in operands if isinstance(x, list | tuple))
        lists = [x if isinstance(x, list | tuple) else [x] * count for x in operands]
        return [function(*row, **options) for row in zip(*lists, strict=True)]

    return apply


_SAME_NAME = "abs add div exp lerp mul neg pow reciprocal rsqrt sign sqrt sub"
_LISTED: dict[str, Callable[..., Any]] = {
    name: getattr(torch, name) for name in _SAME_NAME.split()
} | {
    "maximum": torch.clamp_min,
    "minimum": torch.clamp_max,
    "clamp_min": torch.clamp_min,
    "clamp_max": torch.clamp_max,
    "addcmul": lambda x, y, z, scale=1: x + scale * (y * z),
    "addcdiv": lambda x, y, z, scale=1: x + scale * (y / z),
    "norm": lambda x, order=2, dtype=None: torch.linalg.vector_norm(x, order, dtype=dtype),
}

LAYERS: dict[Any, Callable[..., Any]] = {
    aten._native_multi_head_attention.default: _multi_head_attention,
    aten._transformer_encoder_layer_fwd.default: _encoder_layer,
    aten.addbmm.default: lambda x, a, b, beta=1, alpha=1: torch.addmm(
        x, a.transpose(0, 1).flatten(1), b.flatten(0, 1), beta=beta, alpha=alpha
    ),
}
for _name, _function in _LISTED.items():
    _packet = getattr(aten, f"_foreach_{_name}")
    for _overload in _packet.overloads():
        # That overload of the two has its scales in a tensor.
        if "out" not in _overload and not (_name.startswith("addc") and _overload == "Tensor"):
            LAYERS[getattr(_packet, _overload)] = _for_each(_function)
