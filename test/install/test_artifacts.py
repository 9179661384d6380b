"""Runs what plait-compile makes from C: here, and on AArch64 under qemu."""

import os
import platform
import random
import subprocess
import tempfile
import unittest
from pathlib import Path

import numpy as np

HERE = Path(__file__).parent
BUILD = Path(os.environ["PLAIT_BUILD"])
ELEMENTS = {"f32": np.float32, "f64": np.float64, "i32": np.int32}
THRESHOLDS = [2, 4, 6, 8, 12, 16, 24, 32, 48, 64, 96, 192, 384]


def products(seed, count):
    """A program of `count` products near the tiler's thresholds, its arguments and its results.

    Odd seeds split each lhs over four devices. Elements are small integers, so sums are exact.
    """
    draw, numbers = random.Random(seed), np.random.default_rng(seed)
    parameters, body, arguments, results, types = [], [], [], [], []
    for i in range(count):
        element = draw.choice(list(ELEMENTS))
        sizes = {role: draw.choice(THRESHOLDS) + draw.randint(-1, 1) for role in "mkn"}
        sizes["b"] = draw.choice([1, 1, 3, 17]) if max(sizes.values()) < 100 else 1
        left, right = "".join(draw.sample("bmk", 3)), "".join(draw.sample("bkn", 3))
        a, b, c = (
            f"tensor<{''.join(f'{sizes[r]}x' for r in roles)}{element}>"
            for roles in (left, right, "bmn")
        )
        axes = ", ".join(draw.sample(['{"x"}', "{}", "{}"], 3))
        mark = f" {{sdy.sharding = #sdy.sharding<@mesh, [{axes}]>}}" if seed % 2 else ""
        parameters.append(f"%a{i}: {a}{mark}, %b{i}: {b}")
        batch, depth = (f"[{left.index(role)}] x [{right.index(role)}]" for role in "bk")
        body.append(
            f"%c{i} = stablehlo.dot_general %a{i}, %b{i}, batching_dims = {batch}, "
            f"contracting_dims = {depth} : ({a}, {b}) -> {c}\n%d{i} = stablehlo.abs %c{i} : {c}"
        )
        arguments += [
            numbers.integers(-5, 6, [sizes[r] for r in roles]).astype(ELEMENTS[element])
            for roles in (left, right)
        ]
        results.append(abs(np.einsum(f"{left},{right}->bmn", *arguments[-2:])))
        types.append(c)
    mesh = 'sdy.mesh @mesh = <["x"=4]>' if seed % 2 else ""
    listed, names = ", ".join(types), ", ".join(f"%d{i}" for i in range(count))
    lines = [
        mesh,
        f"func.func @main({', '.join(parameters)}) -> ({listed}) {{",
        *body,
        f"return {names} : {listed} }}",
    ]
    return "\n".join(lines), arguments, results


class ArtifactTest(unittest.TestCase):
    runner = [BUILD / "bin" / "plait-run-artifact"]

    def setUp(self):
        self.artifact = Path(self.enterContext(tempfile.TemporaryDirectory())) / "model.so"

    def compile(self, text, *flags):
        subprocess.run(
            [BUILD / "bin" / "plait-compile", "-", "-o", self.artifact, *flags],
            input=text,
            text=True,
            check=True,
        )

    def launch(self, arguments=(), *extra, **options):
        data = b"".join(array.tobytes() for array in arguments)
        return subprocess.run(
            [*self.runner, self.artifact, *extra], input=data, capture_output=True, **options
        )

    def expect(self, arguments, results):
        run = self.launch(arguments)
        self.assertEqual(run.returncode, 0, run.stderr)
        self.assertEqual(len(run.stdout), sum(array.nbytes for array in results))
        offset = 0
        for array in results:
            np.testing.assert_array_equal(
                np.frombuffer(run.stdout, array.dtype, array.size, offset), array.ravel()
            )
            offset += array.nbytes

    def sweep(self, seeds, count, cpu):
        for seed in seeds:
            with self.subTest(seed=seed, cpu=cpu):
                text, arguments, results = products(seed, count)
                self.compile(text, f"--cpu={cpu}", "--threads=3")
                self.expect(arguments, results)


class Artifacts(ArtifactTest):
    def refuses(self, message, *extra, **options):
        run = self.launch((), *extra, **options)
        self.assertEqual(run.returncode, 1)
        self.assertRegex(run.stderr.decode(), message)

    def test_products(self):
        self.sweep(range(2), 6, "host")
        self.sweep(range(2, 4), 3, "portable")

    def test_a_program_without_kernels(self):
        self.compile(
            "func.func @main(%x: tensor<3xi32>) -> tensor<3xi32> { return %x : tensor<3xi32> }"
        )
        self.expect([np.int32([1, 2, 3])], [np.int32([1, 2, 3])])
        self.refuses("argument 0 is NULL")
        self.refuses(r"is \(3xi32\) -> \(3xi32\), but the header is for \(\) -> \(\)", "() -> ()")

    def test_version_1_still_runs(self):
        self.artifact = HERE / "Inputs" / f"version-1-{platform.machine()}.so"
        self.expect_every_kind_of_step()

    def test_every_kind_of_step(self):
        self.compile((HERE / "Inputs" / "steps.mlir").read_text())
        self.expect_every_kind_of_step()

    def expect_every_kind_of_step(self):
        x = np.float32([1, 2, 3, 4, 5])
        self.expect([x], [np.float32([91, 92, 93, 94, 95]), np.float32([[2, 0], [1, 3]]), x])

    def test_damage(self):
        self.refuses("model.so: cannot open")
        self.compile(products(0, 1)[0])
        whole = self.artifact.read_bytes()
        for length in (0, 40, len(whole) // 2, len(whole) - 1):
            self.artifact.write_bytes(whole[:length])
            self.refuses("model.so: this is not an artifact .* cut short")
        for place in (*range(0, len(whole) - 32, 499), len(whole) - 32, len(whole) - 24):
            self.artifact.write_bytes(
                whole[:place] + bytes([whole[place] ^ 4]) + whole[place + 1 :]
            )
            self.refuses("model.so: this artifact is damaged")
        self.artifact.write_bytes(whole[:-16] + (99).to_bytes(8, "little") + whole[-8:])
        self.refuses("has format version 99, but this Plait reads versions 1 to")

    def test_another_cpu(self):
        is_x86 = platform.machine() == "x86_64"
        self.compile(products(0, 1)[0], "--cpu=neon" if is_x86 else "--cpu=avx2")
        self.refuses("needs a CPU with (aarch64|x86_64), which this one lacks")
        if is_x86:
            self.compile(products(0, 1)[0], "--cpu=avx2")
            self.refuses(
                "needs a CPU with x86-64-v3", env={"GLIBC_TUNABLES": "glibc.cpu.hwcaps=-AVX2"}
            )


class UnderQemu(ArtifactTest):
    @classmethod
    def setUpClass(cls):
        subprocess.run([HERE.parents[1] / "tools" / "cross_build", BUILD / "aarch64"], check=True)
        libraries = BUILD / "aarch64" / "target" / "usr" / "lib" / "aarch64-linux-gnu"
        cls.runner = [
            "qemu-aarch64",
            *("-E", f"LD_LIBRARY_PATH={libraries}"),
            *("-E", f"PLAIT_LAPACK={libraries}/openblas-pthread/libopenblas.so.0"),
            "-L",
            "/usr/aarch64-linux-gnu",
            BUILD / "aarch64" / "bin" / "plait-run-artifact",
        ]

    def test_products(self):
        self.sweep(range(20), 15, "neon")

    def test_version_1_still_runs(self):
        self.artifact = HERE / "Inputs" / "version-1-aarch64.so"
        Artifacts.expect_every_kind_of_step(self)
