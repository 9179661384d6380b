"""The table of rules, and what they share."""

import dataclasses
import platform
from collections.abc import Callable
from typing import Any, TypeVar

import numpy
import torch
from torch.fx import Node

import plait
from plait import Tensor
from plait.torch._exchange import DTYPES

DType = numpy.dtype[Any]
F = TypeVar("F", bound=Callable[..., Any])
# For each error that PyTorch might raise, by its class and message, whether it would.
Faults = dict[tuple[type[Exception], str], Tensor]


@dataclasses.dataclass
class Call:
    """A rule's first argument. The others are the op's, with lazy tensors for PyTorch's."""

    node: Node
    # Without any, indices are left to Plait's own checks.
    faults: Faults | None

    @property
    def dtype(self) -> DType:
        """Of the op's first result."""
        value = self.node.meta["val"]
        return DTYPES[(value[0] if isinstance(value, list | tuple) else value).dtype]

    def raise_if(self, condition: Tensor, error: type[Exception], message: str) -> None:
        """Has the run raise the error if any element of `condition` holds."""
        if self.faults is None:
            return
        key, fault = (error, f"{self.node.target}: {message}"), condition.any()
        self.faults[key] = self.faults[key] | fault if key in self.faults else fault

    def check_index(self, index: Tensor, size: int, wraps: bool = False) -> Tensor:
        """Has the run raise IndexError if PyTorch would. Returns the index, clipped."""
        wide, least = index.astype("int64"), -size if wraps else 0
        if self.faults is None:
            return wide if wraps else plait.where(wide < 0, wide - size, wide)
        # One message must serve all the sizes of a dynamic dimension.
        shape = [n for x in self.node.all_input_nodes[:1] for n in x.meta["val"].shape]
        is_fixed = size in [n for n in shape if isinstance(n, int)]
        place = f"a dimension of size {size}" if is_fixed else "its dimension"
        self.raise_if(
            (wide < least) | (wide >= size), IndexError, f"an index is out of range for {place}"
        )
        return plait.clip(wide, least, size - 1)


@dataclasses.dataclass(frozen=True)
class Rule:
    record: Callable[..., Any]
    # Whether it covers this use of the op. If not, PyTorch computes that.
    applies: Callable[[Node], bool]
    # Whether to compute it once, if its operands are frozen.
    freezes: bool


RULES: dict[Any, Rule] = {}
# The ops, each with all its overloads, whose rules hold for complex numbers too.
ON_COMPLEX: set[Any] = set()


def allow_complex(names: str) -> None:
    ON_COMPLEX.update(getattr(torch.ops.aten, name) for name in names.split())


def rule(
    names: str, applies: Callable[[Node], bool] = lambda _: True, freezes: bool = False
) -> Callable[[F], F]:
    """Registers a rule for ops of aten. A name without an overload stands for all that are pure."""

    def register(record: F) -> F:
        for full_name in names.split():
            name, _, chosen = full_name.partition(".")
            packet = getattr(torch.ops.aten, name)
            for overload in [chosen] if chosen else packet.overloads():
                op = getattr(packet, overload)
                if not op._schema.is_mutable and "Tensor" in str(op._schema.returns[0].type):
                    RULES[op] = Rule(record, applies, freezes)
        return record

    return register


def is_float(dtype: DType) -> bool:
    return dtype.kind not in "biu"


def wide(dtype: DType) -> DType:
    """The type that PyTorch computes in."""
    return numpy.dtype("float32") if is_float(dtype) and dtype.itemsize < 4 else dtype


def widen(x: Tensor) -> Tensor:
    return x.astype(wide(x.dtype))


def _truncate(x: Tensor, dtype: DType) -> Tensor:
    """Floats as integers. Plait saturates, but PyTorch converts to a register's width, with what
    the processor makes of an overflow, and keeps the low bits."""
    register = numpy.iinfo("int64" if dtype.name in ("int64", "uint8") else "int32")
    whole = x.astype(register.dtype)
    if platform.machine() == "x86_64":
        whole = plait.where(abs(widen(x)) < -float(register.min), whole, register.min)
    return whole.astype(dtype)


def cast(x: Any, dtype: DType) -> Tensor:
    """A tensor or a number as a tensor of this type. An integer that does not fit wraps around."""
    if isinstance(x, int) and dtype.kind in "iu":
        x = int(numpy.array(x).astype(dtype))
    elif isinstance(x, Tensor) and is_float(x.dtype) and dtype.kind in "iu":
        return _truncate(x.real, dtype)
    return plait.astype(x, dtype)


def along(vector: Tensor, dim: int, rank: int) -> Tensor:
    """A vector, shaped so that it broadcasts along `dim`."""
    return vector.reshape([vector.size if d == dim % rank else 1 for d in range(rank)])


def at(dim: int, rank: int, index: Any) -> tuple[Any, ...]:
    """The key that applies `index` to one dimension."""
    return (*[slice(None)] * (dim % rank), index)


def has_dimensions(node: Node) -> bool:
    """PyTorch lets a scalar stand for a vector in many ops. Those uses are left to it."""
    return all(
        x.meta["val"].dim() > 0
        for x in node.all_input_nodes
        if isinstance(x.meta["val"], torch.Tensor)
    )
