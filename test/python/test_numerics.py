"""Complex tensors, transforms and factorizations, against NumPy and central differences."""

import math
import unittest

import numpy as np
from numpy.testing import assert_allclose

import plait as pl

rng = np.random.default_rng(5)


def draw(shape, dtype):
    x = rng.standard_normal(shape)
    return (x + 1j * rng.standard_normal(shape) if np.dtype(dtype).kind == "c" else x).astype(dtype)


def adjoint(a):
    return a.conj().mT


class Checks(unittest.TestCase):
    def compare(self, texts, **arrays):
        for text in texts:
            with self.subTest(text, **{name: x.dtype.name for name, x in arrays.items()}):
                expected = eval(text, {"xp": np, "H": adjoint, **arrays})
                tensors = {name: pl.tensor(x) for name, x in arrays.items()}
                actual = eval(text, {"xp": pl, "H": adjoint, **tensors})
                tolerance = 2000 * np.finfo(expected.dtype).eps
                self.assertEqual(actual.dtype, expected.dtype)
                assert_allclose(actual.numpy(), expected, rtol=tolerance, atol=tolerance)

    def check_gradients(self, texts, x):
        """Of a real function of the result, by the real parts and the imaginary ones."""
        parts = [x.real.copy(), x.imag.copy()] if x.dtype.kind == "c" else [x]
        for text in texts:

            @pl.compile
            def objective(parts, text=text):
                x = pl.make_complex(*parts) if len(parts) == 2 else parts[0]
                y = eval(text, {"xp": pl, "H": adjoint, "x": x})
                weights = np.cos(1 + np.arange(y.size)).reshape(y.shape)
                return (y.real * weights + y.imag * weights**2).sum()

            with self.subTest(text, dtype=x.dtype.name):
                steps = rng.standard_normal((len(parts), *x.shape))
                above, below = (objective(list(parts + h * steps)).item() for h in (1e-6, -1e-6))
                gradients = [g.numpy() for g in pl.grad(objective)(parts)]
                assert_allclose((gradients * steps).sum(), (above - below) / 2e-6, 1e-5, 1e-6)


class ComplexNumbers(Checks):
    functions = """exp expm1 log log1p log2 sqrt sin cos tan sinh cosh tanh arcsin arccos arctan
        arcsinh arccosh arctanh abs sign angle real imag conj negative square"""
    texts = (
        *(f"xp.{name}(x)" for name in functions.split()),
        *("x * x.T.T - 2j", "1 / x", "x ** (x + 1)", "x @ H(x)", "x.sum(0)", "x.mean()"),
        *("x[1:, ::2]", "x[[2, 0]]", "xp.where(x.real > 0, x, 1j)", "xp.concatenate([x, x.real])"),
        *("xp.einsum('ij,kj->ik', x, x)", "x.cumsum(1)", "xp.pad(x, 1)", "x.prod(0)", "x.var()"),
    )

    def test_values(self):
        for dtype in ("c8", "c16"):
            self.compare(self.texts, x=draw((3, 5), dtype))

    def test_gradients(self):
        self.check_gradients(self.texts, draw((3, 5), "c16"))

    def test_python_numbers(self):
        self.assertEqual(pl.tensor([1j]).dtype, np.complex64)
        self.assertEqual(complex(pl.tensor(2.0) * 1j + 1), 1 + 2j)
        self.assertEqual((pl.tensor([1j, 2]) == 1j).tolist(), [True, False])

    def test_have_no_order(self):
        z = pl.tensor([1j, 2])
        for function in (lambda: z < z, z.max, lambda: pl.floor(z), z.argsort):
            self.assertRaisesRegex(ValueError, "complex", function)

    def test_on_a_mesh(self):
        x = draw((7, 12), "c8")
        z = pl.mark_sharding(pl.tensor(x), pl.Mesh((3,), ("x",)), ("x", None))
        assert_allclose(pl.fft.fft2(z * z).numpy(), np.fft.fft2(x * x), rtol=1e-4, atol=1e-4)


class Transforms(Checks):
    texts = (
        *("xp.fft.fft(x)", "xp.fft.ifft(x, 11, 0)", "xp.fft.fft2(x, norm='ortho')"),
        *("xp.fft.ifftn(x, norm='forward')", "xp.fft.irfft(x)", "xp.fft.irfft(x, 7, norm='ortho')"),
        *("xp.fft.rfft(x.real)", "xp.fft.rfft(x.real, 5, 1)", "xp.fft.rfft2(x.real)"),
        *("xp.fft.irfftn(x, (4, 9), (0, 2))", "xp.fft.hfft(x)", "xp.fft.ihfft(x.real)"),
        "xp.fft.ifftshift(xp.fft.fftshift(x), 0)",
    )

    def test_values(self):
        for dtype, length in (("f4", 16), ("c8", 37), ("c16", 6)):
            self.compare(self.texts, x=draw((3, 4, length), dtype))

    def test_gradients(self):
        self.check_gradients(self.texts, draw((3, 4, 6), "c16"))


class Factorizations(Checks):
    # Each is the same whatever signs and phases the factors have.
    square = (
        *("xp.linalg.inv(x)", "xp.linalg.solve(x, x.mT[..., :2])", "xp.linalg.det(x)"),
        *("xp.linalg.slogdet(x)[0]", "xp.linalg.slogdet(x)[1]", "xp.linalg.cholesky(x @ H(x))"),
        *("xp.linalg.cholesky(x @ H(x), upper=True)", "xp.linalg.eigvalsh(x + H(x))"),
        *("abs(xp.linalg.eigh(x + H(x))[1])", "abs(xp.linalg.eigvals(x)).max(-1)"),
        "xp.linalg.matrix_power(x, -3)",
    )
    oblong = (
        *("xp.linalg.svdvals(x)", "abs(xp.linalg.svd(x, False)[0])", "xp.linalg.pinv(x)"),
        *("abs(xp.linalg.svd(x, False)[2])", "abs(xp.linalg.qr(x)[0])", "abs(xp.linalg.qr(x)[1])"),
        "xp.linalg.matrix_norm(x, ord='nuc')",
    )

    def test_values(self):
        for dtype, size in (("f4", 3), ("f8", 40), ("c16", 5)):
            diagonal = np.diag(np.arange(size, 2 * size, dtype=dtype))
            self.compare(self.square, x=draw((2, size, size), dtype) + diagonal)
            self.compare(self.oblong, x=draw((2, size + 2, size), dtype))

    def test_gradients(self):
        for dtype in ("f8", "c16"):
            self.check_gradients(self.square, draw((2, 4, 4), dtype) + 3 * np.eye(4))
            self.check_gradients(self.oblong, draw((5, 3), dtype))
            self.check_gradients(self.oblong, draw((3, 5), dtype))

    def test_triangular_solves(self):
        texts = [
            f"xp.linalg.solve_triangular(x, x.mT, lower={lower}, left={left}, unit_diagonal={unit})"
            for lower, left, unit in ((True, True, False), (False, False, True))
        ]
        self.check_gradients(texts, draw((4, 4), "c16") + 3 * np.eye(4))

    def test_bad_matrices_give_no_error(self):
        self.assertTrue(np.isnan(pl.linalg.cholesky(-np.eye(3)).numpy()).any())
        self.assertFalse(np.isfinite(pl.linalg.inv(np.zeros((3, 3))).numpy()).any())
        self.assertEqual(pl.linalg.det(np.zeros((0, 0))).item(), 1)
        self.assertRaisesRegex(ValueError, "square", pl.linalg.inv, np.ones((2, 3)))


class SpecialFunctions(Checks):
    def test_values(self):
        x = np.array([0.1, 0.7, 2.5, 9.0])
        assert_allclose(pl.erfc(x).numpy(), [math.erfc(v) for v in x], rtol=1e-12)
        assert_allclose(pl.lgamma(x).numpy(), [math.lgamma(v) for v in x], rtol=1e-12)
        assert_allclose(pl.i0e(x).numpy(), np.i0(x) * np.exp(-x), rtol=1e-12)
        assert_allclose(pl.erf(pl.erfinv(x / 10)).numpy(), x / 10, rtol=1e-12)
        for q in (-0.3, -8.6, -40.2):
            exact = -2 * math.fsum((q + k) ** -3 for k in range(10**5))
            assert_allclose(pl.polygamma(2, np.float64(q)).item(), exact, rtol=1e-9)
        assert_allclose(pl.zeta(np.float64(2), 1).item(), math.pi**2 / 6, rtol=1e-12)

    def test_gradients(self):
        texts = [f"xp.{name}(x)" for name in ("erfc", "erfinv", "lgamma", "digamma", "i0e", "i1e")]
        self.check_gradients(
            [*texts, "xp.polygamma(2, x)", "xp.zeta(3, x)"], rng.uniform(0.2, 0.9, 5)
        )


class QuantizedWeights(unittest.TestCase):
    def test_products_and_rows_are_those_of_the_rounded_matrix(self):
        for bits, outputs in ((8, 50), (4, 50), (4, 192)):
            matrix = draw((outputs, 96), "f4")
            matrix[3] = 0
            quantized = pl.quantize(matrix, bits)
            rounded = quantized.dequantize().numpy()
            self.assertEqual(quantized.codes.numpy().nbytes, matrix.size * bits // 8)
            self.assertLess(abs(rounded - matrix).max(), abs(matrix).max() * 2.1 / 2**bits)
            assert_allclose(quantized.take(pl.tensor([[49, 3]])).numpy(), rounded[[[49, 3]]])
            for shape in ((96,), (3, 96), (2, 9, 96)):
                x = draw(shape, "f4")
                assert_allclose(quantized.linear(pl.tensor(x)).numpy(), x @ rounded.T, atol=1e-4)

    def test_refusals(self):
        self.assertRaisesRegex(ValueError, "divide 40", pl.quantize, np.ones((4, 40)), 4)
        self.assertRaisesRegex(ValueError, "8 or 4 bits", pl.quantize, np.ones((4, 32)), 3)
