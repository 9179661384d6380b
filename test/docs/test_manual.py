"""Runs the manual's examples, and follows its links."""

import os
import re
import subprocess
import sys
import tempfile
import unittest
from pathlib import Path

ROOT = Path(__file__).parents[2]
BUILD = Path(os.environ["PLAIT_BUILD"])
PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]
FENCE = re.compile(r"^```(\w*)\n(.*?)^```", re.M | re.S)
ENVIRONMENT = os.environ | {
    "PYTHONPATH": str(BUILD / "python"),
    "PATH": f"{BUILD / 'bin'}:{Path(sys.executable).parent}:{os.environ['PATH']}",
}


def blocks(page, language):
    found = [code for name, code in FENCE.findall((ROOT / page).read_text()) if name == language]
    assert found, f"{page} has no {language} example"
    return found


def anchors(page):
    headings = re.findall(r"^#+ (.*)", FENCE.sub("", page.read_text()), re.M)
    return {re.sub(r"[^\w -]", "", heading.lower()).replace(" ", "-") for heading in headings}


class Manual(unittest.TestCase):
    def setUp(self):
        self.folder = Path(self.enterContext(tempfile.TemporaryDirectory()))

    def execute(self, *command, source=""):
        run = subprocess.run(
            command, input=source, cwd=self.folder, env=ENVIRONMENT, capture_output=True, text=True
        )
        self.assertEqual(run.returncode, 0, f"{source}\n{run.stderr}")

    def test_python_and_the_tools(self):
        # test_installed.py runs the examples that need JAX or PyTorch.
        own = [
            code for code in blocks("README.md", "python") if code.startswith("import plait\n\n")
        ]
        self.execute(sys.executable, "-", source="\n".join(own))
        for name in ("numerics", "python", "serving", "sharding", "tutorial"):
            self.execute(sys.executable, "-", source="\n".join(blocks(f"docs/{name}.md", "python")))
        (self.folder / "main.c").write_text(blocks("docs/tutorial.md", "c")[0])
        # These use the file that the tutorial exports.
        for page in ("docs/tutorial.md", "docs/architecture.md", "docs/plait-compile.md"):
            self.execute("bash", "-e", source="".join(blocks(page, "sh")))

    def test_the_dialects_example(self):
        self.execute(
            "plait-run",
            "-",
            "--random-inputs",
            "--verify",
            source=blocks("docs/dialects.md", "mlir")[0],
        )

    def test_the_lowering_page_shows_what_plait_opt_prints(self):
        (self.folder / "matmul.mlir").write_text(blocks("docs/lowering.md", "mlir")[0])
        commands, excerpts = (
            blocks("docs/lowering.md", "sh"),
            blocks("docs/lowering.md", "mlir")[1:],
        )
        for command, excerpt in zip(commands, excerpts, strict=True):
            self.execute("bash", "-e", source=command)
            printed = iter((self.folder / command.split()[-1]).read_text().splitlines())
            for line in excerpt.splitlines():
                pattern = ".*".join(map(re.escape, line.strip().split("...")))
                found = any(re.fullmatch(pattern, text.strip()) for text in printed)
                self.assertTrue(found, f"{command}does not print, in this order:\n{line}")

    def test_every_pass_has_an_example(self):
        for section in (ROOT / "docs/reference/passes.md").read_text().split("\n### ")[1:]:
            self.assertIn("```mlir", section)

    def test_cpp_compiles(self):
        embedding, *statements = blocks("docs/embedding.md", "cpp")
        statements.append(blocks("docs/tensors.md", "cpp")[0])
        bodies = "".join(f"void example{i}() {{ {code} }}\n" for i, code in enumerate(statements))
        headers = '#include "plait/custom_call.h"\n#include "plait/lazy.h"\n'
        headers += "absl::Status rowMedian(const plait::CustomCallFrame &);\n"
        includes = [f"-I{ROOT / part / 'include'}" for part in ("compiler", "runtime")]
        self.execute(
            os.environ["CXX"],
            "-std=c++20",
            "-fsyntax-only",
            *includes,
            "-xc++",
            "-",
            source=embedding + headers + bodies,
        )

    def test_links(self):
        for page in PAGES:
            for path, anchor in re.findall(
                r"\]\((?!https?:)([^)#]*)#?([^)]*)\)", FENCE.sub("", page.read_text())
            ):
                with self.subTest(page=page.name, link=f"{path}#{anchor}"):
                    target = page.parent / path if path else page
                    self.assertTrue(target.exists())
                    self.assertTrue(not anchor or anchor in anchors(target))


if __name__ == "__main__":
    unittest.main()
