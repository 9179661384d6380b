"""jax.distributed under mpirun, on loopback."""

import os
import socket
import sys
import tempfile
import unittest
from pathlib import Path

from launch import mpirun, output_of, run

JOB = [sys.executable, Path(__file__).with_name("jax_job.py")]


def environment(devices):
    with socket.socket() as free:
        free.bind(("127.0.0.1", 0))
        address = f"127.0.0.1:{free.getsockname()[1]}"
    own = {"JAX_PLATFORMS": "plait", "PLAIT_NUM_DEVICES": str(devices), "COORDINATOR": address}
    return {**os.environ, **own, "no_proxy": "127.0.0.1"}


class Processes(unittest.TestCase):
    def test_arrays_span_the_processes(self):
        output = output_of(*mpirun(2), *JOB, "arrays", env=environment(2))
        self.assertEqual(output.count("arrays agree"), 2)

    def test_a_job_without_mpirun_is_told_to_use_it(self):
        start = (
            "import jax; "
            "jax.distributed.initialize('{0}', 2, {1}, coordinator_bind_address='{0}'); "
            "jax.devices()"
        )
        env = environment(1)
        both = [start.format(env["COORDINATOR"], rank) for rank in (0, 1)]
        result = run(
            "sh", "-c", '"$0" -c "$1" & "$0" -c "$2"; wait', sys.executable, *both, env=env
        )
        self.assertIn("start the job with Open MPI's mpirun", result.stderr)

    def test_flax_trains_as_in_one_process_and_resumes_after_a_kill(self):
        def loss_after(first_step, *command, devices):
            words, loss = output_of(*command, env=environment(devices)).strip().split(": loss ")
            self.assertEqual(words, f"from step {first_step} on plait")
            print(f"{words}: loss {loss}")
            return float(loss)

        folder = Path(self.enterContext(tempfile.TemporaryDirectory()))
        alone = loss_after(0, *JOB, "train", folder / "alone", 40, devices=4)
        self.assertLess(alone, 0.5)
        together = loss_after(0, *mpirun(2), *JOB, "train", folder / "together", 40, devices=2)
        self.assertAlmostEqual(together, alone, places=5)
        job = [*mpirun(2), *JOB, "train", folder / "killed", 40]
        self.assertNotEqual(run(*job, 25, env=environment(2)).returncode, 0)
        self.assertEqual(loss_after(20, *job, devices=2), together)
