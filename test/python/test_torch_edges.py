"""PyTorch's ops at the edges of their types and shapes, beside eager PyTorch."""

import math

import torch
from torch.nn import functional as F
from torch.testing import assert_close
from torch_checks import TorchTest, compiled, variables

INTEGERS = torch.uint8, torch.int8, torch.int16, torch.int32, torch.int64


def divisions(x, y):
    rounded = (torch.div(x, y, rounding_mode=mode) for mode in ("trunc", "floor"))
    return torch.fmod(x, y), x % y, *rounded


class Arithmetic(TorchTest):
    def test_division_of_the_extreme_integers(self):
        for dtype in (torch.uint8, torch.int8, torch.int64):
            info = torch.iinfo(dtype)
            values = torch.tensor([info.min or 1, info.max, 3, -7, 6, -2]).to(dtype)
            self.compare_exactly(divisions, values[:, None], values)

    def test_remainders_of_floats_keep_their_signs(self):
        x = torch.tensor([-math.inf, -6, -5.5, -0.0, 0, 2, 1e30, math.inf, math.nan])
        run = compiled(lambda x, y: (torch.fmod(x, y), x % y))
        rest, wrapped = run(x[:, None], x)
        exact = torch.fmod(x[:, None].double(), x.double()).float()
        assert_close(rest, exact, equal_nan=True, rtol=0, atol=0)
        assert_close(rest.nan_to_num().signbit(), exact.nan_to_num().signbit())
        assert_close(wrapped, (x[:, None].double() % x.double()).float(), equal_nan=True)

    def test_integer_division_by_zero_raises(self):
        x, y = torch.tensor([4, 5]), torch.tensor([2, 0])
        for i in range(4):
            torch.compiler.reset()
            run = compiled(lambda x, y, i=i: divisions(x, y)[i])
            with self.assertRaisesRegex(RuntimeError, "ZeroDivisionError"):
                run(x, y)
            assert_close(run(x, y + 1), divisions(x, y + 1)[i])
        self.compare_exactly(lambda x, y: (x / y, x[:0] // y[1:]), x, y)

    def test_a_negative_power_of_integers_raises(self):
        with self.assertRaisesRegex(RuntimeError, "no negative powers"):
            compiled(lambda x: x**-1)(torch.arange(1, 4))

    def test_numbers_are_rounded_to_16_bits_where_pytorch_rounds_them(self):
        def run(x, n):
            return (
                x.fmod(2.3),
                x % 2.3,
                x + 2.3,
                2.3 - x,
                x * 2.3,
                x / 2.3,
                x + n,
                x.add(x, alpha=2.3),
            )

        for dtype in (torch.float16, torch.bfloat16):
            x = (torch.arange(1, 129) * 0.37).to(dtype)
            self.compare_exactly(run, x, torch.arange(128) * 37)

    def test_narrowing_casts(self):
        def run(x):
            rounded = x.half().float(), x.bfloat16().double()
            copied = torch.empty_like(x, dtype=torch.int8).copy_(x)
            return *(x.to(dtype) for dtype in INTEGERS), *rounded, copied, x.long().to(torch.int8)

        values = [-1.5, 0.1, 200, 300, -200, 70000, 3e9 + 256, -1e19, math.inf, math.nan]
        for dtype in (torch.float16, torch.float32, torch.float64):
            self.compare_exactly(run, torch.tensor(values, dtype=dtype))

    def test_a_product_scaled_by_zero_is_not_read(self):
        def run(bias, x):
            products = (
                bias.addmm(x, x, alpha=0),
                bias[None].baddbmm(x[None], x[None], alpha=0, beta=2),
            )
            return *products, x.addmm(x, x, alpha=0, beta=0), bias.add(x, alpha=0)

        self.compare_exactly(run, torch.randn(16, 16), torch.full((16, 16), math.nan))

    def test_any_byte_but_zero_is_true(self):
        def run(mask, x):
            return mask.sum(), ~mask, mask == (x > 0), mask & (x > 0), mask * x, x.where(mask, 7)

        bytes_ = torch.tensor([0, 1, 2, 4, 128, 255] * 8, dtype=torch.uint8)
        x = torch.randn(48)
        assert_close(compiled(run)(bytes_.view(torch.bool), x), run(bytes_ != 0, x))


class Positions(TorchTest):
    def test_a_negative_index_raises_where_it_does_eagerly(self):
        for method in (torch.index_add, torch.index_copy):
            run, x = compiled(method), torch.randn(3, 2)
            arguments = x, 0, torch.tensor([2, 0]), x[1:]
            assert_close(run(*arguments), method(*arguments))
            with self.assertRaisesRegex(IndexError, "out of range"):
                run(x, 0, torch.tensor([0, -1]), x[1:])

    def test_an_empty_index_may_have_any_rank(self):
        def run(x, index):
            return x.gather(0, index), x.scatter(0, index, 1.0), x.scatter_add(0, index, x.detach())

        self.compare(run, *variables(5), torch.zeros(0, 2).long())

    def test_a_pool_finds_the_first_maximum_or_the_last_nan(self):
        x = torch.tensor([[[1, math.nan, 2, 3], [math.nan, 2, 3, 1]]])
        self.compare_exactly(lambda x: F.max_pool2d(x, 2, return_indices=True), x)

    def test_wide_and_adaptive_pools(self):
        def run(x):
            adapted = F.adaptive_avg_pool2d(x, (13, 50)), F.adaptive_max_pool2d(x, (17, 9))
            return *adapted, F.max_pool2d(x, 15, 2, 7), F.avg_pool2d(x, 21, 1, 10)

        self.compare(run, *variables((2, 3, 47, 38)))


class Sums(TorchTest):
    def test_narrow_scatters_add_up_in_float32(self):
        def run(total, index, rows, table):
            spread = index[:, None].expand(-1, 4)
            return (
                total.index_add(0, index, rows),
                total.scatter_add(0, spread, rows),
                total.scatter_reduce(0, spread, rows, "sum", include_self=False),
                total.index_put((index,), rows, accumulate=True),
                F.embedding(index, table),
            )

        for dtype in (torch.float16, torch.bfloat16):
            total, rows = torch.zeros(1, 4, dtype=dtype), torch.ones(4096, 4, dtype=dtype)
            table = total.clone().requires_grad_()
            *sums, looked_up = compiled(run)(total, torch.zeros(4096).long(), rows, table)
            for result in (*sums, *torch.autograd.grad(looked_up, table, rows)):
                assert_close(result, total + 4096, rtol=0, atol=0)

    def test_deviations_at_extreme_scales(self):
        def run(x):
            return x.std(), x.std(0), x.var(1), *torch.std_mean(x, 1), *torch.var_mean(x)

        for scale in (1e-25, 1e-18, 1e18, 1e30, 1e37):
            x = (torch.randn(3, 1000) + 2) * scale
            expected = [y.float() for y in run(x.double())]
            assert_close(compiled(run)(x), expected, rtol=1e-6, atol=0)

    def test_norms_at_extreme_scales(self):
        def run(x):
            return x.norm(), x.norm(dim=0), x.norm(1, 1), F.layer_norm(x, (50,)), F.normalize(x)

        for scale in (1e-15, 1e17):
            x = torch.randn(3, 50) * scale
            assert_close(compiled(run)(x), run(x), rtol=1e-3, atol=0)


class EmptyBatches(TorchTest):
    def test_images(self):
        def run(x, w):
            pooled = F.max_pool2d(x, 2), F.max_pool3d(x[:, None], 2), F.avg_pool2d(x, 3, 2, 1)
            adapted = F.adaptive_avg_pool2d(x, 3), F.adaptive_avg_pool3d(x[:, None], 3)
            convolved = F.conv2d(x, w, w[:, 0, 0, 0]), F.conv_transpose2d(x, w, stride=2)
            resized = F.interpolate(x, scale_factor=2.0), F.pad(x, (1, 1, 1, 1), "reflect")
            return *pooled, *adapted, *convolved, *resized

        self.compare(run, *variables((0, 4, 8, 8), (4, 4, 3, 3)))

    def test_sequences(self):
        def run(x, w, index):
            attended = F.scaled_dot_product_attention(x[:, None], x[:, None], x[:, None])
            normal = (
                F.layer_norm(x, (4,), w[0], w[1]),
                x.softmax(0),
                x.log_softmax(-1),
                x.logsumexp(1),
            )
            picked = F.embedding(index, w), x.gather(1, index[..., None]), w[index], x[index]
            ordered = x.sort(0)[0], x.topk(2)[0], x.max(1)[0], x.cumsum(0)
            loss = F.cross_entropy(x, index, reduction="sum")
            return attended, *normal, *picked, *ordered, F.linear(x, w), x.sum(0), x.prod(0), loss

        self.compare(run, *variables((0, 4, 4), (4, 4)), torch.zeros(0, 4).long())
