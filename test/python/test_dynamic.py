"""One program for many sizes, against the same function traced at each."""

import unittest

import numpy as np
from numpy.testing import assert_allclose

import plait as pl

rng = np.random.default_rng(2)
w = rng.standard_normal((16, 16), "f4") / 4
AXES = [{0: "batch", 1: "length"}]


def attend(x):
    heads = (x @ w).reshape(*x.shape[:2], 2, 8).swapaxes(1, 2)
    steps = pl.arange(x.shape[1])
    scores = pl.where(steps <= steps[:, None], heads @ heads.mT / 3, -np.inf)
    return (pl.softmax(scores, -1) @ heads).swapaxes(1, 2).reshape(x.shape)


class DynamicShapes(unittest.TestCase):
    def check(self, function, shapes=((3, 17), (2, 5), (4, 40), (2, 39))):
        compiled = pl.compile(function, dynamic=AXES, bounds={"batch": 4, "length": 40})
        inputs = [rng.standard_normal((*shape, 16), "f4") for shape in shapes]
        before = pl.metrics()["compiles"]
        results = [compiled(x).numpy() for x in inputs]
        self.assertEqual(pl.metrics()["compiles"] - before, 1)
        for x, result in zip(inputs, results, strict=True):
            assert_allclose(
                result, function(pl.tensor(x)).numpy(), rtol=1e-4, atol=1e-4, strict=True
            )

    def test_ops(self):
        for text in [
            *("pl.tanh(x @ w) + 1", "x.sum(1)", "x.mean((0, 1))", "x.max(1)", "x.argmin(1)"),
            *("x.var(1)", "pl.softmax(x, 1)", "x.mT @ x", "x.cumsum(1)", "pl.sort(x, 1)"),
            *(
                "x[:, -1]",
                "x[:, 1:] - x[:, :-1]",
                "x[:, ::2]",
                "x[:, 1::8]",
                "pl.flip(x, 1)",
                "x.reshape(-1)",
            ),
            *("pl.concatenate([x, 2 * x, x[:, :1]], 1)", "pl.pad(x, [(0, 0), (2, 3), (0, 0)])"),
            *("x.reshape(-1, 16) @ w", "x.reshape(-1, 16).cumsum(0)", "x.at[:, -1].set(0)"),
            *("pl.take_along_axis(x, x.argsort(1), 1)", "x * pl.arange(x.shape[1])[:, None]"),
            *("pl.conv(x.mT, w.reshape(4, 16, 4), 2, 2)", "pl.max_pool(x.mT, [2])"),
            *("x / x.shape[1] ** 0.5", "pl.tril(x @ x.mT)", "attend(x)"),
        ]:
            with self.subTest(text):
                self.check(eval(f"lambda x: {text}"))

    def test_gradients(self):
        self.check(pl.grad(lambda x: pl.square(attend(x)).mean()))
        self.check(lambda x: pl.grad(lambda v: pl.tanh(x @ v).mean())(w))

    def test_loops(self):
        self.check(lambda x: pl.while_loop(lambda y: abs(y).max() > 0.1, lambda y: y / 2, x))

    def test_on_a_mesh(self):
        mesh = pl.Mesh((3,), ("x",))
        for spec in (("x", None, None), (None, "x", None)):
            self.check(lambda x, spec=spec: attend(pl.mark_sharding(x, mesh, spec)).mean(1))

    def test_padding_never_leaks(self):
        mean = pl.compile(lambda x: (x @ x.T).mean(), dynamic=[{0: "n"}], bounds={"n": 64})
        self.assertTrue(np.isnan(mean(np.full((64, 8), np.nan, "f4")).item()))
        self.assertEqual(mean(np.ones((5, 8), "f4")).item(), 8)

    def test_sizes_without_a_bound_share_a_few_programs(self):
        total = pl.compile(lambda x: (x @ w).sum(0), dynamic=[{0: "rows"}])
        before = pl.metrics()["compiles"]
        for rows in range(0, 300, 7):
            x = rng.standard_normal((rows, 16), "f4")
            assert_allclose(total(x).numpy(), (x @ w).sum(0), rtol=1e-3, atol=1e-3)
        self.assertLessEqual(pl.metrics()["compiles"] - before, 5)

    def test_errors_name_the_dimension(self):
        add = pl.compile(pl.add, dynamic=[{0: "n"}, {0: "n"}], bounds={"n": 8})
        self.assertRaisesRegex(ValueError, "n is 9, .* bound, 8", add, np.ones(9), np.ones(9))
        self.assertRaisesRegex(ValueError, "n is 3, but axis 0 .* 4", add, np.ones(3), np.ones(4))

    def test_a_choice_by_size_is_not_followed_wrongly(self):
        def choose(x):
            return pl.sin(x) if len(x) > 6 else pl.cos(x)

        stated = pl.compile(choose, dynamic=[{0: "n"}], bounds={"n": 8})
        self.assertRaisesRegex(ValueError, "something else here at other sizes", stated, np.ones(3))
        free = pl.compile(choose, dynamic=[{0: "n"}])
        for size in (3, 7, 6, 30):
            assert_allclose(free(np.ones(size)).numpy(), choose(np.ones(size)).numpy())

    def test_a_static_function_that_keeps_compiling_says_so_once(self):
        static = pl.compile(attend)
        with self.assertWarnsRegex(RuntimeWarning, "`dynamic` of plait.compile") as caught:
            for length in range(41, 62):
                static(np.ones((1, length, 16), "f4")).numpy()
        self.assertEqual(len(caught.warnings), 1)
