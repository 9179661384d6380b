"""Values, shapes and types of the functions, against NumPy 2."""

import itertools
import math
import unittest

import numpy as np

import plait

rng = np.random.default_rng(0)


def floats(*shape, dtype=np.float32):
    return rng.standard_normal(shape).astype(dtype)


def integers(*shape, dtype=np.int32, limit=9):
    return rng.integers(-limit, limit, shape).astype(dtype)


SPECIAL = np.array(
    [0.0, -0.0, 0.5, -1.5, 2.5, 1, -1, 1e-6, 30, np.inf, -np.inf, np.nan], np.float32
)


class Case(unittest.TestCase):
    def assert_matches(self, actual, expected):
        expected = np.asarray(expected)
        self.assertEqual((actual.shape, actual.dtype), (expected.shape, expected.dtype))
        if expected.dtype.kind != "f":
            return np.testing.assert_array_equal(actual.numpy(), expected)
        tolerance = 32 * np.finfo(expected.dtype).eps
        np.testing.assert_allclose(actual.numpy(), expected, rtol=tolerance, atol=tolerance)

    def check(self, expressions, **arrays):
        """Evaluates each expression with NumPy as xp, and with Plait, in one program."""
        tensors = {name: plait.tensor(array) for name, array in arrays.items()}
        results = [eval(text, {"xp": plait, "np": np, **tensors}) for text in expressions]
        plait.evaluate(results)
        for text, actual in zip(expressions, results, strict=True):
            with self.subTest(text), np.errstate(all="ignore"):
                self.assert_matches(actual, eval(text, {"xp": np, "np": np, **arrays}))


class Arithmetic(Case):
    def test_unary(self):
        names = """negative abs sign square floor ceil trunc round sqrt cbrt exp exp2 expm1 log
            log2 log10 log1p sin cos tan arcsin arccos arctan sinh cosh tanh isnan isinf
            arcsinh arccosh arctanh isfinite logical_not"""
        names = names.split()
        self.check([f"xp.{name}(x)" for name in [*names, "reciprocal"]], x=SPECIAL)
        self.check([f"xp.{name}(x)" for name in names], x=integers(7))

    def test_binary(self):
        names = """add subtract multiply divide floor_divide remainder arctan2 logaddexp minimum
            maximum equal not_equal less less_equal greater greater_equal logical_and
            logical_or logical_xor"""
        names = names.split()
        calls = [f"xp.{name}(x, y)" for name in names]
        self.check([*calls, "x ** y"], x=SPECIAL[:, None], y=SPECIAL)
        bits = ["x & y", "x | y", "x ^ y", "~x", "x << abs(y)", "x >> abs(y)", "x ** abs(y)"]
        self.check(
            calls + bits, x=np.arange(-5, 6, dtype="i2")[:, None], y=np.arange(-3, 4, dtype="i2")
        )

    def test_promotion(self):
        types = ["?", "i1", "i2", "i4", "i8", "u1", "u2", "u4", "u8", "f2", "f4", "f8"]
        for a, b in itertools.product(types, types):
            self.assertEqual((plait.ones(2, a) + plait.ones(2, b)).dtype, np.promote_types(a, b))
        for dtype in types:
            self.check(
                [
                    "x + 1",
                    "2.5 * x",
                    "x + True",
                    "x / 2",
                    "3 > x",
                    "x * np.float32(2)",
                    "xp.where(x > 0, x, 7)",
                    "x.sum()",
                    "x.mean()",
                    "x.max()",
                ],
                x=np.arange(3).astype(dtype),
            )
        self.assertEqual((plait.ones(1, "bfloat16") * 2.0).dtype.name, "bfloat16")
        with self.assertRaisesRegex(ValueError, "300 does not fit in ui8"):
            plait.ones(1, "u1") + 300

    def test_operators(self):
        self.check(
            [
                "1 - x",
                "2 / x",
                "x ** 2",
                "x ** 3",
                "2 ** x",
                "x % 0.7",
                "-x",
                "np.ones(3) + x",
                "x + [1, 2, 3]",
                "x.clip(-0.5, 0.5)",
                "x.clip(None, 0)",
                "x.astype('i4')",
                "xp.where(x > 0, 1, 2)",
            ],
            x=floats(2, 3),
        )

    def test_updates_in_place_keep_the_type_and_spare_other_tensors(self):
        x = plait.ones(3)
        other = x.reshape(3)
        x += np.ones(3)
        self.assert_matches(x, np.full(3, 2, "f4"))
        self.assert_matches(other, np.ones(3, "f4"))
        with self.assertRaisesRegex(ValueError, "in place"):
            x += plait.ones((2, 3))


class Structure(Case):
    def test_creation(self):
        self.check(
            [
                "xp.arange(5)",
                "xp.arange(7, -3, -4)",
                "xp.arange(3, 3)",
                "xp.eye(2, 3, dtype='f8')",
                "xp.arange(0.5, 2, 0.4, dtype='f8')",
                "xp.linspace(-1, 2, 7, dtype='f4')",
                "xp.full((2, 1), 3)",
                "xp.full_like(x, 2)",
                "xp.zeros((0, 2), 'u1')",
                "xp.tril(x, -1)",
                "xp.triu(x, 1)",
            ],
            x=floats(2, 3, 4),
        )

    def test_shapes(self):
        self.check(
            [
                "x.reshape(4, -1)",
                "x.T",
                "x.mT",
                "x.transpose(1, 2, 0)",
                "xp.moveaxis(x, 0, -1)",
                "xp.expand_dims(x, -2)",
                "x[:1].squeeze()",
                "xp.broadcast_to(x[:, :1], (5, 2, 3, 4))",
                "xp.flip(x, (0, 2))",
                "xp.roll(x, -5, 2)",
                "xp.roll(x, 7)",
                "x.repeat(2, 1)",
                "xp.tile(x, (2, 1, 1, 2))",
                "xp.pad(x, (1, 2))",
                "x.ravel()",
                "xp.pad(x, ((0, 1), (2, 0), (1, 1)), constant_values=3)",
                "xp.stack([x, -x], -1)",
                "xp.concatenate([x, x[:, :1].astype('f8')], 1)",
                "xp.split(x, 2, 2)[1]",
                "xp.split(x, [1, 9], 1)[1]",
            ],
            x=floats(2, 3, 4),
        )

    def test_reductions(self):
        names = ["sum", "prod", "mean", "min", "max", "all", "any", "var", "std"]
        axes = ["", "1", "(0, -1), keepdims=True", "()"]
        self.check([f"x.{name}({a})" for name in names for a in axes], x=floats(2, 3, 4))
        ties = np.array([[3, np.nan, 1, 1, np.nan], [2, 5, 5, -1, -1]], "f4")
        self.check(
            [
                "x.argmax(1)",
                "x.argmin(1, keepdims=True)",
                "x[1].argmax()",
                "x.max(1)",
                "xp.sort(x)",
                "xp.sort(x, 0)",
                "x.cumsum(1)",
                "x[1].cumprod()",
                "x[1].var(ddof=1)",
                "x[:0].sum(0)",
            ],
            x=ties,
        )
        self.assert_matches(plait.argsort(ties), np.argsort(ties, stable=True))
        self.assertEqual([t.tolist() for t in plait.top_k(ties[1], 3)], [[5, 5, 2], [1, 2, 0]])
        self.assert_matches(plait.cummax(ties, 1), np.maximum.accumulate(ties, 1))
        for order in (0, 1, 2, 3, np.inf):
            self.assert_matches(
                plait.vector_norm(ties, ord=order), np.linalg.vector_norm(ties, ord=order)
            )

    def test_numpy_hands_reductions_to_the_tensor(self):
        names = ["sum", "prod", "mean", "min", "max", "all", "any", "var", "std"]
        calls = [f"np.{name}(x, 1, keepdims=True)" for name in names]
        self.check([*calls, "np.sum(x, dtype='f8')", "np.var(x, ddof=1)"], x=floats(3, 4))

    def test_integer_linspace_rounds_down(self):
        self.check(
            [f"xp.linspace({span}, dtype='i8')" for span in ("0, 49, 50", "-3, 4, 5", "2, 9, 1")]
        )

    def test_a_number_out_of_range_can_be_compared(self):
        x = np.array([0, 1, 255], np.uint8)
        self.check(["x < 256", "x == -1", "x >= 255", "-129 < x.astype('i1')"], x=x)
        self.assert_matches(plait.compile(plait.less)(x, 256), x < 256)

    def test_products(self):
        self.check(
            [
                "a @ b",
                "a[0, 0] @ b",
                "a @ v",
                "v @ b",
                "v @ v",
                "a @ b[0]",
                "xp.dot(a, b)",
                "xp.outer(v, v)",
                "xp.tensordot(a, b, 1 - 1)",
                "xp.tensordot(a[:, 0], b.T, ([2], [1]))",
                "i @ i",
                "a[..., :0] @ b[:, :0]",
            ],
            a=floats(2, 1, 3, 4),
            b=floats(5, 4, 2),
            v=floats(4),
            i=integers(4, 4),
        )

    def test_einsum(self):
        calls = [
            "'ii', m",
            "'ii->i', m",
            "'ji', m",
            "'...j,jk', x, m",
            "'b...,b...->...', x, x",
            "'bij,jk,kl->lb', x, m, m",
            "'i,j->ij', m[0], m[1]",
            "'bij,bij->b', x, x[:, :1]",
            "'bij,k->', x, m[0]",
            "',ij', m[0, 0], m",
        ]
        self.check(
            [f"xp.einsum({call})" for call in calls],
            x=floats(2, 3, 4, dtype="f8"),
            m=floats(4, 4, dtype="f8"),
        )


class Scales(unittest.TestCase):
    def test_moments_and_norms_where_the_squares_leave_the_type(self):
        unit = floats(2, 50, dtype="f8")
        for dtype, scales in [("f4", [1e30, 1e18, 1e-25]), ("f8", [1e300, 1e153, 1e-200])]:
            for scale in scales:
                x = plait.tensor((unit * scale).astype(dtype))
                pairs = [(x.std(1), unit.std(1) * scale)]
                pairs += [
                    (plait.vector_norm(x, axis=1, ord=p), np.linalg.norm(unit, p, 1) * scale)
                    for p in (2, 3, -2)
                ]
                pairs += [(x.var(1), unit.var(1) * scale**2)] if scale == scales[1] else []
                plait.evaluate([actual for actual, _ in pairs])
                for actual, expected in pairs:
                    self.assertEqual(actual.dtype, dtype)
                    np.testing.assert_allclose(actual, expected, rtol=1e-5)

    def test_normalization_where_the_squares_leave_float32(self):
        x = plait.tensor([1e30, 7e30])
        np.testing.assert_allclose(plait.layer_norm(x), [-1, 1], rtol=1e-6)
        np.testing.assert_allclose(plait.rms_norm(x), [0.2, 1.4], rtol=1e-6)

    def test_normalization_of_rows_of_any_scale(self):
        unit = floats(3, 50, dtype="f8")
        inverse = 1 / np.sqrt(np.mean(unit**2, 1, keepdims=True))
        for dtype, scales in [("f4", [1e-30, 1, 1e37]), ("f8", [1e-300, 1, 1e300])]:
            column = np.array(scales)[:, None]
            x = plait.tensor((unit * column).astype(dtype))
            np.testing.assert_allclose(plait.rms_norm(x, eps=0), unit * inverse, rtol=1e-6)
            np.testing.assert_allclose(plait.inverse_rms(x, eps=0), inverse / column, rtol=1e-6)
            with_epsilon = 1 / np.hypot(column / inverse, 0.5)
            np.testing.assert_allclose(plait.inverse_rms(x, eps=0.25), with_epsilon, rtol=1e-6)

    def test_hyperbolic_functions_from_the_least_to_the_greatest_result(self):
        sizes = np.concatenate([np.geomspace(1e-30, 1e38, 400), np.linspace(0.1, 89.4, 400)])
        x = np.concatenate([sizes, -sizes]).astype("f4")
        for name in ("sinh", "cosh", "arcsinh", "arccosh", "arctanh"):
            with self.subTest(name), np.errstate(all="ignore"):
                expected = getattr(np, name)(x.astype("f8")).astype("f4")
                np.testing.assert_array_max_ulp(getattr(plait, name)(x).numpy(), expected, 3)

    def test_the_greatest_rank_and_size(self):
        self.assertEqual((plait.tensor(np.ones((2,) + (1,) * 31)) + 1).sum().item(), 4)
        self.assertRaisesRegex(ValueError, "at most 32 dimensions", plait.ones, (1,) * 33)
        self.assertEqual(plait.ones(2**44)[5].item(), 1)
        self.assertRaisesRegex(ValueError, "more than", plait.ones, 2**44 + 1)


INDICES = """1; -1, 2; 1:; :, ::2; ::-1, 3:0:-2; ..., 1; None, 0, ..., None; 5:2; 1:3, -9:9; ();
    i; :, i; i, :, i; :, i, 0; 0, :, i; i[:, None], i; [2, 0], 1:4:2; ::-1, [[1], [-2]];
    m; m, 1; :, m[0]; i[0]; []"""


class Indexing(Case):
    arrays = {"x": floats(3, 4, 5), "i": np.array([2, -3, 1]), "m": floats(3, 4) > 0}
    keys = [key.strip() for key in INDICES.split(";")]

    def test_reads(self):
        others = ["x.take(i, 2)", "x.take(i)", "xp.take_along_axis(x, i[None, :, None], 1)"]
        self.check([f"x[{key}]" for key in self.keys] + others, **self.arrays)

    def test_writes(self):
        tensors = {name: plait.tensor(array) for name, array in self.arrays.items()}
        for key in self.keys:
            with self.subTest(key):
                at, lazy_at = (
                    eval(f"np.s_[{key}]", {"np": np, **names}) for names in (self.arrays, tensors)
                )
                expected, actual = self.arrays["x"].copy(), tensors["x"].copy()
                value = floats(*expected[at].shape)
                expected[at], actual[lazy_at] = value, value
                np.add.at(expected, at, np.float32(2))
                self.assert_matches(actual.at[lazy_at].add(2), expected)

    def test_repeated_and_stray_positions(self):
        x, at = plait.tensor([1, 2, 3]), plait.tensor([0, 0, 3, -4, -1])
        self.assertEqual(x.at[at].get(mode="clip").tolist(), [1, 1, 3, 1, 3])
        value = [5, 4, 9, 9, 2]
        expected = {
            "set": [4, 2, 2],
            "add": [10, 2, 5],
            "multiply": [20, 2, 6],
            "min": [1, 2, 2],
            "max": [5, 2, 3],
        }
        for name, result in expected.items():
            self.assertEqual(getattr(x.at[at], name)(value, mode="drop").tolist(), result)


def windows(x, size, stride, padding, dilation, fill):
    """[batch, channel, row, column, window row, window column]"""
    x = np.pad(x, [(0, 0), (0, 0), (padding, padding), (padding, padding)], constant_values=fill)
    extent = [(n - 1) * dilation + 1 for n in size]
    views = np.lib.stride_tricks.sliding_window_view(x, extent, (2, 3))
    return views[:, :, ::stride, ::stride, ::dilation, ::dilation]


class Layers(Case):
    def test_convolution_and_pooling(self):
        x = floats(2, 4, 7, 8, dtype="f8")
        for stride, padding, dilation, groups in [(1, 0, 1, 1), (2, 1, 2, 2)]:
            weight, options = floats(6, 4 // groups, 3, 2, dtype="f8"), (stride, padding, dilation)
            patches = np.split(windows(x, (3, 2), *options, 0), groups, 1)
            parts = map(
                lambda p, w: np.einsum("bcijuv,ocuv->boij", p, w), patches, np.split(weight, groups)
            )
            self.assert_matches(
                plait.conv(x, weight, *options, groups), np.concatenate(list(parts), 1)
            )
            holed = windows(x, (3, 2), *options, np.nan)
            self.assert_matches(plait.max_pool(x, (3, 2), *options), np.nanmax(holed, (4, 5)))
            self.assert_matches(plait.avg_pool(x, (3, 2), *options), np.nanmean(holed, (4, 5)))

    def test_activations_and_norms(self):
        x, labels = floats(3, 4, dtype="f8"), np.array([3, 0, 1])
        logs = x - np.log(np.exp(x).sum(1, keepdims=True))
        halves = x.reshape(3, 2, 2)
        gelu = x / 2 * (1 + np.vectorize(math.erf)(x / 2**0.5))
        for actual, expected in [
            (plait.softmax(x + 2.0**4), np.exp(logs)),
            (plait.log_softmax(x), logs),
            (plait.logsumexp(x, 1), (x - logs)[:, 0]),
            (plait.logsumexp(np.array([[1e4, 0], [-np.inf, -np.inf]]), 1), [1e4, -np.inf]),
            (plait.cross_entropy(x, labels), -logs[range(3), labels]),
            (plait.one_hot(labels, 4), np.eye(4, dtype="f4")[labels]),
            (plait.layer_norm(x, eps=0), (x - x.mean(1)[:, None]) / x.std(1)[:, None]),
            (plait.rms_norm(x, eps=1), x / np.sqrt((x * x).mean(1)[:, None] + 1)),
            (plait.group_norm(x, 2, eps=0), np.sign(halves - halves[..., ::-1]).reshape(3, 4)),
            (plait.relu(x), np.maximum(x, 0)),
            (plait.silu(x), x / (1 + np.exp(-x))),
            (plait.softplus(x), np.log1p(np.exp(x))),
            (plait.gelu(x), gelu),
        ]:
            self.assert_matches(actual, expected)
        np.testing.assert_allclose(plait.gelu(x, approximate=True), gelu, atol=1e-3)


class Random(Case):
    def test_the_generator_is_threefry(self):
        plait.manual_seed(0)  # The published first word for a zero key and counter.
        self.assertEqual(plait.rand().item(), (0x6B200159 >> 8) / 2**24)

    def test_distributions(self):
        plait.manual_seed(5)
        count = 200_000
        for draw, mean, deviation in [
            (plait.rand(count), 0.5, 12**-0.5),
            (plait.rand(count, dtype="f8"), 0.5, 12**-0.5),
            (plait.randn(400, 500), 0, 1),
            (plait.randn(count, dtype="f8"), 0, 1),
            (plait.randint(-2, 3, count), 0, 2**0.5),
            (plait.dropout(plait.ones(count), 0.2), 1, 0.5),
            (plait.categorical(plait.broadcast_to(np.log([0.8, 0.2]), (count, 2))), 0.2, 0.4),
        ]:
            values = draw.numpy().astype("f8")
            np.testing.assert_allclose(
                [values.mean(), values.std()], [mean, deviation], atol=0.01 * deviation
            )


class Errors(Case):
    def test_bad_calls_fail_at_their_line(self):
        names = {"xp": plait, "x": plait.zeros((2, 3))}
        for text, message in [
            ("x + x.T", "add: the shapes 2x3 and 3x2"),
            ("x @ x", r"lhs dim 1 is 3 \(2x3\), rhs dim 0 is 2 \(2x3\)"),
            ("x.reshape(4, -1)", "cannot turn 2x3 into 4x-1"),
            ("x.sum(2)", "axis 2 is out of range"),
            ("x.sum((1, -1))", "repeated"),
            ("x[:0].max(0)", "no elements"),
            ("x[2]", "2 is out of range for axis 0"),
            ("x[0, 0, 0]", "too many indices"),
            ("x[x]", "must be integers"),
            ("x[::0]", "step"),
            ("x & x", "not defined"),
            ("x.item()", "one element"),
            ("xp.zeros(-1)", "negative size"),
            ("xp.randn(2**40, 2**40)", "elements"),
            ("xp.concatenate([x, x.T])", "2x3 and 3x2"),
            ("xp.einsum('ij,jk', x, x)", '"j" differ between 2x3 and 2x3'),
            ("xp.einsum('ij->k', x)", "output"),
            ("xp.einsum('ij,jk', x)", "names 2 operands, but got 1"),
            ("xp.einsum('i', x)", "does not match the shape 2x3"),
            ("xp.einsum('i.', x)", "only letters and one ellipsis"),
            ("xp.einsum('i,j', *[xp.ones(1 << 40)] * 2)", "more than .* elements"),
            ("xp.conv(x[None], x[None, :, :2], stride=0)", "stride"),
            ("xp.max_pool(x, (4,))", "does not fit"),
            ("xp.floor(xp.tensor([1j]))", "complex"),
        ]:
            with (
                self.subTest(text),
                self.assertRaisesRegex((ValueError, IndexError), f"^<string>:1: .*{message}"),
            ):
                eval(text, names)
