"""Compiled functions, control flow, threads, and exchange with other libraries and tools."""

import collections
import gc
import json
import os
import pickle
import re
import struct
import subprocess
import tempfile
import threading
import time
import unittest
import weakref
from pathlib import Path

import ml_dtypes
import numpy as np

import plait as pl

TOOLS = Path(os.environ["PLAIT_TOOLS"])


class Compiling(unittest.TestCase):
    def test_traces_once_for_each_signature(self):
        traced = []
        Pair = collections.namedtuple("Pair", "sum name")

        @pl.compile
        def f(nest, scale, name="a", flips=False):
            traced.append(name)
            total = nest["x"] * scale + nest["more"][0]
            return Pair(-total if flips else total, name)

        nest = {"x": pl.tensor([1.0, 2]), "more": [np.ones(2, "f4")]}
        self.assertEqual(f(nest, 0.0).sum.tolist(), [1, 1])
        before = pl.metrics()
        result = f(nest, 2.5)
        self.assertEqual(
            (result.sum.tolist(), result.sum.dtype, result.name), ([3.5, 6], "f4", "a")
        )
        change = {name: count - before[name] for name, count in pl.metrics().items()}
        self.assertEqual([change[n] for n in ("compiles", "cache_hits", "executions")], [0, 1, 1])
        self.assertEqual(f(nest, 1.0, "b", flips=True).sum.tolist(), [-2, -3])
        self.assertEqual(f(nest, 1.0, "b", flips=False).sum.tolist(), [2, 3])
        self.assertEqual(traced, ["a", "b", "b"])

    def test_an_op_that_gathers_warns_with_its_line(self):
        x = pl.mark_sharding(pl.tensor([3, 1, 2, 0, 4]), pl.Mesh((4,), ("x",)), ("x",))
        with self.assertWarnsRegex(RuntimeWarning, r"test_programs.py:\d+:.*sort"):
            self.assertEqual(pl.sort(x).tolist(), [0, 1, 2, 3, 4])

    def test_an_explanation_names_the_lines_of_its_own_run(self):
        mesh = pl.Mesh((2,), ("x",))
        for name in ("first.py", "second.py"):
            scope = {"pl": pl, "np": np, "mesh": mesh}
            code = 'x = pl.mark_sharding(pl.tensor(np.ones(6)), mesh, ("x",))\n'
            exec(compile(code + "y = (x * np.ones(6) * 3).sum()", name, "exec"), scope)
            pl.evaluate(scope["y"])
            for text in (pl.explain(scope["y"]), pl.explain()):
                self.assertEqual(set(re.findall(r"\S+\.(?:py|cc)|unknown", text)), {name})

    def test_a_sharding_can_be_given_to_another_tensor(self):
        x = pl.mark_sharding(pl.ones((8,)), pl.Mesh((4,), ("x",)), ("x",)).reshape(2, 4)
        y = pl.mark_sharding(pl.arange(8).reshape(2, 4), x.sharding)
        self.assertEqual(y.sharding.spec, ("x:(1)2", "x:(2)2"))
        self.assertEqual(y.tolist(), [[0, 1, 2, 3], [4, 5, 6, 7]])

    def test_messages_tell_sibling_meshes_apart(self):
        meshes = pl.Mesh((4,), ("x",)).split((2,))
        self.assertEqual(repr(meshes[1]), "Mesh((2,), ('x',), (2, 3))")
        x, y = (pl.mark_sharding(pl.ones((4,)), mesh, ("x",)) for mesh in meshes)
        with self.assertRaisesRegex(ValueError, "devices 0, 1 and .* devices 2, 3"):
            x + y

    def test_static_arguments(self):
        f = pl.compile(lambda n, x: x[:n], static_argnums=0)
        self.assertEqual([f(n, pl.arange(4)).tolist() for n in (1, 2)], [[0], [0, 1]])
        with self.assertRaisesRegex(RuntimeError, "has none"):
            pl.compile(lambda n, x: x[:n])(1, pl.arange(4))
        with self.assertRaisesRegex(TypeError, "type object"):
            pl.compile(lambda model: 1)(object())

    def test_an_exception_while_tracing_leaves_no_trace(self):
        with self.assertRaises(ZeroDivisionError):
            pl.compile(lambda x: x + 1 / 0)(1.0)
        x = pl.ones(2) + 1
        pl.sync()
        self.assertTrue(x.is_evaluated)

    def test_assigning_to_captured_state_is_refused(self):
        def rebind(x):
            state["w"] = state["w"] - x
            return state["w"]

        def count(x):
            state["w"] += 1
            return x

        def keep(x):
            state["w"] = x
            return x

        x = pl.ones(2)
        traces = [(pl.compile(f), x) for f in (rebind, count, keep)]
        traces += [(pl.while_loop, lambda x: x.sum() < 0, f, x) for f in (rebind, count, keep)]
        traces += [(pl.cond, False, f, lambda x: x, x) for f in (rebind, count)]
        for trace, *arguments in traces:
            state = {"w": pl.ones(2)}
            with self.assertRaisesRegex(ValueError, r"test_programs.py:\d+.*captures"):
                trace(*arguments)

    def test_caches_garbage_and_reads_are_no_side_effects(self):
        cache, weight = {}, pl.ones(2)

        @pl.compile
        def f(x):
            cycle = [x + 1]
            cycle.append(cycle)
            doubled = weight * 2
            return (
                cycle[0] * cache.setdefault("ramp", pl.arange(2)) * doubled.sum().item() + doubled
            )

        self.assertEqual([f(pl.ones(2)).tolist() for _ in range(2)], [[2, 10]] * 2)

    def test_old_traces_are_dropped(self):
        class Key:
            pass

        f, first, favourite = pl.compile(lambda key, x: x, static_argnums=0), Key(), Key()
        x, watched = pl.tensor(1), [weakref.ref(first), weakref.ref(favourite)]
        f(first, x)
        for _ in range(600):
            f(favourite, x)
            f(Key(), x)
        del first, favourite
        self.assertEqual([key() is None for key in watched], [True, False])

    def test_replays_draw_what_eager_code_would(self):
        def draw():
            return pl.rand(3) + pl.randn(3)

        sequences = []
        for f in (draw, pl.compile(draw), pl.compile(pl.compile(draw))):
            pl.manual_seed(3)
            sequences.append([f().numpy() for _ in range(2)])
        np.testing.assert_allclose(sequences[1:], [sequences[0]] * 2, rtol=1e-6)
        self.assertFalse(np.allclose(*sequences[0]))


class ControlFlow(unittest.TestCase):
    def test_scan(self):
        carry, ys = pl.scan(lambda c, x: (c + x, {"c": c}), 0, pl.tensor([1.0, 2, 3]), reverse=True)
        self.assertEqual((carry.item(), carry.dtype, ys["c"].tolist()), (6, "f4", [5, 3, 0]))

    def test_each_step_draws_anew(self):
        def inner(*_):
            return None, pl.scan(lambda *_: (None, pl.rand(2)), None, length=3)[1]

        self.assertEqual(len(np.unique(pl.scan(inner, None, length=3)[1])), 18)

    def test_while_and_cond(self):
        def collatz(state):
            n = pl.cond(state["n"] % 2 == 0, lambda n: n // 2, lambda n: 3 * n + 1, state["n"])
            return {"steps": state["steps"] + 1, "n": n}

        end = pl.while_loop(lambda s: s["n"] != 1, collatz, {"n": pl.tensor(27), "steps": 0})
        self.assertEqual(end["steps"].item(), 111)

    def test_what_is_not_a_tensor_cannot_vary(self):
        x = pl.ones(())
        for first, second in [(None, x), (x, None), ("a", "b")]:
            with self.assertRaisesRegex(TypeError, "only tensors and numbers can vary"):
                pl.cond(x > 0, lambda v: v[0], lambda v: v[1], (first, second))
        with self.assertRaisesRegex(TypeError, "None meets a tensor"):
            pl.scan(lambda _, row: (row, row), None, pl.ones((3,)))
        self.assertEqual(pl.cond(x > 0, lambda: ("a", x), lambda: ("a", 2.0))[0], "a")

    def test_a_number_in_a_branch_takes_the_others_type(self):
        x = pl.ones(())
        for condition, expected in [(x > 0, [1, 3, 4]), (x < 0, [2, 1, 0.5])]:
            results = pl.cond(condition, lambda: (x, 3, 4), lambda: (2.0, x, 0.5))
            self.assertEqual([t.item() for t in results], expected)
            self.assertEqual([t.dtype for t in results[:2]], [np.float32] * 2)

    def test_gradients_flow_through_a_list_of_tensors(self):
        gradient = pl.grad(lambda x: pl.mean([[x[0], x[1]], [x[0], 5.0]]))(pl.ones((3,)))
        self.assertEqual(gradient.tolist(), [0.5, 0.25, 0])

    def test_mismatches(self):
        with self.assertRaisesRegex(ValueError, "is 2xf32, but the body returns 1xf32"):
            pl.while_loop(lambda x: x.sum() > 0, lambda x: x[:1], pl.ones(2))
        with self.assertRaisesRegex(ValueError, "2xf32 if true, but 3xf32 if false"):
            pl.cond(True, lambda: pl.ones(2), lambda: pl.ones(3))
        with self.assertRaisesRegex(ValueError, "the nests differ"):
            pl.scan(lambda c, _: ((c, c), None), 0, length=2)


class Threads(unittest.TestCase):
    def test_other_threads_run_while_a_program_does(self):
        spin = pl.compile(lambda n: pl.scan(lambda c, _: (pl.sin(c), None), n, length=5_000_000)[0])
        spin(1.0).item()
        result, ticks = spin(1.0), 0
        worker = threading.Thread(target=result.item)
        worker.start()
        while worker.is_alive():
            ticks += 1
            time.sleep(0.001)
        self.assertGreater(ticks, 2)

    def test_threads_share_tensors_and_functions(self):
        shared, results = pl.arange(100, dtype="f4") * 2, {}
        gradient = pl.compile(pl.grad(lambda x: (x * x * shared).sum()))

        def work(t):
            results[t] = [gradient(pl.full(100, float(t + i))).sum().item() for i in range(100)]

        threads = [threading.Thread(target=work, args=(t,)) for t in range(4)]
        for thread in threads:
            thread.start()
        for thread in threads:
            thread.join()
        self.assertEqual(results, {t: [19800 * (t + i) for i in range(100)] for t in range(4)})


class OnlyDlpack:
    def __init__(self, array):
        self.__dlpack__, self.__dlpack_device__ = array.__dlpack__, array.__dlpack_device__


class Exchange(unittest.TestCase):
    def test_any_layout_and_type_comes_back(self):
        base = np.arange(24).reshape(4, 6)
        views = [
            base[::-1, ::2],
            base.T,
            np.broadcast_to(base[0], (3, 6)),
            base[:0],
            base[0, 0],
            base.astype(">i4"),
        ]
        types = [bool, "u2", "f2", ml_dtypes.bfloat16, ml_dtypes.float8_e4m3fn]
        for array in views + [base.astype(dtype) for dtype in types]:
            for back in (
                pl.tensor(array).numpy(),
                pickle.loads(pickle.dumps(pl.tensor(array))).numpy(),
            ):
                self.assertEqual(
                    (back.dtype.name, back.tolist()), (array.dtype.name, array.tolist())
                )
        self.assertEqual(
            np.from_dlpack(pl.tensor(OnlyDlpack(views[0]))).tolist(), views[0].tolist()
        )
        narrow = pl.from_dlpack(OnlyDlpack(pl.ones(2, "bfloat16")))
        self.assertEqual((narrow.dtype, narrow.tolist()), (ml_dtypes.bfloat16, [1, 1]))

    def test_memory_is_shared_only_on_request(self):
        room = np.zeros(4096 + 16, "f4")
        source = room[-room.ctypes.data % 64 // 4 :][:4096]
        copied, shared = pl.tensor(source), pl.tensor(source, copy=False)
        self.assertEqual(np.from_dlpack(shared, copy=False).ctypes.data, source.ctypes.data)
        self.assertNotEqual(np.from_dlpack(shared).ctypes.data, source.ctypes.data)
        copied.numpy()[:] = source[:] = 7
        del room, source
        gc.collect()
        self.assertEqual((copied.sum().item(), shared.sum().item()), (0, 7 * 4096))

    def test_no_copy_is_made_against_the_callers_word(self):
        room = np.zeros(64, "f4")
        aligned = room[-room.ctypes.data % 64 // 4 :][:32]
        for data, dtype in [
            (aligned.view("u1")[1:-3].view("f4"), None),
            (OnlyDlpack(aligned[::2]), None),
            (aligned, "f8"),
            (OnlyDlpack(aligned), "f8"),
            ([0.0], None),
        ]:
            self.assertRaisesRegex(ValueError, "copy=False", pl.tensor, data, dtype, copy=False)
            self.assertEqual(pl.tensor(data, dtype, copy=None).tolist()[0], 0)
        columns = pl.mark_sharding(pl.ones((2, 2)), pl.Mesh((2,), ("x",)), (None, "x"))
        self.assertRaisesRegex(BufferError, "shards", np.from_dlpack, columns, copy=False)

    def test_a_shared_export_is_read_only(self):
        x = pl.ones(4) + 1
        shared = np.from_dlpack(x, copy=False)
        self.assertFalse(shared.flags.writeable)
        self.assertRaisesRegex(BufferError, "read-only", x.__dlpack__, copy=False)
        self.assertEqual(pl.tensor(OnlyDlpack(shared)).tolist(), [2] * 4)
        np.from_dlpack(x)[:] = 0
        self.assertEqual(x.tolist(), [2] * 4)

    def test_conversions(self):
        x = pl.tensor([[1.5, 2]])
        self.assertEqual(repr(x), "Tensor([[1.5, 2. ]], dtype=float32)")
        self.assertEqual(
            (float(x[0, 0]), int(x[0, 1]), f"{x.sum():.2f}", len(x)), (1.5, 2, "3.50", 1)
        )
        self.assertEqual(pl.tensor(2**62 + 1).item(), 2**62 + 1)


class Files(unittest.TestCase):
    def setUp(self):
        self.folder = Path(self.enterContext(tempfile.TemporaryDirectory()))
        self.path = self.folder / "model.safetensors"

    def test_an_exported_graph_runs_in_plait_run(self):
        mesh = pl.Mesh((4,), ("x",))
        x = pl.tensor(np.arange(30, dtype="f4").reshape(10, 3))
        self.assertIs(pl.mark_sharding(x, mesh, ("x", None)), x)
        result = pl.compile(pl.grad(lambda x, scale: scale * (x.T @ x).sum()))(x, 0.5)
        graph, inputs, outputs = (self.folder / name for name in ("g.mlir", "in.npz", "out.npz"))
        np.savez(inputs, *pl.export_graph(graph, result))
        subprocess.run([TOOLS / "plait-opt", graph], check=True, capture_output=True)
        subprocess.run(
            [TOOLS / "plait-run", graph, f"--inputs={inputs}", f"--outputs={outputs}"], check=True
        )
        np.testing.assert_array_equal(np.load(outputs)["arr_0"], result)
        self.assertEqual(result.sharding.spec, ("x", None))

    def run_graph(self, **files):
        for name, arrays in files.items():
            named = isinstance(arrays, dict)
            np.savez(self.folder / name, *([] if named else arrays), **(arrays if named else {}))
        inputs = ",".join(f"{name}.npz" for name in files)
        command = [TOOLS / "plait-run", "g.mlir", f"--inputs={inputs}", "--outputs=out.npy"]
        run = subprocess.run(command, cwd=self.folder, capture_output=True, text=True)
        return run.stderr or np.load(self.folder / "out.npy").tolist()

    def test_an_export_takes_what_may_be_an_input(self):
        held, weight = pl.arange(3) / 2, pl.tensor(np.ones((3, 2)))
        y = (pl.randn(5, 3) + pl.zeros((1, 3)) + held) @ weight * pl.arange(2)
        shapes = [x.shape for x in pl.export_graph(self.folder / "g.mlir", y)]
        self.assertEqual(shapes, [(5, 3), (1, 3), (3,), (3, 2)])

    def test_an_exports_arguments_are_given_ordered_and_named(self):
        graph, table = self.folder / "g.mlir", pl.tensor([10.0, 20, 30])
        a, b, i = pl.randn(2), pl.zeros(2), pl.zeros(2, "int64")
        y = a - b + table[i] * pl.ones(2)
        taken = pl.export_graph(graph, y, arguments={"i": i, "pair": [b, a]})
        self.assertEqual([x.shape for x in taken], [(2,), (2,), (2,), (3,)])
        one, five = np.ones(2, "f4"), np.full(2, 5, "f4")
        self.assertEqual(self.run_graph(all=[[2, 0], one, five, table]), [34, 14])
        named = {"pair.1": five, "pair.0": one, "i": [2, 0]}
        self.assertEqual(self.run_graph(rest=[table], named=named), [34, 14])
        self.assertIn("3 is out of range", self.run_graph(all=[[3, 0], one, five, table]))
        with self.assertRaisesRegex(ValueError, 'does not use argument "x"'):
            pl.export_graph(graph, y, arguments={"x": pl.ones(2)})
        self.assertRaisesRegex(
            ValueError, "same tensor", pl.export_graph, graph, y, arguments=[a, a]
        )

    def test_a_name_of_another_format_is_refused(self):
        with self.assertRaisesRegex(ValueError, "name it .mlir"):
            pl.export_graph(self.folder / "model.onnx", pl.ones(2) + 1)
        with self.assertRaisesRegex(ValueError, "name it .safetensors"):
            pl.save_safetensors(self.folder / "model.npz", {})
        self.assertEqual(list(self.folder.iterdir()), [])

    def test_metadata_is_kept(self):
        other, metadata = self.folder / "other.safetensors.tmp", {"format": "pt", "é": ""}
        pl.save_safetensors(self.path, {"a": pl.ones(2)}, metadata)
        pl.save_safetensors(self.path, {"b": pl.ones(2)})
        pl.save_safetensors(other, pl.load_safetensors(self.path))
        self.assertEqual(pl.load_safetensors(other).metadata, metadata)
        pl.save_safetensors(other, {}, metadata={})
        self.assertNotIn(b"__metadata__", other.read_bytes())

    def test_a_checkpoint_loads_on_another_mesh(self):
        arrays = {
            "w": np.arange(70, dtype="f4").reshape(10, 7),
            "flag": np.array([[True]]),
            "é": np.ones((0, 2), ml_dtypes.bfloat16),
        }
        first, second = pl.Mesh((4,), ("x",)), pl.Mesh((3, 2), ("a", "b"))
        pl.save_safetensors(
            self.path,
            {n: pl.mark_sharding(pl.tensor(a), first, ("x", None)) for n, a in arrays.items()},
        )
        sharding = pl.Sharding(second, ("b", "a"))
        loaded = pl.load_safetensors(self.path, lambda name, shape: sharding)
        self.assertEqual(
            {n: (t.dtype, t.tolist(), t.sharding) for n, t in loaded.items()},
            {n: (a.dtype, a.tolist(), sharding) for n, a in arrays.items()},
        )

    def test_a_failed_save_keeps_the_old_file(self):
        pl.save_safetensors(self.path, {"a": pl.ones(2)})
        with self.assertRaises(MemoryError):
            pl.save_safetensors(self.path, {"a": pl.ones(2**43)})
        (self.folder / "folder").mkdir()
        with self.assertRaisesRegex(OSError, "cannot write"):
            pl.save_safetensors(self.folder / "folder", {"a": pl.ones(2)})
        self.assertEqual(pl.load_safetensors(self.path)["a"].tolist(), [1, 1])
        self.assertEqual(sorted(p.name for p in self.folder.iterdir()), ["folder", self.path.name])

    def test_damaged_files(self):
        def file(header, data=bytes(8)):
            text = header if isinstance(header, bytes) else json.dumps(header).encode()
            return struct.pack("<Q", len(text)) + text + data

        def entry(dtype="F32", shape=(2,), offsets=(0, 8)):
            return {"dtype": dtype, "shape": shape, "data_offsets": offsets}

        self.path.write_bytes(file({"a": entry(), "__metadata__": {"note": '"' + "[" * 99}}))
        self.assertEqual(pl.load_safetensors(self.path)["a"].tolist(), [0, 0])
        for content, message in [
            (b"abc", "only 3 bytes"),
            (b"\xff" * 16, "claims"),
            (file(b"{oops"), "no JSON object"),
            (file([]), "no JSON object"),
            (file(b"[" * 100_000), "nests"),
            (file({"a": {}}), "needs a dtype"),
            (file({"a": entry("F128")}), "F128"),
            (file({"a": entry(shape=(2**62, 4))}), "does not match"),
            (file({"a": entry(shape=(-2, -1))}), "does not match"),
            (file({"a": entry(), "b": entry()}), "overlap"),
            (file({"a": entry()}, bytes(7)), "take 8 bytes, but 7"),
            (file({"a": entry("BOOL", (8,))}, b"\2" * 8), "neither 0 nor 1"),
        ]:
            self.path.write_bytes(content)
            with (
                self.subTest(message),
                self.assertRaisesRegex(ValueError, f"model.safetensors.*{message}"),
            ):
                pl.load_safetensors(self.path)
        with self.assertRaises(FileNotFoundError):
            pl.load_safetensors(self.folder / "absent")
