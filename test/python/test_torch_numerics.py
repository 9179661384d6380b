"""PyTorch's complex numbers, transforms, factorizations and less common ops."""

import torch
from torch import fft, linalg, special
from torch.nn import functional
from torch.testing import assert_close
from torch_checks import TorchTest, compiled, variables


def doubles(*shapes, dtype=torch.float64):
    return [torch.randn(shape, dtype=dtype, requires_grad=True) for shape in shapes]


class Numerics(TorchTest):
    def test_complex_numbers(self):
        def function(z, x):
            turned = torch.view_as_complex(x.clone()) * torch.polar(x[..., 0].abs(), x[..., 1])
            return (z.conj() * turned).exp(), z @ z.mH, z.abs(), torch.view_as_real(z / turned)

        self.compare(function, *doubles((3, 4), dtype=torch.complex128), *doubles((3, 4, 2)))
        self.compare(lambda z: (z + 1j,), torch.randn(5, dtype=torch.complex64).conj())

    def test_transforms(self):
        def function(x):
            spectrum = fft.rfft2(x, norm="ortho")
            return fft.irfft2(spectrum * spectrum, (6, 9)), fft.ifft(
                fft.fft(x, 11, 0), norm="forward"
            )

        self.compare(function, *variables((6, 10)))

    def test_solves(self):
        def function(a, b):
            factor = linalg.cholesky(a @ a.mH + torch.eye(5))
            return (
                *(linalg.solve(a, b), linalg.solve(a.mT, b), linalg.solve(a, b.mT, left=False)),
                *(linalg.inv(a), linalg.det(a), linalg.slogdet(a.mT)[1], linalg.lu(a)[2]),
                torch.cholesky_solve(b, factor),
            )

        for dtype in (torch.float64, torch.complex128):
            self.compare(function, *doubles((2, 5, 5), (2, 5, 3), dtype=dtype))

    def test_spectra(self):
        def function(a):
            square = a @ a.mT
            vectors = linalg.eigvalsh(square), linalg.qr(a.mT)[0], linalg.svd(a.mT, False)[2]
            return *(x.abs() for x in vectors), linalg.pinv(a), linalg.eigvals(square).real.amax(-1)

        self.compare(function, *doubles((2, 3, 5)))

    def test_failures_are_reported_as_in_eager(self):
        a = torch.diag_embed(torch.tensor([[1.0, 2, -1, 4, 5], [1, 1, 1, 1, 1], [1, 1, 1, 1, 0]]))
        self.compare_exactly(lambda a: (linalg.cholesky_ex(a)[1], linalg.inv_ex(a)[1]), a)
        for function, cause in ((linalg.cholesky, "order 3"), (linalg.inv, "singular")):
            with self.assertRaisesRegex(linalg.LinAlgError, cause):
                compiled(lambda a, f=function: f(a))(a)

    def test_special_functions(self):
        def function(x):
            p = x.sigmoid()
            return (
                *(x.erfc(), (2 * p - 1).erfinv(), x.lgamma(), x.digamma(), p.polygamma(2), x.i0()),
                *(special.erfcx(9 * x.abs()), special.ndtri(p**9), special.i1(x), x.hypot(p)),
                *(x.lerp(p, p), p.copysign(x)),
            )

        self.compare(function, *doubles((40,)))
        x, degrees = torch.randn(7) / 2, torch.arange(-1.0, 6)
        for f in (special.legendre_polynomial_p, special.hermite_polynomial_h):
            self.compare(lambda x, n, f=f: (f(x, n),), x, degrees)
        x = torch.tensor([0.0, -0.0, 1, -1, 1e-42, torch.inf, torch.nan])
        self.compare_exactly(lambda x: (x.nextafter(x[:, None]), *x.frexp(), x.signbit()), x)

    def test_searches_and_ranks(self):
        def function(x, table):
            found = torch.searchsorted(table, x, right=True), torch.bucketize(x, table[0])
            return (
                *found,
                *x.kthvalue(2),
                *x.median(1),
                x.nanmedian(),
                *x.cummax(1),
                x.histc(4, -1, 1),
            )

        x = torch.randn(3, 9)
        x[1, 4] = torch.nan
        self.compare_exactly(function, x, torch.randn(3, 13).sort()[0])

    def test_bags(self):
        table, index = torch.randn(9, 4), torch.tensor([1, 2, 2, 8, 0, 3])
        offsets = torch.tensor([0, 2, 2, 5])
        for mode in ("sum", "mean", "max"):
            self.compare(
                lambda *args, mode=mode: functional.embedding_bag(*args, mode=mode, padding_idx=0),
                *(index, table, offsets),
            )

    def test_gradients_of_resampling(self):
        def function(x):
            return (
                functional.interpolate(x, (7, 3), mode="bilinear"),
                functional.interpolate(x, scale_factor=1.7, mode="bicubic", align_corners=True),
                functional.interpolate(x, scale_factor=2.5),
                functional.pad(x, (2, 1, 0, 3), "reflect"),
                functional.grid_sample(x, x.permute(0, 2, 3, 1), align_corners=False),
            )

        self.compare(function, *variables((1, 2, 4, 5)))

    def test_distances_and_masks(self):
        def function(x, y):
            return torch.cdist(x, y, 3), functional.pdist(x), x.masked_scatter(x > 0, y)

        self.compare(function, *variables((4, 3), (5, 3)))


class Layers(TorchTest):
    @torch.no_grad()
    def test_encoder_layer_in_eval(self):
        x, hidden = torch.randn(2, 5, 16), torch.arange(5) >= torch.tensor([[3], [5]])
        for first in (False, True):
            layer = torch.nn.TransformerEncoderLayer(16, 2, 8, batch_first=True, norm_first=first)
            layer.eval()
            self.compare(lambda x, layer=layer: layer(x, src_key_padding_mask=hidden), x)

    def test_integer_weights(self):
        codes, aten = torch.randint(0, 16, (128, 64), dtype=torch.int32), torch.ops.aten
        packed, narrow = aten._convert_weight_to_int4pack_for_cpu(codes, 1), codes.to(torch.int8)

        def function(x, ranges):
            return (
                aten._weight_int4pack_mm_for_cpu(x, packed, 32, ranges),
                aten._weight_int8pack_mm(x, narrow, ranges[0, :, 0].contiguous()),
                torch._int_mm(narrow, narrow.T),
            )

        for rows in (1, 9):
            self.compare(function, torch.randn(rows, 64) / 9, torch.randn(2, 128, 2) / 9)

    def test_control_flow(self):
        def function(x, index):
            y = torch.cond(x.sum() > 0, lambda: x[index].sin(), lambda: x[:2] * 2)
            return torch.while_loop(lambda y: y.abs().sum() < 50, lambda y: (y * 2,), (y,))

        for x in (torch.ones(3), -torch.ones(3)):
            self.compare(function, x, torch.tensor([2, 0]))
        self.compare(function, -torch.ones(3), torch.tensor([7, 0]))
        self.assertRaises(IndexError, compiled(function), torch.ones(3), torch.tensor([7, 0]))

    def test_adamw(self):
        for foreach in (False, True):
            torch.compiler.reset()
            ours, theirs = (torch.linspace(-1, 1, 6).requires_grad_() for _ in range(2))
            optimizers = [torch.optim.AdamW([x], lr=0.1, foreach=foreach) for x in (ours, theirs)]
            step = torch.compile(optimizers[0].step, backend="plait", options={"fallback": False})
            for _ in range(3):
                ours.grad, theirs.grad = ours.detach().cos(), theirs.detach().cos()
                step()
                optimizers[1].step()
            assert_close(ours, theirs)
