"""What the tests of the PyTorch back end share."""

import os
import subprocess
import tempfile
import unittest
from pathlib import Path

import torch
from torch.testing import assert_close

import plait

TOOLS = Path(os.environ["PLAIT_TOOLS"])


def compiled(function, **options):
    options = {"fallback": False} | options
    return torch.compile(function, backend="plait", fullgraph=True, options=options)


def variables(*shapes):
    return [torch.randn(shape, requires_grad=True) for shape in shapes]


def embed_from_c(model, requests, bound):
    """Exports and compiles an encoder of one row of tokens, and runs it by examples/embed.c."""
    with tempfile.TemporaryDirectory() as name:
        source, artifact, weights = (
            Path(name, f"m.{end}") for end in ("mlir", "so", "safetensors")
        )
        plait.torch.export(
            model, source, requests[:1], dynamic=[{1: "length"}], bounds={"length": bound}
        )
        subprocess.run([TOOLS / "plait-compile", source, "-o", artifact], check=True)
        lines = "".join(" ".join(map(str, tokens[0].tolist())) + "\n" for tokens in requests)
        run = subprocess.run(
            [TOOLS / "plait-embed", artifact, weights], input=lines, text=True, capture_output=True
        )
    if run.returncode:
        raise RuntimeError(run.stderr)
    return [torch.tensor([float(x) for x in line.split()]) for line in run.stdout.splitlines()]


class TorchTest(unittest.TestCase):
    def setUp(self):
        torch.compiler.reset()
        torch.manual_seed(0)

    def compare(self, function, *arguments):
        """Compares the results, and their gradients by the arguments that ask for them."""
        expected, actual = function(*arguments), compiled(function)(*arguments)
        assert_close(actual, expected, equal_nan=True, rtol=1e-4, atol=1e-5)
        if variables := [x for x in arguments if x.requires_grad]:
            weights = [torch.randn_like(y) for y in expected]
            gradients = [torch.autograd.grad(ys, variables, weights) for ys in (actual, expected)]
            assert_close(*gradients, rtol=1e-4, atol=1e-4)

    def compare_exactly(self, function, *arguments):
        torch.compiler.reset()
        actual, expected = compiled(function)(*arguments), function(*arguments)
        assert_close(actual, expected, equal_nan=True, rtol=0, atol=0)
