"""Weights of 8 or 4 bits, which products widen as they read them."""

from typing import NamedTuple

from numpy.typing import ArrayLike

from plait import _core
from plait._core import Tensor

# 4-bit weights lie in panels of this many outputs, so that a product streams each panel in order.
_PANEL = 64
# Up to this many rows, scaling each group's sum costs less than scaling each weight.
FEW_ROWS = 4


class Quantized(NamedTuple):
    """A matrix of outputs by inputs, as a linear layer has it. It is a pytree, and can be sharded
    along the first dimension of both of its tensors.

    With 8 bits, `codes` has the matrix's shape and `scales` an entry for each output. With 4 bits,
    `codes` is [panel, group, pair of inputs, output] and `scales` is [panel, group, output]. A byte
    holds input i of its group in its low half, and input i + group / 2 in its high half. Each is
    stored plus 8.
    """

    codes: Tensor
    scales: Tensor

    def dequantize(self) -> Tensor:
        """The matrix in float32."""
        scales = self.scales.astype("float32")
        if self.codes.ndim == 2:
            return self.codes.astype("float32") * scales[:, None]
        values = _halves(self.codes[:, :, None], _core.arange(2)[:, None, None])
        values = values * scales[:, :, None, None]
        return _core.moveaxis(values, -1, 1).reshape(len(values) * values.shape[-1], -1)

    def take(self, outputs: Tensor) -> Tensor:
        """Some rows of the matrix in float32, as an embedding reads them."""
        if self.codes.ndim == 2:
            return self.codes[outputs].astype("float32") * self.scales[outputs][..., None]
        panels, places = outputs // self.codes.shape[-1], outputs % self.codes.shape[-1]
        values = _halves(self.codes[panels, :, :, places][..., None, :], _core.arange(2)[:, None])
        scales = self.scales[panels, :, places].astype("float32")
        return (values * scales[..., None, None]).reshape(*outputs.shape, -1)

    def linear(self, x: Tensor) -> Tensor:
        """x @ matrix.T, in float32."""
        x = x.astype("float32")
        if self.codes.ndim == 2:
            return x @ self.codes.T.astype("float32") * self.scales
        panels, groups, pairs, width = self.codes.shape
        if x.shape[-1] != 2 * groups * pairs:
            raise ValueError(
                f"linear: needs {2 * groups * pairs} inputs, but the shape is {x.shape}"
            )
        if x.size > FEW_ROWS * x.shape[-1]:
            return x @ self.dequantize().T
        # A byte is low + 16 * high, so only its low half needs to be taken out.
        grouped, codes = x.reshape(-1, 1, groups, 2, pairs, 1), self.codes.astype("int32")
        by_byte = grouped[:, :, :, 1] / 16
        by_low = grouped[:, :, :, 0] - by_byte
        terms = by_low * (codes & 15).astype("float32") + by_byte * codes.astype("float32")
        sums = (terms.sum(3) - 8 * grouped.sum((3, 4))) * self.scales
        return sums.sum(2).reshape(*x.shape[:-1], panels * width)


def _halves(codes: Tensor, half: Tensor) -> Tensor:
    return ((codes >> (4 * half).astype("uint8")) & 15).astype("float32") - 8


def _divide(x: Tensor, scales: Tensor) -> Tensor:
    return _core.round(x / _core.where(scales == 0, 1, scales))


def quantize(matrix: Tensor | ArrayLike, bits: int = 8, group: int = 32) -> Quantized:
    """Rounds a matrix of outputs by inputs to integers of 8 or 4 bits.

    With 8 bits each output has one scale, and with 4 bits one for each `group` of inputs.
    """
    weights = (matrix if isinstance(matrix, Tensor) else _core.tensor(matrix)).astype("float32")
    if weights.ndim != 2 or bits not in (4, 8):
        raise ValueError(
            f"quantize: needs a matrix and 8 or 4 bits, not {weights.shape} and {bits}"
        )
    if bits == 8:
        scales = abs(weights).max(1) / 127
        return Quantized(_divide(weights, scales[:, None]).astype("int8"), scales)
    outputs, inputs = weights.shape
    if group < 2 or group % 2 or inputs % group:
        raise ValueError(f"quantize: the group must be even and divide {inputs}, but it is {group}")
    width = max(n for n in range(1, _PANEL + 1) if outputs % n == 0)
    blocks = _core.moveaxis(weights.reshape(-1, width, inputs // group, group), 1, -1)
    # The element of the greatest magnitude becomes -8, which has no positive counterpart.
    least, greatest = blocks.min(2), blocks.max(2)
    scales = (_core.where(greatest > -least, greatest, least) / -8).astype("bfloat16")
    codes = _core.clip(_divide(blocks, scales[:, :, None].astype("float32")) + 8, 0, 15)
    low, high = _core.split(codes.astype("uint8"), 2, 2)
    return Quantized(low | high << 4, scales)
