"""What the tests of the PyTorch back end share."""

import unittest

import torch
from torch.testing import assert_close


def compiled(function, **options):
    options = {"fallback": False} | options
    return torch.compile(function, backend="plait", fullgraph=True, options=options)


def variables(*shapes):
    return [torch.randn(shape, requires_grad=True) for shape in shapes]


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
