"""Includes point one way. The linker enforces that only for what is not inline."""

import re
import unittest
from pathlib import Path

ROOT = Path(__file__).parents[1]
MAY_INCLUDE = {
    "dialects": ("dialects/", "llvm/", "mlir/"),
    "passes": ("passes/", "dialects/", "llvm/", "mlir/", "plait/abi.h"),
    "runtime": (
        "runtime/",
        *(f"plait/{header.name}" for header in (ROOT / "runtime/include/plait").iterdir()),
    ),
    "runtime/include": ("plait/",),
    "compiler": ("compiler/", "passes/", "dialects/", "runtime/", "plait/", "llvm/", "mlir/"),
    "compiler/include": ("plait/",),
}
EXCEPTIONS = {"compiler/include/plait/mlir.h"}


class Layers(unittest.TestCase):
    def test_each_folder_includes_only_those_below_it(self):
        for folder, allowed in MAY_INCLUDE.items():
            files = [*(ROOT / folder).rglob("*.h"), *(ROOT / folder).rglob("*.cc")]
            self.assertTrue(files, folder)
            wrong = [
                f"{file.relative_to(ROOT)} includes {header}"
                for file in files
                if str(file.relative_to(ROOT)) not in EXCEPTIONS
                for header in re.findall(r'^#include "(.*)"', file.read_text(), re.M)
                if not header.startswith(allowed)
            ]
            self.assertEqual(wrong, [])


if __name__ == "__main__":
    unittest.main()
