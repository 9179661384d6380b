"""Attention under torch.compile: its results beside eager PyTorch's, and its memory."""

import resource
import subprocess
import sys
import warnings

import torch
from torch.nn import functional as F
from torch.nn.attention.flex_attention import create_block_mask, flex_attention
from torch.testing import assert_close
from torch_checks import TorchTest, compiled, variables

attend = F.scaled_dot_product_attention


class Attention(TorchTest):
    def test_masks_and_grouped_heads(self):
        def run(q, k, v, visible, bias):
            return (
                attend(q, k, v, visible, enable_gqa=True),
                attend(q, k, v, bias, enable_gqa=True),
                attend(k, k, v, is_causal=True),
                attend(k[0], k[0], v[0], visible),
            )

        visible = torch.ones(131, 131, dtype=torch.bool).tril(-1)  # Its first row sees nothing.
        bias = torch.where(torch.arange(131) < 70, -1e9, 0.0).expand(1, 1, 1, 131)
        self.compare(run, *variables((1, 4, 131, 8), (1, 2, 131, 8), (1, 2, 131, 8)), visible, bias)

    def test_flex_attention(self):
        slopes, documents = torch.tensor([0.5, 0.25, 0.0, 1.0]), torch.arange(200) // 70

        def modify(score, batch, head, query, key):
            return 20 * torch.tanh(score / 20) + slopes[head] * (key - query)

        def is_visible(batch, head, query, key):
            return (documents[query] == documents[key]) & (key < query)

        def run(q, k, v):
            plain = flex_attention(k, k, v)
            return plain, flex_attention(q, k, v, modify, blocks, enable_gqa=True)

        blocks = create_block_mask(is_visible, None, None, 200, 200, device="cpu")
        arguments = torch.randn(2, 4, 200, 16), *torch.randn(2, 2, 2, 200, 16)
        actual = compiled(run)(*arguments)
        with warnings.catch_warnings(action="ignore"):
            assert_close(actual, run(*arguments))

    def test_the_scores_are_never_stored(self):
        """Each kind would take 256 MiB for one tensor of scores."""
        run = subprocess.run([sys.executable, __file__], capture_output=True, text=True)
        self.assertEqual(run.returncode, 0, run.stderr)
        self.assertLess(int(run.stdout), 128 << 20)


def run_every_kind(tokens):
    q, k, v = variables(*[(1, 1, tokens, 8)] * 3)
    visible = (torch.arange(tokens) < tokens // 2).expand(1, 1, 1, tokens)
    compiled(lambda *x: attend(*x, is_causal=True) + attend(*x, visible))(q, k, v).sum().backward()
    q, k, v = (x.detach() for x in (q, k, v))
    compiled(lambda *x: attend(*x))(q[0], k[0], v[0])
    compiled(lambda *x: flex_attention(*x, lambda s, b, h, i, j: s + (i - j)))(q, k, v)
    return resource.getrusage(resource.RUSAGE_SELF).ru_maxrss << 10


if __name__ == "__main__":
    before = run_every_kind(64)
    print(run_every_kind(8191) - before)
