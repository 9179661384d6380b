"""Complex numbers and Fourier transforms."""

from collections.abc import Sequence

import plait
from plait import Tensor
from plait.fft import Norm
from plait.torch._ops.elementwise import real_sign
from plait.torch._ops.rules import Call, allow_complex, rule

# PyTorch numbers what a transform is divided by: nothing, the root of its length, or its length.
_FORWARD: tuple[Norm, ...] = ("backward", "ortho", "forward")
_INVERSE = _FORWARD[::-1]


@rule("complex")
def _from_parts(call: Call, real: Tensor, imag: Tensor) -> Tensor:
    return plait.make_complex(real, imag)


@rule("polar")
def _polar(call: Call, radius: Tensor, angle: Tensor) -> Tensor:
    return plait.make_complex(radius * plait.cos(angle), radius * plait.sin(angle))


@rule("view_as_real")
def _as_pairs(call: Call, z: Tensor) -> Tensor:
    return plait.stack([z.real, z.imag], -1)


@rule("view_as_complex")
def _from_pairs(call: Call, pairs: Tensor) -> Tensor:
    return plait.make_complex(pairs[..., 0], pairs[..., 1])


@rule("_conj _conj_physical conj_physical")
def _conjugate(call: Call, z: Tensor) -> Tensor:
    return z.conj()


@rule("_neg_view")
def _negate(call: Call, x: Tensor) -> Tensor:
    return -x


@rule("abs", freezes=True)
def _magnitude(call: Call, x: Tensor) -> Tensor:
    return abs(x)


@rule("sgn")
def _direction(call: Call, x: Tensor) -> Tensor:
    return plait.sign(x) if x.dtype.kind == "c" else real_sign(x)


@rule("angle")
def _angle(call: Call, x: Tensor) -> Tensor:
    if x.dtype.kind == "c":
        return plait.angle(x)
    x = x.astype(call.dtype)
    return plait.where(plait.isnan(x), x, plait.angle(plait.where(x < 0, x, 1)))


@rule("_fft_c2c")
def _transform(call: Call, x: Tensor, dims: Sequence[int], norm: int, forward: bool) -> Tensor:
    if not dims:
        return x
    if forward:
        return plait.fft.fftn(x, None, dims, _FORWARD[norm])
    return plait.fft.ifftn(x, None, dims, _INVERSE[norm])


@rule("_fft_r2c")
def _from_real(call: Call, x: Tensor, dims: Sequence[int], norm: int, one_sided: bool) -> Tensor:
    return (plait.fft.rfftn if one_sided else plait.fft.fftn)(x, None, dims, _FORWARD[norm])


@rule("_fft_c2r")
def _to_real(call: Call, x: Tensor, dims: Sequence[int], norm: int, length: int) -> Tensor:
    lengths = [*(x.shape[dim] for dim in dims[:-1]), length]
    return plait.fft.irfftn(x, lengths, dims, _INVERSE[norm])


allow_complex(
    """complex polar view_as_real view_as_complex _conj _conj_physical conj_physical _neg_view abs
    sgn angle _fft_c2c _fft_r2c _fft_c2r

    alias clone detach _to_copy lift_fresh_copy view _unsafe_view permute unsqueeze squeeze expand
    copy repeat flip slice slice_scatter select select_scatter split_with_sizes diagonal
    diagonal_scatter cat constant_pad_nd full full_like fill scalar_tensor empty empty_permuted
    empty_strided new_empty_strided unfold index _unsafe_index index_select gather

    add sub mul div neg reciprocal sqrt rsqrt exp expm1 log log2 log10 log1p sin cos tan sinh cosh
    tanh sigmoid asin acos atan asinh acosh atanh pow where eq ne sum mean mm bmm addmm baddbmm"""
)
