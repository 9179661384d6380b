"""A seed gives compiled PyTorch the random numbers that it gives eagerly."""

import functools

import torch
from torch.nn import functional as F
from torch.testing import assert_close
from torch.utils.checkpoint import checkpoint, create_selective_checkpoint_contexts
from torch_checks import TorchTest, compiled, variables


class NoisyGradient(torch.autograd.Function):
    @staticmethod
    def forward(context, x):
        context.save_for_backward(torch.rand(x.shape))
        return x * 2

    @staticmethod
    def backward(context, gradient):
        return gradient * context.saved_tensors[0] + torch.rand(gradient.shape)


class Draws(TorchTest):
    def follow(self, function, *inputs):
        """Compares the results, their gradient, and the numbers that are drawn after each."""
        ours = compiled(function)
        for x in inputs:
            outcomes = []
            for run in (ours, function):
                torch.manual_seed(1)
                outcome = [results := run(x), torch.rand(2)]
                if x.requires_grad:
                    total = sum(y.square().sum() for y in results)
                    outcome += [torch.autograd.grad(total, x), torch.rand(2)]
                outcomes.append(outcome)
            assert_close(*outcomes)

    def test_masks_of_permuted_tensors(self):
        def run(x):
            dropped = (
                F.dropout(x, 0.4),
                F.dropout(x * 2, inplace=True),
                F.alpha_dropout(x, 0.4, True),
            )
            drawn = torch.bernoulli(x.detach(), 0.3), torch.empty_like(x).bernoulli_(0.3)
            return *dropped, *drawn, F.dropout2d(x), F.dropout(x.mT[:, 1:]), torch.randn_like(x)

        x = torch.randn(2, 3, 4, 5).to(memory_format=torch.channels_last)
        self.follow(run, x.requires_grad_(), torch.randn(3, 2, 6, 4).transpose(0, 3))

    def test_dropping_all_or_nothing_draws_nothing(self):
        self.follow(lambda x: (F.dropout(x, 1.0), F.dropout(x, 0.0)), *variables(5))

    def test_unused_numbers_are_drawn_too(self):
        def run(x):
            F.dropout(x), torch.rand(3), torch.randn_like(x.exp())
            return (F.dropout(x),)

        self.follow(run, *variables(20), torch.randn(20))

    def test_each_pass_draws_its_own_numbers(self):
        self.follow(lambda x: (F.dropout(NoisyGradient.apply(x)),), *variables(20))

    def test_checkpoints_repeat_their_draws(self):
        noise = [torch.ops.aten.rand_like.default]
        saving_noise = functools.partial(create_selective_checkpoint_contexts, noise)

        def block(x):
            noisy = F.dropout(x.exp(), 0.4) * torch.rand_like(x.sin()) + torch.randn(x.shape)
            return F.dropout(noisy.t(), 0.2).tanh()

        def run(x):
            # Eager PyTorch repeats the wrong numbers after a draw that it has saved.
            if not torch.compiler.is_compiling():
                return block(F.dropout(block(x))), torch.rand(3)
            y = F.dropout(checkpoint(block, x, use_reentrant=False))
            return checkpoint(block, y, use_reentrant=False, context_fn=saving_noise), torch.rand(3)

        self.follow(run, *variables((6, 8), (7, 5)))
