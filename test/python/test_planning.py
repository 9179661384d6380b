"""Automatic sharding and memory limits, for lazy tensors."""

import re
import unittest

import numpy as np

import plait as pl

MESH = pl.Mesh((2, 2), ("x", "y"))


def normal(*shape):
    return np.random.default_rng(shape).standard_normal(shape, np.float32) / shape[0] ** 0.5


def train(weights, batch, steps=3):
    def loss(weights):
        layers = lambda x, w: (x + pl.tanh(x @ w[0]) @ w[1], None)  # noqa: E731
        return (pl.scan(layers, batch, weights)[0] ** 2).mean()

    for _ in range(steps):
        value, gradients = pl.value_and_grad(loss)(weights)
        weights = [w - 0.5 * g for w, g in zip(weights, gradients, strict=True)]
        pl.evaluate(value, weights)
    return value.item(), [w.numpy() for w in weights]


class Planning(unittest.TestCase):
    def test_a_loop_over_layers_is_sharded_to_fit(self):
        def start():
            return [
                pl.tensor(normal(4, 128, 512) / 8),
                pl.tensor(normal(4, 512, 128) / 16),
            ], pl.tensor(normal(32, 128))

        expected, expected_weights = train(*start())
        compiles = pl.metrics()["compiles"]
        # The weights alone take 2 MiB, and so do their successors.
        with pl.planning(auto_shard=MESH, memory_limit="2.5MiB"):
            value, weights = train(*start())
        self.assertEqual(pl.metrics()["compiles"], compiles + 1)
        self.assertAlmostEqual(value, expected, places=5)
        for ours, theirs in zip(weights, expected_weights, strict=True):
            np.testing.assert_allclose(ours, theirs, atol=1e-5)
        self.assertRegex(pl.explain(), r"(?s)devices: 4.*chosen: .*runner-up: ")
        self.assertLess(float(re.search(r"peak memory: (\S+) MiB", pl.explain())[1]), 2.5)

    def test_marks_are_kept_and_completed(self):
        x = pl.mark_sharding(pl.tensor(normal(512, 256)), MESH, ("x", None))
        with pl.planning(auto_shard=MESH, device_flops=1e9, links={"x": (1e9, 1e-5), "y": 1e10}):
            y = x @ pl.tensor(normal(256, 1024))
            np.testing.assert_allclose(y.numpy(), normal(512, 256) @ normal(256, 1024), atol=1e-5)
        self.assertEqual(x.sharding.spec, ("x", None))
        self.assertIn(y.sharding.spec, [("x", "y"), (("x", "y"), None)])

    def test_a_limit_that_nothing_fits_is_an_error_that_loses_nothing(self):
        y = pl.tensor(normal(256, 256)) + 1
        with (
            self.assertRaisesRegex(Exception, r"memory limit of 1000 bytes.*f32\[256x256\]"),
            pl.planning(memory_limit=1000),
        ):
            y.numpy()
        np.testing.assert_array_equal(y.numpy(), normal(256, 256) + 1)

    def test_bad_settings_are_refused(self):
        for settings, message in [
            ({"auto_shard": "x=2"}, "must be a plait.Mesh"),
            ({"memory_limit": -5}, "positive number of bytes"),
            ({"device_flops": 0}, "positive number"),
            ({"links": {"x": 0}}, "at least a byte a second"),
        ]:
            with self.assertRaisesRegex(Exception, message), pl.planning(**settings):
                pass

    def test_an_explanation_folds_a_library_call(self):
        x = pl.mark_sharding(pl.randn(8, 64), MESH, (None, "x"))
        text = pl.explain((x @ x.T) + 1)
        self.assertLess(len(text.splitlines()), 30, text)
        self.assertRegex(text, r'dot .* as a partial sum over \{"x"\}')
        self.assertIn("but add needs", text)

    def test_a_split_transform_and_a_split_sort_gather_nothing(self):
        line = pl.Mesh((4,), ("x",))
        for shape, name in [
            ((96, 128), "fftn"),
            ((96, 128), "rfftn"),
            ((9216,), "fftn"),
            ((9216,), "ifftn"),
            ((9216,), "rfftn"),
            ((4609,), "irfftn"),
            ((9001,), "sort"),
        ]:
            with self.subTest(name, shape=shape):
                values = normal(*shape) * (1 + 2j if name.startswith(("f", "i")) else 1)
                x = pl.mark_sharding(pl.tensor(values), line, ("x", None)[: len(shape)])
                y = getattr(pl if name == "sort" else pl.fft, name)(x)
                self.assertNotIn("all_gather", pl.explain(y))
                expected = getattr(np if name == "sort" else np.fft, name)(values)
                np.testing.assert_allclose(y.numpy(), expected, atol=2e-6 * np.abs(expected).max())
