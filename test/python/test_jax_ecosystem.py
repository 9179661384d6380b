"""What scripts expect of JAX's CPU back end, and Plait's profiles, under JAX on 8 devices."""

import gzip
import json
import os
import subprocess
import sys
import tempfile
import unittest
import warnings
from pathlib import Path

os.environ["JAX_PLATFORMS"] = "plait"

import jax
import jax.numpy as jnp
import numpy as np
from jax import lax
from jax._src.lax import linalg
from jax.experimental.sparse.linalg import spsolve
from jax.sharding import PartitionSpec as P
from numpy.testing import assert_allclose, assert_array_equal
from test_jax import mesh_on, normal, put


def run_script(script, **variables):
    environment = {k: v for k, v in os.environ.items() if k != "PLAIT_NUM_DEVICES"} | variables
    command = [sys.executable, "-c", f"import jax, os\n{script}"]
    return subprocess.run(command, env=environment, capture_output=True, text=True, timeout=30)


def iterate(x):
    def step(_, x):
        y = x @ x  # The costliest line.
        return y / jnp.abs(y).max()

    return lax.fori_loop(0, 50, step, x)


class Ecosystem(unittest.TestCase):
    def test_the_device_count_follows_the_cpu_settings(self):
        flags = {"XLA_FLAGS": "--xla_force_host_platform_device_count=3"}
        count, setting = (
            "print(jax.device_count())",
            "jax.config.update('jax_num_cpu_devices', 5)\n",
        )
        self.assertEqual(run_script(count, **flags).stdout, "3\n")
        self.assertEqual(run_script(setting + count, **flags).stdout, "5\n")
        self.assertEqual(run_script(setting + count, PLAIT_NUM_DEVICES="2").stdout, "2\n")

    def test_arrays_leave_without_a_copy_and_outlive_donation(self):
        x = jnp.arange(1000.0)
        views = np.asarray(x), np.from_dlpack(x)
        self.assertEqual({view.ctypes.data for view in views}, {x.unsafe_buffer_pointer()})
        assert_array_equal(jax.jit(jnp.negative, donate_argnums=0)(x), -np.arange(1000))
        del x
        assert_array_equal(views, [np.arange(1000)] * 2)

    def test_inspecting_shardings(self):
        seen = []

        def run(x):
            def step(_, y):
                jax.debug.inspect_array_sharding(y, callback=seen.append)
                return y + 1

            jax.debug.inspect_array_sharding(x * 1j, callback=seen.append)
            return lax.fori_loop(0, 100, step, x.T)

        x = put(normal(8, 8), mesh_on("plait"), "x", "y")
        assert_allclose(jax.jit(run)(x), x.T + 100, rtol=1e-5)
        self.assertEqual([sharding.spec for sharding in seen], [P("x", "y"), P("y", "x")])

    def test_the_text_is_the_partitioned_program(self):
        x = put(normal(8, 8), mesh_on("plait"), None, "y")
        text = jax.jit(lambda x: x @ x.T).lower(x).compile().as_text()
        self.assertRegex(text, r"plait.dot .*tensor<8x2xf32>.*\n.*plait.all_reduce")

    def test_decompositions_can_be_exported(self):
        a = normal(4, 3)
        exported = jax.export.export(jax.jit(jnp.linalg.pinv))(a)
        assert_allclose(exported.call(a), np.linalg.pinv(a), atol=1e-5)

    def test_what_only_the_cpu_has_runs_there_with_one_warning(self):
        system = jnp.array([2.0, 4.0]), jnp.array([0, 1]), jnp.array([0, 1, 2])
        with warnings.catch_warnings(record=True) as caught:
            warnings.simplefilter("always")
            assert_allclose(spsolve(*system, jnp.ones(2)), [0.5, 0.25])
            assert_allclose(jax.jit(lambda b: spsolve(*system, 2 * b))(jnp.ones(2)), [1, 0.5])
        self.assertEqual([str(w.message).split(",")[0] for w in caught], ["Plait lacks spsolve"])

    @unittest.skipUnless(hasattr(lax, "fma"), "this release of JAX has no fma")
    def test_fma_rounds_once(self):
        x = np.float32(1 + 2**-12)
        with self.assertWarnsRegex(RuntimeWarning, "fma"):
            self.assertEqual(jax.jit(lax.fma)(x, x, np.float32(-1)), 2**-11 + 2**-24)

    def test_an_ffi_target_of_the_cpu_runs_there(self):
        target = linalg.lapack.prepare_lapack_call("getrf_ffi", np.dtype("f4"))
        types = [jax.ShapeDtypeStruct(*t) for t in (((1, 1), "f4"), ((1,), "i4"), ((), "i4"))]
        with self.assertWarnsRegex(RuntimeWarning, target):
            results = jax.jit(jax.ffi.ffi_call(target, types))(jnp.full((1, 1), 3.0))
        self.assertEqual([x.item() for x in results], [3, 1, 0])

    def test_callbacks_with_several_results_or_none_in_a_shard_map(self):
        mesh, seen = mesh_on("plait"), []

        def run(x):
            jax.experimental.io_callback(seen.append, None, x)
            jax.pure_callback(lambda x: (), (), x)
            return jax.pure_callback(lambda x: (x + 1, x[:0], x * 2), (x, x[:0], x), x)[::2]

        spec = P(("x", "y"))
        results = jax.shard_map(run, mesh=mesh, in_specs=spec, out_specs=spec)(jnp.arange(8.0))
        assert_array_equal(results, [np.arange(8) + 1, np.arange(8) * 2])
        self.assertEqual(sorted(x.item() for x in seen), list(range(8)))

    def test_a_missing_lapack_is_named(self):
        script = "print(jax.numpy.linalg.eigh(jax.numpy.eye(3)))"
        error = run_script(script, PLAIT_LAPACK="/nowhere/liblapack.so").stderr
        self.assertRegex(error, "eigh: this needs LAPACK, .*/nowhere/liblapack.so")

    def test_an_interrupt_ends_a_run_that_would_not(self):
        script = """import signal, threading, time
spin = jax.jit(lambda x: jax.lax.while_loop(lambda x: x > 0, lambda x: x * 3 % 7, x))
def interrupted(wait):
    threading.Timer(0.3, os.kill, (os.getpid(), signal.SIGINT)).start()
    try:
        try:
            wait().block_until_ready()
        except jax.errors.JaxRuntimeError:
            time.sleep(9)
    except KeyboardInterrupt:
        print("stopped")
interrupted(lambda: spin(1))
print(spin(0))
# After a short run, the next is on the caller's thread.
interrupted(lambda: spin(1))
spin = jax.jit(lambda x: jax.lax.while_loop(lambda x: x > 0, lambda x: x * 5 % 7, x))
held = spin(1)
for _ in range(2):
    interrupted(lambda: held)
print(spin(0))"""
        self.assertEqual(run_script(script).stdout.split(), ["stopped", "0", *["stopped"] * 3, "0"])


class Profiles(unittest.TestCase):
    def test_the_option_shows_the_kernels_of_a_loop_by_their_lines(self):
        with tempfile.TemporaryDirectory() as folder:
            table = Path(folder, "profile.txt")
            run = jax.jit(iterate, compiler_options={"plait_profile": str(table)})
            assert_array_equal(run(normal(200, 200)), iterate(normal(200, 200)))
            line = iterate.__code__.co_firstlineno + 2
            self.assertRegex(table.read_text(), rf"\ndot_\d+ +50 .*ecosystem.py:{line}:")

    def test_the_profiler_of_jax_shows_kernels(self):
        with tempfile.TemporaryDirectory() as folder:
            with jax.profiler.trace(folder):
                jax.jit(lambda x: x @ x)(normal(64, 64)).block_until_ready()
            trace = json.loads(
                gzip.decompress(next(Path(folder).rglob("*.trace.json.gz")).read_bytes())
            )
        kernels = [e for e in trace["traceEvents"] if e.get("name", "").startswith("dot_")]
        self.assertTrue(any("ecosystem.py" in e.get("args", {}).get("source", "") for e in kernels))

    def test_perf_is_told_the_names_of_kernels(self):
        script = "jax.numpy.tanh(jax.numpy.ones(9)).block_until_ready(); print(os.getpid())"
        names = Path(f"/tmp/perf-{int(run_script(script, PLAIT_PERF_MAP='1').stdout)}.map")
        self.addCleanup(names.unlink)
        self.assertRegex(names.read_text(), r"(?m)^[0-9a-f]+ [0-9a-f]+ plait::unary")
