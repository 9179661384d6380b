"""Plait as pip installs it: built from a git URL, and from the manylinux wheel."""

import os
import re
import shutil
import subprocess
import sys
import tempfile
import unittest
import zipfile
from pathlib import Path

from in_environment import find_python

ROOT = Path(__file__).parents[2]
MODEL = ROOT / "examples" / "deployed" / "model.mlir"
ENVIRONMENT = {name: value for name, value in os.environ.items() if name != "PYTHONPATH"}

USES = {
    "plait": """
import plait
x = plait.mark_sharding(plait.ones((512, 512)), plait.Mesh((4,), ("x",)), ("x", None))
assert (x @ x).mean().item() == 512
""",
    "torch": "import torch; t = torch.ones(512, 512); assert (t @ t).mean() == 512",
    "jax": "import jax.numpy as jnp; j = jnp.ones((512, 512)); assert (j @ j).mean() == 512",
}
EXCHANGE = """
total = plait.tensor(t.bfloat16().T) + plait.tensor(j) + x
assert float(torch.from_dlpack(total).mean()) == float(jnp.from_dlpack(total).mean()) == 3
"""


def examples(page, language):
    return re.findall(rf"^```{language}\n(.*?)^```", (ROOT / page).read_text(), re.M | re.S)


class Installation:
    def __init__(self, folder, *packages, python=sys.executable):
        self.folder, self.bin = Path(folder), Path(folder) / "bin"
        subprocess.run([python, "-m", "venv", folder], check=True)
        self.run("python", "-m", "pip", "install", "-q", "--no-compile", *packages, **ENVIRONMENT)

    def run(self, program, *arguments, **variables):
        """With no variable set but these, and so with no compiler or linker on the path."""
        variables = {"PATH": str(self.bin), "PLAIT_CACHE_DIR": self.folder / "cache", **variables}
        return subprocess.check_output(
            [self.bin / program, *arguments], cwd=self.folder, env=variables, text=True
        )


class FromGit(unittest.TestCase):
    def test_the_package_the_plugin_and_the_tools_work(self):
        folder = self.enterContext(tempfile.TemporaryDirectory())
        run = Installation(folder, f"git+file://{ROOT}", "jax").run
        check = "; assert j.device.platform == 'plait'"
        run("python", "-c", USES["plait"] + USES["jax"] + check, JAX_PLATFORMS="plait")
        self.assertIn("verified", run("plait-run", MODEL, "--random-inputs", "--verify"))


class Wheel(unittest.TestCase):
    @classmethod
    def setUpClass(cls):
        subprocess.run([ROOT / "tools" / "dev", "wheel"], env=ENVIRONMENT, check=True)
        (cls.wheel,) = (ROOT / "dist").glob("plait-*.whl")
        folder = cls.enterClassContext(tempfile.TemporaryDirectory())
        cls.installed = Installation(folder, cls.wheel, "jax", "torch", "transformers")

    def test_it_is_small_and_portable_and_has_one_llvm(self):
        self.assertRegex(self.wheel.name, "-cp311-abi3-manylinux_")
        self.assertLess(self.wheel.stat().st_size, 70_000_000)
        with zipfile.ZipFile(self.wheel) as archive:
            holders = [name for name in archive.namelist() if b"LLVM ERROR" in archive.read(name)]
        self.assertEqual(holders, ["plait/lib/libplait.so"])

    def test_any_order_of_imports_works_with_no_variable_set(self):
        for order in (["plait", "torch", "jax"], ["jax", "torch", "plait"]):
            self.installed.run("python", "-c", "\n".join([*(USES[n] for n in order), EXCHANGE]))

    def test_the_examples_of_the_manual(self):
        for source in [
            *examples("README.md", "python"),
            *(examples(f"docs/{page}.md", "python")[0] for page in ("jax", "pytorch", "stablehlo")),
        ]:
            self.installed.run("python", "-c", source, JAX_PLATFORMS="plait")

    def test_pytorch_and_plait_share_one_openmp(self):
        count = """
print(len({line.split()[-1] for line in open("/proc/self/maps") if "libgomp" in line}))"""
        for order in ("plait, torch", "torch, plait"):
            self.assertEqual(self.installed.run("python", "-c", f"import {order}{count}"), "1\n")

    def test_the_tutorial_on_a_later_python(self):
        folder = self.enterContext(tempfile.TemporaryDirectory())
        own = Installation(folder, self.wheel, python=find_python("3.14"))
        own.run("python", "-c", "\n".join(examples("docs/tutorial.md", "python")))
        (own.folder / "main.c").write_text(examples("docs/tutorial.md", "c")[0])
        tools, application = examples("docs/tutorial.md", "sh")
        own.run(shutil.which("bash"), "-ec", tools)
        own.run(shutil.which("bash"), "-ec", application, PATH=f"{own.bin}:{os.environ['PATH']}")

    def test_the_cmake_package(self):
        prefix = self.installed.run("python", "-m", "plait", "--prefix").strip()
        build = self.installed.folder / "deployed"
        configure = ["cmake", "-S", MODEL.parent, "-B", build, f"-DCMAKE_PREFIX_PATH={prefix}"]
        subprocess.run([*configure, "-GNinja"], check=True)
        subprocess.run(["ninja", "-C", build], check=True)
        printed = self.installed.run(build / "deployed", build / "model.so")
        self.assertEqual(printed, "on 4 devices: 0 45 135 0 145 435\n")

    def test_gpt2_agrees_with_transformers(self):
        script = ROOT / "test" / "python" / "compare_gpt2.py"
        self.installed.run("python", script, **ENVIRONMENT, PYTHONPATH=ROOT / "examples")
