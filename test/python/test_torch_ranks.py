"""PyTorch programs of several ranks, on loopback."""

import unittest

from launch import mpirun, output_of, python


class Ranks(unittest.TestCase):
    def test_each_rank_keeps_its_own_batch_and_gradient(self):
        code = """
            import torch

            rank = pl.process_index()
            w = torch.ones(4, 4, requires_grad=True)
            pl.torch.mark_sharding(w, pl.Mesh((2,), ("m",)), ("m", None))
            for _ in range(rank + 1):
                y = torch.compile(torch.matmul, backend="plait")(torch.full((1, 4), rank + 1.0), w)
                y.sum().backward()
            assert (y == 4 * (rank + 1)).all() and (w.grad == (rank + 1) ** 2).all()
            print(rank)
        """
        self.assertEqual(sorted("".join(output_of(*mpirun(2), *python(code)).split())), ["0", "1"])
