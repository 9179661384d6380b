"""What each rank of test_cluster.py's job does. The folder is one that they share."""

import os
import random
import resource
import signal
import sys
import threading
import unittest
from pathlib import Path

import ml_dtypes
import numpy as np

import plait as pl

RANK, RANKS = pl.process_index(), pl.process_count()
FOLDER = Path(sys.argv.pop())
MESH = pl.Mesh((2, 3), ("a", "b"))
SPECS = [(None, None), ("a", "b"), ("b", "a"), (("b", "a"), None), (None, "a"), ("b", None)]


def spread(values, spec=("a", "b"), mesh=MESH):
    return pl.mark_sharding(pl.tensor(values), mesh, spec)


def counting(*shape):
    return np.arange(np.prod(shape), dtype="f4").reshape(shape)


def memory(field):
    """The bytes that are mapped (0) or resident (1)."""
    return int(Path("/proc/self/statm").read_text().split()[field]) * resource.getpagesize()


class EveryRank(unittest.TestCase):
    def tearDown(self):
        self.assertEqual(spread(counting(5, 7)).sum().item(), 595)

    def test_tensors_move_between_shardings_and_meshes(self):
        chance, other = random.Random(0), pl.Mesh((4, 2), ("a", "b"))
        for shape in [(0, 3), (1, 1), (5, 7), (12, 6), (1300, 1001)]:
            x = spread(counting(*shape))
            for _ in range(8):
                pl.mark_sharding(x, chance.choice([MESH, other]), chance.choice(SPECS))
                np.testing.assert_array_equal(x, counting(*shape))

    def test_large_collectives_that_overlap_with_work(self):
        def chain(x, *weights):
            sums = []
            for w in weights:
                sums.append(x.T @ x)
                x = x @ w
            return x, sum(sums)

        random = np.random.default_rng(0)
        x, *weights = (random.integers(-1, 2, (n, 120)).astype("f8") for n in (50, 120, 120, 120))
        results = chain(*(spread(a, (("a", "b"), None)) for a in (x, *weights)))
        pl.evaluate_async(results).wait()
        for result, expected in zip(results, chain(x, *weights), strict=True):
            np.testing.assert_array_equal(result, expected)

    def test_loops_and_branches_with_collectives(self):
        x = pl.while_loop(lambda x: x.sum() < 1000, lambda x: x + x.max(), spread(counting(2, 3)))
        np.testing.assert_array_equal(x, counting(2, 3) + 315)

    def test_another_program_is_refused(self):
        x = spread(counting(4, 6))
        with self.assertRaisesRegex(RuntimeError, "rank 0 starts the program .* rank 1 starts"):
            (pl.sin(x) if RANK == 1 else pl.cos(x)).sum().item()
        with self.assertRaisesRegex(RuntimeError, "0 reads an array of type 4x6xf32, .* barrier"):
            x.numpy() if RANK == 0 else pl.barrier()

    def test_replicated_inputs_must_be_the_same(self):
        own, x = counting(5, 7) + (RANK == RANKS - 1), spread(counting(5, 7))
        unmarked = pl.tensor(own)
        pl.manual_seed(RANK)
        for make in (
            lambda: x * float(RANK),
            lambda: x + pl.rand(5, 7),
            lambda: x + unmarked,
            lambda: x + spread(own, (None, None)),
            lambda: x + spread(own, (None, "b")),
        ):
            with self.assertRaisesRegex(ValueError, "an input of the program.* differs between"):
                pl.evaluate(make())
        np.testing.assert_array_equal(unmarked, own)
        with self.assertRaisesRegex(ValueError, "a tensor to save .* differs between ranks"):
            pl.save_safetensors(FOLDER / "mixed", {"own": unmarked})

    def test_equal_replicas_pass_wherever_they_come_from(self):
        computed = pl.mark_sharding(spread(counting(5, 7)) * 2, MESH, (None, "b"))
        pl.evaluate(computed)
        x = spread(counting(5, 7) * 2, (None, "b")) if RANK == 1 else computed
        self.assertEqual(x.sum().item(), 1190)

    def test_only_its_own_parts_of_a_split_tensor_matter_to_a_rank(self):
        owners = spread(np.full(6, RANK, "f4"), (("a", "b"),)) + 0
        np.testing.assert_array_equal(owners, np.arange(6) * RANKS // 6)

    def test_a_local_mesh_keeps_each_rank_to_itself(self):
        x = spread(counting(5, 7), mesh=MESH.local())
        for _ in range(RANK + 1):
            self.assertEqual((x * float(RANK)).sum().item(), 595 * RANK)
        for mesh in (MESH, MESH.local()):
            np.testing.assert_array_equal(pl.mark_sharding(x, mesh, ("b", "a")) + 0, counting(5, 7))

    def test_exhausted_memory_is_an_error_everywhere(self):
        with self.assertRaisesRegex(MemoryError, r"cluster_job.py:\d+.* each of 6 devices"):
            pl.evaluate(pl.exp(pl.broadcast_to(spread(counting(2, 3)), (2**40, 2, 3))))

    def test_one_rank_alone_runs_out_of_memory(self):
        x = pl.exp(pl.broadcast_to(spread(counting(2, 3)), (2**28, 2, 3)))
        limits = resource.getrlimit(resource.RLIMIT_AS)
        if RANK == 1:
            resource.setrlimit(resource.RLIMIT_AS, (memory(0) + (768 << 20), limits[1]))
        with self.assertRaisesRegex(MemoryError, "out of memory.*on rank 1"):
            pl.evaluate(x)
        resource.setrlimit(resource.RLIMIT_AS, limits)

    def test_ctrl_c_on_one_rank_ends_the_run_on_all(self):
        count = pl.compile(lambda x: pl.while_loop(lambda x: x.sum() != 1, lambda x: x + 2, x))
        count(spread([[-11, 0, 0], [0, 0, 0]])).numpy()
        signal.signal(signal.SIGINT, signal.default_int_handler)
        if RANK == 1:
            threading.Timer(0.5, os.kill, (os.getpid(), signal.SIGINT)).start()
        with self.assertRaisesRegex(KeyboardInterrupt if RANK == 1 else RuntimeError, "cancelled"):
            count(spread([[0, 0, 0], [0, 0, 0]])).numpy()

    def test_a_mesh_needs_a_device_for_each_rank(self):
        with self.assertRaisesRegex(ValueError, f"2 devices cannot be spread over {RANKS} ranks"):
            spread([1, 2], ("x",), pl.Mesh((2,), ("x",)))

    def test_a_rank_holds_only_its_shards(self):
        before, x = memory(1), pl.mark_sharding(pl.rand(6 << 23), MESH, (("a", "b"),))
        pl.evaluate(x)
        self.assertLess(memory(1) - before, 0.7 * 4 * x.size)

    def test_a_checkpoint_is_one_file_of_whole_tensors(self):
        arrays = {"wide": counting(2, 11), "tall": counting(9, 2), "one": counting(1, 1)}
        arrays |= {"none": counting(0, 5), "short": counting(7, 7).astype(ml_dtypes.bfloat16)}
        tensors = {name: spread(array) for name, array in arrays.items()}
        pl.save_safetensors(FOLDER / "saved", {**tensors, "step": pl.tensor(7)})
        with self.assertRaisesRegex(OSError, "all ranks share.* rank 1"):
            pl.save_safetensors(FOLDER / ("elsewhere" if RANK else "saved"), tensors)
        loaded = pl.load_safetensors(FOLDER / "saved")
        self.assertEqual(loaded.pop("step").item(), 7)
        np.testing.assert_equal({name: t.numpy() for name, t in loaded.items()}, arrays)
        self.assertEqual(os.listdir(FOLDER), ["saved"])

    def test_a_forked_child_is_told_that_it_is_no_rank(self):
        x = spread(counting(2, 3))
        if os.fork() == 0:
            try:
                x.numpy()
            except RuntimeError as error:
                os._exit("PLAIT_NO_MPI" in str(error))
            os._exit(0)
        self.assertEqual(os.waitstatus_to_exitcode(os.wait()[1]), 1)


unittest.main(failfast=True)
