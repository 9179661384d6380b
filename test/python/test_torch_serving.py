"""PyTorch's symbolic sizes, frozen weights that graphs share, and exported modules."""

import subprocess
import tempfile
from pathlib import Path

import numpy as np
import torch
from torch.nn import functional
from torch.testing import assert_close
from torch_checks import TOOLS, TorchTest, embed_from_c

import plait
import plait.torch


class Encoder(torch.nn.Module):
    def __init__(self):
        super().__init__()
        self.words, self.places = torch.nn.Embedding(50, 32), torch.nn.Embedding(64, 32)
        self.inner, self.norm = torch.nn.Linear(32, 96), torch.nn.LayerNorm(32)

    def forward(self, tokens):
        x = self.words(tokens) + self.places(torch.arange(tokens.shape[1]))
        heads = self.inner(x).unflatten(-1, (3, 4, 8)).permute(2, 0, 3, 1, 4)
        y = functional.scaled_dot_product_attention(*heads, (tokens != 0)[:, None, None])
        return self.norm(x + y.transpose(1, 2).flatten(2)).mean(1)


def count_compiles():
    return plait.metrics()["compiles"]


def dynamic(function, **options):
    options = {"fallback": False} | options
    return torch.compile(function, backend="plait", dynamic=True, options=options)


class SymbolicSizes(TorchTest):
    @torch.no_grad()
    def test_batches_and_lengths(self):
        model = Encoder()
        for freeze in (False, True):
            torch.compiler.reset()
            fast = dynamic(model, freeze=freeze)
            for step, length in enumerate(range(9, 60, 4)):
                before = count_compiles()
                tokens = torch.randint(1, 50, (2 + step % 3, length))
                assert_close(fast(tokens), model(tokens), rtol=1e-4, atol=1e-5)
                self.assertTrue(step < 2 or count_compiles() == before)
            self.assertRaises(IndexError, fast, torch.full((3, 11), 50))

    def test_training(self):
        model, before = Encoder(), count_compiles()
        fast = dynamic(model)
        for length in range(17, 25):
            tokens = torch.randint(1, 50, (3, length))
            losses = [f(tokens).square().sum() for f in (fast, model)]
            gradients = [torch.autograd.grad(loss, list(model.parameters())) for loss in losses]
            assert_close(*gradients, rtol=1e-3, atol=1e-4)
        self.assertLessEqual(count_compiles() - before, 4)

    def test_growing_caches_and_integers(self):
        def step(caches, x, position):
            caches = [torch.cat([cache, x * i + position], 1) for i, cache in enumerate(caches)]
            return caches, sum((x @ cache.mT).softmax(2) @ cache for cache in caches)

        fast, caches = (
            torch.compile(step, backend="plait"),
            [torch.randn(1, 3, 8) for _ in range(12)],
        )
        for position in range(3, 20):
            before, x = count_compiles(), torch.randn(1, 1, 8) / 9
            expected = step(caches, x, position)
            caches, y = fast(caches, x, position)
            assert_close((caches, y), expected, rtol=1e-4, atol=1e-4)
            self.assertTrue(position < 5 or count_compiles() == before)

    def test_what_cannot_be_dynamic_is_compiled_for_each_size(self):
        fast = dynamic(lambda x: torch.fft.rfft(x).abs() + x[:7].sum())
        for size in (5, 6, 9, 12, 30):
            x = torch.randn(size)
            assert_close(fast(x), torch.fft.rfft(x).abs() + x[:7].sum())


class SharedWeights(TorchTest):
    @torch.no_grad()
    def test_graphs_share_what_is_frozen_until_it_changes(self):
        from plait.torch._freezing import _shared

        layer, before = torch.nn.Linear(256, 256, bias=False), set(_shared)
        fast = torch.compile(layer, backend="plait", dynamic=False, options={"freeze": True})
        for scale in (1, 2):
            layer.weight *= scale
            for rows in (64, 96, 128):
                x = torch.randn(rows, 256)
                assert_close(fast(x), layer(x))
            self.assertEqual(len(set(_shared) - before), 1)


class Export(TorchTest):
    def setUp(self):
        super().setUp()
        self.folder = Path(self.enterContext(tempfile.TemporaryDirectory()))
        self.model, self.path = Encoder().eval(), self.folder / "encoder.mlir"

    def run_file(self, tokens):
        np.savez(self.folder / "in.npz", tokens=tokens.numpy())
        inputs = f"--inputs={self.folder}/in.npz,{self.folder}/encoder.safetensors"
        command = [TOOLS / "plait-run", self.path, inputs, f"--outputs={self.folder}/out.npy"]
        outcome = subprocess.run(command, capture_output=True, text=True, check=False)
        if outcome.returncode:
            raise RuntimeError(outcome.stderr)
        return torch.from_numpy(np.load(self.folder / "out.npy"))

    def test_dynamic_module(self):
        plait.torch.export(
            self.model,
            self.path,
            [torch.randint(1, 50, (2, 9))],
            dynamic=[{0: "batch", 1: "length"}],
            bounds={"batch": 4, "length": 64},
        )
        for shape in ((1, 1), (1, 64), (4, 23)):
            tokens = torch.randint(1, 50, shape)
            assert_close(self.run_file(tokens), self.model(tokens), rtol=1e-4, atol=1e-5)
        self.assertRaisesRegex(RuntimeError, "length", self.run_file, torch.ones(1, 65).long())
        self.assertRaisesRegex(RuntimeError, "out of", self.run_file, torch.full((2, 3), 50))

    def test_from_c(self):
        requests = [torch.randint(1, 50, (1, length)) for length in (9, 1, 64)]
        expected = [self.model(tokens).flatten() for tokens in requests]
        assert_close(embed_from_c(self.model, requests, 64), expected, rtol=1e-4, atol=1e-5)
        self.assertRaisesRegex(RuntimeError, "length", embed_from_c, self.model, requests, 32)

    def test_static_program(self):
        tokens = torch.randint(1, 50, (2, 9))
        plait.torch.export(torch.export.export(self.model, (tokens,)), self.path)
        assert_close(self.run_file(tokens), self.model(tokens), rtol=1e-4, atol=1e-5)

    def test_refusals(self):
        with self.assertRaisesRegex(ValueError, "length needs an entry"):
            plait.torch.export(
                self.model, self.path, [torch.ones(2, 9).long()], dynamic=[{1: "length"}]
            )
        with self.assertRaisesRegex(ValueError, "changes running_mean"):
            plait.torch.export(torch.nn.BatchNorm1d(3), self.path, [torch.ones(2, 3)])
