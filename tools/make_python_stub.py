"""Writes plait/_core.pyi from the built extension. Format the result with tools/dev format."""

import re
from pathlib import Path

from nanobind.stubgen import StubGen

from plait import _core

HEADER = """\
# Written by tools/make_python_stub.py.
# ruff: noqa: E501
# mypy: disable-error-code="override, overload-overlap, misc"
"""


def make_stub() -> str:
    generator = StubGen(_core, include_private=True)
    generator.put(_core)
    text = re.sub(r"\*(\w+)(?=[,)])", r"*\1: Any", generator.get())
    text = text.replace("os.PathLike", "os.PathLike[str]")
    # The stub must not change with each release.
    text = re.sub(r"^(_version: str) = .*", r"\1", text, flags=re.MULTILINE)
    # Inside the class Tensor, `numpy` is a method.
    text = text.replace("numpy.typing.", "npt.").replace("numpy.typing", "numpy.typing as npt")
    return HEADER + text


if __name__ == "__main__":
    (Path(__file__).parents[1] / "python" / "plait" / "_core.pyi").write_text(make_stub())
