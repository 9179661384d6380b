"""An integer range never turns float32 work into float64, and is int64 to other integers."""

import unittest

import numpy as np

import plait


class Ranges(unittest.TestCase):
    def assert_types(self, dtype, *expressions):
        names = {"pl": plait, "r": plait.arange(4), "x": plait.ones(4), "i": plait.ones(4, "i1")}
        for text in expressions:
            with self.subTest(text):
                self.assertEqual(eval(text, names).dtype, dtype)

    def test_float32_stays(self):
        self.assert_types(
            "float32",
            *("x * r", "r / 4", "r * 0.5", "2.0 ** -r", "pl.sin(r)", "r / r.max()", "r.mean()"),
            *("x + r[:, None]", "x * r.reshape(2, 2).T[0, 1]", "x / (r + 1).sum()", "x @ r"),
            *("pl.outer(r, x)", "pl.einsum('i,j', r, x)", "pl.concat([x, r], axis=None)"),
            *("pl.where(r[:, None] >= r, 0.0, -pl.inf)", "x * pl.meshgrid(r, r)[1]"),
            *("x * (r + pl.tensor(3))", "x * pl.stack([r, r % 2])", "x * pl.split(r, 2)[0][0]"),
            *("pl.softmax(r)", "pl.hypot(r, x)", "x * pl.asarray(r)", "x * pl.cumulative_sum(r)"),
            "pl.compile(lambda x, r, start: x * (start + r))(x, r, 5)",
            "pl.vmap(lambda step: x * step)(r)",
            "pl.scan(lambda total, step: (total + step, None), x, r)[0]",
            "x * pl.mark_sharding(r + 1, pl.Mesh((2,), ('a',)), ('a',))",
            "pl.zeros(1, pl.result_type(r, x))",
        )

    def test_other_floats_keep_their_type_too(self):
        for dtype in ("float16", "bfloat16", "float64", "complex64"):
            self.assert_types(dtype, f"x.astype('{dtype}') * r")
        self.assert_types("complex64", "r * 1j", "pl.fft.fft(r)")

    def test_to_integers_it_is_int64(self):
        self.assert_types(
            "int64", "r", "r + i", "r[1] + i", "i * r.sum()", "(r[1] + 1) * i", "r * 2"
        )
        self.assertEqual((plait.arange(300) + plait.ones((), "u1"))[-1].item(), 300)

    def test_a_chosen_type_and_other_integers_promote_as_in_numpy(self):
        self.assert_types(
            "float64",
            *("x * pl.arange(4, dtype='int64')", "r.astype('int64') / 4", "r.astype('float64')"),
            *("x * (r + i)", "x * pl.tensor([1, 2, 3, 4])", "r.sum(dtype='float64')"),
        )

    def test_values(self):
        count = 2**24 + 3
        tail = (plait.arange(count - 4, count) / count).numpy()
        np.testing.assert_array_equal(tail, (np.arange(count - 4, count) / count).astype("f4"))

    def test_an_update_in_place_keeps_the_type_and_the_shape(self):
        r = plait.arange(3)
        r += 1
        self.assertEqual((r * plait.ones(3)).dtype, "float32")
        for operand in (0.5, plait.arange(6).reshape(2, 3)):
            with self.assertRaisesRegex(ValueError, "in place"):
                r += operand
        self.assertEqual(r.tolist(), [1, 2, 3])
