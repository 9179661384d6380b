"""Marked and frozen weights: a compiled function sees what was written to them."""

import copy

import torch
from torch import distributed, nn
from torch.distributed.optim import ZeroRedundancyOptimizer
from torch.testing import assert_close
from torch_checks import TorchTest, compiled

import plait

MESH = plait.Mesh((2,), ("model",))
SPECS = ("model", None), (None, "model")


def step(optimizer):
    for weight in optimizer.param_groups[0]["params"]:
        weight.grad = torch.zeros_like(weight)
        weight.grad.view(-1)[1] = 1
    optimizer.step()


class Marked(TorchTest):
    @torch.no_grad()
    def test_every_write_is_seen(self):
        distributed.init_process_group("gloo", store=distributed.HashStore(), rank=0, world_size=1)
        self.addCleanup(distributed.destroy_process_group)
        writes = [
            lambda w: w.data[5, 7].add_(1),
            lambda w: w.detach().numpy().put(3, 9),
            lambda w: step(torch.optim.AdamW([w], 0.5, fused=True)),
            lambda w: step(ZeroRedundancyOptimizer([w], torch.optim.SGD, lr=1, fused=True)),
            lambda w: distributed.scatter(w, [w * 2]),
            lambda w: setattr(w, "data", w * 2),
        ]
        x = torch.randn(20, 96)
        for spec in SPECS:
            for freeze in (False, True):
                layer = nn.Linear(96, 96)
                plait.torch.mark_sharding(layer.weight, MESH, spec)
                run = compiled(layer, freeze=freeze)
                run(x)
                for write in writes:
                    write(layer.weight)
                    assert_close(run(x), layer(x), rtol=1e-4, atol=1e-4)
                self.assertIn("devices: 2", plait.explain())

    def test_the_backward_pass_splits_the_present_weights(self):
        for spec in SPECS:
            layer, x = nn.Linear(32, 16, bias=False), torch.randn(3, 32, requires_grad=True)
            plait.torch.mark_sharding(layer.weight, MESH, spec)
            run = compiled(layer)
            for _ in range(2):
                (gradient,) = torch.autograd.grad(run(x).sum(), x)
                assert_close(gradient, layer.weight.sum(0).expand(3, -1))
                self.assertIn("devices: 2", plait.explain())
                layer.weight.data.mul_(2)

    @torch.no_grad()
    def test_a_replacement_inherits_the_mark_and_sees_new_statistics(self):
        for name in ("weight", "running_mean"):
            norm, x = nn.BatchNorm1d(6), torch.randn(8, 6) + 3
            plait.torch.mark_sharding(getattr(norm, name), MESH, ("model",))
            norm.load_state_dict(copy.deepcopy(norm.state_dict()), assign=True)
            run = compiled(norm)
            for _ in range(2):
                norm.train()(x)
                assert_close(run.eval()(x), norm(x))
            self.assertIn("devices: 2", plait.explain())


class Frozen(TorchTest):
    @torch.no_grad()
    def test_steps_statistics_and_whole_writes_are_seen(self):
        model, x = nn.Sequential(nn.Linear(96, 96), nn.BatchNorm1d(96)), torch.randn(20, 96)
        weight, run = model[0].weight, compiled(model.eval(), freeze=True)
        writes = [
            lambda: step(torch.optim.SGD([weight], 1, fused=True)),
            lambda: model.train()(x),
            lambda: weight.data.mul_(2),
            lambda: weight.data[:, 5].zero_(),
            lambda: model[0].bias.data[7].add_(1),
            lambda: weight[3, 3].add_(1),
        ]
        run(x)
        for write in writes:
            write()
            assert_close(run.eval()(x), model(x), rtol=1e-4, atol=1e-4)

    @torch.inference_mode()
    def test_a_whole_write_to_an_inference_tensor_is_seen(self):
        layer, x = nn.Linear(96, 96), torch.randn(20, 96)
        run = compiled(layer, freeze=True)
        for _ in range(2):
            assert_close(run(x), layer(x))
            layer.weight.neg_()

    @torch.no_grad()
    def test_the_steps_of_another_model_cost_no_preparation(self):
        teacher, student, x = nn.Linear(8, 8), nn.Linear(8, 8), torch.randn(20, 8)
        teacher.bias[0] = torch.nan
        run = compiled(teacher, freeze=True)
        run(x)
        before = plait.metrics()["executions"]
        step(torch.optim.SGD(student.parameters(), 1))
        run(x)
        self.assertEqual(plait.metrics()["executions"] - before, 1)

    def test_a_division_of_buffers_by_zero_raises(self):
        class Ratio(nn.Module):
            def __init__(self):
                super().__init__()
                self.counts = nn.Buffer(torch.arange(3))

            def forward(self, x):
                return x * (self.counts // self.counts)

        with self.assertRaisesRegex(RuntimeError, "ZeroDivisionError"):
            compiled(Ratio(), freeze=True)(torch.ones(3))
