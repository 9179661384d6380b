"""Pretrained models under torch.compile, with no op left to PyTorch."""

import unittest

import torch
import transformers
from pretrained import MODELS, load
from torch.testing import assert_close
from torch_checks import embed_from_c

import plait


def compiled(model, **options):
    torch.compiler.reset()
    options["fallback"] = False
    return torch.compile(model, backend="plait", fullgraph=True, options=options)


def split_weights(model):
    mesh = plait.Mesh((4,), ("model",))
    for weight in model.parameters():
        if weight.dim() > 1:
            longest = weight.shape.index(max(weight.shape))
            spec = ["model" if dim == longest else None for dim in range(weight.dim())]
            plait.torch.mark_sharding(weight, mesh, spec)


class Pretrained(unittest.TestCase):
    @torch.no_grad()
    def compare(self, name):
        model, x = load(name, batch=1)
        expected = model(x)
        for way in ("plain", "frozen", "sharded"):
            if way == "sharded":
                split_weights(model)
            actual = compiled(model, freeze=way == "frozen")(x)
            print(f"{name}, {way}: differs by {(actual - expected).abs().max():.2g}", flush=True)
            assert_close(actual, expected, rtol=0, atol=1e-3)
        self.assertIn("devices: 4", plait.explain())

    @torch.no_grad()
    def test_an_exported_encoder_runs_from_c(self):
        model = transformers.AutoModel.from_pretrained(
            "sentence-transformers/all-MiniLM-L6-v2"
        ).eval()
        model.pooler = None
        requests = [torch.randint(1000, 20000, (1, length)) for length in (7, 100, 512)]
        expected = [model(tokens)[0].flatten() for tokens in requests]
        assert_close(embed_from_c(model, requests, 512), expected, rtol=0, atol=1e-4)

    def test_generating_compiles_nothing_after_the_third_token(self):
        name = "HuggingFaceTB/SmolLM2-135M-Instruct"
        model = transformers.AutoModelForCausalLM.from_pretrained(name, dtype=torch.float32)
        prompt = transformers.AutoTokenizer.from_pretrained(name)(
            ["A compiler is"], return_tensors="pt"
        )
        expected, before = model.generate(**prompt), plait.metrics()["compiles"]
        model.forward = compiled(model.forward)
        assert_close(model.generate(**prompt), expected)
        self.assertLessEqual(plait.metrics()["compiles"] - before, 3)

    def test_gradients_of_a_fine_tuning_step(self):
        model, tokens = load("distilbert", batch=2)
        model.train()
        head, gradients = torch.randn(768, 2) / 30, []
        for function in (model, compiled(model)):
            torch.manual_seed(1)
            logits = function(tokens)[:, 0] @ head
            loss = torch.nn.functional.cross_entropy(logits, torch.tensor([0, 1]))
            gradients.append(torch.autograd.grad(loss, list(model.parameters())))
        largest = max((a - b).abs().max() for a, b in zip(*gradients, strict=True))
        size = max(gradient.abs().max() for gradient in gradients[0])
        print(f"distilbert: gradients of up to {size:.2g} differ by {largest:.2g}")
        assert_close(gradients[1], gradients[0], rtol=1e-3, atol=1e-5)


for name in MODELS:
    setattr(Pretrained, f"test_{name}", lambda self, name=name: self.compare(name))
