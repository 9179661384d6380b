#!/usr/bin/env python3
"""Times whole jobs, written with JAX's libraries, on XLA and on Plait.

It needs the package plait, and jax, diffrax, flax, numpyro and optax. Each job runs in a process of
its own with an empty cache. It returns a number, on which the two must agree within 2%.
"""

import argparse
import json
import os
import subprocess
import sys
import tempfile
import time
from statistics import geometric_mean

import jax
import jax.numpy as jnp
import numpy as np
from race import PEER_ENVIRONMENT, fastest

RANDOM = np.random.default_rng(0)


def normal(*shape):
    return jnp.asarray(RANDOM.standard_normal(shape, np.float32))


def train(loss, parameters, batches, rate):
    """A function that takes one step of Adam for each batch, and gives the last loss."""
    import optax

    optimizer = optax.adam(rate)

    @jax.jit
    def step(parameters, state, batch):
        value, gradients = jax.value_and_grad(loss)(parameters, batch)
        updates, state = optimizer.update(gradients, state)
        return optax.apply_updates(parameters, updates), state, value

    def run():
        current, state = parameters, optimizer.init(parameters)
        for batch in batches:
            current, state, value = step(current, state, batch)
        return value

    return run


def cross_entropy(logits, labels):
    return -jnp.take_along_axis(jax.nn.log_softmax(logits), labels[..., None], -1).mean()


def language_model():
    """Five steps of training a Flax transformer of 4 layers on 8 rows of 128 tokens."""
    from flax import linen

    class Decoder(linen.Module):
        @linen.compact
        def __call__(self, tokens):
            x, mask = linen.Embed(2000, 192)(tokens), linen.make_causal_mask(tokens)
            for _ in range(4):
                x += linen.MultiHeadAttention(6)(linen.LayerNorm()(x), mask=mask)
                x += linen.Dense(192)(linen.gelu(linen.Dense(768)(linen.LayerNorm()(x))))
            return linen.Dense(2000)(x)

    model, batches = Decoder(), list(jnp.asarray(RANDOM.integers(0, 2000, (5, 8, 129))))
    parameters = jax.jit(model.init)(jax.random.key(0), batches[0][:, :-1])
    return train(
        lambda p, x: cross_entropy(model.apply(p, x[:, :-1]), x[:, 1:]), parameters, batches, 1e-3
    )


def image_classifier():
    """Five steps of training a Flax convolutional network on 32 images of 32x32."""
    from flax import linen

    class Network(linen.Module):
        @linen.compact
        def __call__(self, x):
            for width in (32, 64, 128):
                x = linen.relu(linen.GroupNorm(8)(linen.Conv(width, (3, 3))(x)))
                x = linen.max_pool(x + linen.Conv(width, (3, 3))(x), (2, 2), (2, 2))
            return linen.Dense(10)(x.mean((1, 2)))

    model, labels = Network(), jnp.arange(32) % 10
    batches = list(normal(5, 32, 32, 32, 3))
    parameters = jax.jit(model.init)(jax.random.key(0), batches[0])
    return train(lambda p, x: cross_entropy(model.apply(p, x), labels), parameters, batches, 1e-4)


def posterior_sampling():
    """600 draws of NumPyro's NUTS for a logistic regression on 2,000 rows of 20 features."""
    import numpyro
    from numpyro import distributions, infer

    x = normal(2000, 20)
    y = x @ jnp.linspace(0.2, 1, 20) + 1.7 * normal(2000) > 0

    def model():
        weights = numpyro.sample("weights", distributions.Normal().expand([20]))
        numpyro.sample("y", distributions.Bernoulli(logits=x @ weights), obs=y)

    @jax.jit
    def run(key):
        chain = infer.MCMC(infer.NUTS(model), num_warmup=200, num_samples=400, progress_bar=False)
        chain.run(key)
        return chain.get_samples()["weights"].mean()

    return lambda: run(jax.random.key(0))


def ode_fit():
    """Ten steps of fitting the rates of 64 predator-prey systems through Diffrax's Tsit5."""
    import diffrax

    times, starts = jnp.linspace(0, 10, 50), 1 + 0.2 * normal(64, 2)

    def field(t, y, rates):
        return y * jnp.stack([rates[0] - rates[1] * y[1], rates[2] * y[0] - rates[3]])

    def solve(rates, start):
        term, solver = diffrax.ODETerm(field), diffrax.Tsit5()
        control, saved = diffrax.PIDController(1e-5, 1e-5), diffrax.SaveAt(ts=times)
        return diffrax.diffeqsolve(
            term, solver, 0, 10, 0.1, start, rates, saveat=saved, stepsize_controller=control
        ).ys

    solve_all = jax.vmap(solve, (None, 0))
    observed = solve_all(jnp.array([1.2, 0.9, 0.8, 1.1]), starts)
    return train(
        lambda rates, y: jnp.mean((solve_all(rates, starts) - y) ** 2),
        jnp.ones(4),
        [observed] * 10,
        1e-2,
    )


def gaussian_process():
    """Five steps on the likelihood of 800 points, each through a Cholesky factorization."""
    x = normal(800, 3)

    def loss(logarithms, y):
        scaled, noise = x / jnp.exp(logarithms[:3]), jnp.exp(logarithms[3])
        distances = jnp.sum((scaled[:, None] - scaled) ** 2, -1)
        factor = jnp.linalg.cholesky(jnp.exp(-distances / 2) + noise * jnp.eye(len(x)))
        whitened = jax.scipy.linalg.solve_triangular(factor, y, lower=True)
        return whitened @ whitened / 2 + jnp.log(jnp.diag(factor)).sum()

    return train(loss, jnp.zeros(4), [jnp.sin(x).sum(1) + 0.3 * normal(800)] * 5, 0.05)


def molecular_dynamics():
    """50 steps of velocity Verlet for 512 atoms, with forces from the gradient of their energy."""
    grid = jnp.indices((8, 8, 8)).reshape(3, -1).T * 1.2 + 0.02 * normal(512, 3)

    def energy(positions):
        apart = positions[:, None] - positions
        apart -= 9.6 * jnp.round(apart / 9.6)
        sixth = (jnp.sum(apart**2, -1) + 1e3 * jnp.eye(512)) ** -3
        return 2 * jnp.sum(sixth**2 - sixth)

    def step(_, state):
        positions, velocities, forces = state
        positions += 0.004 * velocities + 0.004**2 / 2 * forces
        later = -jax.grad(energy)(positions)
        return positions, velocities + 0.002 * (forces + later), later

    @jax.jit
    def run(start):
        state = start, jnp.zeros_like(start), -jax.grad(energy)(start)
        return energy(jax.lax.fori_loop(0, 50, step, state)[0])

    return lambda: run(grid)


JOBS = {
    job.__name__: job
    for job in (
        language_model,
        image_classifier,
        posterior_sampling,
        ode_fit,
        gaussian_process,
        molecular_dynamics,
    )
}


def measure(name):
    run, start = JOBS[name](), time.perf_counter()
    value = float(run())
    first = time.perf_counter() - start
    print(json.dumps({"value": value, "first": first, "run": fastest(lambda: float(run()), 1.5)}))


def measure_apart(name, platform):
    with tempfile.TemporaryDirectory() as cache:
        own = {"PLAIT_CACHE_DIR": cache} if platform == "plait" else PEER_ENVIRONMENT
        environment = os.environ | own | {"JAX_PLATFORMS": platform}
        printed = subprocess.check_output(
            [sys.executable, __file__, name, "--child"], env=environment
        )
    return json.loads(printed.splitlines()[-1])


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("jobs", nargs="*", default=list(JOBS))
    parser.add_argument("--rounds", type=int, default=2)
    parser.add_argument("--child", action="store_true", help=argparse.SUPPRESS)
    options = parser.parse_args()
    if options.child:
        return measure(options.jobs[0])
    leads = []
    print(f"{'':20}{'XLA ms':>10}{'Plait':>10}{'lead':>7}{'first: XLA s':>14}{'Plait':>7}")
    for name in options.jobs:
        rounds = [[measure_apart(name, p) for p in ("cpu", "plait")] for _ in range(options.rounds)]
        np.testing.assert_allclose(rounds[0][1]["value"], rounds[0][0]["value"], 0.02, err_msg=name)
        runs, firsts = (
            np.min([[side[key] for side in both] for both in rounds], axis=0)
            for key in ("run", "first")
        )
        leads.append(runs[0] / runs[1])
        row = f"{1e3 * runs[0]:10.1f}{1e3 * runs[1]:10.1f}{leads[-1]:7.2f}"
        print(f"{name:20}{row}{firsts[0]:14.1f}{firsts[1]:7.1f}", flush=True)
    print(f"lead: mean {geometric_mean(leads):.2f}, least {min(leads):.2f}")


if __name__ == "__main__":
    main()
