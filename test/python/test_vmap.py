"""vmap, against NumPy and against a loop over the examples."""

import itertools
import tempfile
from pathlib import Path

import numpy as np
from test_functions import Case, floats, integers

import plait as pl
from plait import _core

SIZE = 3


def doubles(*shape):
    return floats(*shape, dtype="f8")


def exported(*results):
    with tempfile.TemporaryDirectory() as folder:
        pl.export_graph(Path(folder, "g.mlir"), results)
        return Path(folder, "g.mlir").read_text()


class Loops(Case):
    def check_batches(self, function, *arrays):
        """For every choice of the arguments to map. The others are those of the first example."""
        tensors, single = [pl.tensor(a) for a in arrays], pl.compile(function)
        for axes in list(itertools.product((0, None), repeat=len(arrays)))[:-1]:
            pairs = list(zip(tensors, axes, strict=True))
            actual = pl.vmap(function, axes)(*(x if axis == 0 else x[0] for x, axis in pairs))
            pl.evaluate(actual)
            rows = [single(*(x[i if a == 0 else 0] for x, a in pairs)) for i in range(SIZE)]
            columns = zip(*map(pl.tree_leaves, rows), strict=True)
            for n, (result, column) in enumerate(zip(pl.tree_leaves(actual), columns, strict=True)):
                with self.subTest(axes=axes, result=n):
                    self.assert_matches(result, np.stack([x.numpy() for x in column]))


class Rules(Loops):
    def test_elements_and_shapes(self):
        def function(x, y):
            z = x * 1j + y
            return [
                *(x + y, y[0] * x, pl.where(y[1] > 0, x, 2), pl.asinh(x), pl.erfc(x), pl.exp(y)),
                *(x.bitcast("i8"), x.T.reshape(2, 6), x[1:, ::-2], x[2], pl.tril(x)),
                *(pl.pad(x, 1, constant_values=y[0]), pl.concat([x, y[None]]), pl.tile(y, (2, 2))),
                *(abs(z), (z @ z.T).imag, pl.fft.rfft(x).real, pl.rms_norm(x), pl.stop_gradient(x)),
                *(x.sum(0), x.argmax(1), x.cumsum(1), pl.sort(x, 0), pl.top_k(x, 2)[1]),
            ]

        self.check_batches(function, doubles(SIZE, 3, 4), doubles(SIZE, 4))

    def test_products(self):
        def function(x, y):
            square = x[0] @ y[0] + 9 * pl.eye(3, dtype="f8")
            return [
                *(x @ y, x[0] @ y[0, :, 0], pl.tensordot(x, y, ((0, 2), (0, 1)))),
                *(pl.einsum("aij,ajk->ki", x, y), pl.einsum("...ij, ...jB", x, y)),
                *(pl.linalg.solve(square, x[1]), pl.linalg.qr(y).R, pl.linalg.svdvals(x)),
            ]

        self.check_batches(function, doubles(SIZE, 2, 3, 4), doubles(SIZE, 2, 4, 3))

    def test_windows(self):
        def function(x, w):
            return pl.conv(x, w, stride=2, padding=1, groups=2), pl.max_pool(x, [2], padding=1)

        self.check_batches(function, doubles(SIZE, 2, 4, 7), doubles(SIZE, 6, 2, 3))

    def test_indices(self):
        def function(x, i, v):
            start = abs(i[0])
            return [
                *(x[i], x[:, i[0]], x.at[i].add(v), x.at[1:3].set(v), x.at[i[0], i].set(v[0])),
                pl.take_along_axis(x, pl.broadcast_to(i, (4, 2)), 1),
                pl.dynamic_slice(x, start, 2, 1),
                pl.dynamic_slice(x, start * 9, 2, mode="clip"),
                pl.dynamic_update_slice(x, pl.full((4, 2), v[1]), start, 1),
            ]

        self.check_batches(
            function, doubles(SIZE, 4, 5), np.array([[0, 3], [-2, 1], [3, 3]]), doubles(SIZE, 5)
        )
        with self.assertRaisesRegex(IndexError, "7 is out of range"):
            pl.vmap(lambda i: pl.ones(3)[i])(pl.tensor([1, 7])).tolist()

    def test_an_op_without_a_rule_becomes_a_loop(self):
        x = floats(SIZE, 4, 5)
        result = pl.vmap(lambda m: _core._unpack(_core._pack(m), 5))(x)
        self.assertIn("plait.while", exported(result))
        self.assert_matches(result, x)

    def test_a_matmul_is_one_product(self):
        x, y = floats(SIZE, 2, 4), floats(SIZE, 4, 5)
        for axes, b in [((0, 0), y), ((0, None), y[0])]:
            result = pl.vmap(pl.matmul, axes)(x, b)
            text = exported(result)
            self.assertEqual((text.count("plait.dot"), text.count("plait.while")), (1, 0))
            self.assert_matches(result, x @ b)

    def test_each_example_draws_its_own_random_numbers(self):
        draw = pl.vmap(pl.vmap(pl.compile(lambda: pl.rand(4)), axis_size=3), axis_size=2)
        numbers = pl.stack([draw(), draw()]).numpy()
        self.assertEqual((numbers.shape, len(np.unique(numbers))), ((2, 2, 3, 4), 48))

    def test_on_a_mesh(self):
        mesh, x, w = pl.Mesh((2, 2), ("data", "model")), floats(6, 4), floats(4, 8)
        rows = pl.mark_sharding(pl.tensor(x), mesh, ("data", None))
        split = pl.vmap(lambda row: pl.mark_sharding(row @ w, mesh, ("model",)))(rows)
        plain = pl.vmap(lambda row: row @ w)(rows)
        self.assertEqual(
            (split.sharding.spec, plain.sharding.spec), ((None, "model"), ("data", None))
        )
        self.assert_matches(split, x @ w)


class Transforms(Loops):
    def test_gradients_of_each_example_and_of_the_batch(self):
        w, x = doubles(4), doubles(SIZE, 4)
        expected = np.cos(x @ w)[:, None] * x

        def loss(w, row):
            return pl.sin(row @ w)

        each = pl.vmap(pl.value_and_grad(loss), (None, 0))
        for function in (each, pl.compile(each)):
            values, gradients = function(w, x)
            self.assert_matches(values, np.sin(x @ w))
            self.assert_matches(gradients, expected)
        batched = pl.vmap(pl.compile(loss), (None, 0))
        self.assert_matches(pl.grad(lambda w: batched(w, x).sum())(w), expected.sum(0))

    def test_scan_and_its_gradient(self):
        def run(start, xs):
            return pl.scan(lambda c, x: ((c[1], pl.sin(c[0] + x)), c[0]), (start, start), xs)

        gradient = pl.grad(lambda start, xs: run(start, xs)[1].sum(), (0, 1))
        self.check_batches(
            lambda *a: (run(*a), gradient(*a)), doubles(SIZE, 2), doubles(SIZE, 5, 2)
        )
        start, xs = doubles(SIZE, 2), doubles(SIZE, 5, 2)
        outer = pl.grad(lambda start: pl.vmap(run)(start, xs)[1].sum())(start)
        self.assert_matches(outer, pl.vmap(gradient)(start, xs)[0].numpy())

    def test_an_example_that_has_left_a_loop_reads_nothing_out_of_range(self):
        def tail_sum(x, i):
            return pl.while_loop(lambda c: c[0] < 4, lambda c: (c[0] + 1, c[1] + x[c[0]]), (i, 0.0))

        self.check_batches(tail_sum, doubles(SIZE, 4), np.array([1, 4, 0]))

    def test_a_branch_that_is_not_taken_gives_no_error_and_no_nan(self):
        def choose(x, i):
            return pl.cond(i < 2, lambda: pl.sqrt(x[i] - i), lambda: x[0] * 3)

        x, i = np.array([[4.0, 5], [1, 2], [0, 10]]), np.array([0, 7, 1])
        self.check_batches(choose, x + 1, i)
        gradient = pl.grad(lambda x: pl.vmap(choose)(x, i).sum())(x)
        self.assert_matches(gradient, [[1 / 4, 0], [3, 0], [0, 1 / 6]])

    def test_nested(self):
        x, y = integers(3), integers(4)
        outer = pl.vmap(pl.vmap(pl.multiply, (None, 0)), (0, None))
        self.assert_matches(outer(x, y), np.outer(x, y))
        limits = abs(integers(2, 3)).astype("i8")
        count = pl.vmap(pl.vmap(lambda n: pl.while_loop(lambda i: i < n, lambda i: i + 2, 0)))
        self.assert_matches(count(limits), limits + limits % 2)

    def test_a_dynamic_batch(self):
        function = pl.compile(pl.vmap(lambda row: row @ row), dynamic=[{0: "batch"}])
        for size in (5, 7):
            x = doubles(size, 4)
            self.assert_matches(function(x), (x * x).sum(1))


class Arguments(Case):
    def test_nests_and_axes(self):
        x, bias, scale = floats(2, SIZE), pl.ones(2), floats(SIZE)

        def function(nest, label, *, scale):
            nest["bias"] += 1
            return {label: (nest["x"] * scale, nest["bias"]), "two": 2.0, "none": None}

        places = {"y": (-1, None), "two": 0, "none": 0}
        mapped = pl.vmap(function, ({"bias": None, "x": 1}, None), places)
        result = mapped({"x": x, "bias": bias}, "y", scale=scale)
        self.assert_matches(result["y"][0], x * scale)
        self.assert_matches(result["two"], np.full(SIZE, 2, "f4"))
        self.assertEqual((result["y"][1].tolist(), bias.tolist()), ([2, 2], [1, 1]))

    def test_batches_of_none_and_of_one(self):
        for size in (0, 1):
            x = floats(size, 4)
            self.assert_matches(
                pl.vmap(lambda row: row[row.argmax()] + row)(x), x.max(1)[:, None] + x
            )

    def test_bad_input(self):
        x = pl.ones((2, 3))
        for call, error, message in [
            (lambda: pl.vmap(pl.add)(x, x.T), ValueError, r"one size.*\[2, 3\]"),
            (lambda: pl.vmap(pl.add)(x, 1), ValueError, "1 has no axis 0"),
            (lambda: pl.vmap(pl.exp, 2)(x), ValueError, "has no axis 2"),
            (lambda: pl.vmap(pl.exp, (0, 0))(x), ValueError, "in_axes has a sequence of 2"),
            (lambda: pl.vmap(pl.exp, "0")(x), TypeError, "integers and None"),
            (lambda: pl.vmap(pl.exp, None)(x), ValueError, "axis_size"),
            (lambda: pl.vmap(pl.exp, 0, None)(x), ValueError, "depends on the example"),
            (lambda: pl.vmap(pl.exp, 0, 2)(x), ValueError, "out_axes has 2"),
            (lambda: pl.vmap(lambda row: row[0].item())(x), RuntimeError, "needs the value"),
        ]:
            with self.subTest(message), self.assertRaisesRegex(error, message):
                call()
