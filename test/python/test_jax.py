"""JAX programs on Plait, beside JAX's CPU back end. PLAIT_NUM_DEVICES is 1 or 8."""

import contextlib
import importlib.util
import io
import os
import pickle
import socket
import subprocess
import sys
import tempfile
import threading
import unittest
from functools import partial, reduce
from pathlib import Path

os.environ["JAX_PLATFORMS"] = "plait"

import jax
import jax.numpy as jnp
import ml_dtypes
import numpy as np
from jax import lax
from jax.experimental import io_callback, serialize_executable
from jax.sharding import AxisType, Mesh, NamedSharding, PartitionSpec as P
from numpy.testing import assert_allclose, assert_array_equal

DEVICES = int(os.environ.get("PLAIT_NUM_DEVICES", "1"))
jax.config.update("jax_num_cpu_devices", DEVICES)


def normal(*shape, dtype=np.float32):
    rng = np.random.default_rng(shape)
    values = rng.standard_normal(shape)
    if np.issubdtype(dtype, np.complexfloating):
        values = values + 1j * rng.standard_normal(shape)
    return values.astype(dtype)


def mesh_on(platform, kind=AxisType.Auto, order=1):
    devices = np.array(jax.devices(platform)[::order]).reshape(min(DEVICES, 2), -1)
    return Mesh(devices, ("x", "y"), axis_types=(kind, kind))


def put(array, mesh, *spec):
    return jax.device_put(array, NamedSharding(mesh, P(*spec)))


class JaxTest(unittest.TestCase):
    def compare(self, program, tolerance=1e-5, **mesh_options):
        """Runs `program(mesh)` on both back ends, checks every shard, and returns both results."""
        results = []
        for platform in ("plait", "cpu"):
            with jax.default_device(jax.devices(platform)[0]):
                results.append(jax.tree.leaves(program(mesh_on(platform, **mesh_options))))
        for actual, expected in zip(*results, strict=True):
            self.assertEqual({device.platform for device in actual.devices()}, {"plait"})
            self.assertEqual((actual.dtype, actual.shape), (expected.dtype, expected.shape))
            for shard in actual.addressable_shards:
                wanted = np.asarray(expected)[shard.index]
                if jnp.issubdtype(actual.dtype, jnp.inexact):
                    assert_allclose(shard.data, wanted, rtol=tolerance, atol=tolerance)
                else:
                    assert_array_equal(shard.data, wanted)
        return results


class Transforms(JaxTest):
    def test_jit_grad_and_vmap(self):
        def loss(w, x):
            return jax.nn.logsumexp(jnp.tanh(x @ w))

        per_row = jax.jit(jax.vmap(jax.value_and_grad(loss), (None, 0)))
        self.compare(lambda mesh: per_row(normal(6, 4), put(normal(8, 6), mesh, ("x", "y"))))

    def test_complex_products_in_any_order_of_dimensions(self):
        rng = np.random.default_rng(0)
        for spec in ("mk,kn->mn", "km,nk->mn", "mbk,knb->bmn", "jmk,knj->mn", "k,kn->n", "m,n->mn"):
            for sizes in ((40, 30, 9), (9, 30, 40), (5, 200, 3)):
                size = dict(zip("mknbj", (*sizes, 3, 2), strict=True))
                shapes = ([size[c] for c in term] for term in spec.split("->")[0].split(","))
                x, y = (
                    rng.integers(-9, 9, (*s, 2)).astype("f4").view("c8")[..., 0] for s in shapes
                )
                assert_array_equal(jnp.einsum(spec, x, y), np.einsum(spec, x, y))

    def test_op_by_op(self):
        self.compare(lambda _: jnp.sort(jnp.arange(7.0).at[2].set(9) * 2)[::-1].cumsum())

    def test_control_flow(self):
        @jax.jit
        def run(x, layers):
            x, sums = lax.scan(lambda x, w: (jnp.tanh(x @ w), x.sum()), x, layers)
            grown = lax.while_loop(lambda y: jnp.abs(y).max() < 10, lambda y: 2 * y, x)
            return sums, lax.cond(sums[0] > 0, jnp.sin, jnp.cos, grown)

        self.compare(lambda mesh: run(put(normal(8, 4), mesh, "y"), normal(3, 4, 4)), 1e-4)

    def test_random(self):
        def draw(mesh):
            def sample(key):
                a, b, c = jax.random.split(key, 3)
                bits = jax.random.bits(a, (8, 5))
                return bits, jax.random.normal(b, (8, 3)), jax.random.permutation(c, 16)

            return jax.jit(sample, out_shardings=NamedSharding(mesh, P("y")))(jax.random.key(7))

        self.compare(draw)

    def test_rng_uniform_draws_anew_but_alike_on_replicas(self):
        mesh = mesh_on("plait")
        draw = partial(lax.rng_uniform, 0.0, 1.0, (8,))
        whole = jax.jit(draw, out_shardings=NamedSharding(mesh, P()))
        first = whole()
        self.assertFalse(np.array_equal(first, whole()))
        for shard in first.addressable_shards:
            assert_array_equal(shard.data, first)

        by_shard = jax.shard_map(draw, mesh=mesh, in_specs=(), out_specs=P(("x", "y")))
        rows = jax.jit(lambda: lax.map(lambda _: by_shard(), jnp.arange(3)))()
        self.assertEqual(len(np.unique(np.reshape(rows, (-1, 8)), axis=0)), 3 * DEVICES)

    def test_nothing_is_contracted_across_a_barrier(self):
        a = np.full(8, 1 + 2**-12, np.float32)
        run = jax.jit(lambda a, b: lax.optimization_barrier(a * a) - b)
        assert_array_equal(run(a, a * a), 0)

    def test_checkpoints_save_memory_and_keep_the_gradient(self):
        def layer(x, w):
            return x + jnp.tanh(x @ w) @ w.T

        def gradient(layer):
            return jax.jit(jax.grad(lambda ws, x: reduce(layer, ws, x).mean()))

        arguments = [normal(4, 256) / 16] * 8, put(normal(512, 4), mesh_on("plait"), "y")
        plain, saving = (
            gradient(f).lower(*arguments).compile() for f in (layer, jax.checkpoint(layer))
        )
        self.assertLess(
            *(
                share * program.memory_analysis().temp_size_in_bytes
                for share, program in ((2, saving), (1, plain))
            )
        )
        assert_allclose(saving(*arguments), plain(*arguments), atol=1e-6)

    def test_a_scatter_drops_a_window_that_is_partly_out_of_bounds(self):
        numbers = lax.ScatterDimensionNumbers((1, 2), (), (0, 1))
        add = jax.jit(partial(lax.scatter_add, dimension_numbers=numbers, mode="drop"))
        starts = np.int32([[0, 0], [-1, 2], [5, 4], [6, 0], [3, 5], [2, -1], [9, 9]])
        self.compare(lambda mesh: add(put(normal(8, 6), mesh, "y"), starts, normal(7, 3, 2)))

    def test_functions_whose_lowering_changes_between_releases(self):
        functions = jnp.exp2, jnp.log2, jnp.arcsinh, lax.erf_inv, lax.lgamma, lax.erfc, jnp.i0
        run = jax.jit(lambda x: [function(x) for function in functions])
        self.compare(lambda _: run(np.linspace(0.1, 0.9, 5)))

    def test_approximate_top_k_is_exact(self):
        self.compare(lambda _: [f(normal(3, 40), 4) for f in (lax.approx_max_k, lax.approx_min_k)])


class Meshes(JaxTest):
    def test_automatic_meshes_choose_and_report_shardings(self):
        def run(mesh):
            a, b = put(normal(8, 16), mesh, "x", "y"), put(normal(16, 4), mesh, "y")
            return jax.jit(lambda a, b: (a @ b, a.T + 1, a[:7].sum()))(a, b)

        for order in (1, -1):
            for actual, expected in zip(*self.compare(run, order=order), strict=True):
                self.assertEqual(actual.sharding.spec, expected.sharding.spec)

    def test_an_unplaced_argument_meets_a_split_one(self):
        multiply = jax.jit(lambda a, b: (a * b).sum(1))
        self.compare(lambda mesh: multiply(normal(8, 4), put(normal(8, 4), mesh, ("y", "x"))))

    def test_shardings_that_disagree_are_resolved(self):
        def run(mesh):
            def body(_, total):
                lax.with_sharding_constraint(total, NamedSharding(mesh, P("y")))
                return total + 1

            def program(a, b):
                lax.with_sharding_constraint(a, NamedSharding(mesh, P("y")))
                # JAX 0.12 has no way to make a sharding group.
                if importlib.util.find_spec("jax.experimental.shard_alike"):
                    from jax.experimental.shard_alike import shard_alike

                    a, b = shard_alike(a, b)
                return lax.fori_loop(0, 3, body, a), b * 2

            return jax.jit(program)(put(normal(8), mesh, "x"), put(-normal(8), mesh, "y"))

        self.compare(run)

    def test_explicit_meshes(self):
        def run(mesh):
            with jax.set_mesh(mesh):
                a, b = put(normal(8, 16), mesh, "x", "y"), put(normal(16, 4), mesh, "y")
                product = jnp.einsum("ij,jk->ik", a, b, out_sharding=P("x", None))
                return product, jax.reshard(jnp.sin(a), P("y", "x"))

        self.compare(run, kind=AxisType.Explicit)

    def test_unreduced_results_cross_between_programs(self):
        def run(mesh):
            with jax.set_mesh(mesh):
                a, b = put(normal(8, 16), mesh, "x", "y"), put(normal(16, 4), mesh, "y")
                terms = jnp.einsum("ij,jk->ik", a, b, out_sharding=P("x", None, unreduced={"y"}))
                return jax.reshard(terms, P())

        self.compare(run, kind=AxisType.Explicit)

    def test_shard_map(self):
        def body(x):
            size = lax.axis_size("y")
            moved = lax.ppermute(x, "y", [(i, (i + 1) % size) for i in range(size)])
            crossed = lax.all_to_all(moved + lax.axis_index("x"), "y", 0, 1, tiled=True)
            gathered = lax.all_gather(crossed, "x", tiled=True)
            return lax.psum_scatter(gathered, "x", tiled=True) * lax.pmax(x.sum(), ("x", "y"))

        spec = P("x", "y")
        self.compare(
            lambda mesh: jax.jit(jax.shard_map(body, mesh=mesh, in_specs=spec, out_specs=spec))(
                normal(16, 8)
            )
        )

    def test_pmap(self):
        def run(mesh):
            share = jax.pmap(
                lambda x: x / lax.psum(x * x, "i"), "i", devices=list(mesh.devices.flat)
            )
            return share(share(normal(DEVICES, 5)))

        self.compare(run)

    def test_arrays_move_between_shardings_and_devices(self):
        def run(mesh):
            split = jnp.negative(put(normal(8, 8), mesh, "x", "y"))
            alone = jax.device_put(split, mesh.devices.flat[-1])
            return put(split, mesh, "y"), alone + 1, split.addressable_data(DEVICES - 1) * 2

        self.compare(run)


class Arrays(JaxTest):
    def test_devices(self):
        self.assertEqual([d.platform for d in jax.devices()], ["plait"] * DEVICES)

    def test_a_forked_child_runs_old_programs_and_is_refused_new_ones(self):
        script = """
import os, signal, jax, numpy as np
double, x = jax.jit(lambda x: x * 2), np.ones(2, "f4")
double(x).block_until_ready()
if os.fork() == 0:
    signal.alarm(100)
    print(np.asarray(double(x)), flush=True)
    try:
        jax.jit(lambda x: x * 3)(x)
    except RuntimeError as error:
        print("spawn" in str(error), flush=True)
    os._exit(0)
os.wait()
"""
        run = subprocess.run([sys.executable, "-c", script], capture_output=True, text=True)
        self.assertEqual(run.stdout, "[2. 2.]\nTrue\n", run.stderr)

    def test_the_cpu_stays_the_default(self):
        script = "import jax; print(jax.default_backend(), len(jax.devices('plait')))"
        run = subprocess.run(
            [sys.executable, "-c", script],
            env={**os.environ, "JAX_PLATFORMS": ""},
            capture_output=True,
            text=True,
            check=True,
        )
        self.assertEqual(run.stdout, f"cpu {DEVICES}\n")
        self.assertNotIn("plait", run.stderr)

    def test_programs_that_do_not_ask_for_plait_are_left_alone(self):
        with socket.socket() as probe:
            probe.bind(("127.0.0.1", 0))
            address = f"127.0.0.1:{probe.getsockname()[1]}"
        script = f"""
import sys, jax
jax.distributed.initialize("{address}", 2, int(sys.argv[1]), coordinator_bind_address="{address}",
                           cluster_detection_method="deactivate", initialization_timeout=100)
assert (jax.default_backend(), jax.process_count()) == ("cpu", 2)
"""
        environment = {**os.environ, "JAX_PLATFORMS": "", "PLAIT_NUM_THREADS": "unreadable"}
        ranks = [subprocess.Popen([sys.executable, "-c", script, i], env=environment) for i in "01"]
        self.assertEqual([rank.wait(200) for rank in ranks], [0, 0])

    def test_all_devices_stay_in_a_process_that_a_launcher_started(self):
        script = """
import jax
sum_up = jax.pmap(lambda x: jax.lax.psum(x, "i"), "i")
print(sum_up(jax.numpy.ones(jax.device_count(), int))[0])
"""
        environment = {**os.environ, "PMI_RANK": "1", "PMI_SIZE": "2"}
        output = subprocess.check_output([sys.executable, "-c", script], env=environment, text=True)
        self.assertEqual(output, f"{DEVICES}\n")

    def test_strides(self):
        a = normal(4, 6)
        for view in (a.T, a[::-1, ::2], np.broadcast_to(a[0], (3, 6)), a[:0], a[1, 2]):
            assert_array_equal(jax.device_put(view), view)

    def test_arrays_and_programs_report_row_major_layouts(self):
        x = jnp.ones((2, 3, 4))
        self.assertEqual(x.format.layout.major_to_minor, (0, 1, 2))
        program = jax.jit(lambda x: x[0].T).lower(x).compile()
        self.assertEqual(program.output_formats.layout.major_to_minor, (0, 1))

    def test_element_types(self):
        narrow = (ml_dtypes.bfloat16, ml_dtypes.float8_e4m3fn, ml_dtypes.int4)
        for dtype in (*narrow, bool, np.int8, np.uint16, np.float16, np.complex64):
            values = np.array([-2, 0, 1, 3]).astype(dtype)
            assert_array_equal(jax.jit(lambda x: x[::-1])(values), values[::-1], strict=True)

    def test_memory_kinds(self):
        on_host = NamedSharding(mesh_on("plait"), P("x"), memory_kind="pinned_host")
        result = jax.jit(lambda x: x + 1, out_shardings=on_host)(jax.device_put(normal(4), on_host))
        self.assertEqual(result.sharding, on_host)
        assert_array_equal(result, normal(4) + 1)

    def test_memory_statistics(self):
        device = jax.devices()[-1]
        array = jax.device_put(normal(1000), device)
        before = device.memory_stats()
        array.delete()
        self.assertEqual(before["bytes_in_use"] - device.memory_stats()["bytes_in_use"], 4000)
        self.assertGreaterEqual(device.memory_stats()["peak_bytes_in_use"], before["bytes_in_use"])


class Donation(JaxTest):
    def test_a_result_takes_the_memory_of_a_donor(self):
        def address(array):
            return array.addressable_data(0).unsafe_buffer_pointer()

        step = jax.jit(lambda x: x + 1, donate_argnums=0)
        x = step(put(normal(8, 32), mesh_on("plait"), "x", "y"))
        before, y = address(x), step(x)
        self.assertTrue(x.is_deleted())
        self.assertEqual(address(y), before)
        assert_allclose(y, normal(8, 32) + 1 + 1)

    def test_other_readers_keep_the_old_values(self):
        x = jnp.asarray(normal(16))
        copy = jax.device_put(x, jax.devices()[-1], may_alias=False)
        doubled = x * 2
        assert_array_equal(jax.jit(jnp.negative, donate_argnums=0)(x), -normal(16))
        assert_array_equal(copy, normal(16))
        assert_array_equal(doubled, normal(16) * 2)

    def test_one_array_as_donor_and_operand(self):
        x = jnp.asarray(normal(8, 8))
        result = jax.jit(lambda a, b: a + b.T, donate_argnums=0)(x, x)
        assert_array_equal(result, normal(8, 8) + normal(8, 8).T)


class Executables(JaxTest):
    def test_a_long_run_does_not_hold_up_its_caller(self):
        # It would take years, and exiting cancels it.
        script = """
import jax
spin = lambda x: jax.lax.while_loop(lambda x: x > 0, lambda x: x + 1e-9, x)
print((jax.jit(spin)(1.0) + 1).is_ready())
"""
        output = subprocess.check_output([sys.executable, "-c", script], text=True, timeout=100)
        self.assertEqual(output, "False\n")

    def test_deep_queues_from_several_threads(self):
        step = jax.jit(lambda x: x + x.sum(0) * 0 + 1, donate_argnums=0)
        totals = []

        def work():
            x = put(np.zeros((8, 8), np.float32), mesh_on("plait"), "y")
            for _ in range(200):
                x = step(x)
            totals.append(np.asarray(x))

        threads = [threading.Thread(target=work) for _ in range(4)]
        for thread in threads:
            thread.start()
        for thread in threads:
            thread.join()
        assert_array_equal(totals, np.full((4, 8, 8), 200))

    def test_serialization_and_statistics(self):
        x = put(normal(8, 8), mesh_on("plait"), "x")
        compiled = jax.jit(lambda x: jnp.tanh(x) @ np.ones((8, 4), np.float32)).lower(x).compile()
        self.assertEqual(compiled.memory_analysis().argument_size_in_bytes, 256 // min(DEVICES, 2))
        self.assertIn("plait.unary tanh", compiled.as_text())
        payload, *trees = pickle.loads(pickle.dumps(serialize_executable.serialize(compiled)))
        assert_array_equal(
            serialize_executable.deserialize_and_load(payload, *trees)(x), compiled(x)
        )
        with self.assertRaisesRegex(Exception, "damaged; compile the program again"):
            serialize_executable.deserialize_and_load(payload.replace(b"tanh_v", b"sinh_v"), *trees)

    def test_compiler_options(self):
        x = put(normal(16, 16), mesh_on("plait"), None, "y")
        with tempfile.TemporaryDirectory() as folder:
            page = Path(folder, "why.html")
            options = {"plait_max_autotune": True, "plait_autotune_seconds": 0.5}
            square = jax.jit(
                lambda x: x @ x, compiler_options={**options, "plait_explain": str(page)}
            )
            assert_allclose(square(x), normal(16, 16) @ normal(16, 16), atol=1e-5)
            self.assertIn("test_jax.py", page.read_text())
        for options, message in (
            ({"plait_autotune": True}, "its options are plait_max_autotune"),
            ({"plait_strict": 2}, "plait_strict must be a boolean"),
        ):
            with self.assertRaisesRegex(Exception, message):
                jax.jit(jnp.sin, compiler_options=options)(x)

    def test_automatic_sharding_fits_a_limit(self):
        def layer(x, up, down):
            return jnp.tanh(x @ up) @ down

        arguments = normal(8, 256), normal(256, 1024) / 16, normal(1024, 256) / 32
        limit = 2**23 // DEVICES
        with jax.set_mesh(mesh_on("plait")):
            options = {"plait_auto_shard": True, "plait_memory_limit": limit}
            compiled = jax.jit(layer, compiler_options=options).lower(*arguments).compile()
            assert_allclose(compiled(*arguments), layer(*arguments), atol=1e-4)
            self.assertLess(compiled.memory_analysis().argument_size_in_bytes, limit)
            for options, message in (
                ({"plait_auto_shard": True, "plait_memory_limit": "1KiB"}, "memory limit of 1024"),
                ({"plait_auto_shard": "x=3"}, "plait_auto_shard names 3 devices"),
            ):
                with self.assertRaisesRegex(Exception, message):
                    jax.jit(layer, compiler_options=options)(*arguments)

    def test_an_unknown_call_is_refused_at_its_line(self):
        call = jax.ffi.ffi_call("elsewhere", jax.ShapeDtypeStruct((2,), np.float32))
        with self.assertRaisesRegex(Exception, r"test_jax.py:\d+.*@elsewhere is not supported"):
            jax.jit(lambda x: call(x))(normal(2))


class LinearAlgebra(JaxTest):
    def test_qr_and_solve(self):
        def run(a, b):
            return (
                *jnp.linalg.qr(a),
                *jnp.linalg.qr(a.mT, "complete"),
                jnp.linalg.solve(a.mT @ a, b),
            )

        for dtype in (np.float32, np.complex64):
            a, b = normal(8, 6, 3, dtype=dtype), normal(8, 3, 2, dtype=dtype)
            self.compare(lambda mesh, a=a, b=b: jax.jit(run)(put(a, mesh, "y"), b), 1e-4)

    def test_tridiagonal_solve_pivots(self):
        solve = jax.jit(lax.linalg.tridiagonal_solve)
        for dtype, n in ((np.float64, 1), (np.float64, 6), (np.complex128, 6)):
            lower, main, upper = normal(3, 8, n, dtype=dtype)
            main[0], main[1, ::2], main[2, 0] = 0, 1e-20, 0
            # The last system is singular.
            lower[7], main[7] = 0, 0
            b = normal(8, n, 2, dtype=dtype)
            with jax.enable_x64():
                bands = lower, main, upper
                self.compare(lambda mesh, a=bands, b=b: solve(*a, put(b, mesh, "y")), 1e-9)

    def test_gradients_nans_and_empty_matrices(self):
        def run(a):
            by_norm = jax.grad(lambda a: jnp.linalg.norm(a, "nuc") + jnp.linalg.eigvalsh(a)[0])(a)
            broken = a.at[1, 0].set(jnp.nan)
            empty = jnp.linalg.svd(a[:0])[1:], jnp.linalg.eigh(a[:0, :0])
            return by_norm, jnp.linalg.eigvalsh(broken), jnp.linalg.svdvals(broken), empty

        self.compare(lambda _: jax.jit(run)(normal(5, 5)), 1e-4)


class Callbacks(JaxTest):
    def test_pure_callback(self):
        def run(x):
            types = [jax.ShapeDtypeStruct(x.shape, t) for t in (np.complex64, bool, np.float32)]
            return jax.pure_callback(lambda x: (x * 1j, x > 0, -0 * x[::-1]), types, x + 1)

        self.compare(lambda mesh: jax.jit(run)(put(normal(8, 3), mesh, "y")))

    def test_print_runs_once_and_in_order(self):
        @jax.jit
        def count(x):
            def body(i, x):
                jax.debug.print("{} {}", i, x.sum(), ordered=DEVICES == 1)
                return x + 1

            return lax.fori_loop(0, 3, body, x)

        with contextlib.redirect_stdout(io.StringIO()) as printed:
            for _ in range(2):
                count(put(np.zeros(8, np.int32), mesh_on("plait"), "y"))
            jax.effects_barrier()
        self.assertEqual(printed.getvalue(), "0 0\n1 8\n2 16\n" * 2)

    def test_equal_effects_are_neither_merged_nor_dropped(self):
        calls = []

        def take():
            calls.append(None)
            return np.int32(len(calls))

        draw = partial(io_callback, take, jax.ShapeDtypeStruct((), np.int32), ordered=True)
        run = jax.jit(lambda x: (draw(), draw(), x + 10 * draw() + draw())[2])
        assert_array_equal(run(put(np.zeros(8, np.int32), mesh_on("plait"), "y")), [34] * 8)
        self.assertEqual(len(calls), 4)

    def test_each_device_of_a_shard_map_calls(self):
        seen, spec = [], P(("x", "y"))

        @partial(jax.shard_map, mesh=mesh_on("plait"), in_specs=spec, out_specs=spec)
        def run(x):
            jax.debug.callback(lambda x: seen.append(int(x[0])), x)
            return x

        jax.jit(run)(np.arange(DEVICES))
        jax.effects_barrier()
        self.assertEqual(sorted(seen), list(range(DEVICES)))

    def test_a_callback_may_use_plait(self):
        def inner(x):
            return np.asarray(jnp.cos(jax.device_put(x, jax.devices()[0])))

        assert_allclose(jax.pure_callback(inner, normal(3), normal(3)), np.cos(normal(3)), 1e-6)

    def test_errors_reach_the_caller_and_the_next_program_runs(self):
        for function, message in (
            (lambda x: 1 // 0, "ZeroDivisionError"),
            (lambda x: x[:1], r"must be float32\[8\], but is float32\[1\]"),
        ):
            run = jax.jit(partial(jax.pure_callback, function, normal(8)))
            with (
                contextlib.redirect_stderr(io.StringIO()),
                self.assertRaisesRegex(Exception, message),
            ):
                run(put(normal(8), mesh_on("plait"), "y")).block_until_ready()
        self.assertEqual(jnp.ones(3).sum(), 3)
