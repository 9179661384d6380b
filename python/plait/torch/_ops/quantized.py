"""Products with integer weights, as torchao writes them."""

import torch
from torch.fx import Node

import plait
from plait import Tensor
from plait._quantized import FEW_ROWS
from plait.torch._ops.rules import Call, rule, wide, widen

# PyTorch keeps 4-bit weights as [panel, input, byte]. A panel has this many outputs, of which the
# first half lie in the low halves of its bytes. Other CPUs, and a narrower last panel, differ.
_PANEL = {"AVX512": 64, "AVX2": 32}.get(torch.backends.cpu.get_cpu_capability(), 0)


@rule("_int_mm")
def _integer_product(call: Call, x: Tensor, y: Tensor) -> Tensor:
    return x.astype("int32") @ y.astype("int32")


@rule("_weight_int8pack_mm")
def _product_with_bytes(call: Call, x: Tensor, weight: Tensor, scales: Tensor) -> Tensor:
    return widen(x) @ weight.mT.astype(wide(x.dtype)) * scales


def _has_whole_panels(node: Node) -> bool:
    return bool(_PANEL and node.meta["val"].shape[1] % _PANEL == 0)


@rule("_weight_int4pack_mm_for_cpu", applies=_has_whole_panels)
def _product_with_nibbles(
    call: Call, x: Tensor, codes: Tensor, group: int, ranges: Tensor
) -> Tensor:
    """`ranges` is [group, output, 2]: a weight is (code - 8) * scale + middle."""
    x, (groups, outputs, _) = widen(x), ranges.shape
    codes = codes.reshape(-1, groups, group, _PANEL // 2).astype("int32")
    halves = [(codes & 15).astype(x.dtype), (codes >> 4).astype(x.dtype)]
    scales, offsets = widen(ranges[..., 0]), widen(ranges[..., 1]) - 8 * widen(ranges[..., 0])
    if len(x) > FEW_ROWS:
        weights = plait.stack(halves, 3).transpose(1, 2, 0, 3, 4).reshape(groups, group, outputs)
        return x @ (weights * scales[:, None] + offsets[:, None]).reshape(-1, outputs)
    grouped = x.reshape(len(x), 1, groups, group, 1)
    scales = scales.reshape(groups, -1, 2, _PANEL // 2).transpose(2, 1, 0, 3)
    sums = [((grouped * half).sum(3) * scales[i]).sum(2) for i, half in enumerate(halves)]
    return plait.stack(sums, 2).reshape(len(x), outputs) + grouped.sum((1, 3, 4)) @ offsets
