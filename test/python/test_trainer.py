"""transformers' Trainer, with its defaults, on a compiled model whose weights are marked."""

import copy
import tempfile

import torch
import transformers
from torch.testing import assert_close
from torch_checks import TorchTest

import plait


def fine_tune(model, examples):
    with tempfile.TemporaryDirectory() as folder:
        arguments = transformers.TrainingArguments(folder)
        transformers.Trainer(model, arguments, train_dataset=examples).train()


class Trainer(TorchTest):
    def test_marked_weights_end_where_eager_ones_do(self):
        config = transformers.LlamaConfig(
            vocab_size=50,
            hidden_size=32,
            intermediate_size=48,
            num_hidden_layers=2,
            num_attention_heads=4,
            attention_dropout=0.1,
        )
        start = transformers.LlamaForCausalLM(config)
        ours, theirs = copy.deepcopy(start), copy.deepcopy(start)
        examples = [{"input_ids": row, "labels": row} for row in torch.randint(50, (32, 12))]
        mesh = plait.Mesh((2,), ("model",))
        for i, weight in enumerate(w for w in ours.parameters() if w.dim() == 2):
            plait.torch.mark_sharding(weight, mesh, ("model", None) if i % 2 else (None, "model"))
        ours.compile(backend="plait", fullgraph=True, options={"fallback": False})

        fine_tune(theirs, examples)
        fine_tune(ours, examples)

        self.assertIn("devices: 2", plait.explain())
        for name, first in start.named_parameters():
            moved, expected = (model.get_parameter(name) - first for model in (ours, theirs))
            self.assertGreater(expected.abs().max(), 5e-5, name)
            assert_close(
                moved, expected, rtol=0, atol=1e-6, msg=lambda text, n=name: f"{n}: {text}"
            )
