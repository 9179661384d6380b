"""Attention as JAX spells it: its results beside JAX's CPU back end, and its memory."""

import os
import unittest
from functools import partial

os.environ["JAX_PLATFORMS"] = "plait,cpu"

import jax
import jax.numpy as jnp
import numpy as np
from jax.sharding import Mesh, NamedSharding, PartitionSpec as P
from numpy.testing import assert_allclose


def scores(q, k):
    return jnp.einsum("bqhd,bkhd->bhqk", q, k) / 4


def mix(weights, v):
    return jnp.einsum("bhqk,bkhd->bqhd", weights, v)


def is_causal(q):
    return jnp.tril(jnp.ones((q.shape[1], q.shape[1]), bool))


def causal(q, k, v):
    return mix(jax.nn.softmax(jnp.where(is_causal(q), scores(q, k), -1e9)), v)


def left_padded(q, k, v):
    """The first queries see only scores that are as low as the hidden ones."""
    bias = jnp.where(jnp.arange(k.shape[1]) < 40, -1e9, 0)
    return mix(jax.nn.softmax(jnp.where(is_causal(q), scores(q, k) + bias, -1e9)), v)


def dropout(q, k, v):
    weights = jax.nn.softmax(scores(q, k))
    return mix(weights * jax.random.bernoulli(jax.random.key(0), 0.5, weights.shape), v)


def grouped(q, k, v):
    return jax.nn.dot_product_attention(q, k[:, :, :2], v[:, :, :2], local_window_size=(30, 0))


SPELLINGS = {
    "causal": causal,
    "left_padded": left_padded,
    "dropout": dropout,
    "grouped": grouped,
    "checkpointed": jax.checkpoint(causal),
    "where": lambda q, k, v: mix(jax.nn.softmax(scores(q, k), where=is_causal(q)), v),
    "logarithms": lambda q, k, v: mix(jnp.exp(jax.nn.log_softmax(scores(q, k))), v),
}


def with_gradients(attend, *arguments):
    result, pull_back = jax.vjp(attend, *arguments)
    return result, *pull_back(jnp.cos(result))


class Attention(unittest.TestCase):
    arguments = np.random.default_rng(0).standard_normal((3, 2, 132, 4, 16), np.float32)

    def compare(self, attend, placement):
        function = jax.jit(partial(with_gradients, attend))
        actual = function(*jax.device_put(list(self.arguments), placement))
        expected = function(*jax.device_put(list(self.arguments), jax.devices("cpu")[0]))
        assert_allclose(np.stack(jax.device_get(actual)), np.stack(expected), atol=2e-5)

    def test_results_and_gradients(self):
        for name, attend in SPELLINGS.items():
            with self.subTest(name):
                self.compare(attend, jax.devices("plait")[0])

    def test_a_query_that_sees_nothing(self):
        """Its softmax is NaN, unless the program replaces that. It is the last of an odd count."""
        q, k, v = self.arguments[:, :, :33]
        visible = np.arange(33)[:, None] < np.full(33, 32)

        @jax.jit
        def attend(q, k, v, visible, is_replaced):
            weights = jax.nn.softmax(jnp.where(visible, scores(q, k), -jnp.inf))
            return mix(weights if is_replaced is None else jnp.where(visible, weights, 0), v)

        self.assertTrue(np.isnan(attend(q, k, v, visible, None)[:, -1]).all())
        self.assertTrue((attend(q, k, v, visible, True)[:, -1] == 0).all())

    def test_split_by_batch_heads_queries_and_keys(self):
        mesh = Mesh(np.array(jax.devices("plait")).reshape(2, 2), ("x", "y"))
        for spec in (P("x", None, "y"), P(None, ("x", "y")), P("x", "y")):
            with self.subTest(spec):
                self.compare(causal, NamedSharding(mesh, spec))

    def test_memory_is_linear_in_the_tokens(self):
        """One tensor of scores would take 256 MiB."""
        x = jax.ShapeDtypeStruct((1, 4093, 4, 16), np.float32)
        for name, attend in SPELLINGS.items():
            with self.subTest(name):
                program = jax.jit(partial(with_gradients, attend)).lower(x, x, x).compile()
                self.assertLess(program.memory_analysis().temp_size_in_bytes, 16 << 20)
