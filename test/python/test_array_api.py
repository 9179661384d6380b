"""The array API standard's names, arguments and special values, against NumPy 2."""

import inspect
import itertools
import re
from pathlib import Path

import ml_dtypes
import numpy as np
from test_functions import SPECIAL, Case, floats, integers

import plait

NAMES = """abs acos acosh add all any arange argmax argmin argsort asarray asin asinh astype atan
    atan2 atanh bitwise_and bitwise_invert bitwise_left_shift bitwise_or bitwise_right_shift
    bitwise_xor bool broadcast_arrays broadcast_shapes broadcast_to can_cast ceil clip complex128
    complex64 concat conj copysign cos cosh count_nonzero cumulative_prod cumulative_sum diff divide
    e empty empty_like equal exp expand_dims expm1 eye finfo flip float32 float64 floor floor_divide
    from_dlpack full full_like greater greater_equal hypot iinfo imag inf int16 int32 int64 int8
    isdtype isfinite isin isinf isnan less less_equal linspace log log10 log1p log2 logaddexp
    logical_and logical_not logical_or logical_xor matmul matrix_transpose max maximum mean meshgrid
    min minimum moveaxis multiply nan negative newaxis nextafter nonzero not_equal ones ones_like
    permute_dims pi positive pow prod real reciprocal remainder repeat reshape result_type roll
    round searchsorted sign signbit sin sinh sort sqrt square squeeze stack std subtract sum take
    take_along_axis tan tanh tensordot tile tril triu trunc uint16 uint32 uint64 uint8 unique_all
    unique_counts unique_inverse unique_values unstack var vecdot where zeros zeros_like"""
LINALG = """cholesky cross det diagonal eig eigh eigvals eigvalsh inv matmul matrix_norm
    matrix_power matrix_rank matrix_transpose outer pinv qr slogdet solve svd svdvals tensordot
    trace vecdot vector_norm"""
FFT = "fft ifft fftn ifftn rfft irfft rfftn irfftn hfft ihfft fftfreq rfftfreq fftshift ifftshift"
TYPES = ["?", "i1", "i2", "i4", "i8", "u1", "u2", "u4", "u8", "f4", "f8", "c8", "c16"]


def own_docs(member):
    """The docstring of each overload, without the signature that nanobind adds."""
    member = member.fget if isinstance(member, property) else member
    overloads = getattr(member, "__nb_signature__", None)
    return [overload[1] for overload in overloads] if overloads else [member.__doc__]


class Namespace(Case):
    def test_every_name_is_there(self):
        for module, names in [(plait, NAMES), (plait.linalg, LINALG), (plait.fft, FFT)]:
            self.assertEqual([name for name in names.split() if not hasattr(module, name)], [])
        self.assertEqual((plait.pi, plait.e, plait.inf, plait.newaxis), (np.pi, np.e, np.inf, None))

    def test_every_public_function_has_a_docstring(self):
        owners, missing = (
            [plait, plait.linalg, plait.fft, type(plait.__array_namespace_info__())],
            [],
        )
        for owner in owners:
            for name, member in vars(owner).items():
                origin = getattr(member, "__module__", None) or "plait"
                is_code = callable(member) or isinstance(member, property)
                if name.startswith("_") or not is_code or not origin.startswith("plait"):
                    continue
                if inspect.isclass(member):
                    owners.append(member)
                if not all(own_docs(member)):
                    missing.append(f"{owner.__name__}.{name}")
        self.assertIn(plait.Tensor, owners)
        self.assertEqual(missing, [])

    def test_the_version_is_the_projects(self):
        text = (Path(__file__).parents[2] / "CMakeLists.txt").read_text()
        self.assertEqual(plait.__version__, re.search(r"project\(Plait VERSION (\S+)", text)[1])

    def test_a_tensor_names_its_namespace_and_device(self):
        x = plait.ones(2)
        for version in (None, "2022.12", "2024.12", plait.__array_api_version__):
            self.assertIs(x.__array_namespace__(api_version=version), plait)
        self.assertRaisesRegex(
            ValueError, "not 1999.1", x.__array_namespace__, api_version="1999.1"
        )
        self.assertEqual(x.to_device(x.device).tolist(), [1, 1])
        self.assertRaisesRegex(ValueError, "only device", x.to_device, "cuda")
        self.assertRaisesRegex(ValueError, "only device", plait.zeros, 2, device="cuda")
        self.assertRaisesRegex(ValueError, "only device", plait.fft.fftfreq, 2, device="cuda")

    def test_inspection(self):
        info = plait.__array_namespace_info__()
        self.assertEqual(info.devices(), (info.default_device(),))
        made = {"real floating": 1.0, "complex floating": 1j, "integral": 1}
        defaults = {kind: plait.asarray(x).dtype for kind, x in made.items()}
        self.assertEqual(info.default_dtypes(), defaults | {"indexing": plait.argmax([1]).dtype})
        for kind in (None, "integral", "numeric", ("bool", "complex floating")):
            self.assertEqual(
                info.dtypes(kind=kind), np.__array_namespace_info__().dtypes(kind=kind)
            )
        rank = info.capabilities()["max dimensions"]
        self.assertEqual(plait.ones((1,) * rank).ndim, rank)
        self.assertRaises(ValueError, plait.ones, (1,) * (rank + 1))

    def test_types(self):
        for a, b in itertools.product(TYPES, TYPES):
            self.assertEqual(plait.result_type(plait.ones(1, a), b), np.result_type(a, b))
            self.assertEqual(plait.can_cast(a, b), np.can_cast(a, b))
        for a, number in itertools.product(TYPES, (True, 300, 0.5, 1j)):
            self.assertEqual(plait.result_type(number, a), np.result_type(number, a))
        for a in ("f2", "f4", "c16", ml_dtypes.bfloat16):
            facts = plait.finfo(a)
            self.assertEqual(facts, tuple(getattr(ml_dtypes.finfo(a), n) for n in facts._fields))
        self.assertEqual(plait.iinfo(plait.ones(1, "i1")), (8, 127, -128, np.int8))
        self.assertTrue(plait.isdtype(plait.bfloat16, ("bool", "real floating")))
        self.assertFalse(plait.isdtype(plait.bool, ("numeric", plait.int8)))


class Functions(Case):
    def test_creation(self):
        self.check(
            [
                "xp.eye(3, 4, k=1, dtype='f4', device='cpu')",
                "xp.eye(3, k=-5, dtype='i1')",
                "xp.linspace(0, 1, 4, endpoint=False, dtype='f8')",
                "xp.linspace(1j, 2, num=3, dtype='c8')",
                "xp.arange(1, stop=7, step=2, dtype=None, device=None)",
                "xp.zeros_like(x, dtype='i2')",
                "xp.ones_like(x, dtype='?', device='cpu')",
                "xp.full_like(x, 2.5, dtype='f8')",
                "xp.empty((0, 2), dtype='u1')",
                "xp.empty_like(x)[:0]",
                "xp.array([1, 2], dtype='i1')",
                "xp.astype(x, 'f8', copy=False, device='cpu')",
                "xp.stack(xp.meshgrid(x[0], x[:, 0], x[1, :1]))",
                "xp.stack(xp.meshgrid(x[0], x[:, 0], indexing='ij'))",
                "xp.meshgrid(x[0])[0]",
                "xp.fft.rfftfreq(6, d=0.5, device='cpu').astype('f4')",
            ],
            x=floats(2, 3),
        )

    def test_shapes(self):
        self.check(
            [
                "xp.concat([x, x[0]], axis=None)",
                "xp.expand_dims(x, axis=(0, -1, 2))",
                "xp.moveaxis(x, (0, 1), (-1, 0))",
                "xp.permute_dims(x, (1, -1, 0))",
                "xp.reshape(x, shape=(6, -1), copy=True)",
                "xp.roll(x, (1, -2), axis=(0, 2))",
                "xp.roll(x, 1, axis=(1, 2))",
                "xp.repeat(x, xp.asarray([2, 0, 1]), axis=1)",
                "xp.repeat(x, xp.asarray([2]))",
                "xp.stack(xp.unstack(x, axis=-2))",
                "xp.stack(xp.broadcast_arrays(x[:, :1], x[0]))",
                "xp.matrix_transpose(x)",
                *(f"xp.linalg.diagonal(x, offset={k})" for k in (0, 2, -1, 9)),
                *(f"xp.diag({v}, {k})" for v in ("x[0]", "x[0, 0]") for k in (0, 2, -1)),
                "x[xp.asarray(True)]",
                "x[xp.asarray(False)]",
            ],
            x=floats(2, 3, 4),
        )
        x = plait.zeros(2)
        x[plait.asarray(True)] = 3
        x[plait.asarray(False)] = 4
        self.assertEqual(x.tolist(), [3, 3])

    def test_sums(self):
        calls = [
            "xp.cumulative_sum(x, axis=1, include_initial=True)",
            "xp.cumulative_prod(x[0, 0], include_initial=True)",
            "xp.cumulative_sum(x, axis=-1, dtype='i2')",
            "xp.count_nonzero(x > 0, axis=(0, 2), keepdims=True)",
            "xp.diff(x, n=2)",
            "xp.diff(x > 0, axis=0)",
            "xp.diff(x, axis=1, prepend=x[:, :2], append=x[0, 0, 0])",
            "xp.diff(x, n=9)",
            "xp.var(x, axis=1, correction=1)",
            "xp.var(x, correction=0.5)",
            "xp.std(x, axis=(0, 2), correction=1.5, keepdims=True)",
            "xp.vecdot(x, x[0], axis=-2)",
            "xp.linalg.trace(x, offset=1)",
            "xp.linalg.trace(x, dtype='f8')",
            "xp.linalg.cross(x, x[0, :, ::-1], axis=-2)",
            "xp.sort(x, axis=1, stable=False)",
            "xp.argsort(x, stable=True)",
        ]
        self.check(calls, x=floats(2, 3, 4))
        self.check(calls, x=integers(2, 3, 4))
        self.check(["xp.vecdot(z, z[0])"], z=(integers(2, 3) + 1j * integers(2, 3)).astype("c8"))

    def test_special_values_and_the_signs_of_zeros(self):
        unary = """abs acos acosh asin asinh atan atanh ceil expm1 floor log1p nan_to_num negative
            positive round signbit sin sinh sqrt tan tanh trunc"""
        binary = "add atan2 copysign divide floor_divide hypot multiply pow subtract"
        x, y = SPECIAL[:, None], SPECIAL
        calls = [f"xp.{n}(x)" for n in unary.split()] + [f"xp.{n}(x, y)" for n in binary.split()]
        self.check([*calls, *(f"xp.signbit({c}) & ({c} == 0)" for c in calls)], x=x, y=y)
        for dtype in ("f2", "f4", "f8"):
            a, b = x.astype(dtype), y.astype(dtype)
            with np.errstate(all="ignore"):
                np.testing.assert_array_equal(plait.nextafter(a, b).numpy(), np.nextafter(a, b))
        self.check(
            [
                "xp.isclose(x, y * 1.000001)",
                "xp.isclose(x, y, atol=1, equal_nan=True)",
                "xp.allclose(y, y)",
                "xp.nan_to_num(x, nan=1, posinf=2, neginf=3)",
                "xp.copysign(2, y)",
                "xp.hypot(y * 1e30, 3e30)",
                "xp.isfinite(z)",
                "xp.isinf(z)",
            ],
            x=x,
            y=y,
            z=np.array([3e38 + 3e38j, complex(np.nan, np.inf), complex(1, np.nan)], "c8"),
        )

    def test_a_remainder_of_zero_keeps_the_dividends_sign(self):
        x, y = np.float32([[4], [-4], [-0.0]]), np.float32([2, -2])
        self.assert_matches(plait.signbit(plait.remainder(x, y)), np.signbit(np.fmod(x, y)))

    def test_searching(self):
        self.check(
            [
                "xp.searchsorted(xp.sort(x), x[:, None] + 0.5)",
                "xp.searchsorted(xp.sort(x), x)",
                "xp.searchsorted(x, x, side='right', sorter=xp.argsort(x))",
                "xp.searchsorted(x[:0], x)",
                "xp.searchsorted(xp.sort(x), 1)",
                "xp.isin(x, x[3:])",
                "xp.isin(x, 1, invert=True)",
                "xp.isin(x, x[:0])",
                "xp.isin(x * 1j, x[:4] * 1j)",
                "xp.stack(xp.nonzero(x.reshape(3, 4)))",
            ],
            x=SPECIAL,
        )

    def test_unique_elements(self):
        for x in (integers(4, 5, limit=3), SPECIAL[[2, 11, 2, 5, 11]], floats(0), np.array(True)):
            for actual, expected in zip(plait.unique_all(x), np.unique_all(x), strict=True):
                self.assert_matches(actual, expected)
        x = plait.tensor([2.0, -1, 2], "bfloat16")
        self.assertEqual(plait.unique_values(x).tolist(), [-1, 2])
        self.assertEqual(plait.unique_counts(x).counts.tolist(), [1, 2])
        self.assertEqual(plait.unique_inverse(x).inverse_indices.tolist(), [1, 0, 1])

    def test_gradients_flow_through_the_composed_functions(self):
        def total(x):
            return (plait.hypot(x, 4) + plait.copysign(x, -x) + plait.diag(x).sum(0)).sum()

        self.assert_matches(plait.grad(total)(plait.tensor([3.0, -3])), np.float32([0.6, -0.6]))

    def test_bad_input(self):
        names = {"xp": plait, "x": plait.ones((2, 3))}
        for call, message in [
            ("xp.meshgrid(x, indexing='ji')", "indexing must be"),
            ("xp.cumulative_sum(x)", "needs an axis"),
            ("xp.diff(x, n=-1)", "at least 0"),
            ("xp.unstack(x, axis=2)", "axis 2 is out of range"),
            ("xp.expand_dims(x, (0, -4))", "repeated"),
            ("xp.moveaxis(x, (0, 1), 0)", "2 sources, but 1"),
            ("xp.roll(x, (1, 2))", "2 shifts for 1"),
            ("xp.repeat(x, [1, 2], axis=1)", "1 or 3 integer counts"),
            ("xp.repeat(x, [1, -2], axis=0)", "count must be"),
            ("xp.vecdot(x, x[:, :1])", "3 and 1 elements"),
            ("xp.linalg.cross(x, x, axis=-2)", "3 elements"),
            ("xp.linalg.trace(x[0])", "two dimensions"),
            ("xp.searchsorted(x, 1)", "needs a vector"),
            ("xp.nonzero(x[0, 0])", "one dimension"),
            ("xp.var(x, ddof=1, correction=1)", "only one"),
            ("xp.hypot(x, 1j)", "complex"),
            ("xp.finfo('i4')", "no floating-point"),
            ("xp.iinfo(x)", "no integer"),
            ("xp.isdtype(x.dtype, 'real')", "kind must be"),
            ("xp.result_type(1, 2.0)", "at least one"),
        ]:
            with self.subTest(call), self.assertRaisesRegex(ValueError, message):
                eval(call, names)
