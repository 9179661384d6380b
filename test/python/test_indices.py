"""Indices and labels that are out of range."""

import unittest

import numpy as np

import plait as pl

TABLE = np.arange(12, dtype="f4").reshape(4, 3)
# Each takes a table of 4 rows and one index, and comes with the range of that.
USES = {
    "read": (lambda x, i: x[i], -4, 3),
    "take": (lambda x, i: pl.take(x, i, 0), -4, 3),
    "along": (lambda x, i: pl.take_along_axis(x, i.reshape(1, 1), 0), -4, 3),
    "set": (lambda x, i: x.at[i].set(0), -4, 3),
    "add": (lambda x, i: x.at[1, i].add(1), -3, 2),
    "slice": (lambda x, i: pl.dynamic_slice(x, i, 2), 0, 2),
    "update": (lambda x, i: pl.dynamic_update_slice(x, x[:3], i), 0, 1),
    "one_hot": (lambda _, i: pl.one_hot(i, 5), 0, 4),
    "loss": (lambda x, i: pl.cross_entropy(x[:1], i), 0, 2),
}


def opaque(values):
    """Indices of which nothing is known before they are computed."""
    return pl.tensor(np.array(values, "f8")).astype("int64")


def donated():
    return pl.metrics()["donated_bytes"]


class OutOfRange(unittest.TestCase):
    def assert_stray(self, index):
        return self.assertRaisesRegex(IndexError, rf"test_indices.py:\d+.* {index} is out of range")

    def test_every_use_raises_just_beyond_its_range(self):
        x = pl.tensor(TABLE)
        for name, (use, least, greatest) in USES.items():
            compiled = pl.compile(use)
            with self.subTest(name):
                for index in (least, greatest):
                    np.testing.assert_array_equal(
                        use(x, opaque([index])), use(x, pl.tensor([index]))
                    )
                for index in (least - 1, greatest + 1):
                    with self.assert_stray(index):
                        use(x, pl.tensor([index]))
                    with self.assert_stray(index):
                        use(x, opaque([index])).numpy()
                    with self.assert_stray(index):
                        compiled(x, pl.tensor([index]))

    def test_indices_of_any_type_and_arithmetic_that_wraps(self):
        x, read = pl.arange(200), pl.compile(lambda x, i: x[i + i])
        with self.assert_stray(2**64 - 2):
            read(x, np.array([1, 2**63 - 1], "u8"))
        self.assertEqual(read(x, np.array([100], "i1")).tolist(), [144])
        with self.assert_stray(-56):
            pl.compile(lambda i: pl.one_hot(i + i, 300))(np.array([100], "i1"))

    def test_only_the_chosen_part_of_a_tensor_counts(self):
        x, rows = pl.arange(3), pl.tensor([[0, 2], [1, 7]])
        self.assertEqual(x[rows[0]].tolist(), [0, 2])
        with self.assert_stray(7):
            x[rows[1]]

    def test_modes(self):
        x, i = pl.tensor([1, 2, 3]), pl.tensor([-1, 3, -5])
        self.assertEqual(x.at[i].get(mode="clip").tolist(), [3, 3, 1])
        self.assertEqual(x.take(i, mode="clip").tolist(), [1, 3, 1])
        self.assertEqual(x.at[i].add(10, mode="clip").tolist(), [11, 2, 23])
        self.assertEqual(x.at[i].add(10, mode="drop").tolist(), [1, 2, 13])
        self.assertEqual(pl.dynamic_slice(x, 2, 2, mode="clip").tolist(), [2, 3])
        losses = pl.cross_entropy(pl.zeros((2, 2)), [-100, 1], mode="drop")
        np.testing.assert_allclose(losses, [0, np.log(2)], rtol=1e-6)
        self.assertRaisesRegex(ValueError, "not dropped", x.take, i, mode="drop")
        self.assertRaisesRegex(ValueError, "the mode must be", x.take, i, mode="wrap")

    def test_loops_branches_gradients_and_meshes(self):
        x, five = pl.tensor([1.0, 2, 3]), pl.tensor(5)
        with self.assert_stray(3):
            pl.while_loop(lambda i: x[i] > 0, lambda i: i + 1, pl.tensor(0)).item()
        self.assertEqual(pl.cond(five < 3, lambda: x[five], lambda: x[0]).item(), 1)
        with self.assert_stray(5):
            pl.cond(five > 3, lambda: x[five], lambda: x[0]).item()
        gradient = pl.grad(lambda x, rows: pl.scan(lambda c, i: (c * x[i], None), x[0], rows)[0])
        self.assertEqual(gradient(x, opaque([1, 2])).tolist(), [6, 3, 2])
        with self.assert_stray(4):
            gradient(x, opaque([1, 4])).numpy()
        mesh = pl.Mesh((2,), ("x",))
        self.assertEqual(x[pl.mark_sharding(opaque([2, 1, 0]), mesh, ("x",))].tolist(), [3, 2, 1])
        with self.assert_stray(9):
            x[pl.mark_sharding(opaque([2, 1, 9]), mesh, ("x",))].numpy()

    def test_a_bad_label_costs_no_weights_and_good_ones_still_donate(self):
        @pl.compile
        def step(w, text):
            return w - pl.grad(lambda w: pl.cross_entropy(w[text[:-1] % 4], text[1:]).sum())(w)

        w, before = pl.tensor(TABLE), donated()
        w = step(w, np.array([7, 1, 2]))  # Only its first token is beyond the labels' range.
        for _ in range(2):
            w = step(w, np.array([0, 1, 2]))
            expected = w.numpy()
        self.assertEqual(donated() - before, 2 * TABLE.nbytes)
        with self.assert_stray(3):
            w = step(w, np.array([0, 1, 3]))
        np.testing.assert_array_equal(w, expected)

    def test_a_failed_run_spares_the_other_tensors_of_its_program(self):
        for run in (pl.evaluate, lambda *x: pl.evaluate_async(x).wait()):
            w = pl.tensor(TABLE)
            w += 1
            bad = w[opaque([4])]
            with self.assert_stray(4):
                run(w, bad)
            np.testing.assert_array_equal(w, TABLE + 1)
            with self.assert_stray(4):
                bad.numpy()

    def test_an_assignment_to_a_temporary_is_refused(self):
        x = pl.zeros((2, 2))
        with self.assertRaisesRegex(ValueError, r"test_indices.py:\d+.*temporary"):
            x[0][1] = 5
        with self.assertRaisesRegex(ValueError, "temporary"):
            x.T[0] += 5
        nest = {"x": x}
        nest["x"][0, 1] = 5
        self.assertEqual(x.tolist(), [[0, 5], [0, 0]])
