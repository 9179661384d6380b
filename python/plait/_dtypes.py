"""Questions about element types and about the package, as the array API standard asks them."""

from typing import Any, NamedTuple

import ml_dtypes
import numpy
from numpy.typing import ArrayLike, DTypeLike

from plait import _core
from plait._core import Tensor

Operand = Tensor | ArrayLike
DType = numpy.dtype[Any]
Kind = DTypeLike | tuple[DTypeLike, ...]

DEVICE = "cpu"
_MAX_DIMENSIONS = 32
_STANDARD_TYPES = """bool int8 int16 int32 int64 uint8 uint16 uint32 uint64
    float32 float64 complex64 complex128"""
# The names of the types of each kind begin with one of these.
_PREFIXES = {
    "bool": ("bool",),
    "signed integer": ("int",),
    "unsigned integer": ("uint",),
    "integral": ("int", "uint"),
    "real floating": ("float", "bfloat"),
    "complex floating": ("complex",),
    "numeric": ("int", "uint", "float", "bfloat", "complex"),
}


class FloatInfo(NamedTuple):
    """The limits of a floating-point type."""

    bits: int
    eps: float
    max: float
    min: float
    smallest_normal: float
    dtype: DType


class IntegerInfo(NamedTuple):
    """The limits of an integer type."""

    bits: int
    max: int
    min: int
    dtype: DType


def check_device(device: str | None) -> None:
    """Refuses any device but the only one."""
    if device not in (None, DEVICE):
        raise ValueError(f'the only device is "{DEVICE}", not {device!r}')


def _dtype_of(x: Tensor | DTypeLike) -> DType:
    return x.dtype if isinstance(x, Tensor | numpy.ndarray | numpy.generic) else numpy.dtype(x)


def isdtype(dtype: DTypeLike, kind: Kind) -> bool:
    """Whether a type is another type, is of a kind, or matches an entry of a tuple of those.

    The kinds are "bool", "signed integer", "unsigned integer", "integral", "real floating",
    "complex floating" and "numeric".
    """
    if isinstance(kind, tuple):
        return any(isdtype(dtype, entry) for entry in kind)
    if not isinstance(kind, str):
        return bool(numpy.dtype(dtype) == numpy.dtype(kind))
    if kind not in _PREFIXES:
        raise ValueError(f"isdtype: the kind must be one of {list(_PREFIXES)}, not {kind!r}")
    return numpy.dtype(dtype).name.startswith(_PREFIXES[kind])


def finfo(type: Tensor | DTypeLike, /) -> FloatInfo:
    """The limits of a float type, of the parts of a complex type, or of a tensor's type."""
    dtype = _dtype_of(type)
    if not isdtype(dtype, ("real floating", "complex floating")):
        raise ValueError(f"finfo: {dtype} is no floating-point type")
    facts = ml_dtypes.finfo(dtype)  # type: ignore[no-untyped-call]
    limits = map(float, (facts.eps, facts.max, facts.min, facts.smallest_normal))
    return FloatInfo._make((facts.bits, *limits, facts.dtype))


def iinfo(type: Tensor | DTypeLike, /) -> IntegerInfo:
    """The limits of an integer type, or of a tensor's type."""
    dtype = _dtype_of(type)
    if not isdtype(dtype, "integral"):
        raise ValueError(f"iinfo: {dtype} is no integer type")
    facts = ml_dtypes.iinfo(dtype)  # type: ignore[no-untyped-call]
    return IntegerInfo(facts.bits, int(facts.max), int(facts.min), dtype)


def can_cast(from_: Tensor | DTypeLike, to: DTypeLike, /) -> bool:
    """Whether type promotion takes the first type, or a tensor's type, to the second."""
    return bool(_core.promote_types(_dtype_of(from_), to) == numpy.dtype(to))


def result_type(*arrays_and_dtypes: Tensor | DTypeLike | complex) -> DType:
    """The type that promotion gives to tensors, types and Python numbers together."""
    operands: list[Operand] = []
    for x in arrays_and_dtypes:
        if isinstance(x, Tensor):
            operands.append(x)
        elif isinstance(x, int | float | complex) and not isinstance(x, numpy.generic):
            operands.append(type(x)(0))
        else:
            operands.append(_core.zeros(0, _dtype_of(x)))
    if not any(isinstance(x, Tensor) for x in operands):
        raise ValueError("result_type: needs at least one tensor or type")
    return _core._promote(operands)


class NamespaceInfo:
    """What Plait offers of the array API standard."""

    def capabilities(self) -> dict[str, bool | int]:
        """The optional features that are there, and the most dimensions of a tensor."""
        return {
            "boolean indexing": True,
            "data-dependent shapes": True,
            "max dimensions": _MAX_DIMENSIONS,
        }

    def default_device(self) -> str:
        """The device of new tensors, which is the only one."""
        return DEVICE

    def devices(self) -> tuple[str, ...]:
        """The values that a `device` argument may have. A mesh splits tensors within this one."""
        return (DEVICE,)

    def default_dtypes(self, *, device: str | None = None) -> dict[str, DType]:
        """The type that new tensors of each kind get."""
        check_device(device)
        return {
            "real floating": numpy.dtype("float32"),
            "complex floating": numpy.dtype("complex64"),
            "integral": numpy.dtype("int64"),
            "indexing": numpy.dtype("int64"),
        }

    def dtypes(self, *, device: str | None = None, kind: Kind | None = None) -> dict[str, DType]:
        """The standard's types by name, or those of a kind as isdtype takes it."""
        check_device(device)
        names = [name for name in _STANDARD_TYPES.split() if kind is None or isdtype(name, kind)]
        return {name: numpy.dtype(name) for name in names}


def __array_namespace_info__() -> NamespaceInfo:
    """An object that tells the package's capabilities, devices and types."""
    return NamespaceInfo()
