"""Meshes in one process: queues, closing, Ctrl-C, forks and limits."""

import os
import random
import resource
import signal
import threading
import time
import unittest
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import numpy as np
from launch import output_of, python

import plait as pl

# From an even number, this never ends.
count_to_one = pl.compile(lambda x: pl.while_loop(lambda x: x.sum() != 1, lambda x: x + 2, x))


def by_rows(values, mesh):
    return pl.mark_sharding(pl.tensor(values), mesh, (mesh.axis_names, None)[: np.ndim(values)])


def line(devices):
    return pl.Mesh((devices,), ("x",))


class Queues(unittest.TestCase):
    def test_deep_queues_finish_from_four_threads_on_overlapping_meshes(self):
        four = line(4)
        values = np.random.default_rng(0).uniform(1, 2, (256, 256)).astype("f4")

        def feed_back(mesh):
            x = by_rows(values, mesh)
            for _ in range(300):
                x = x / x.sum(0)
                done = pl.evaluate_async(x)
            self.assertTrue(done.wait())
            return x.numpy()

        with ThreadPoolExecutor(4) as pool:
            for result in pool.map(feed_back, [four, four.submesh((1,), (2,))] * 2):
                np.testing.assert_allclose(result, values / values.sum(0), rtol=1e-4)

    def test_a_submesh_runs_while_its_sibling_is_busy(self):
        busy, free = line(4).split((2,))
        x = by_rows([0, 2], busy)
        endless = count_to_one(x)
        done = pl.evaluate_async(endless)
        moved = pl.mark_sharding(x.copy(), free, ("x",))
        self.assertEqual((moved + 1).tolist(), [1, 3])
        self.assertFalse(done.wait(timeout=0.01) or done.is_done)
        busy.close()
        for read in (done.wait, endless.numpy):
            self.assertRaisesRegex(RuntimeError, r"device \d: the run was cancelled", read)
        self.assertEqual((x.tolist(), busy.is_closed, free.is_closed), ([0, 2], True, False))

    def test_partitioned_replicas_share_one_program(self):
        replicas = pl.Mesh((3, 2), ("replica", "x")).split((1, 2))
        step, before = pl.compile(lambda x: x / x.sum()), pl.metrics()["compiles"]
        results = []
        for i, mesh in enumerate(replicas):
            results.append(step(by_rows([1.0, 2.0 * i + 1], mesh)))
            pl.evaluate_async(results[-1])
        for mesh in replicas:
            mesh.synchronize()
        np.testing.assert_allclose([r[0] for r in map(np.array, results)], [1 / 2, 1 / 4, 1 / 6])
        self.assertEqual(pl.metrics()["compiles"], before + 1)


class Closing(unittest.TestCase):
    def test_nine_submeshes_close_in_any_order_with_work_queued(self):
        for seed in range(30):
            chance, parent = random.Random(seed), pl.Mesh((3, 6), ("x", "y"))
            children = parent.split((1, 2))
            results = [by_rows([1, 2, 3], mesh).sum() for mesh in chance.sample(children, 5)]
            pl.evaluate_async(results)
            for mesh in chance.sample([parent, *children] * 2, 20):
                mesh.close()
            for result in results:
                try:
                    self.assertEqual(result.item(), 6)
                except RuntimeError as error:
                    self.assertIn("cancelled", str(error))

    def test_using_a_closed_mesh_is_an_error_that_costs_no_tensor(self):
        mesh = line(2)
        x = by_rows([1, 2], mesh)
        mesh.close()
        self.assertRaisesRegex(RuntimeError, "is closed", by_rows, [1, 2], mesh)
        self.assertRaisesRegex(RuntimeError, "is closed", (x + 1).numpy)
        self.assertEqual((pl.mark_sharding(x, line(2), ("x",)) + 1).tolist(), [2, 3])

    def test_exit_with_work_queued_and_a_tensor_in_a_global(self):
        code = """
            x = pl.mark_sharding(pl.tensor([0, 2]), pl.Mesh((2,), ("x",)), ("x",))
            for _ in range(5):
                x = pl.while_loop(lambda x: x.sum() != 1, lambda x: x + 2, x)
                done = pl.evaluate_async(x)
            print(done.is_done)
        """
        self.assertEqual(output_of(*python(code)), "False\n")


class Interrupts(unittest.TestCase):
    def setUp(self):
        previous = signal.signal(signal.SIGINT, signal.default_int_handler)
        self.addCleanup(signal.signal, signal.SIGINT, previous)

    def press_soon(self):
        timer = threading.Timer(0.2, os.kill, (os.getpid(), signal.SIGINT))
        timer.start()
        self.addCleanup(timer.join)

    def test_ctrl_c_names_the_place_and_the_next_program_runs(self):
        mesh = line(2)
        for wait in (pl.evaluate, lambda x: (pl.evaluate_async(x), x.numpy())):
            self.assertEqual(count_to_one(by_rows([-3, 0], mesh)).tolist(), [-1, 2])
            x = by_rows([0, 2], mesh)
            self.press_soon()
            with self.assertRaisesRegex(
                KeyboardInterrupt, r"test_meshes.py:\d+.*device \d.*cancel"
            ):
                wait(count_to_one(x))
            self.assertEqual((x + 1).tolist(), [1, 3])

    def test_ctrl_c_in_a_training_loop_loses_no_weights(self):
        def advance(w):
            return w + 1 + pl.floor(pl.sigmoid(w @ w * 0))

        def repeat(w):
            return pl.scan(lambda w, _: (w + 1 / 512, None), w, length=512)[0]

        for step in (advance, pl.compile(advance), pl.compile(repeat)):
            for run in (pl.evaluate, pl.evaluate_async):
                w = pl.tensor(np.zeros((384, 384), "f4"))
                for _ in range(2):
                    w = step(w)
                    run(w)
                with self.assertRaises(KeyboardInterrupt):
                    self.press_soon()
                    while True:
                        w = step(w)
                        run(w)
                values = w.numpy()
                self.assertGreaterEqual(values[0, 0], 2)
                np.testing.assert_array_equal(values, round(values[0, 0]))

    def test_a_handler_of_the_programs_own_cancels_nothing(self):
        mesh, presses = line(2), []
        by_rows([1, 2], mesh).sum().item()
        signal.signal(signal.SIGINT, lambda *_: presses.append(1))
        done = pl.evaluate_async(count_to_one(by_rows([0, 2], mesh)))
        self.addCleanup(mesh.close)
        self.press_soon()
        while not presses:
            self.assertFalse(done.wait(0.05))
        self.assertFalse(done.wait(0.05))


class Processes(unittest.TestCase):
    def test_a_forked_child_works_or_says_why_not(self):
        code = """
            def product():
                x = pl.tensor(np.ones((512, 512), "f4"))
                print((x @ x).numpy().mean(), flush=True)

            def in_child():
                if os.fork() == 0:
                    try:
                        product()
                    except RuntimeError as error:
                        print("spawn" in str(error), flush=True)
                    os._exit(0)
                os.wait()

            product()
            in_child()
            mesh = pl.Mesh((1,), ("x",))
            endless = pl.while_loop(
                lambda x: x != 1, lambda x: x + 2, pl.mark_sharding(pl.tensor(0), mesh, ())
            )
            before = pl.metrics()["compiles"]
            threading.Thread(target=endless.item).start()
            while pl.metrics()["compiles"] == before:
                time.sleep(0.01)
            in_child()
            mesh.close()
            product()
        """
        self.assertEqual(output_of(*python(code)).split(), ["512.0", "512.0", "True", "512.0"])

    def test_a_run_without_memory_spares_the_other_tensors_of_its_program(self):
        w = pl.tensor([1.0, 2])
        w += 1
        self.assertRaises(MemoryError, pl.evaluate, w, pl.exp(pl.broadcast_to(w, (2**42, 2))))
        self.assertEqual(w.tolist(), [2, 3])

    def test_exit_while_daemon_threads_compile_run_and_trace(self):
        code = """
            def repeat(work):
                started.wait()
                for n in range(50, 10**9):
                    work(n)

            def slow(x):
                time.sleep(0.001)
                return x

            works = [
                lambda n: (pl.ones((n, 50)) @ pl.ones((50, 50))).sum().item(),
                lambda n: (pl.ones(9) + n).numpy(),
                lambda n: pl.compile(pl.grad(slow))(1.0),
            ]
            started = threading.Barrier(len(works) + 1)
            for work in works:
                threading.Thread(target=repeat, args=(work,), daemon=True).start()
            started.wait()
            while pl.metrics()["compiles"] < 4:
                time.sleep(0.01)
        """
        for _ in range(3):
            output_of(*python(code), env={**os.environ, "PLAIT_CACHE_DIR": os.devnull})

    def test_a_limit_of_one_thread_holds_while_eight_devices_compile_and_run(self):
        def cpu_seconds():
            return sum(resource.getrusage(resource.RUSAGE_CHILDREN)[:2])

        program = Path(os.environ["PLAIT_TOOLS"]) / "plait-train-transformer"
        limited = {**os.environ, "PLAIT_NUM_THREADS": "1", "PLAIT_CACHE_DIR": os.devnull}
        cpu, start = cpu_seconds(), time.perf_counter()
        self.assertIn("step     3", output_of(program, 3, 4, 2, env=limited))
        # However slow the machine, one core cannot exceed this.
        self.assertLess(cpu_seconds() - cpu, 1.02 * (time.perf_counter() - start))
