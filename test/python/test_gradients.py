"""Gradients against central differences, in float64."""

import unittest

import numpy as np

import plait as pl

rng = np.random.default_rng(1)


class Gradients(unittest.TestCase):
    def check(self, function, *shapes, arrays=()):
        """Compares the derivative of a weighted sum along random directions, for each argument."""
        arrays = [rng.standard_normal(shape) for shape in shapes] + [
            np.array(a, "f8") for a in arrays
        ]

        @pl.compile
        def objective(arguments):
            results = pl.tree_leaves(function(*arguments))
            return sum((r * np.cos(1 + np.arange(r.size)).reshape(r.shape)).sum() for r in results)

        gradients = pl.grad(objective)(arrays)
        for i, gradient in enumerate(gradients):
            self.assertEqual(gradient.shape, arrays[i].shape)
            for direction in rng.standard_normal((2, *gradient.shape)):
                above, below = (
                    objective(
                        [*arrays[:i], np.array(arrays[i] + step * direction), *arrays[i + 1 :]]
                    ).item()
                    for step in (1e-6, -1e-6)
                )
                np.testing.assert_allclose(
                    (gradient.numpy() * direction).sum(),
                    (above - below) / 2e-6,
                    rtol=1e-6,
                    atol=1e-7,
                )

    def check_each(self, texts, *shapes, arrays=()):
        names = ", ".join("xy"[: len(shapes) + len(arrays)])
        for text in texts:
            with self.subTest(text):
                self.check(eval(f"lambda {names}: ({text})"), *shapes, arrays=arrays)

    def test_pointwise(self):
        anywhere = (
            "negative abs sign floor cbrt exp expm1 sigmoid tanh sin cos tan erf relu gelu softplus"
        )
        self.check(lambda x: [getattr(pl, name)(x) for name in anywhere.split()], 5)
        self.check(lambda x: [f(x * x + 1) for f in (pl.sqrt, pl.rsqrt, pl.log, pl.log1p)], 5)
        self.check_each(
            [
                "x + y, x - y, x * y, x / y",
                "abs(x) ** y, x % y, pl.arctan2(x, y)",
                "pl.minimum(x, y), pl.maximum(x, y), pl.where(x > y, x, y * y)",
            ],
            (2, 1, 3),
            (4, 3),
        )

    def test_hyperbolic_functions_at_zero_and_far_from_it(self):
        for function, slope, points in [
            (pl.sinh, np.cosh, [0, -0.0, 0.5, -3, 87, -89]),
            (pl.cosh, np.sinh, [0, 0.5, -3, 87, -89]),
            (pl.arcsinh, lambda x: 1 / np.hypot(x, 1), [0, -0.0, 0.5, -3, 1e8, -1e30]),
            (pl.arccosh, lambda x: 1 / np.sqrt(x * x - 1), [1.5, 1e8, 1e30]),
            (pl.arctanh, lambda x: 1 / (1 - x * x), [0, -0.0, 0.5, -0.875]),
        ]:
            x = np.array(points, "f4")
            gradient = pl.grad(lambda x, f=function: f(x).sum())(x)
            np.testing.assert_allclose(gradient, slope(x.astype("f8")), rtol=1e-6)
        curvature = pl.grad(pl.grad(pl.cosh))(pl.tensor(0.0))
        self.assertEqual(curvature.item(), 1)

    def test_normalization_where_the_squares_leave_float32(self):
        x, weights = rng.standard_normal((2, 8)).astype("f4")
        gradient = pl.grad(lambda x: (pl.layer_norm(x, eps=0) * weights).sum())
        for scale in (2.0**-100, 2.0**100):
            np.testing.assert_allclose(gradient(x * scale) * scale, gradient(x), rtol=1e-6)

    def test_views_and_joins(self):
        self.check_each(
            [
                "x.transpose(2, 0, 1).reshape(5, -1), x[::-1, 1::2, ::3], x[:0]",
                "pl.pad(x, ((1, 0), (-1, 2), (0, -2)), constant_values=y)",
                "pl.concatenate([x, x[:, :1] * y], 1), pl.tile(x, 2)",
            ],
            (3, 4, 5),
            (),
        )

    def test_indexing(self):
        self.check_each(
            [
                "x[1], x[1:3], x[[1, 1], [2, 0]], x[:, [2, 2]]",
                "x.at[[0, 3, 3, 9, -1]].get(mode='clip')",
                "pl.dynamic_slice(x, pl.tensor(7), 2, mode='clip')",
                "pl.dynamic_update_slice(x, y, pl.tensor(1))",
                "pl.take_along_axis(x, [[0], [2], [1], [1]]), x.at[::2].set(y[1:])",
                *(
                    f"x.at[[2, 2, 7]].{how}(y, mode='drop')"
                    for how in ["set", "add", "multiply", "min", "max"]
                ),
            ],
            (4, 3),
            (3, 3),
        )

    def test_reductions(self):
        self.check_each(
            [
                "x.sum(1), x.prod((0, 2)), x.max(0), x.min(), x.var(1)",
                "x.cumsum(1), x.cumprod(2), x.cummax(1), x.cummin(0)",
                "pl.sort(x, 1), pl.top_k(x, 2)[0]",
                "pl.softmax(x), pl.logsumexp(x, 1), pl.layer_norm(x)",
            ],
            (3, 4, 5),
        )

    def test_products_with_zeros(self):
        zeros = [[2, 0, 3], [0, 4, 0], [1, 2, 5]]
        self.check_each(
            ["x.prod(1), x.cumprod(1)", "x[0].at[[2, 2, 1]].multiply(x[1])"], arrays=[zeros]
        )

    def test_equal_extremes_share_the_gradient(self):
        self.assertEqual(pl.grad(pl.max)(pl.tensor([1.0, 3, 3])).tolist(), [0, 0.5, 0.5])

    def test_products(self):
        self.check_each(
            [
                "x @ y.transpose(0, 2, 1)",
                "pl.einsum('ijk,ilk->lij', x, y)",
                "pl.tensordot(x, y, ([2, 0], [2, 0]))",
            ],
            (2, 3, 4),
            (2, 5, 4),
        )

    def test_windows(self):
        self.check_each(
            [
                "pl.conv(x[:, :2], y)",
                "pl.conv(x, y, (2, 3), ((2, 0), (-1, 3)), (1, 2), groups=2)",
                "pl.conv(x, y, 2, 1, groups=2, input_dilation=(3, 2))",
            ],
            (2, 4, 6, 7),
            (6, 2, 3, 2),
        )
        self.check_each(
            [
                f"pl.{pool}(x, (3, 2), (2, 3), 1, (1, 2)), pl.{pool}(x, (2, 1))"
                for pool in ("max_pool", "avg_pool")
            ],
            (2, 6, 7),
        )

    def test_scans(self):
        def network(h, xs, w, reverse=False):
            def step(carry, x):
                state, scale, count = carry
                state = pl.tanh(state @ w + x) * scale
                return (state, scale, count + 1), state.sum() * count

            (state, *_), ys = pl.scan(step, (h, h[0], 1), xs, reverse=reverse)
            return state, ys

        for rows, reverse in [(4, False), (4, True), (0, False)]:
            self.check(lambda *a, reverse=reverse: network(*a, reverse), 3, (rows, 3), (3, 3))
        self.check(
            lambda h, xss, w: pl.scan(lambda c, xs: network(c, xs, w), h, xss), 3, (2, 3, 3), (3, 3)
        )

    def test_branches(self):
        for sign in (1, -1):
            self.check(
                lambda x, y, s=sign: pl.cond(
                    s * x.sum() > 0, lambda: (x * y, x), lambda: (pl.sin(y), y)
                ),
                3,
                3,
            )

    def test_gradients_of_gradients(self):
        def looped(x):
            return pl.scan(lambda c, row: (pl.sin(c * row), None), x[0], x)[0].sum()

        self.check(pl.grad(lambda x: (pl.tanh(x @ x)[[0, 0, 1]] ** 3).sum()), (3, 3))
        self.check(pl.grad(looped), (3, 2))
        # The inner derivative must not see the outer variable as its own.
        self.assertEqual(pl.grad(lambda x: x * pl.grad(lambda y: x + y)(x))(3.0).item(), 1)

    def test_nests_and_auxiliary_results(self):
        def loss(scale, p):
            total = scale * (p["w"][0] * pl.stop_gradient(p["w"][0]) + p["b"].astype("f8")).sum()
            return total, {"twice": 2 * total, "name": "loss"}

        p = {"w": [pl.tensor([1.0, 2]), pl.ones(1)], "b": pl.zeros(2), "absent": None}
        (value, aux), (by_scale, by_p) = pl.value_and_grad(loss, (0, 1), has_aux=True)(3.0, p)
        self.assertEqual(
            (value.item(), aux["twice"].item(), aux["name"], by_scale.item()), (15, 30, "loss", 5)
        )
        self.assertEqual(
            pl.tree_map(pl.Tensor.tolist, by_p), {"w": [[3, 6], [0]], "b": [3, 3], "absent": None}
        )

    def test_values_may_be_read_and_kept_while_differentiating(self):
        kept = []

        def cube(x):
            kept.append(x * x)
            return kept[-1] * x if kept[-1] > 1 else x

        gradient = pl.grad(pl.grad(cube))(pl.tensor(2.0))
        self.assertEqual((kept[0].item(), gradient.item()), (4, 12))

    def test_what_has_no_gradient(self):
        with self.assertRaisesRegex(ValueError, "float scalar, not 3xf32"):
            pl.grad(lambda x: x)(pl.ones(3))
        with self.assertRaisesRegex(ValueError, "only floats"):
            pl.grad(pl.sum)(pl.arange(3))
        with self.assertRaisesRegex(TypeError, "a pair"):
            pl.grad(pl.sum, has_aux=True)(pl.ones(3))
