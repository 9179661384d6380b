"""torch.compile(backend="plait") beside eager PyTorch."""

import contextlib
import copy
import io
import re
import warnings
from unittest import mock

import torch
from torch import nn
from torch.nn import functional as F
from torch.testing import assert_close
from torch_checks import TorchTest, compiled, variables

import plait
from plait.torch import _exchange


def compiles():
    return plait.metrics()["compiles"]


class Ops(TorchTest):
    def test_types_follow_pytorch(self):
        def run(x, n, half):
            floats = n / 2, n + x, n * 0.5, half * x[0], (half + 1).exp(), n.sqrt(), x**n, 2**x
            whole = n // -3, n % -3, n.fmod(3), torch.div(n, 3, rounding_mode="trunc"), x.sign()
            return (
                *floats,
                *whole,
                n > 0.5,
                (x > 0).sum(),
                n.clamp(-1, 2),
                n.cumsum(0),
                ~(n == 2),
                n.byte() > -2,
            )

        self.compare(run, torch.randn(8), torch.arange(-4, 4).int(), torch.randn(8).bfloat16())

    def test_shapes_and_indices(self):
        def run(x, i):
            y = x.clone()
            y[1:, ::2] = x[:-1, 1::2]
            rows = x[i], x[:, i[:2]], x.gather(1, i[:, None]), x.index_put((i,), x, accumulate=True)
            joined = torch.cat(x.split([1, 3])[::-1]), F.pad(x, (2, -1), value=3), x.diagonal(1) * 2
            return (
                y,
                *rows,
                *joined,
                x.scatter_add(0, i.expand(2, 4), x[:2, :4]),
                x.flip(0).repeat(1, 2),
            )

        self.compare(run, *variables((4, 6)), torch.tensor([3, 0, 3, 1]))

    def test_reductions(self):
        def run(x):
            extremes = *x.max(1), x.argmin(), *x.topk(2, 0, largest=False), *x.sort(descending=True)
            return *extremes, x.var(0), x.std(), x.logsumexp(1), x.prod(1), (x > 2).any(0)

        self.compare(run, torch.randn(5, 7))

    def test_windows(self):
        def run(x, w, b):
            y = F.conv2d(x, w, b, stride=2, padding=1, groups=2)
            pooled = F.max_pool2d(x, 3, 2, 1, ceil_mode=True), F.avg_pool2d(x, 3, 2, 1, True, False)
            pooled += (F.max_pool2d((y * b[:, None, None]).relu() + y[0, 0], 2),)
            return y, F.conv_transpose2d(y, w, None, 2, 1, 1, 2), *pooled

        self.compare(run, *variables((2, 4, 8, 7), (6, 2, 3, 3), 6))

    def test_attention(self):
        def run(q, k, v, mask):
            attend = F.scaled_dot_product_attention
            return attend(q, k, v, mask, enable_gqa=True), attend(k, k, v, is_causal=True)

        mask = torch.ones(5, 5, dtype=torch.bool).tril(-1)  # Its first row sees nothing.
        self.compare(run, *variables((1, 4, 5, 8), (1, 2, 5, 8), (1, 2, 5, 8)), mask)

    def test_an_index_out_of_range_is_an_error(self):
        with self.assertRaisesRegex(IndexError, "out of range for a dimension of size 3"):
            compiled(lambda i, table: F.embedding(i, table))(torch.tensor([3]), torch.ones(3, 2))


class Meaning(TorchTest):
    def test_bmm_of_one_tensor_with_an_unused_argument_under_max_autotune(self):
        def square(x, unused):
            return torch.bmm(x, x)

        x, before = torch.randn(2, 3, 3), compiles()
        for mode in ("default", "max-autotune"):
            assert_close(torch.compile(square, backend="plait", mode=mode)(x, x + 1), x @ x)
        self.assertEqual(compiles() - before, 2)

    def test_views_and_mutation(self):
        def run(x, y):
            x[1:].mul_(2)
            z = x + y
            return z, z.t()[1], x[0], x.clone()

        outcomes = []
        for function in (run, compiled(run)):
            x = torch.arange(9.0).view(3, 3)
            results = function(x, x + 1)
            for result in results[1:]:
                result.add_(100)
            outcomes.append((x, *results))
        assert_close(*outcomes, check_stride=True)

    def test_profiles_show_kernels(self):
        x = torch.randn(64, 64)
        with torch.profiler.profile() as profile:
            assert_close(compiled(lambda x: x @ x)(x), x @ x)
        self.assertTrue(any(event.name.startswith("plait::dot_") for event in profile.events()))
        with contextlib.redirect_stderr(io.StringIO()) as table:
            compiled(lambda x: x.T @ x, profile=True)(x)
        self.assertRegex(table.getvalue(), r"dot_\d+ +1 .*test_torch.py:")

    def test_a_cache_is_updated_where_it_lies(self):
        def step(cache, place, row):
            before = cache[:, 0].sum()
            cache.index_copy_(1, place, row)
            return before, cache[:, :3].sum(1)

        for make in (torch.ones, lambda *shape: torch.ones(shape[::-1]).permute(2, 1, 0)):
            torch.compiler.reset()
            ours, theirs, run = make(2, 500, 16), make(2, 500, 16), compiled(step)
            address = ours.data_ptr()
            for place in torch.tensor([[0], [2], [499]]):
                row = torch.randn(2, 1, 16)
                assert_close(run(ours, place, row), step(theirs, place, row))
            with self.assertRaises(IndexError):
                run(ours, torch.tensor([500]), row)
            assert_close(ours, theirs, rtol=0, atol=0)
            self.assertEqual(ours.data_ptr(), address)

    def test_mutated_inputs_may_trade_values(self):
        def swap(x, y):
            old = x.clone()
            x.copy_(y.flip(0))
            y.copy_(old + 1)

        ours, theirs = ([torch.arange(640.0), -torch.arange(640.0)] for _ in range(2))
        compiled(swap)(*ours)
        swap(*theirs)
        assert_close(ours, theirs)

    def test_a_mutation_shows_in_an_overlapping_input(self):
        def run(x, y):
            x[1:].mul_(2)
            return x + y

        ours, theirs = torch.arange(9.0).view(3, 3), torch.arange(9.0).view(3, 3)
        assert_close((compiled(run)(ours, ours.t()), ours), (run(theirs, theirs.t()), theirs))

    def test_any_strides_and_one_tensor_twice(self):
        run, x = compiled(lambda a, b: (a * b).cumsum(1) + a), torch.randn(4, 4, 2)
        for a in (x[..., 0], x[..., 0].contiguous().t(), x[0, :, 0].expand(4, 4)):
            assert_close(run(a, a), (a * a).cumsum(1) + a)

    def test_layouts_are_kept_and_not_copied(self):
        x = torch.randn(2, 3, 4, 5).to(memory_format=torch.channels_last)
        with mock.patch.object(_exchange, "to_dlpack", wraps=_exchange.to_dlpack) as crossing:
            assert_close(compiled(lambda x: x.relu())(x), x.relu(), check_stride=True)
        given = crossing.call_args_list[0].args[0]
        self.assertTrue(given.is_contiguous() and given.data_ptr() == x.data_ptr())

    def test_results_and_gradients_can_grow(self):
        def run(x):
            y = x.exp()
            return x + 1, x + 1, y.t() * 2, (x * 3)[1:], x.sum(), torch.ones(2), x[:0] * 2, x > 0

        for is_marked in (False, True):
            (x,) = variables((4, 3))
            if is_marked:
                plait.torch.mark_sharding(x, plait.Mesh((2,), ("m",)), (None, "m"))
            results = compiled(run)(x)
            assert_close(results, run(x))
            for result in (*torch.autograd.grad(results[2].sum(), x), *results):
                first = result.detach().flatten()[:1].clone()
                grown = result.data.resize_(1000)
                assert_close(grown[: len(first)], first)
                grown.fill_(1)

    def test_a_result_is_written_in_place(self):
        with mock.patch.object(
            plait._core, "_evaluate_into", wraps=plait._core._evaluate_into
        ) as spy:
            y = compiled(lambda x: x + 1)(torch.zeros(8))
        y[0] = 7
        self.assertEqual(spy.call_args.args[0][0].numpy()[0], 7)

    def test_new_shapes_share_a_second_program(self):
        def run(x):
            return x.reshape(-1, 2).sum(1) / len(x) + torch.arange(len(x) // 2)

        function, before = compiled(run), compiles()
        for size in (4, 6, 8, 6, 8):
            x = torch.randn(size)
            assert_close(function(x), run(x))
        self.assertEqual(compiles() - before, 2)


class Fallback(TorchTest):
    def test_one_warning_names_the_op(self):
        def run(x):
            return torch.special.airy_ai(torch.special.airy_ai(x.exp().t())[1:] + 2) * x[0]

        x = torch.randn(3, 3)
        with warnings.catch_warnings(record=True) as caught:
            warnings.simplefilter("always")
            assert_close(torch.compile(run, backend="plait")(x), run(x))
        self.assertEqual(
            sum("Plait lacks aten.special_airy_ai" in str(w.message) for w in caught), 1
        )
        with self.assertRaisesRegex(Exception, "Plait lacks aten.special_airy_ai"):
            compiled(run)(x)

    def test_unknown_options_are_refused(self):
        with self.assertRaisesRegex(Exception, "its options are max_autotune, freeze, fallback"):
            compiled(lambda x: x + 1, frozen=True)(torch.ones(1))


class Network(nn.Module):
    def __init__(self):
        super().__init__()
        self.table, self.norm = nn.Embedding(11, 6, padding_idx=0), nn.BatchNorm1d(5)
        self.up, self.down = nn.Linear(6, 10), nn.Linear(10, 3)

    def forward(self, tokens):
        x = F.dropout(self.norm(self.table(tokens)), 0.3, self.training)
        return self.down(F.gelu(self.up(F.layer_norm(x, (6,))))).mean(1)


def mark(network):
    mesh = plait.Mesh((2, 4), ("data", "model"))
    plait.torch.mark_sharding(network.table.weight, mesh, ("model", None))
    plait.torch.mark_sharding(network.up.weight, mesh, ("model", None))
    plait.torch.mark_sharding(network.down.weight, mesh, (None, "model"))
    return plait.torch.mark_sharding(torch.randint(11, (7, 5)), mesh, ("data", None))


class Models(TorchTest):
    def test_sharded_training_follows_eager_step_by_step(self):
        ours = Network()
        theirs, tokens, labels = copy.deepcopy(ours), mark(ours), torch.randint(3, (7,))
        for network, function in ((theirs, theirs), (ours, compiled(ours))):
            torch.manual_seed(1)
            optimizer = torch.optim.SGD(network.parameters(), 0.5)
            for _ in range(3):
                optimizer.zero_grad()
                F.cross_entropy(function(tokens), labels).backward()
                optimizer.step()
        assert_close(ours.state_dict(), theirs.state_dict())
        self.assertIn("devices: 8", plait.explain())

    def test_automatic_sharding_follows_eager(self):
        ours = torch.nn.Sequential(
            torch.nn.Linear(256, 1024), torch.nn.GELU(), torch.nn.Linear(1024, 256)
        )
        theirs, x = copy.deepcopy(ours), torch.randn(8, 256)
        # The weights take 2 MiB.
        options = {"auto_shard": plait.Mesh((4,), ("x",)), "memory_limit": "1.5MiB"}
        for network in (theirs, torch.compile(ours, backend="plait", options=options)):
            network(x).square().mean().backward()
        assert_close([p.grad for p in ours.parameters()], [p.grad for p in theirs.parameters()])
        with torch.no_grad():
            assert_close(network(x), theirs(x))
        self.assertRegex(plait.explain(), r"(?s)devices: 4.*chosen: ")

    @torch.no_grad()
    def test_the_explanation_names_the_models_lines(self):
        network = Network().eval()
        tokens = mark(network)
        assert_close(compiled(network)(tokens), network(tokens))
        self.assertIn("all-reduce", plait.explain().replace("_", "-"))
        self.assertEqual(set(re.findall(r"\w+\.py", plait.explain())), {"test_torch.py"})

    @torch.no_grad()
    def test_frozen_weights_are_prepared_once_for_each_module(self):
        networks, tokens = [Network().eval(), Network().eval()], torch.randint(11, (7, 5))
        functions = [compiled(network, freeze=True) for network in networks]
        for runs in (4, 2, 3):
            if runs == 3:
                networks[0].up.weight.mul_(2)
            before = plait.metrics()["executions"]
            for function, network in zip(functions, networks, strict=True):
                assert_close(function(tokens), network(tokens))
            self.assertEqual(plait.metrics()["executions"] - before, runs)
