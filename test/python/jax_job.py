"""A stock JAX script for any number of processes. Nothing in it knows of Plait.

jax_job.py arrays
jax_job.py train FOLDER STEPS [STEP_AT_WHICH_THE_LAST_PROCESS_DIES]
"""

import os
import signal
import sys

import jax
import jax.numpy as jnp
import numpy as np
from jax.experimental import multihost_utils
from jax.sharding import Mesh, NamedSharding, PartitionSpec as P


def gather(x):
    return multihost_utils.process_allgather(x, tiled=True)


def check_arrays():
    rank, count = jax.process_index(), jax.process_count()
    assert [device.process_index for device in jax.devices()] == [0, 0, 1, 1]
    assert jax.local_devices() == jax.devices()[2 * rank : 2 * rank + 2]
    assert multihost_utils.process_allgather(np.int32(rank)).tolist() == list(range(count))
    assert multihost_utils.broadcast_one_to_all(np.float32(rank + 7)) == 7
    multihost_utils.sync_global_devices("start")
    # Work on a process's own devices waits for no other.
    for _ in range(rank + 1):
        assert jnp.arange(4 + rank).sum() == sum(range(4 + rank))

    whole = np.arange(64, dtype=np.float32).reshape(8, 8)
    grid = np.array(jax.devices()).reshape(2, 2)
    rows = NamedSharding(Mesh(grid, ("x", "y")), P("x"))
    own = jax.make_array_from_process_local_data(rows, whole[4 * rank : 4 * rank + 4])
    np.testing.assert_array_equal(gather(own.T @ own), whole.T @ whole)
    # In the last two, each process has devices from all over the mesh.
    for devices in (grid, grid.T, grid[::-1].T):
        mesh = Mesh(devices, ("x", "y"))
        x = jax.make_array_from_callback(
            (8, 8), NamedSharding(mesh, P("x", "y")), whole.__getitem__
        )
        y = jax.jit(lambda x: jnp.roll(x @ x, 1, 0) + jnp.arange(8))(x)
        for shard in y.addressable_shards:
            expected = np.roll(whole @ whole, 1, 0) + np.arange(8)
            np.testing.assert_array_equal(shard.data, expected[shard.index])

        @jax.shard_map(mesh=mesh, in_specs=P("x", "y"), out_specs=P("x", "y"))
        def swap(tile):
            return jax.lax.ppermute(tile, "x", [(0, 1), (1, 0)]) + jax.lax.axis_index("y")

        expected = np.roll(whole, 4, 0) + np.arange(8) // 4
        np.testing.assert_array_equal(gather(jax.jit(swap)(x)), expected)
    print("arrays agree")


def train(folder, steps, fatal_step=None):
    import flax.linen as nn
    import optax
    import orbax.checkpoint as ocp

    model = nn.Sequential([nn.Dense(64), nn.gelu, nn.LayerNorm(), nn.Dense(4)])
    optimizer = optax.adam(1e-2)
    mesh = Mesh(np.array(jax.devices()).reshape(2, 2), ("data", "model"))

    def start():
        params = model.init(jax.random.key(0), jnp.zeros((1, 16)))
        return params, optimizer.init(params)

    def split(leaf):
        return NamedSharding(mesh, P(*[None] * (leaf.ndim - 1), "model") if leaf.ndim else P())

    shardings = jax.tree.map(split, jax.eval_shape(start))

    @jax.jit(donate_argnums=0, out_shardings=(shardings, None))
    def step(state, inputs, labels):
        def loss(params):
            logits = model.apply(params, inputs)
            return optax.softmax_cross_entropy_with_integer_labels(logits, labels).mean()

        params, moments = state
        value, gradients = jax.value_and_grad(loss)(params)
        updates, moments = optimizer.update(gradients, moments)
        return (optax.apply_updates(params, updates), moments), value

    def own_part(whole):
        part = np.split(whole, jax.process_count())[jax.process_index()]
        return jax.make_array_from_process_local_data(NamedSharding(mesh, P("data")), part)

    state, first = jax.jit(start, out_shardings=shardings)(), 0
    with ocp.CheckpointManager(folder) as manager:
        if (saved := manager.latest_step()) is not None:
            state, first = manager.restore(saved, args=ocp.args.StandardRestore(state)), saved
        for number in range(first, steps):
            if number == fatal_step and jax.process_index() == jax.process_count() - 1:
                os.kill(os.getpid(), signal.SIGKILL)
            inputs = np.random.default_rng(number).standard_normal((64, 16), np.float32)
            state, value = step(state, own_part(inputs), own_part(inputs[:, :4].argmax(1)))
            if (number + 1) % 10 == 0:
                manager.save(number + 1, args=ocp.args.StandardSave(state))
                manager.wait_until_finished()
    if jax.process_index() == 0:
        print(f"from step {first} on {jax.devices()[0].platform}: loss {float(value):.6f}")


if "OMPI_COMM_WORLD_SIZE" in os.environ:
    jax.distributed.initialize(
        os.environ["COORDINATOR"], coordinator_bind_address=os.environ["COORDINATOR"]
    )
if sys.argv[1] == "arrays":
    check_arrays()
else:
    train(sys.argv[2], *map(int, sys.argv[3:]))
