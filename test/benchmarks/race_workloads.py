"""Whole workloads for race.py. Each is written once, for a namespace that is JAX's or PyTorch's."""

import functools
import math

import jax
import jax.numpy as jnp
from jax import lax
from race_draws import Case, Dice, with_gradient


class Jax:
    gelu = staticmethod(jax.nn.gelu)
    relu = staticmethod(jax.nn.relu)
    normalize = staticmethod(jax.nn.standardize)

    @staticmethod
    def attend(q, k, v, is_causal):
        scores = q @ k.mT / math.sqrt(q.shape[-1])
        if is_causal:
            scores = jnp.where(jnp.tri(q.shape[-2], dtype=bool), scores, -jnp.inf)
        return jax.nn.softmax(scores) @ v

    @staticmethod
    def convolve(x, w, stride=1):
        return lax.conv(x, w, (stride, stride), [(w.shape[-1] // 2,) * 2] * 2)

    @staticmethod
    def pool(x):
        edges = [(0, 0), (0, 0), (1, 1), (1, 1)]
        return lax.reduce_window(x, -jnp.inf, lax.max, (1, 1, 3, 3), (1, 1, 2, 2), edges)

    @staticmethod
    def upsample(x, w):
        numbers = ("NCHW", "IOHW", "NCHW")
        return lax.conv_general_dilated(
            x, w[..., ::-1, ::-1], (1, 1), [(2, 2)] * 2, (2, 2), None, numbers
        )


class Torch:
    def __init__(self, torch):
        self.functions = torch.nn.functional
        self.gelu = functools.partial(self.functions.gelu, approximate="tanh")
        self.relu = torch.relu

    def normalize(self, x):
        return self.functions.layer_norm(x, x.shape[-1:])

    def attend(self, q, k, v, is_causal):
        return self.functions.scaled_dot_product_attention(q, k, v, is_causal=is_causal)

    def convolve(self, x, w, stride=1):
        return self.functions.conv2d(x, w, None, stride, w.shape[-1] // 2)

    def pool(self, x):
        return self.functions.max_pool2d(x, 3, 2, 1)

    def upsample(self, x, w):
        return self.functions.conv_transpose2d(x, w, None, 2, 1)


def in_both(name, arguments, model):
    return Case(name, arguments, lambda *x: model(Jax, *x), lambda t, *x: model(Torch(t), *x))


def weights(dice, *shapes):
    return [
        dice.array(shape, scale=(max(shape) * math.prod(shape[2:])) ** -0.5) for shape in shapes
    ]


def transformer(dice, name, layers, width, batch, tokens, is_causal):
    def model(m, x, *parameters):
        for layer in range(layers):
            mixing, joining, up, down = parameters[4 * layer : 4 * layer + 4]
            heads = (m.normalize(x) @ mixing).reshape(batch, tokens, 3, -1, 64)
            attended = m.attend(*(heads[:, :, i].swapaxes(1, 2) for i in range(3)), is_causal)
            x = x + attended.swapaxes(1, 2).reshape(x.shape) @ joining
            x = x + m.gelu(m.normalize(x) @ up) @ down
        return x

    shapes = [(width, 3 * width), (width, width), (width, 4 * width), (4 * width, width)] * layers
    return in_both(name, [dice.array((batch, tokens, width)), *weights(dice, *shapes)], model)


def resnet50(dice, name, batch, side, activation="relu"):
    """With its normalizations folded into the filters, and without its classifier."""
    shapes, strides, width = [(64, 3, 7, 7)], [], 64
    for stage, blocks in enumerate((3, 4, 6, 3)):
        inner = 64 << stage
        for block in range(blocks):
            shapes += [(inner, width, 1, 1), (inner, inner, 3, 3), (4 * inner, inner, 1, 1)]
            shapes += [(4 * inner, width, 1, 1)] if block == 0 else []
            strides.append((2 if stage and not block else 1, block == 0))
            width = 4 * inner

    def model(m, x, *filters):
        w, bend = iter(filters), getattr(m, activation)
        x = m.pool(bend(m.convolve(x, next(w), 2)))
        for stride, projects in strides:
            y = bend(m.convolve(bend(m.convolve(x, next(w))), next(w), stride))
            x = bend(m.convolve(y, next(w)) + (m.convolve(x, next(w), stride) if projects else x))
        return x.mean((2, 3))

    return in_both(name, [dice.array((batch, 3, side, side)), *weights(dice, *shapes)], model)


def image_decoder(dice, name):
    def model(m, x, *filters):
        for w in filters:
            x = m.relu(m.upsample(x, w))
        return x

    shapes = [(256, 128, 4, 4), (128, 64, 4, 4), (64, 32, 4, 4), (32, 3, 4, 4)]
    return in_both(name, [dice.array((8, 256, 8, 8)), *weights(dice, *shapes)], model)


def nearest_neighbours(dice, name):
    return Case(
        name,
        [dice.array((64, 128)), dice.array((50000, 128))],
        lambda queries, items: lax.top_k(queries @ items.T, 20)[0],
        lambda t, queries, items: (queries @ items.T).topk(20).values,
    )


def k_means_step(dice, name):
    def in_jax(x, centres):
        nearest = (jnp.square(centres).sum(1) - 2 * x @ centres.T).argmin(1)
        return jax.ops.segment_sum(x, nearest, len(centres))

    def in_torch(t, x, centres):
        nearest = (centres.square().sum(1) - 2 * x @ centres.T).argmin(1)
        return t.zeros_like(centres).index_add_(0, nearest, x)

    # Whole numbers, so that no rounding decides which centre is nearest.
    points = [dice.array((n, 24), "int8").astype("float32") for n in (100000, 50)]
    return Case(name, points, in_jax, in_torch)


def recurrent_network(dice, name):
    def in_jax(x, w, u):
        def step(hidden, row):
            gate, fresh = jnp.split(row + hidden @ u, 2, -1)
            hidden += jax.nn.sigmoid(gate) * (jnp.tanh(fresh) - hidden)
            return hidden, hidden

        return lax.scan(step, jnp.zeros_like(x[0]), x @ w)[1]

    return Case(name, [dice.array((400, 8, 96)), *weights(dice, (96, 192), (96, 192))], in_jax)


def wave_equation(dice, name):
    def step(_, state):
        before, now = state
        around = sum(jnp.roll(now, shift, axis) for shift in (1, -1) for axis in (0, 1))
        return now, 2 * now - before + 0.2 * (around - 4 * now)

    return Case(name, [dice.array((500, 700))], lambda u: lax.fori_loop(0, 100, step, (u, u))[1])


WORKLOADS = {
    "decoder_prompt": lambda d, n: transformer(d, n, 12, 768, 1, 200, True),
    "decoder_long_prompt": lambda d, n: transformer(d, n, 2, 512, 1, 3000, True),
    "encoder_batch": lambda d, n: transformer(d, n, 6, 384, 16, 50, False),
    "decoder_training": lambda d, n: with_gradient(transformer(d, n, 4, 256, 4, 250, True)),
    "resnet_image": lambda d, n: resnet50(d, n, 1, 224),
    "resnet_batch": lambda d, n: resnet50(d, n, 8, 224),
    # At a ReLU's kink, one rounding changes a gradient by more than the comparison allows.
    "resnet_training": lambda d, n: with_gradient(resnet50(d, n, 4, 128, "gelu")),
    "image_decoder": image_decoder,
    "nearest_neighbours": nearest_neighbours,
    "k_means_step": k_means_step,
    "recurrent_training": lambda d, n: with_gradient(recurrent_network(d, n)),
    "wave_equation": wave_equation,
}


def build(only=""):
    for name, make in WORKLOADS.items():
        if name.startswith(only):
            case = make(Dice(0), name)
            case.name = name
            yield case
