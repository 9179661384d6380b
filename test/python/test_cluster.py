"""Jobs of several ranks, on loopback."""

import json
import os
import re
import signal
import subprocess
import sys
import tempfile
import time
import unittest
from pathlib import Path

import numpy as np
from launch import mpirun, output_of, python, run

import plait as pl

HERE, TOOLS = Path(__file__).parent, Path(os.environ["PLAIT_TOOLS"])
TRAIN = [sys.executable, HERE.parents[1] / "examples" / "train_transformer.py"]
IMPATIENT = {**os.environ, "PLAIT_RANK_TIMEOUT": "3"}

# Device 3 alone fails the check, before a collective that the others go on to.
FAILING = """
sdy.mesh @mesh = <["x"=4]>
func.func @main() -> tensor<4xui32> {
  %0 = sdy.manual_computation() in_shardings=[] out_shardings=[<@mesh, [{}]>] manual_axes={"x"} () {
    %id = stablehlo.partition_id : tensor<ui32>
    %two = stablehlo.constant dense<2> : tensor<ui32>
    %capped = stablehlo.minimum %id, %two : tensor<ui32>
    stablehlo.custom_call @check.expect_eq(%id, %capped) {has_side_effect = true}
        : (tensor<ui32>, tensor<ui32>) -> ()
    %one = stablehlo.reshape %id : (tensor<ui32>) -> tensor<1xui32>
    %all = "stablehlo.all_gather"(%one) {all_gather_dim = 0 : i64,
        replica_groups = dense<[[0, 1, 2, 3]]> : tensor<1x4xi64>, use_global_device_ids,
        channel_handle = #stablehlo.channel_handle<handle = 1, type = 1>}
        : (tensor<1xui32>) -> tensor<4xui32>
    sdy.return %all : tensor<4xui32>
  } : () -> tensor<4xui32>
  return %0 : tensor<4xui32>
}
"""

# Each device goes round a loop with a collective as often as its number says.
PARTING = """
sdy.mesh @mesh = <["x"=2]>
func.func @main() -> tensor<ui32> {
  %0 = sdy.manual_computation() in_shardings=[] out_shardings=[<@mesh, []>] manual_axes={"x"} () {
    %id = stablehlo.partition_id : tensor<ui32>
    %zero = stablehlo.constant dense<0> : tensor<ui32>
    %end = stablehlo.while(%i = %zero) : tensor<ui32> cond {
      %more = stablehlo.compare LT, %i, %id : (tensor<ui32>, tensor<ui32>) -> tensor<i1>
      stablehlo.return %more : tensor<i1>
    } do {
      %next = "stablehlo.collective_permute"(%i) {
          source_target_pairs = dense<[[0, 1]]> : tensor<1x2xi64>,
          channel_handle = #stablehlo.channel_handle<handle = 1, type = 1>}
          : (tensor<ui32>) -> tensor<ui32>
      stablehlo.return %next : tensor<ui32>
    }
    sdy.return %end : tensor<ui32>
  } : () -> tensor<ui32>
  return %0 : tensor<ui32>
}
"""

# The check fails unless both devices draw the same numbers.
DRAWING = """
sdy.mesh @mesh = <["x"=2]>
!row = tensor<4xf32>
func.func @main() {
  %zero = stablehlo.constant dense<0.0> : tensor<f32>
  %one = stablehlo.constant dense<1.0> : tensor<f32>
  %shape = stablehlo.constant dense<4> : tensor<1xi64>
  %x = stablehlo.rng %zero, %one, %shape, distribution = UNIFORM
      : (tensor<f32>, tensor<f32>, tensor<1xi64>) -> !row
  %whole = sdy.sharding_constraint %x <@mesh, [{}]> : !row
  %split = sdy.sharding_constraint %whole <@mesh, [{"x"}]> : !row
  %held = stablehlo.optimization_barrier %split : !row
  stablehlo.custom_call @check.expect_eq(%held, %whole) : (!row, !row) -> ()
  return
}
"""
SUM = 'print(pl.mark_sharding(pl.tensor([1, 2]), pl.Mesh((2,), ("x",)), ("x",)).sum().item())'


def last_loss(output):
    return float(re.findall(r"loss (\S+)", output)[-1])


def is_alive(process):
    try:
        return Path(f"/proc/{process}/stat").read_text().rpartition(")")[2].split()[0] != "Z"
    except OSError:
        return False


def children_of(process):
    lists = Path(f"/proc/{process}/task").glob("*/children")
    return [int(child) for path in lists for child in path.read_text().split()]


class Cluster(unittest.TestCase):
    def setUp(self):
        self.folder = Path(self.enterContext(tempfile.TemporaryDirectory()))

    def assert_fails(self, result, pattern):
        self.assertNotEqual(result.returncode, 0, result.stderr)
        self.assertRegex(result.stderr, pattern)

    def test_the_library_on_every_rank(self):
        for ranks, transport in [(3, "vader"), (4, "tcp")]:
            output_of(
                *mpirun(ranks, transport), sys.executable, HERE / "cluster_job.py", self.folder
            )

    def test_plait_run_speaks_with_one_voice(self):
        mesh, random = pl.Mesh((2, 2), ("x", "y")), np.random.default_rng(0)
        a, b = random.integers(9, size=(2, 35, 35)).astype("f4")
        x, y = (pl.mark_sharding(pl.tensor(m), mesh, ("x", "y")) for m in (a, b))
        graph, inputs, outputs = (self.folder / name for name in ("g.mlir", "in.npz", "out.npz"))
        np.savez(inputs, *pl.export_graph(graph, x @ y.T))
        command = [TOOLS / "plait-run", graph, f"--inputs={inputs}", f"--outputs={outputs}"]
        figures = json.loads(output_of(*mpirun(2), *command, "--json", "--benchmark", "--verify"))
        self.assertEqual(figures["devices"], 4)
        np.testing.assert_array_equal(np.load(outputs)["arr_0"], a @ b.T)

    def test_a_rank_reads_only_its_own_part_of_the_inputs(self):
        size, graph = 64 << 20, self.folder / "g.mlir"
        values = np.arange(size, dtype=np.int32) % 7
        x = pl.mark_sharding(pl.tensor(values), pl.Mesh((4,), ("x",)), ("x",))
        pl.export_graph(graph, x.sum())
        np.save(self.folder / "in.npy", values)
        np.savez(self.folder / "in.npz", values)
        np.savez_compressed(self.folder / "packed.npz", values)
        measure = (
            "import resource, subprocess, sys; subprocess.run(sys.argv[1:], check=True);"
            "print('peak', resource.getrusage(resource.RUSAGE_CHILDREN).ru_maxrss * 1024)"
        )
        for name, is_mapped in [("in.npy", True), ("in.npz", True), ("packed.npz", False)]:
            command = [TOOLS / "plait-run", graph, f"--inputs={self.folder / name}"]
            output = output_of(*mpirun(4), sys.executable, "-c", measure, *command)
            self.assertIn(str(values.sum()), output)
            # A quarter of the file, and a copy of that, against all of it and that copy.
            peak = max(map(int, re.findall(r"peak (\d+)", output)))
            self.assertEqual(peak < values.nbytes * 1.2, is_mapped, (name, peak))

    def test_a_large_sum_overlaps_with_its_product(self):
        a, b = np.random.default_rng(0).integers(3, size=(2, 1024, 1024)).astype("f4")
        mesh, graph = pl.Mesh((2,), ("x",)), self.folder / "g.mlir"
        x, y = (
            pl.mark_sharding(pl.tensor(a), mesh, (None, "x")),
            pl.mark_sharding(pl.tensor(b), mesh, ("x", None)),
        )
        product = pl.mark_sharding(x @ y, mesh, (None, None))
        np.savez(self.folder / "in.npz", *pl.export_graph(graph, product))
        files = [f"--inputs={self.folder / 'in.npz'}", f"--outputs={self.folder / 'out.npy'}"]
        profile = output_of(*mpirun(2), TOOLS / "plait-run", graph, *files, "--profile")
        self.assertRegex(profile, r"all_reduce +4 ")
        np.testing.assert_array_equal(np.load(self.folder / "out.npy"), a @ b)

    def test_a_failure_on_one_device_reaches_the_other_ranks(self):
        (self.folder / "f.mlir").write_text(FAILING)
        # The shell keeps mpirun from ending the other rank before it has spoken.
        command = [
            "sh",
            "-c",
            '"$@"; echo status $?',
            "-",
            TOOLS / "plait-run",
            self.folder / "f.mlir",
        ]
        result = run(*mpirun(2), "--mca", "orte_allowed_exit_without_sync", 1, *command)
        self.assertEqual(result.stdout, "status 1\n" * 2)
        self.assertEqual(len(re.findall(r"f.mlir:8:5: device 3: check", result.stderr)), 2)
        self.assertIn("(on rank 1)", result.stderr)

    def test_ranks_that_leave_a_loop_at_different_times(self):
        (self.folder / "f.mlir").write_text(PARTING)
        result = run(*mpirun(2), TOOLS / "plait-run", self.folder / "f.mlir")
        self.assert_fails(result, "finished the run, but rank 1 has device 1 at the")

    def test_all_ranks_draw_with_one_seed(self):
        (self.folder / "f.mlir").write_text(DRAWING)
        output_of(*mpirun(2), TOOLS / "plait-run", self.folder / "f.mlir")

    def test_a_library_that_disagrees_with_the_launcher_is_refused(self):
        result = run(*mpirun(1), "env", "OMPI_COMM_WORLD_SIZE=2", *python(SUM))
        self.assert_fails(result, "as rank 0 of 2, but to MPI it is rank 0 of 1")

    def test_another_launcher_gives_ranks_but_cannot_spread_a_mesh(self):
        code = f"print(pl.process_index(), pl.process_count())\n{SUM}"
        for rank, count in [("PMI_RANK", "PMI_SIZE"), ("SLURM_PROCID", "SLURM_STEP_NUM_TASKS")]:
            result = run(*python(code), env={**os.environ, rank: "1", count: "2"})
            self.assertEqual(result.stdout, "1 2\n")
            self.assert_fails(result, "cannot reach the other ranks.* PLAIT_NO_MPI=1")

    def test_a_variable_that_cannot_be_read_is_an_error(self):
        for command in (
            python("pl.devices()"),
            python("pl.ones(2).sum().item()"),
            [TOOLS / "plait-run", "f.mlir"],
        ):
            result = run(*command, env={**os.environ, "PLAIT_NUM_DEVICES": "four"})
            self.assert_fails(result, 'PLAIT_NUM_DEVICES must be an integer .*, not "four"')

    def test_a_run_that_one_rank_refuses_fails_on_all(self):
        program = TOOLS.parent / "test" / "runtime_test"
        output = output_of(
            *mpirun(2), program, "--gtest_filter=*OneRankRefuses*", "--gtest_color=no"
        )
        self.assertEqual(output.count("[  PASSED  ] 1 test"), 2)

    def test_artifacts_must_share_their_constants_but_not_their_cpu(self):
        mesh = pl.Mesh((2,), ("x",))
        total = pl.mark_sharding(pl.ones((8,)), mesh, ("x",)).sum()
        pl.export_graph(self.folder / "a.mlir", total, arguments=[])
        text = (self.folder / "a.mlir").read_text()
        (self.folder / "b.mlir").write_text(text.replace("dense<1.0", "dense<2.0"))

        def run_beside(name, cpu):
            for rank, (source, target) in enumerate([("a", "host"), (name, cpu)]):
                command = [
                    TOOLS / "plait-compile",
                    self.folder / f"{source}.mlir",
                    f"--cpu={target}",
                ]
                output_of(*command, "-o", self.folder / f"{rank}.so")
            script = (
                f"exec {TOOLS}/plait-run-artifact {self.folder}/$OMPI_COMM_WORLD_RANK.so >/dev/null"
            )
            return run(*mpirun(2), "sh", "-c", script)

        self.assertEqual(run_beside("a", "portable").returncode, 0)
        self.assert_fails(run_beside("b", "host"), "out of step")

    def test_only_a_job_that_needs_mpi_loads_it(self):
        code = """
            x = pl.mark_sharding(pl.tensor([1, 2]), pl.Mesh((2,), ("x",)), ("x",))
            print(x.sum().item(), pl.process_count(), "libmpi" in open("/proc/self/maps").read())
        """
        self.assertEqual(output_of(*python(code)), "3 1 False\n")
        alone = output_of(*mpirun(2), *python(code), env={**os.environ, "PLAIT_NO_MPI": "1"})
        self.assertEqual(sorted(alone.split()), sorted(["3", "1", "False"] * 2))

    def test_a_rank_that_leaves_early_is_named(self):
        code = "pl.barrier()\nif pl.process_index() == 0: pl.barrier()"
        self.assert_fails(run(*mpirun(2), *python(code)), "at a barrier, but rank 1 is exiting")

    def test_a_rank_that_stalls_ends_the_job(self):
        for stall, message in [
            ("os.kill(os.getpid(), signal.SIGSTOP)", "no sign of life from rank 2"),
            ("time.sleep(600)", "something else still occupies rank 2"),
        ]:
            # The limit is short, so MPI starts only once all ranks are ready for that.
            code = f"""
                os.mkdir(f"{self.folder}/{len(stall)}-{{pl.process_index()}}")
                while sum(n.startswith("{len(stall)}-") for n in os.listdir("{self.folder}")) < 3:
                    time.sleep(0.01)
                pl.barrier()
                if pl.process_index() == 2: {stall}
                pl.barrier()
            """
            result = run(*mpirun(3), *python(code), env=IMPATIENT)
            self.assert_fails(result, f"is at a barrier, and has waited for 3 s: .*{message}")

    def test_a_killed_job_resumes_on_other_ranks_and_reaches_the_same_loss(self):
        checkpoint = self.folder / "checkpoint"
        command = [*TRAIN, "200", "--checkpoint", checkpoint]
        with subprocess.Popen(
            [*mpirun(2), *command], stdout=subprocess.PIPE, stderr=subprocess.PIPE, text=True
        ) as job:
            self.addCleanup(job.terminate)
            next(line for line in job.stdout if line.startswith("step    50"))
            ranks = children_of(job.pid)
            os.kill(ranks[1], signal.SIGKILL)
            self.assertRegex(job.communicate(timeout=120)[1], r"rank \d .* signal 9")
        self.assertEqual((len(ranks), job.returncode), (2, 128 + signal.SIGKILL))
        for _ in range(100):
            time.sleep(0.1 * any(map(is_alive, ranks)))
        self.assertFalse(any(map(is_alive, ranks)))
        self.assertIn(pl.load_safetensors(checkpoint)["step"].item(), (50, 100, 150))

        resumed = output_of(*mpirun(4), *command)
        self.assertNotIn("step    50", resumed)
        unbroken = output_of(*mpirun(2, "tcp"), TOOLS / "plait-train-transformer", 200)
        np.testing.assert_allclose(last_loss(resumed), last_loss(unbroken), rtol=1e-3)
