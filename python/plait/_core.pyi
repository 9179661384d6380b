# Written by tools/make_python_stub.py.
# ruff: noqa: E501
# mypy: disable-error-code="override, overload-overlap, misc"
import os
from collections.abc import Callable, Iterator, Mapping, Sequence
from typing import Any, overload

import numpy
import numpy.typing as npt

class Tensor:
    """A lazy array. An update in place changes no other tensor."""

    @property
    def shape(self) -> tuple[int, ...]:
        """The size of each axis."""

    @property
    def dtype(self) -> numpy.dtype[Any]:
        """The type of the elements."""

    @property
    def ndim(self) -> int:
        """The number of axes."""

    @property
    def size(self) -> int:
        """The number of elements."""

    @property
    def is_evaluated(self) -> bool:
        """Whether the value has been computed, or queued."""

    @property
    def sharding(self) -> Sharding | None:
        """
        The sharding that the tensor has or will get, or None if no mesh is involved.
        """

    @property
    def T(self) -> Tensor:
        """The tensor with its axes reversed."""

    @property
    def real(self) -> Tensor:
        """The real part of each element."""

    @property
    def imag(self) -> Tensor:
        """The imaginary part of each element."""

    @property
    def mT(self) -> Tensor:
        """The tensor with its last two axes exchanged."""

    def reshape(self, *args: Any) -> Tensor:
        """The same elements in another shape, in which one size may be -1."""

    def transpose(self, *args: Any) -> Tensor:
        """Puts the axes in the given order, or by default reverses them."""

    @property
    def at(self) -> At:
        """Updates that give a new tensor, as in x.at[indices].add(value)."""

    def __getitem__(self, key: object | None) -> Tensor: ...
    def __setitem__(self, key: object | None, value: Tensor | npt.ArrayLike) -> None: ...
    def __len__(self) -> int: ...
    def __iter__(self) -> Iterator[Tensor]: ...
    def __add__(self, arg: Tensor | npt.ArrayLike, /) -> Tensor: ...
    def __radd__(self, arg: Tensor | npt.ArrayLike, /) -> Tensor: ...
    def __iadd__(self, arg: Tensor | npt.ArrayLike, /) -> Tensor: ...
    def __sub__(self, arg: Tensor | npt.ArrayLike, /) -> Tensor: ...
    def __rsub__(self, arg: Tensor | npt.ArrayLike, /) -> Tensor: ...
    def __isub__(self, arg: Tensor | npt.ArrayLike, /) -> Tensor: ...
    def __mul__(self, arg: Tensor | npt.ArrayLike, /) -> Tensor: ...
    def __rmul__(self, arg: Tensor | npt.ArrayLike, /) -> Tensor: ...
    def __imul__(self, arg: Tensor | npt.ArrayLike, /) -> Tensor: ...
    def __truediv__(self, arg: Tensor | npt.ArrayLike, /) -> Tensor: ...
    def __rtruediv__(self, arg: Tensor | npt.ArrayLike, /) -> Tensor: ...
    def __itruediv__(self, arg: Tensor | npt.ArrayLike, /) -> Tensor: ...
    def __floordiv__(self, arg: Tensor | npt.ArrayLike, /) -> Tensor: ...
    def __rfloordiv__(self, arg: Tensor | npt.ArrayLike, /) -> Tensor: ...
    def __ifloordiv__(self, arg: Tensor | npt.ArrayLike, /) -> Tensor: ...
    def __mod__(self, arg: Tensor | npt.ArrayLike, /) -> Tensor: ...
    def __rmod__(self, arg: Tensor | npt.ArrayLike, /) -> Tensor: ...
    def __imod__(self, arg: Tensor | npt.ArrayLike, /) -> Tensor: ...
    def __pow__(self, arg: Tensor | npt.ArrayLike, /) -> Tensor: ...
    def __rpow__(self, arg: Tensor | npt.ArrayLike, /) -> Tensor: ...
    def __ipow__(self, arg: Tensor | npt.ArrayLike, /) -> Tensor: ...
    def __matmul__(self, arg: Tensor | npt.ArrayLike, /) -> Tensor: ...
    def __rmatmul__(self, arg: Tensor | npt.ArrayLike, /) -> Tensor: ...
    def __imatmul__(self, arg: Tensor | npt.ArrayLike, /) -> Tensor: ...
    def __and__(self, arg: Tensor | npt.ArrayLike, /) -> Tensor: ...
    def __rand__(self, arg: Tensor | npt.ArrayLike, /) -> Tensor: ...
    def __iand__(self, arg: Tensor | npt.ArrayLike, /) -> Tensor: ...
    def __or__(self, arg: Tensor | npt.ArrayLike, /) -> Tensor: ...
    def __ror__(self, arg: Tensor | npt.ArrayLike, /) -> Tensor: ...
    def __ior__(self, arg: Tensor | npt.ArrayLike, /) -> Tensor: ...
    def __xor__(self, arg: Tensor | npt.ArrayLike, /) -> Tensor: ...
    def __rxor__(self, arg: Tensor | npt.ArrayLike, /) -> Tensor: ...
    def __ixor__(self, arg: Tensor | npt.ArrayLike, /) -> Tensor: ...
    def __lshift__(self, arg: Tensor | npt.ArrayLike, /) -> Tensor: ...
    def __rlshift__(self, arg: Tensor | npt.ArrayLike, /) -> Tensor: ...
    def __ilshift__(self, arg: Tensor | npt.ArrayLike, /) -> Tensor: ...
    def __rshift__(self, arg: Tensor | npt.ArrayLike, /) -> Tensor: ...
    def __rrshift__(self, arg: Tensor | npt.ArrayLike, /) -> Tensor: ...
    def __irshift__(self, arg: Tensor | npt.ArrayLike, /) -> Tensor: ...
    def __eq__(self, arg: Tensor | npt.ArrayLike, /) -> Tensor: ...
    def __ne__(self, arg: Tensor | npt.ArrayLike, /) -> Tensor: ...
    def __lt__(self, arg: Tensor | npt.ArrayLike, /) -> Tensor: ...
    def __le__(self, arg: Tensor | npt.ArrayLike, /) -> Tensor: ...
    def __gt__(self, arg: Tensor | npt.ArrayLike, /) -> Tensor: ...
    def __ge__(self, arg: Tensor | npt.ArrayLike, /) -> Tensor: ...
    def __neg__(self) -> Tensor: ...
    def __abs__(self) -> Tensor: ...
    def __invert__(self) -> Tensor: ...
    def __pos__(self) -> Tensor: ...
    def __copy__(self) -> Tensor: ...
    def copy(self) -> Tensor:
        """
        A tensor with the same value, which an update of this one leaves alone.
        """

    def __deepcopy__(self, arg: object, /) -> Tensor: ...
    def __hash__(self) -> int: ...

    __array_priority__: int = 100

    def numpy(self) -> npt.NDArray[Any]:
        """Evaluates the tensor, and returns a copy of it."""

    def item(self) -> Any:
        """
        Evaluates a tensor of one element, and returns that as a Python number.
        """

    def tolist(self) -> Any:
        """Evaluates the tensor, and returns its elements in nested lists."""

    def __bool__(self) -> bool: ...
    def __float__(self) -> float: ...
    def __complex__(self) -> complex: ...
    def __int__(self) -> int: ...
    def __index__(self) -> int: ...
    def __repr__(self) -> str: ...
    def __array__(self, dtype: Any = None, copy: bool | None = None) -> npt.NDArray[Any]: ...
    def __dlpack__(self, **kwargs: Any) -> object: ...
    def __dlpack_device__(self) -> tuple[int, int]: ...
    def __getstate__(self) -> object: ...
    def __setstate__(self, arg: object, /) -> None: ...
    @property
    def device(self) -> str:
        """Always "cpu". See `sharding` for the place on a mesh."""

    def to_device(self, device: str, *, stream: None | None = None) -> Tensor:
        """The same tensor, since the only device is "cpu"."""

    def __array_namespace__(self, *, api_version: str | None = None) -> Any:
        """The module plait, which has the functions of the array API standard."""

    def conj(self) -> Tensor:
        """The complex conjugate of each element."""

    def clip(
        self, min: Tensor | npt.ArrayLike | None = None, max: Tensor | npt.ArrayLike | None = None
    ) -> Tensor:
        """
        Limits each element to lie between min and max, either of which may be None.
        """

    def astype(
        self, dtype: npt.DTypeLike, *, copy: bool = True, device: str | None = None
    ) -> Tensor:
        """
        Converts the elements. From float to integer, it truncates and saturates, and NaN gives 0.

        Tensors are values, so `copy` makes no difference.
        """

    def bitcast(self, dtype: npt.DTypeLike) -> Tensor:
        """The same bits as another type of the same width."""

    def squeeze(self, axis: int | Sequence[int] | None = None) -> Tensor:
        """Removes axes of size 1, by default all of them."""

    def swapaxes(self, axis1: int, axis2: int) -> Tensor:
        """Exchanges two axes."""

    def ravel(self) -> Tensor:
        """The elements along one axis, in row-major order."""

    def flatten(self) -> Tensor:
        """The elements along one axis, in row-major order."""

    @overload
    def repeat(self, repeats: int, axis: int | None = None) -> Tensor:
        """
        Repeats each element along an axis, or by default in the flattened tensor.
        """

    @overload
    def repeat(self, repeats: Tensor | npt.ArrayLike, axis: int | None = None) -> Tensor:
        """The same with a count for each element. The counts are evaluated."""

    def take(
        self, indices: Tensor | npt.ArrayLike, axis: int | None = None, *, mode: str = "raise"
    ) -> Tensor:
        """
        The elements at the indices along an axis, or by default in the flattened tensor.

        An index that is out of range is an error, unless the mode is "clip".
        """

    def sum(
        self,
        axis: int | Sequence[int] | None = None,
        *,
        dtype: npt.DTypeLike | None = None,
        out: None | None = None,
        keepdims: bool = False,
    ) -> Tensor:
        """The sum along the axes, by default all. Integers are added in 64 bits."""

    def prod(
        self,
        axis: int | Sequence[int] | None = None,
        *,
        dtype: npt.DTypeLike | None = None,
        out: None | None = None,
        keepdims: bool = False,
    ) -> Tensor:
        """
        The product along the axes, by default all. Integers are multiplied in 64 bits.
        """

    def mean(
        self,
        axis: int | Sequence[int] | None = None,
        *,
        dtype: npt.DTypeLike | None = None,
        out: None | None = None,
        keepdims: bool = False,
    ) -> Tensor:
        """The arithmetic mean along the axes, by default all."""

    def min(
        self,
        axis: int | Sequence[int] | None = None,
        *,
        out: None | None = None,
        keepdims: bool = False,
    ) -> Tensor:
        """
        The least element along the axes, by default all, or NaN if there is one.
        """

    def max(
        self,
        axis: int | Sequence[int] | None = None,
        *,
        out: None | None = None,
        keepdims: bool = False,
    ) -> Tensor:
        """
        The greatest element along the axes, by default all, or NaN if there is one.
        """

    def all(
        self,
        axis: int | Sequence[int] | None = None,
        *,
        out: None | None = None,
        keepdims: bool = False,
    ) -> Tensor:
        """Whether every element is nonzero along the axes, by default all."""

    def any(
        self,
        axis: int | Sequence[int] | None = None,
        *,
        out: None | None = None,
        keepdims: bool = False,
    ) -> Tensor:
        """Whether some element is nonzero along the axes, by default all."""

    def logsumexp(
        self,
        axis: int | Sequence[int] | None = None,
        *,
        out: None | None = None,
        keepdims: bool = False,
    ) -> Tensor:
        """log(sum(exp(x))) along the axes, without overflow."""

    def var(
        self,
        axis: int | Sequence[int] | None = None,
        *,
        dtype: npt.DTypeLike | None = None,
        out: None | None = None,
        ddof: float = 0,
        correction: float = 0,
        keepdims: bool = False,
    ) -> Tensor:
        """
        The variance along the axes. It divides by the count less `correction`, or less `ddof`.
        """

    def std(
        self,
        axis: int | Sequence[int] | None = None,
        *,
        dtype: npt.DTypeLike | None = None,
        out: None | None = None,
        ddof: float = 0,
        correction: float = 0,
        keepdims: bool = False,
    ) -> Tensor:
        """The standard deviation, which is the square root of var."""

    def argmin(self, axis: int | None = None, *, keepdims: bool = False) -> Tensor:
        """
        The first position of the least element along an axis, or in the flattened tensor.
        """

    def argmax(self, axis: int | None = None, *, keepdims: bool = False) -> Tensor:
        """
        The first position of the greatest element along an axis, or in the flattened tensor.
        """

    def cumsum(self, axis: int | None = None) -> Tensor:
        """The running sum along an axis, or in the flattened tensor."""

    def cumprod(self, axis: int | None = None) -> Tensor:
        """The running product along an axis, or in the flattened tensor."""

    def cummin(self, axis: int | None = None) -> Tensor:
        """The running minimum along an axis, or in the flattened tensor."""

    def cummax(self, axis: int | None = None) -> Tensor:
        """The running maximum along an axis, or in the flattened tensor."""

    def argsort(self, axis: int = -1, *, descending: bool = False, stable: bool = True) -> Tensor:
        """The positions that sort takes its elements from."""

_version: str

class Event:
    """The end of work that runs in the background."""

    def wait(self, timeout: float | None = None) -> bool:
        """
        Returns whether the work ended within so many seconds, or raises its error.
        """

    @property
    def is_done(self) -> bool:
        """Whether the work has ended, with or without an error."""

def _evaluate_async(tensors: Sequence[Tensor]) -> Event: ...
def process_index() -> int:
    """This process's rank under a launcher, and otherwise 0."""

def process_count() -> int:
    """The number of ranks under a launcher, and otherwise 1."""

def barrier() -> None:
    """Waits until every process has called it."""

def devices() -> list[int]:
    """The default devices. A mesh of any size can be made regardless."""

class Mesh:
    """A grid of virtual devices with named axes."""

    def __init__(
        self, shape: Sequence[int], axis_names: Sequence[str], device_ids: Sequence[int] = ()
    ) -> None: ...
    @property
    def shape(self) -> tuple[int, ...]:
        """The number of devices along each axis."""

    @property
    def axis_names(self) -> tuple[str, ...]:
        """The name of each axis."""

    @property
    def device_ids(self) -> tuple[int, ...]:
        """The devices, in row-major order."""

    @property
    def size(self) -> int:
        """The number of devices."""

    def submesh(self, offset: Sequence[int], shape: Sequence[int]) -> Mesh:
        """The block of devices of this shape that starts at the offset."""

    def split(self, shape: Sequence[int]) -> list[Mesh]:
        """Cuts the mesh into submeshes of this shape."""

    def reshape(self, shape: Sequence[int], axis_names: Sequence[str]) -> Mesh:
        """The same devices as a grid with other axes."""

    def local(self) -> Mesh:
        """
        The same layout within this process, so that each rank keeps its own data.
        """

    def synchronize(self) -> None:
        """
        Waits until the work in this mesh's queue has ended, whatever its outcome.
        """

    def close(self) -> None:
        """
        Cancels the work of this mesh and its descendants, and makes their use an error.
        """

    @property
    def is_closed(self) -> bool:
        """Whether this mesh, or one that it stems from, has been closed."""

    def __eq__(self, other: object, /) -> bool: ...
    def __hash__(self) -> int: ...
    def __repr__(self) -> str: ...

class Sharding:
    """For each dimension, the mesh axes that split it."""

    def __init__(self, mesh: Mesh, spec: Sequence[str | Sequence[str] | None]) -> None: ...
    @property
    def mesh(self) -> Mesh:
        """The mesh that the tensor is split over."""

    @property
    def spec(self) -> tuple[str | list[str] | None, ...]:
        """
        For each dimension: None, the name of a mesh axis, or a tuple of names.
        """

    def __eq__(self, other: object, /) -> bool: ...
    def __hash__(self) -> int: ...
    def __repr__(self) -> str: ...

class _Planning:
    def __init__(self, mesh: Mesh | None, names: Sequence[str], texts: Sequence[str]) -> None: ...

def _set_planning(planning: _Planning) -> _Planning: ...
@overload
def mark_sharding(tensor: Tensor, mesh: Mesh, spec: Sequence[str | Sequence[str] | None]) -> Tensor:
    """Splits the tensor over the mesh, and returns it."""

@overload
def mark_sharding(tensor: Tensor, sharding: Sharding) -> Tensor:
    """The same with a Sharding, such as that of another tensor."""

class At:
    """Updates that give a new tensor, as in x.at[indices].add(value)."""

    def __getitem__(self, key: object | None) -> At: ...
    def set(self, value: Tensor | npt.ArrayLike, *, mode: str = "raise") -> Tensor:
        """A new tensor in which the chosen elements are replaced by the value."""

    def add(self, value: Tensor | npt.ArrayLike, *, mode: str = "raise") -> Tensor:
        """
        A new tensor with the value added to the chosen elements, once for each time chosen.
        """

    def multiply(self, value: Tensor | npt.ArrayLike, *, mode: str = "raise") -> Tensor:
        """A new tensor in which the chosen elements are multiplied by the value."""

    def min(self, value: Tensor | npt.ArrayLike, *, mode: str = "raise") -> Tensor:
        """A new tensor in which the chosen elements are at most the value."""

    def max(self, value: Tensor | npt.ArrayLike, *, mode: str = "raise") -> Tensor:
        """A new tensor in which the chosen elements are at least the value."""

    def get(self, *, mode: str = "raise") -> Tensor:
        """
        The chosen elements. The mode "clip" allows indices that are out of range.
        """

def tensor(
    data: object,
    dtype: npt.DTypeLike | None = None,
    *,
    copy: bool | None = True,
    device: str | None = None,
) -> Tensor:
    """
    A tensor from an array, a list or a number. With copy=False it shares an array's memory, which must then never change; with copy=None it does so if it can.
    """

def _hand_over(tensor: Tensor) -> object:
    """
    A writable DLPack array with the memory of a tensor that is not used again.
    """

from_dlpack = tensor

asarray = tensor

array = tensor

def zeros(
    shape: int | Sequence[int], dtype: npt.DTypeLike | None = None, *, device: str | None = None
) -> Tensor:
    """A tensor of zeros, by default of float32."""

def ones(
    shape: int | Sequence[int], dtype: npt.DTypeLike | None = None, *, device: str | None = None
) -> Tensor:
    """A tensor of ones, by default of float32."""

def empty(
    shape: int | Sequence[int], dtype: npt.DTypeLike | None = None, *, device: str | None = None
) -> Tensor:
    """A tensor whose elements are to be set later. They start as zeros."""

def zeros_like(
    x: Tensor | npt.ArrayLike, dtype: npt.DTypeLike | None = None, *, device: str | None = None
) -> Tensor:
    """Zeros in the shape of x, and by default of its type."""

def ones_like(
    x: Tensor | npt.ArrayLike, dtype: npt.DTypeLike | None = None, *, device: str | None = None
) -> Tensor:
    """Ones in the shape of x, and by default of its type."""

def empty_like(
    x: Tensor | npt.ArrayLike, dtype: npt.DTypeLike | None = None, *, device: str | None = None
) -> Tensor:
    """As empty, in the shape of x, and by default of its type."""

def full(
    shape: int | Sequence[int],
    fill_value: Tensor | npt.ArrayLike,
    dtype: npt.DTypeLike | None = None,
    *,
    device: str | None = None,
) -> Tensor:
    """
    A tensor filled with one value. A Python float gives float32 by default.
    """

def full_like(
    x: Tensor | npt.ArrayLike,
    fill_value: Tensor | npt.ArrayLike,
    dtype: npt.DTypeLike | None = None,
    *,
    device: str | None = None,
) -> Tensor:
    """One value in the shape of x, and by default of its type."""

def eye(
    N: int,
    M: int | None = None,
    dtype: npt.DTypeLike | None = None,
    *,
    k: int = 0,
    device: str | None = None,
) -> Tensor:
    """
    A matrix of N rows and M columns, with ones on the kth diagonal above the main one.
    """

def tril(x: Tensor | npt.ArrayLike, k: int = 0) -> Tensor:
    """The matrices with zeros above their kth diagonal."""

def triu(x: Tensor | npt.ArrayLike, k: int = 0) -> Tensor:
    """The matrices with zeros below their kth diagonal."""

@overload
def arange(
    start: int,
    stop: int | None = None,
    step: int = 1,
    dtype: npt.DTypeLike | None = None,
    *,
    device: str | None = None,
) -> Tensor:
    """
    The integers from start up to but not including stop, or from 0 if only one is given.

    Without a dtype they are int64, but take the type of a float tensor that they meet, and
    give float32 with a Python float.
    """

@overload
def arange(
    start: float,
    stop: float | None = None,
    step: float = 1,
    dtype: npt.DTypeLike | None = None,
    *,
    device: str | None = None,
) -> Tensor:
    """The same for floats, by default of float32."""

@overload
def linspace(
    start: float,
    stop: float,
    num: int = 50,
    dtype: npt.DTypeLike | None = None,
    *,
    endpoint: bool = True,
    device: str | None = None,
) -> Tensor:
    """
    `num` evenly spaced numbers, by default of float32. With `endpoint`, the last is stop.
    """

@overload
def linspace(
    start: complex,
    stop: complex,
    num: int = 50,
    dtype: npt.DTypeLike | None = None,
    *,
    endpoint: bool = True,
    device: str | None = None,
) -> Tensor:
    """The same for complex numbers, by default of complex64."""

def rand(*shape: Any, dtype: npt.DTypeLike = "float32") -> Tensor:
    """Random numbers that are uniform in [0, 1)."""

def randn(*shape: Any, dtype: npt.DTypeLike = "float32") -> Tensor:
    """Random numbers from the standard normal distribution."""

def manual_seed(seed: int) -> None:
    """
    Restarts the process's random numbers from this seed. The first seed is 0.
    """

def randint(
    low: int, high: int, size: int | Sequence[int] = (), dtype: npt.DTypeLike = "int64"
) -> Tensor:
    """Random integers that are uniform in [low, high)."""

def categorical(x: Tensor | npt.ArrayLike) -> Tensor:
    """
    A random class for each row of logits, with the probabilities of their softmax.
    """

def dropout(x: Tensor | npt.ArrayLike, rate: Tensor | npt.ArrayLike) -> Tensor:
    """
    Zeroes each element with probability `rate`, and scales the others to keep the mean.
    """

def negative(x: Tensor | npt.ArrayLike) -> Tensor:
    """-x for each element."""

def abs(x: Tensor | npt.ArrayLike) -> Tensor:
    """The magnitude of each element, which is real for a complex one."""

def sign(x: Tensor | npt.ArrayLike) -> Tensor:
    """-1, 0 or 1 for each real element, and x / abs(x) for a complex one."""

def square(x: Tensor | npt.ArrayLike) -> Tensor:
    """x * x for each element."""

def floor(x: Tensor | npt.ArrayLike) -> Tensor:
    """Rounds each element down to an integer."""

def ceil(x: Tensor | npt.ArrayLike) -> Tensor:
    """Rounds each element up to an integer."""

def trunc(x: Tensor | npt.ArrayLike) -> Tensor:
    """Rounds each element towards zero."""

def round(x: Tensor | npt.ArrayLike) -> Tensor:
    """Rounds each element to the nearest integer, with ties to the even one."""

def reciprocal(x: Tensor | npt.ArrayLike) -> Tensor:
    """1 / x for each element."""

def sqrt(x: Tensor | npt.ArrayLike) -> Tensor:
    """The square root of each element."""

def rsqrt(x: Tensor | npt.ArrayLike) -> Tensor:
    """1 / sqrt(x) for each element."""

def cbrt(x: Tensor | npt.ArrayLike) -> Tensor:
    """The cube root of each element."""

def exp(x: Tensor | npt.ArrayLike) -> Tensor:
    """e to the power of each element."""

def exp2(x: Tensor | npt.ArrayLike) -> Tensor:
    """2 to the power of each element."""

def expm1(x: Tensor | npt.ArrayLike) -> Tensor:
    """exp(x) - 1, which stays accurate near 0."""

def log(x: Tensor | npt.ArrayLike) -> Tensor:
    """The natural logarithm of each element."""

def log2(x: Tensor | npt.ArrayLike) -> Tensor:
    """The logarithm to base 2 of each element."""

def log10(x: Tensor | npt.ArrayLike) -> Tensor:
    """The logarithm to base 10 of each element."""

def log1p(x: Tensor | npt.ArrayLike) -> Tensor:
    """log(1 + x), which stays accurate near 0."""

def sin(x: Tensor | npt.ArrayLike) -> Tensor:
    """The sine of each element, an angle in radians."""

def cos(x: Tensor | npt.ArrayLike) -> Tensor:
    """The cosine of each element, an angle in radians."""

def tan(x: Tensor | npt.ArrayLike) -> Tensor:
    """The tangent of each element, an angle in radians."""

def arcsin(x: Tensor | npt.ArrayLike) -> Tensor:
    """The inverse sine of each element, in radians."""

def arccos(x: Tensor | npt.ArrayLike) -> Tensor:
    """The inverse cosine of each element, in radians."""

def arctan(x: Tensor | npt.ArrayLike) -> Tensor:
    """The inverse tangent of each element, in radians."""

def sinh(x: Tensor | npt.ArrayLike) -> Tensor:
    """The hyperbolic sine of each element."""

def cosh(x: Tensor | npt.ArrayLike) -> Tensor:
    """The hyperbolic cosine of each element."""

def tanh(x: Tensor | npt.ArrayLike) -> Tensor:
    """The hyperbolic tangent of each element."""

def arcsinh(x: Tensor | npt.ArrayLike) -> Tensor:
    """The inverse hyperbolic sine of each element."""

def arccosh(x: Tensor | npt.ArrayLike) -> Tensor:
    """The inverse hyperbolic cosine of each element."""

def arctanh(x: Tensor | npt.ArrayLike) -> Tensor:
    """The inverse hyperbolic tangent of each element."""

def erf(x: Tensor | npt.ArrayLike) -> Tensor:
    """The error function of each element."""

def erfc(x: Tensor | npt.ArrayLike) -> Tensor:
    """1 - erf(x), which stays accurate for large x."""

def erfinv(x: Tensor | npt.ArrayLike) -> Tensor:
    """The inverse of the error function."""

def lgamma(x: Tensor | npt.ArrayLike) -> Tensor:
    """The logarithm of the magnitude of the gamma function."""

def digamma(x: Tensor | npt.ArrayLike) -> Tensor:
    """The derivative of lgamma."""

def i0e(x: Tensor | npt.ArrayLike) -> Tensor:
    """The modified Bessel function of order 0, times exp(-abs(x))."""

def i1e(x: Tensor | npt.ArrayLike) -> Tensor:
    """The modified Bessel function of order 1, times exp(-abs(x))."""

def real(x: Tensor | npt.ArrayLike) -> Tensor:
    """The real part of each element."""

def imag(x: Tensor | npt.ArrayLike) -> Tensor:
    """The imaginary part of each element."""

def angle(x: Tensor | npt.ArrayLike) -> Tensor:
    """The argument of each complex element, in radians."""

def invert(x: Tensor | npt.ArrayLike) -> Tensor:
    """Flips every bit of integers or booleans."""

def logical_not(x: Tensor | npt.ArrayLike) -> Tensor:
    """Whether each element is zero."""

def isnan(x: Tensor | npt.ArrayLike) -> Tensor:
    """Whether each element is NaN."""

def isinf(x: Tensor | npt.ArrayLike) -> Tensor:
    """Whether each element is infinite."""

def isfinite(x: Tensor | npt.ArrayLike) -> Tensor:
    """Whether each element is neither infinite nor NaN."""

def add(x: Tensor | npt.ArrayLike, y: Tensor | npt.ArrayLike) -> Tensor:
    """x + y for each pair of elements."""

def subtract(x: Tensor | npt.ArrayLike, y: Tensor | npt.ArrayLike) -> Tensor:
    """x - y for each pair of elements."""

def multiply(x: Tensor | npt.ArrayLike, y: Tensor | npt.ArrayLike) -> Tensor:
    """x * y for each pair of elements."""

def divide(x: Tensor | npt.ArrayLike, y: Tensor | npt.ArrayLike) -> Tensor:
    """x / y for each pair of elements. Integers give floats."""

def power(x: Tensor | npt.ArrayLike, y: Tensor | npt.ArrayLike) -> Tensor:
    """x to the power of y."""

def floor_divide(x: Tensor | npt.ArrayLike, y: Tensor | npt.ArrayLike) -> Tensor:
    """x / y, rounded down. An integer divided by 0 gives 0."""

def remainder(x: Tensor | npt.ArrayLike, y: Tensor | npt.ArrayLike) -> Tensor:
    """What floor_divide leaves over. It has the sign of y."""

def arctan2(x: Tensor | npt.ArrayLike, y: Tensor | npt.ArrayLike) -> Tensor:
    """The angle in radians of the point with ordinate x and abscissa y."""

def logaddexp(x: Tensor | npt.ArrayLike, y: Tensor | npt.ArrayLike) -> Tensor:
    """log(exp(x) + exp(y)), without overflow."""

def minimum(x: Tensor | npt.ArrayLike, y: Tensor | npt.ArrayLike) -> Tensor:
    """The lesser of each pair of elements, or NaN if either is."""

def maximum(x: Tensor | npt.ArrayLike, y: Tensor | npt.ArrayLike) -> Tensor:
    """The greater of each pair of elements, or NaN if either is."""

def bitwise_and(x: Tensor | npt.ArrayLike, y: Tensor | npt.ArrayLike) -> Tensor:
    """x & y for integers or booleans."""

def bitwise_or(x: Tensor | npt.ArrayLike, y: Tensor | npt.ArrayLike) -> Tensor:
    """x | y for integers or booleans."""

def bitwise_xor(x: Tensor | npt.ArrayLike, y: Tensor | npt.ArrayLike) -> Tensor:
    """x ^ y for integers or booleans."""

def left_shift(x: Tensor | npt.ArrayLike, y: Tensor | npt.ArrayLike) -> Tensor:
    """x << y for integers."""

def right_shift(x: Tensor | npt.ArrayLike, y: Tensor | npt.ArrayLike) -> Tensor:
    """x >> y for integers. A signed one keeps its sign."""

def equal(x: Tensor | npt.ArrayLike, y: Tensor | npt.ArrayLike) -> Tensor:
    """Whether x == y, for each pair of elements."""

def not_equal(x: Tensor | npt.ArrayLike, y: Tensor | npt.ArrayLike) -> Tensor:
    """Whether x != y, for each pair of elements."""

def less(x: Tensor | npt.ArrayLike, y: Tensor | npt.ArrayLike) -> Tensor:
    """Whether x < y, for each pair of elements."""

def less_equal(x: Tensor | npt.ArrayLike, y: Tensor | npt.ArrayLike) -> Tensor:
    """Whether x <= y, for each pair of elements."""

def greater(x: Tensor | npt.ArrayLike, y: Tensor | npt.ArrayLike) -> Tensor:
    """Whether x > y, for each pair of elements."""

def greater_equal(x: Tensor | npt.ArrayLike, y: Tensor | npt.ArrayLike) -> Tensor:
    """Whether x >= y, for each pair of elements."""

def logical_and(x: Tensor | npt.ArrayLike, y: Tensor | npt.ArrayLike) -> Tensor:
    """Whether both elements are nonzero."""

def logical_or(x: Tensor | npt.ArrayLike, y: Tensor | npt.ArrayLike) -> Tensor:
    """Whether either element is nonzero."""

def logical_xor(x: Tensor | npt.ArrayLike, y: Tensor | npt.ArrayLike) -> Tensor:
    """Whether exactly one of the two elements is nonzero."""

absolute = abs

acos = arccos

acosh = arccosh

asin = arcsin

asinh = arcsinh

atan = arctan

atan2 = arctan2

atanh = arctanh

bitwise_invert = invert

bitwise_left_shift = left_shift

bitwise_right_shift = right_shift

mod = remainder

pow = power

def positive(x: Tensor | npt.ArrayLike) -> Tensor:
    """+x, a tensor with the same elements."""

def stop_gradient(x: Tensor | npt.ArrayLike) -> Tensor:
    """The same elements, through which no gradient flows."""

def make_complex(real: Tensor | npt.ArrayLike, imag: Tensor | npt.ArrayLike) -> Tensor:
    """The complex numbers real + 1j * imag."""

def polygamma(n: Tensor | npt.ArrayLike, x: Tensor | npt.ArrayLike) -> Tensor:
    """The nth derivative of digamma."""

def zeta(s: Tensor | npt.ArrayLike, q: Tensor | npt.ArrayLike) -> Tensor:
    """Hurwitz's zeta function: the sum of (q + k) ** -s over k from 0."""

def conj(x: Tensor | npt.ArrayLike) -> Tensor:
    """The complex conjugate of each element."""

def where(
    condition: Tensor | npt.ArrayLike, x: Tensor | npt.ArrayLike, y: Tensor | npt.ArrayLike
) -> Tensor:
    """The element of x where the condition holds, and of y elsewhere."""

def clip(
    x: Tensor | npt.ArrayLike,
    min: Tensor | npt.ArrayLike | None = None,
    max: Tensor | npt.ArrayLike | None = None,
) -> Tensor:
    """
    Limits each element to lie between min and max, either of which may be None.
    """

def promote_types(a: npt.DTypeLike, b: npt.DTypeLike) -> numpy.dtype[Any]:
    """The type of an operation on tensors of these two types."""

def _promote(operands: Sequence[Tensor | npt.ArrayLike]) -> numpy.dtype[Any]:
    """The type of an operation on all these tensors and numbers."""

def astype(
    x: Tensor | npt.ArrayLike, dtype: npt.DTypeLike, *, copy: bool = True, device: str | None = None
) -> Tensor:
    """
    Converts the elements. From float to integer, it truncates and saturates, and NaN gives 0.

    Tensors are values, so `copy` makes no difference.
    """

def bitcast(x: Tensor | npt.ArrayLike, dtype: npt.DTypeLike) -> Tensor:
    """The same bits as another type of the same width."""

def reshape(
    x: Tensor | npt.ArrayLike, shape: int | Sequence[int], *, copy: bool | None = None
) -> Tensor:
    """
    The same elements in another shape, in which one size may be -1.

    Tensors are values, so `copy` makes no difference.
    """

def broadcast_to(x: Tensor | npt.ArrayLike, shape: int | Sequence[int]) -> Tensor:
    """
    Repeats x along new leading axes, and along those of size 1, to fill the shape.
    """

def expand_dims(x: Tensor | npt.ArrayLike, axis: int | Sequence[int] = 0) -> Tensor:
    """Adds an axis of size 1 at each given position of the result."""

def transpose(x: Tensor | npt.ArrayLike, axes: int | Sequence[int] | None = None) -> Tensor:
    """Puts the axes in the given order, or by default reverses them."""

permute_dims = transpose

def flip(x: Tensor | npt.ArrayLike, axis: int | Sequence[int] | None = None) -> Tensor:
    """Reverses the elements along the axes, by default all."""

def moveaxis(
    x: Tensor | npt.ArrayLike, source: int | Sequence[int], destination: int | Sequence[int]
) -> Tensor:
    """Moves axes to new positions. The others keep their order."""

def squeeze(x: Tensor | npt.ArrayLike, axis: int | Sequence[int] | None = None) -> Tensor:
    """Removes axes of size 1, by default all of them."""

def swapaxes(x: Tensor | npt.ArrayLike, axis1: int, axis2: int) -> Tensor:
    """Exchanges two axes."""

def ravel(x: Tensor | npt.ArrayLike) -> Tensor:
    """The elements along one axis, in row-major order."""

def flatten(x: Tensor | npt.ArrayLike) -> Tensor:
    """The elements along one axis, in row-major order."""

def roll(
    x: Tensor | npt.ArrayLike, shift: int | Sequence[int], axis: int | Sequence[int] | None = None
) -> Tensor:
    """
    Shifts the elements cyclically along the axes, or by default in row-major order.
    """

def tile(x: Tensor | npt.ArrayLike, reps: int | Sequence[int]) -> Tensor:
    """Repeats the whole tensor so many times along each of the last axes."""

@overload
def repeat(x: Tensor | npt.ArrayLike, repeats: int, axis: int | None = None) -> Tensor:
    """
    Repeats each element along an axis, or by default in the flattened tensor.
    """

@overload
def repeat(
    x: Tensor | npt.ArrayLike, repeats: Tensor | npt.ArrayLike, axis: int | None = None
) -> Tensor:
    """The same with a count for each element. The counts are evaluated."""

def pad(
    x: Tensor | npt.ArrayLike,
    pad_width: int | Sequence[int | tuple[int, int]],
    *,
    constant_values: Tensor | npt.ArrayLike = 0,
) -> Tensor:
    """
    Adds a constant before and after the elements of each axis. A negative width cuts.
    """

def concatenate(tensors: Sequence[Tensor | npt.ArrayLike], axis: int | None = 0) -> Tensor:
    """
    Joins tensors along an axis that they have. With axis=None, they are flattened first.
    """

concat = concatenate

def stack(tensors: Sequence[Tensor | npt.ArrayLike], axis: int = 0) -> Tensor:
    """Joins tensors of one shape along a new axis."""

def split(
    x: Tensor | npt.ArrayLike, indices_or_sections: int | Sequence[int], axis: int = 0
) -> list[Tensor]:
    """
    Cuts a tensor into a number of equal parts, or before each of a list of positions.
    """

def take(
    x: Tensor | npt.ArrayLike,
    indices: Tensor | npt.ArrayLike,
    axis: int | None = None,
    *,
    mode: str = "raise",
) -> Tensor:
    """
    The elements at the indices along an axis, or by default in the flattened tensor.

    An index that is out of range is an error, unless the mode is "clip".
    """

def take_along_axis(
    x: Tensor | npt.ArrayLike,
    indices: Tensor | npt.ArrayLike,
    axis: int = -1,
    *,
    mode: str = "raise",
) -> Tensor:
    """
    For each line along the axis, the elements at that line's own indices. `mode` is as for take.
    """

def dynamic_slice(
    x: Tensor | npt.ArrayLike,
    start: Tensor | npt.ArrayLike,
    size: int,
    axis: int = 0,
    *,
    mode: str = "raise",
) -> Tensor:
    """
    `size` elements along the axis, from a start that may be a tensor. `mode` is as for take.
    """

def dynamic_update_slice(
    x: Tensor | npt.ArrayLike,
    value: Tensor | npt.ArrayLike,
    start: Tensor | npt.ArrayLike,
    axis: int = 0,
    *,
    mode: str = "raise",
) -> Tensor:
    """
    A tensor like x, with `value` in the place of a dynamic_slice of its size.
    """

def sum(
    x: Tensor | npt.ArrayLike,
    axis: int | Sequence[int] | None = None,
    *,
    dtype: npt.DTypeLike | None = None,
    out: None | None = None,
    keepdims: bool = False,
) -> Tensor:
    """The sum along the axes, by default all. Integers are added in 64 bits."""

def prod(
    x: Tensor | npt.ArrayLike,
    axis: int | Sequence[int] | None = None,
    *,
    dtype: npt.DTypeLike | None = None,
    out: None | None = None,
    keepdims: bool = False,
) -> Tensor:
    """
    The product along the axes, by default all. Integers are multiplied in 64 bits.
    """

def mean(
    x: Tensor | npt.ArrayLike,
    axis: int | Sequence[int] | None = None,
    *,
    dtype: npt.DTypeLike | None = None,
    out: None | None = None,
    keepdims: bool = False,
) -> Tensor:
    """The arithmetic mean along the axes, by default all."""

def min(
    x: Tensor | npt.ArrayLike,
    axis: int | Sequence[int] | None = None,
    *,
    out: None | None = None,
    keepdims: bool = False,
) -> Tensor:
    """
    The least element along the axes, by default all, or NaN if there is one.
    """

def max(
    x: Tensor | npt.ArrayLike,
    axis: int | Sequence[int] | None = None,
    *,
    out: None | None = None,
    keepdims: bool = False,
) -> Tensor:
    """
    The greatest element along the axes, by default all, or NaN if there is one.
    """

def all(
    x: Tensor | npt.ArrayLike,
    axis: int | Sequence[int] | None = None,
    *,
    out: None | None = None,
    keepdims: bool = False,
) -> Tensor:
    """Whether every element is nonzero along the axes, by default all."""

def any(
    x: Tensor | npt.ArrayLike,
    axis: int | Sequence[int] | None = None,
    *,
    out: None | None = None,
    keepdims: bool = False,
) -> Tensor:
    """Whether some element is nonzero along the axes, by default all."""

def logsumexp(
    x: Tensor | npt.ArrayLike,
    axis: int | Sequence[int] | None = None,
    *,
    out: None | None = None,
    keepdims: bool = False,
) -> Tensor:
    """log(sum(exp(x))) along the axes, without overflow."""

def var(
    x: Tensor | npt.ArrayLike,
    axis: int | Sequence[int] | None = None,
    *,
    dtype: npt.DTypeLike | None = None,
    out: None | None = None,
    ddof: float = 0,
    correction: float = 0,
    keepdims: bool = False,
) -> Tensor:
    """
    The variance along the axes. It divides by the count less `correction`, or less `ddof`.
    """

def std(
    x: Tensor | npt.ArrayLike,
    axis: int | Sequence[int] | None = None,
    *,
    dtype: npt.DTypeLike | None = None,
    out: None | None = None,
    ddof: float = 0,
    correction: float = 0,
    keepdims: bool = False,
) -> Tensor:
    """The standard deviation, which is the square root of var."""

def vector_norm(
    x: Tensor | npt.ArrayLike,
    *,
    axis: int | Sequence[int] | None = None,
    keepdims: bool = False,
    ord: float = 2,
) -> Tensor:
    """
    The norm of order `ord` along the axes, by default all. The order may be 0 or infinite.
    """

def argmin(x: Tensor | npt.ArrayLike, axis: int | None = None, *, keepdims: bool = False) -> Tensor:
    """
    The first position of the least element along an axis, or in the flattened tensor.
    """

def argmax(x: Tensor | npt.ArrayLike, axis: int | None = None, *, keepdims: bool = False) -> Tensor:
    """
    The first position of the greatest element along an axis, or in the flattened tensor.
    """

def cumsum(x: Tensor | npt.ArrayLike, axis: int | None = None) -> Tensor:
    """The running sum along an axis, or in the flattened tensor."""

def cumprod(x: Tensor | npt.ArrayLike, axis: int | None = None) -> Tensor:
    """The running product along an axis, or in the flattened tensor."""

def cummin(x: Tensor | npt.ArrayLike, axis: int | None = None) -> Tensor:
    """The running minimum along an axis, or in the flattened tensor."""

def cummax(x: Tensor | npt.ArrayLike, axis: int | None = None) -> Tensor:
    """The running maximum along an axis, or in the flattened tensor."""

def sort(
    x: Tensor | npt.ArrayLike, axis: int = -1, *, descending: bool = False, stable: bool = True
) -> Tensor:
    """
    Sorts along an axis. The sort is always stable, and NaN counts as the greatest.
    """

def argsort(
    x: Tensor | npt.ArrayLike, axis: int = -1, *, descending: bool = False, stable: bool = True
) -> Tensor:
    """The positions that sort takes its elements from."""

def top_k(x: Tensor | npt.ArrayLike, k: int, axis: int = -1) -> tuple[Tensor, Tensor]:
    """
    The k greatest elements along an axis in falling order, and their positions.
    """

def matmul(x: Tensor | npt.ArrayLike, y: Tensor | npt.ArrayLike) -> Tensor:
    """
    The matrix product. Leading axes broadcast, and a vector counts as a row or a column.
    """

def outer(x: Tensor | npt.ArrayLike, y: Tensor | npt.ArrayLike) -> Tensor:
    """The matrix of the products of each element of x with each of y."""

def einsum(equation: str, *operands: Any) -> Tensor:
    """
    A sum of products in NumPy's notation, as in einsum("ij,jk->ik", a, b).
    """

def dot(x: Tensor | npt.ArrayLike, y: Tensor | npt.ArrayLike) -> Tensor:
    """
    Contracts the last axis of x with the last but one of y, or with its only one.
    """

def tensordot(
    x: Tensor | npt.ArrayLike,
    y: Tensor | npt.ArrayLike,
    axes: int | tuple[int | Sequence[int], int | Sequence[int]] = 2,
) -> Tensor:
    """
    Contracts the last `axes` axes of x with the first of y, or a pair of lists of axes.
    """

def conv(
    x: Tensor | npt.ArrayLike,
    weight: Tensor | npt.ArrayLike,
    stride: int | Sequence[int] = 1,
    padding: int | Sequence[int | tuple[int, int]] = 0,
    dilation: int | Sequence[int] = 1,
    groups: int = 1,
    input_dilation: int | Sequence[int] = 1,
) -> Tensor:
    """
    Cross-correlates x, [batch, in, spatial...], with weight, [out, in / groups, window...].

    An `input_dilation` spreads the input out, which makes a transposed convolution.
    """

def max_pool(
    x: Tensor | npt.ArrayLike,
    window: Sequence[int],
    stride: int | Sequence[int] = (),
    padding: int | Sequence[int | tuple[int, int]] = 0,
    dilation: int | Sequence[int] = 1,
) -> Tensor:
    """
    The maximum of each window over the last axes. The stride defaults to the window.
    """

def avg_pool(
    x: Tensor | npt.ArrayLike,
    window: Sequence[int],
    stride: int | Sequence[int] = (),
    padding: int | Sequence[int | tuple[int, int]] = 0,
    dilation: int | Sequence[int] = 1,
) -> Tensor:
    """As max_pool, but the mean. Padding does not count."""

def relu(x: Tensor | npt.ArrayLike) -> Tensor:
    """max(x, 0) for each element. Its gradient at 0 is 0."""

def sigmoid(x: Tensor | npt.ArrayLike) -> Tensor:
    """1 / (1 + exp(-x)) for each element."""

def silu(x: Tensor | npt.ArrayLike) -> Tensor:
    """x * sigmoid(x) for each element."""

def softplus(x: Tensor | npt.ArrayLike) -> Tensor:
    """log(1 + exp(x)) for each element, without overflow."""

def gelu(x: Tensor | npt.ArrayLike, approximate: bool = False) -> Tensor:
    """The Gaussian error linear unit, by erf or with `approximate` by tanh."""

def softmax(x: Tensor | npt.ArrayLike, axis: int | Sequence[int] | None = -1) -> Tensor:
    """exp(x), scaled to sum to 1 along the axes."""

def log_softmax(x: Tensor | npt.ArrayLike, axis: int | Sequence[int] | None = -1) -> Tensor:
    """The logarithm of softmax, without underflow."""

def layer_norm(
    x: Tensor | npt.ArrayLike, axis: int | Sequence[int] = -1, eps: float = 1e-05
) -> Tensor:
    """
    Normalizes to mean 0 and variance 1 along the axes. It has no scale and no bias.
    """

def rms_norm(
    x: Tensor | npt.ArrayLike, axis: int | Sequence[int] = -1, eps: float = 1e-06
) -> Tensor:
    """Divides by the root mean square along the axes. It has no scale."""

def inverse_rms(
    x: Tensor | npt.ArrayLike, axis: int | Sequence[int] = -1, eps: float = 1e-06
) -> Tensor:
    """
    What rms_norm multiplies by: 1 / sqrt(mean(x * x) + eps), with size 1 along the axes.
    """

def group_norm(x: Tensor | npt.ArrayLike, groups: int, eps: float = 1e-05) -> Tensor:
    """
    As layer_norm, for each group of channels of x, [batch, channels, spatial...].
    """

def one_hot(
    labels: Tensor | npt.ArrayLike,
    classes: int,
    dtype: npt.DTypeLike = "float32",
    *,
    mode: str = "raise",
) -> Tensor:
    """
    Adds a last axis that is 1 at each label and 0 elsewhere.

    A label that is out of range is an error, unless the mode is "clip" or "drop".
    """

def cross_entropy(
    logits: Tensor | npt.ArrayLike, labels: Tensor | npt.ArrayLike, *, mode: str = "raise"
) -> Tensor:
    """
    The loss of each example, with the classes along the last axis. `mode` is as for one_hot.
    """

def _fftn(
    x: Tensor | npt.ArrayLike, axes: int | Sequence[int], lengths: Sequence[int]
) -> Tensor: ...
def _ifftn(
    x: Tensor | npt.ArrayLike, axes: int | Sequence[int], lengths: Sequence[int]
) -> Tensor: ...
def _rfftn(
    x: Tensor | npt.ArrayLike, axes: int | Sequence[int], lengths: Sequence[int]
) -> Tensor: ...
def _irfftn(
    x: Tensor | npt.ArrayLike, axes: int | Sequence[int], lengths: Sequence[int]
) -> Tensor: ...
def _inv(a: Tensor | npt.ArrayLike) -> Tensor: ...
def _cholesky(a: Tensor | npt.ArrayLike) -> Tensor: ...
def _det(a: Tensor | npt.ArrayLike) -> Tensor: ...
def _svdvals(a: Tensor | npt.ArrayLike) -> Tensor: ...
def _slogdet(a: Tensor | npt.ArrayLike) -> tuple[Tensor, Tensor]: ...
def _householder_qr(a: Tensor | npt.ArrayLike) -> tuple[Tensor, Tensor]: ...
def _eigh(a: Tensor | npt.ArrayLike) -> tuple[Tensor, Tensor]: ...
def _eig(a: Tensor | npt.ArrayLike) -> tuple[Tensor, Tensor]: ...
def _solve(a: Tensor | npt.ArrayLike, b: Tensor | npt.ArrayLike) -> Tensor: ...
def _householder_product(
    reflectors: Tensor | npt.ArrayLike, taus: Tensor | npt.ArrayLike
) -> Tensor: ...
def _qr(a: Tensor | npt.ArrayLike, complete: bool) -> tuple[Tensor, Tensor]: ...
def _solve_triangular(
    a: Tensor | npt.ArrayLike,
    b: Tensor | npt.ArrayLike,
    lower: bool,
    unit_diagonal: bool,
    on_right: bool,
) -> Tensor: ...
def _lu_factor(a: Tensor | npt.ArrayLike) -> tuple[Tensor, Tensor, Tensor]: ...
def _svd(a: Tensor | npt.ArrayLike, full_matrices: bool) -> tuple[Tensor, Tensor, Tensor]: ...

class _Tree:
    def rebuild(self, leaves: Sequence[Tensor], /) -> Any: ...

def _flatten_tree(nest: object | None) -> tuple[list[Tensor], _Tree]: ...

class _Replays:
    def __init__(self) -> None: ...
    def call(
        self, function: Callable[[Any], object], arguments: object, statics: tuple[object, ...], /
    ) -> Any: ...

class _DynamicReplays:
    def __init__(self) -> None: ...
    def call_named(
        self,
        function: Callable[[Any, list[int]], object],
        arguments: object,
        statics: tuple[object, ...],
        axes: list[dict[int, str]],
        bounds: dict[str, int],
        /,
    ) -> tuple[Any] | None: ...
    def call_sized(
        self,
        function: Callable[[Any, list[int]], object],
        arguments: object,
        statics: tuple[object, ...],
        ranges: list[tuple[str, int, int, int]],
        sizes: list[int],
        shapes_at: Callable[[list[int]], list[list[int]]],
        /,
    ) -> tuple[Any] | None: ...

def _export_sized(
    path: str | os.PathLike[str],
    function: Callable[[Sequence[Tensor], Sequence[int]], Sequence[Tensor]],
    arguments: Sequence[Tensor],
    names: Sequence[str],
    ranges: Sequence[tuple[str, int, int, int]],
    shapes_at: Callable[[Sequence[int]], Sequence[Sequence[int]]],
) -> None: ...
def _value_and_grad(
    arg0: Callable[[Sequence[Tensor]], Sequence[Tensor]], arg1: Sequence[Tensor], /
) -> tuple[list[Tensor], list[Tensor]]: ...
def _map_over_batch(
    function: Callable[[Sequence[Tensor]], Sequence[Tensor]], arguments: Sequence[Tensor], size: int
) -> list[tuple[Tensor, bool]]: ...
def _scan(
    step: Callable[[Sequence[Tensor], Sequence[Tensor]], tuple[Sequence[Tensor], Sequence[Tensor]]],
    carry: Sequence[Tensor],
    inputs: Sequence[Tensor],
    length: int | None,
    reverse: bool,
) -> tuple[list[Tensor], list[Tensor]]: ...
def _while_loop(
    arg0: Callable[[Sequence[Tensor]], object],
    arg1: Callable[[Sequence[Tensor]], Sequence[Tensor]],
    arg2: Sequence[Tensor],
    /,
) -> list[Tensor]: ...
def _cond(
    arg0: Tensor | npt.ArrayLike,
    arg1: Callable[[], Sequence[Tensor]],
    arg2: Callable[[], Sequence[Tensor]],
    /,
) -> list[Tensor]: ...

class _Watch:
    def __init__(self, capsules: list[object], /) -> None: ...
    def is_unchanged(self) -> bool: ...

def sync() -> None:
    """Computes every tensor of this thread that is in use."""

def _evaluate(tensors: Sequence[Tensor]) -> None: ...
def _evaluate_into(tensors: Sequence[Tensor], arrays: Sequence[object]) -> None: ...
def _evaluate_profiled(
    tensors: Sequence[Tensor], arrays: Sequence[object], span: Callable[[str, str], object]
) -> str: ...
def _hide_folder(folder: str | os.PathLike[str]) -> None: ...
def _gains_from_packing(rows: int, depth: int, columns: int) -> bool: ...
def _pack(matrix: Tensor) -> Tensor: ...
def _unpack(panels: Tensor, columns: int) -> Tensor: ...
def _borrow(capsule: object) -> Tensor: ...
def _set_max_autotune(is_on: bool) -> bool: ...
def _explain(tensors: Sequence[Tensor]) -> str: ...
def explain_last_compile() -> str:
    """
    How the last program that this thread compiled differs from the most similar earlier one.
    """

def _export(
    path: str | os.PathLike[str],
    tensors: Sequence[Tensor],
    arguments: Sequence[tuple[str, Tensor]] | None,
) -> list[Tensor]: ...
def metrics() -> dict[str, int]:
    """
    How much the whole process has compiled, taken from the cache, run and donated.
    """

def _visit_safetensors(
    path: str | os.PathLike[str],
    visit: Callable[[str, Tensor], None],
    sharding: Callable[[str, Sequence[int]], Sharding | None] | None,
) -> dict[str, str]: ...
def _read_metadata(path: str | os.PathLike[str]) -> dict[str, str]:
    """Empty unless there is a valid safetensors file or index."""

def _save_safetensors(
    path: str | os.PathLike[str], tensors: Mapping[str, Tensor], metadata: Mapping[str, str] | None
) -> None: ...
