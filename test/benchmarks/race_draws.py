"""Seeded cases for race.py: a shape, a layout, a type and a spelling from some family of ops.

Sizes are drawn evenly in their logarithm, with no preference for round ones.
"""

import dataclasses
import math
from collections.abc import Callable

import jax
import jax.numpy as jnp
import numpy as np
from jax import lax


@dataclasses.dataclass
class Case:
    name: str
    arguments: list
    in_jax: Callable
    # Takes the module torch, and then the arguments.
    in_torch: Callable | None = None


class Dice:
    def __init__(self, seed):
        self.rng = np.random.default_rng(seed)

    def among(self, *choices):
        return choices[self.rng.integers(len(choices))]

    def size(self, least, most):
        return round(math.exp(self.rng.uniform(math.log(least), math.log(most))))

    def shape(self, rank, least=1 << 15, most=1 << 22):
        count, shares = self.size(least, most), self.rng.dirichlet([2] * rank)
        return tuple(max(round(count**share), 1) for share in shares)

    def axis(self, shape):
        return int(self.rng.integers(len(shape)))

    def order(self, rank):
        return tuple(self.rng.permutation(rank).tolist())

    def floats(self):
        return self.among(*["float32"] * 5, "float64", "bfloat16")

    def numbers(self):
        return self.among(self.floats(), self.floats(), self.floats(), "int32")

    def array(self, shape, dtype="float32", scale=1.0):
        if "int" in dtype:
            return self.rng.integers(-100, 100, shape).astype(dtype)
        return (scale * self.rng.standard_normal(shape, "float32")).astype(dtype)

    def indices(self, shape, limit):
        return self.rng.integers(limit, size=shape, dtype="int32")


FAMILIES = []


def family(function):
    FAMILIES.append(function)
    return function


def with_gradient(case):
    """The gradient of the sum of squares, by each argument of floats."""
    numbers = [i for i, x in enumerate(case.arguments) if "float" in x.dtype.name]

    def in_torch(torch, *arguments):
        arguments = [x.detach().requires_grad_(i in numbers) for i, x in enumerate(arguments)]
        loss = case.in_torch(torch, *arguments).square().sum()
        return torch.autograd.grad(loss, [arguments[i] for i in numbers])

    in_jax = jax.grad(lambda *x: jnp.square(case.in_jax(*x)).sum(), numbers)
    return Case(f"gradient of {case.name}", case.arguments, in_jax, case.in_torch and in_torch)


def perhaps_gradient(dice, case):
    is_wide = all(x.dtype.name != "bfloat16" for x in case.arguments)
    return with_gradient(case) if is_wide and dice.among(True, False, False) else case


@family
def pointwise(dice):
    name, formula = dice.among(
        ("add", lambda m, x, y: x + y),
        ("gate", lambda m, x, y: m.tanh(x) * y),
        ("clip", lambda m, x, y: m.where(x > y, x, 0.1 * y)),
        ("softplus", lambda m, x, y: m.log1p(m.exp(-m.abs(x))) + y),
        ("polar", lambda m, x, y: m.sqrt(x * x + y * y) * m.sin(y)),
    )
    shape, dtype = dice.shape(dice.among(1, 2, 3, 4)), dice.floats()
    other = tuple(dice.among(size, size, 1) for size in shape)
    arguments = [dice.array(shape, dtype), dice.array(other, dtype)]
    return Case(name, arguments, lambda *x: formula(jnp, *x), formula)


@family
def movement(dice):
    shape, dtype = (
        dice.shape(dice.among(2, 3, 4)),
        dice.among("float32", "float32", "int8", "int64"),
    )
    axis, order = dice.axis(shape), dice.order(len(shape))
    every_other = (*[slice(None)] * axis, slice(None, None, 2))
    edges = [(dice.among(0, 1, 3), dice.among(0, 2)) for _ in shape]
    flat_edges = [n for pair in reversed(edges) for n in pair]
    name, in_jax, in_torch = dice.among(
        (
            f"transpose {order}",
            lambda x: x.transpose(order) + 1,
            lambda t, x: x.permute(order).clone(memory_format=t.contiguous_format),
        ),
        (f"flip {axis}", lambda x: jnp.flip(x, axis), lambda t, x: x.flip(axis)),
        (f"roll {axis}", lambda x: jnp.roll(x, 5, axis), lambda t, x: x.roll(5, axis)),
        (f"join {axis}", lambda x: jnp.concat([x, x], axis=axis), lambda t, x: t.cat([x, x], axis)),
        (f"stack {axis}", lambda x: jnp.stack([x, x], axis), lambda t, x: t.stack([x, x], axis)),
        (f"stride {axis}", lambda x: x[every_other] + 1, lambda t, x: x[every_other] + 1),
        (
            f"pad {edges}",
            lambda x: jnp.pad(x, edges),
            lambda t, x: t.constant_pad_nd(x, flat_edges),
        ),
    )
    return Case(name, [dice.array(shape, dtype)], in_jax, in_torch)


@family
def reduction(dice):
    shape = dice.shape(dice.among(1, 2, 3, 4))
    axes = tuple(sorted({dice.axis(shape) for _ in range(dice.among(1, 1, 2, 3))}))
    name = dice.among("sum", "amax", "mean", "var", "argmax", "argmin")
    dtype = dice.floats() if name in ("mean", "var") else dice.numbers()
    axes = axes[0] if name.startswith("arg") else axes
    return Case(
        f"{name} {axes}",
        [dice.array(shape, dtype)],
        lambda x: getattr(jnp, name)(x, axes),
        lambda t, x: getattr(t, name)(x, axes),
    )


@family
def running(dice):
    shape, name = dice.shape(dice.among(1, 2, 3)), dice.among("cumsum", "cumsum", "cummax")
    axis, dtype = dice.axis(shape), dice.among("float32", "float32", "float64", "int32")
    return Case(
        f"{name} {axis}",
        [dice.array(shape, dtype)],
        lambda x: getattr(lax, name)(x, axis),
        lambda t, x: getattr(t, name)(x, axis),
    )


@family
def ordering(dice):
    shape = dice.shape(dice.among(1, 2, 2), most=1 << 19)
    axis, k = dice.axis(shape), min(dice.size(1, 200), shape[-1])
    name, in_jax, in_torch = dice.among(
        (f"sort {axis}", lambda x: jnp.sort(x, axis), lambda t, x: x.sort(axis)),
        (
            f"argsort {axis}",
            lambda x: jnp.argsort(x, axis),
            lambda t, x: x.argsort(dim=axis, stable=True),
        ),
        (f"top {k}", lambda x: lax.top_k(x, k), lambda t, x: x.topk(k)),
    )
    return Case(name, [dice.array(shape, dice.numbers())], in_jax, in_torch)


@family
def normalization(dice):
    shape = dice.shape(dice.among(2, 3))
    axis = dice.among(-1, -1, dice.axis(shape))
    name, in_jax, in_torch = dice.among(
        (f"softmax {axis}", lambda x: jax.nn.softmax(x, axis), lambda t, x: x.softmax(axis)),
        (
            f"log_softmax {axis}",
            lambda x: jax.nn.log_softmax(x, axis),
            lambda t, x: x.log_softmax(axis),
        ),
        ("layer_norm", jax.nn.standardize, lambda t, x: t.layer_norm(x, x.shape[-1:])),
    )
    case = Case(name, [dice.array(shape, dice.floats())], in_jax, in_torch)
    # A norm's sum of squares is constant.
    return case if name == "layer_norm" else perhaps_gradient(dice, case)


def product_case(dice, batch, sizes, dtype):
    letters = dict(zip("bmkn", (batch, *sizes), strict=True))
    lead = "b" if batch > 1 else ""
    terms = [
        lead + dice.among("mk", "mk", "km"),
        dice.among(lead, lead, "") + dice.among("kn", "nk"),
    ]
    spec = f"{terms[0]},{terms[1]}->{lead}mn"
    return Case(
        spec,
        [dice.array([letters[c] for c in term], dtype) for term in terms],
        lambda x, y: jnp.einsum(spec, x, y),
        lambda t, x, y: t.einsum(spec, x, y),
    )


@family
def matmul(dice):
    sizes = [min(size, 8000) for size in dice.shape(3, 1 << 20, 1 << 29)]
    dtype = dice.among(dice.floats(), dice.floats(), dice.floats(), "complex64")
    return product_case(dice, 1, sizes, dtype)


@family
def bmm(dice):
    sizes = [dice.size(1, 200) for _ in range(3)]
    batch = dice.size(1 << 16, 1 << 21) * max(sizes) // math.prod(sizes) // max(min(sizes), 1)
    batch = min(max(batch, 2), (1 << 22) // math.prod(sorted(sizes)[1:]))
    return product_case(dice, batch, sizes, dice.floats())


@family
def convolution(dice):
    rank, taps = dice.among(1, 2, 2, 2, 3), dice.among(1, 3, 3, 3, 4, 5, 7)
    taps = min(taps, 3) if rank == 3 else taps
    stride, kind = (
        dice.among(1, 1, 2),
        dice.among(*["dense"] * 4, "grouped", "depthwise", "transposed"),
    )
    groups = {"grouped": dice.among(2, 4, 8), "depthwise": dice.size(8, 256)}.get(kind, 1)
    inputs, outputs = (1 if kind == "depthwise" else dice.size(3, 256 // groups) for _ in range(2))
    work = inputs * outputs * groups * taps**rank
    pixels = min(dice.size(1 << 23, 1 << 29) // work, (1 << 21) // (groups * max(inputs, outputs)))
    batch = dice.size(1, 16)
    space = [max(round((pixels / batch) ** (1 / rank)), taps + 1)] * rank
    is_last = dice.among(True, False)
    letters = "DHW"[-rank:]
    layout = f"N{letters}C" if is_last else f"NC{letters}"
    numbers = (layout, f"{letters}IO" if is_last else f"OI{letters}", layout)
    image = (batch, *space, groups * inputs) if is_last else (batch, groups * inputs, *space)
    window = [taps] * rank
    weights = (
        (*window, inputs, groups * outputs) if is_last else (groups * outputs, inputs, *window)
    )
    pad = taps // 2

    def in_jax(x, w):
        if kind == "transposed":
            edges = [(taps - 1 - pad,) * 2] * rank
            return lax.conv_general_dilated(x, w, [1] * rank, edges, [2] * rank, None, numbers)
        edges = [(pad, pad)] * rank
        return lax.conv_general_dilated(x, w, [stride] * rank, edges, None, None, numbers, groups)

    def in_torch(t, x, w):
        if is_last:
            x, w = x.movedim(-1, 1), w.permute(rank + 1, rank, *range(rank))
        if kind == "transposed":
            return getattr(t, f"conv_transpose{rank}d")(x, w.transpose(0, 1), None, 2, pad)
        return getattr(t, f"conv{rank}d")(x, w, None, stride, pad, 1, groups)

    arguments = [dice.array(image), dice.array(weights, scale=0.05)]
    return perhaps_gradient(
        dice, Case(f"{kind} {layout} stride {stride}", arguments, in_jax, in_torch)
    )


@family
def pool(dice):
    rank, kind = dice.among(1, 2, 2), dice.among("max", "avg")
    size = dice.among(2, 3, 3, dice.size(4, 200 if rank == 1 else 15))
    stride, is_last = dice.among(1, 2, size), dice.among(True, False)
    side = size + dice.size(8, 3000 if rank == 1 else 100)
    planes = max(dice.size(1 << 16, 1 << 20) // side**rank, 1)
    batch = dice.size(1, planes**0.5)

    def arrange(first, spatial, last):
        return (first, *[spatial] * rank, last) if is_last else (first, last, *[spatial] * rank)

    def in_jax(x):
        window = arrange(1, size, 1), arrange(1, stride, 1), "VALID"
        if kind == "max":
            return lax.reduce_window(x, -jnp.inf, lax.max, *window)
        return lax.reduce_window(x, 0.0, lax.add, *window) / size**rank

    def in_torch(t, x):
        x = x.movedim(-1, 1) if is_last else x
        return getattr(t.nn.functional, f"{kind}_pool{rank}d")(x, size, stride)

    name = f"{kind} {size} stride {stride}{' features last' if is_last else ''}"
    x = dice.array(arrange(batch, side, planes // batch))
    return perhaps_gradient(dice, Case(name, [x], in_jax, in_torch))


@family
def indexing(dice):
    width = dice.among(1, dice.size(2, 512), dice.size(2, 512))
    rows, count = (max(dice.size(1 << 14, 1 << 22) // width, 8) for _ in range(2))
    table, ids, bag = dice.array((rows, width)), dice.indices(count, rows), dice.size(2, 50)
    return dice.among(
        lambda: perhaps_gradient(
            dice,
            Case("rows", [table, ids], lambda x, i: x[i], lambda t, x, i: x.index_select(0, i)),
        ),
        lambda: Case(
            "bags",
            [table, dice.indices((count // bag + 1, bag), rows)],
            lambda x, i: x[i].sum(1),
            lambda t, x, i: t.nn.functional.embedding_bag(i, x, mode="sum"),
        ),
        lambda: Case(
            "along rows",
            [table, dice.indices((rows, dice.size(1, width)), width)],
            lambda x, i: jnp.take_along_axis(x, i, 1),
            lambda t, x, i: x.gather(1, i.long()),
        ),
        lambda: Case(
            f"segment sum into {rows}",
            [dice.array((count, width)), ids],
            lambda x, i: jax.ops.segment_sum(x, i, rows),
            lambda t, x, i: t.zeros(rows, width).index_add_(0, i, x),
        ),
        lambda: Case(
            f"histogram of {bag}",
            [dice.indices(count * width, bag)],
            lambda i: jnp.bincount(i, length=bag),
            lambda t, i: i.bincount(minlength=bag),
        ),
    )()


@family
def attention(dice):
    queries, keys = dice.among(1, dice.size(2, 800), dice.size(32, 800)), dice.size(16, 1200)
    heads = max(dice.size(1 << 17, 1 << 22) // (max(queries, 16) * keys), 1)
    depth, is_causal = dice.among(32, 40, 64, 80, 128), queries > 1 and dice.among(True, False)

    def in_jax(q, k, v):
        scores = q @ k.mT / math.sqrt(depth)
        if is_causal:
            scores = jnp.where(jnp.tri(queries, keys, dtype=bool), scores, -jnp.inf)
        return jax.nn.softmax(scores) @ v

    def in_torch(t, *qkv):
        return t.nn.functional.scaled_dot_product_attention(*qkv, is_causal=is_causal)

    arguments = [dice.array((1, heads, n, depth)) for n in (queries, keys, keys)]
    return perhaps_gradient(
        dice, Case("causal" if is_causal else "full", arguments, in_jax, in_torch)
    )


@family
def loop(dice):
    """These have no counterpart in eager PyTorch but a loop in Python."""
    trips, width, batch = dice.size(20, 500), dice.size(4, 256), dice.size(1, 32)
    table = dice.array((dice.size(trips, 8 * trips), width))

    def recur(x, w):
        return lax.scan(lambda h, row: (jnp.tanh(h @ w + row),) * 2, x[0], x)[1]

    def branch(i, x):
        return lax.cond(x[i, 0] > 0, lambda x: x.at[i].add(x[i - 1] / 2), lambda x: x, x)

    def swap(i, x):
        return x.at[i].set(x[-1 - i]).at[-1 - i].set(x[i])

    def fill(x, limit):
        def step(state):
            i, x = state
            return i + 1, x.at[i].set(x[i - 1] / 2)

        return lax.while_loop(lambda state: state[0] < limit, step, (0, x))[1]

    def read(x):
        return lax.scan(lambda c, i: (c + jnp.sin(x[i]), None), x[0], jnp.arange(trips))[0]

    def diffuse(_, u):
        return u + 0.1 * (jnp.roll(u, 1, 0) + jnp.roll(u, -1, 1) - 2 * u)

    recurrent = [dice.array((trips, batch, width)), dice.array((width, width), scale=0.5 / width)]
    tables = [dice.array((batch, trips, width)), dice.indices(batch, trips)]
    return dice.among(
        perhaps_gradient(dice, Case("recurrence", recurrent, recur)),
        Case(f"{trips} branches", [table], lambda x: lax.fori_loop(0, trips, branch, x)),
        Case(f"{trips} swaps", [table], lambda x: lax.fori_loop(0, trips, swap, x)),
        Case("mapped while", tables, jax.vmap(fill)),
        with_gradient(Case(f"{trips} reads", [table], read)),
        Case("stencil", [table], lambda x: lax.fori_loop(0, 20, diffuse, x)),
    )


def draw(seed, only=""):
    """None if the name of the seed's family does not start with `only`."""
    make = FAMILIES[seed % len(FAMILIES)]
    if not make.__name__.startswith(only):
        return None
    case = make(Dice(seed))
    types = " ".join(f"{'x'.join(map(str, x.shape))}:{x.dtype}" for x in case.arguments)
    return dataclasses.replace(case, name=f"{seed} {make.__name__}: {case.name} {types}")
