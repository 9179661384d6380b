"""Every factorization and transform under JAX, by its residual, on easy and on hard inputs."""

import itertools
import os
import unittest

os.environ["JAX_PLATFORMS"] = "plait"

import jax
import jax.numpy as jnp
import numpy as np
from jax.lax import linalg
from jax.sharding import AxisType, PartitionSpec as P
from numpy.testing import assert_allclose, assert_array_equal
from test_jax import mesh_on, normal, put

jax.config.update("jax_enable_x64", True)

TYPES = np.float32, np.float64, np.complex64, np.complex128
# Generated code with and without loops, one call of LAPACK, and several blocks.
SIDES = 0, 1, 3, 11, 40, 150
SHAPES = *((n, n) for n in SIDES), (9, 4), (4, 9), (0, 3), (3, 0), (230, 70), (70, 230), (110, 100)


def adjoint(a):
    return np.conj(a).mT


def hard_matrices(m, n, dtype):
    """Random, huge, tiny, graded, of low rank, zero, shifted, and with a zero column."""
    a, huge = normal(m, n, dtype=dtype), np.finfo(dtype).max ** 0.6
    graded, deficient = a * np.logspace(0, -20, n), a[:, :1] @ a[:1, :] if m and n else a
    special = [0 * a, np.eye(m, n, 1), a * (np.arange(n) != 2)]
    return np.stack([a, a * huge, a / huge, graded, deficient, *special]).astype(dtype)


def wide(arrays):
    return [np.asarray(x, complex if x.dtype.kind in "fc" else None) for x in arrays]


class Residuals(unittest.TestCase):
    def each(self, shapes):
        for (m, n), dtype in itertools.product(shapes, TYPES):
            self.dtype, self.case = dtype, f"{m}x{n} of {dtype.__name__}"
            yield hard_matrices(m, n, dtype)

    def squares(self):
        return self.each((n, n) for n in SIDES)

    def assert_near(self, actual, expected, scale=None):
        """Each matrix is within a few roundings of the largest element of `scale`."""
        scale = (
            np.abs(expected if scale is None else scale)
            .astype(float)
            .max((-2, -1), keepdims=True, initial=1e-300)
        )
        bound = 8 * (max(expected.shape[-2:]) + 1) * np.finfo(self.dtype).eps
        error = (actual - expected) / scale
        assert_allclose(error, 0, atol=bound, equal_nan=False, err_msg=self.case)

    def assert_unitary(self, q):
        self.assert_near(adjoint(q) @ q, np.eye(q.shape[-1]))

    def test_cholesky(self):
        for a in self.squares():
            n = a.shape[-1]
            base = a[0] @ adjoint(a[0]) + np.eye(n)
            grades = np.logspace(0, -12, n)
            definite = np.stack([base, base * np.outer(grades, grades)]).astype(a.dtype)
            for matrices in (definite, definite[:1]):
                (factor,) = wide([linalg.cholesky(np.tril(matrices), symmetrize_input=False)])
                assert_array_equal(np.triu(factor, 1), 0)
                self.assert_near(factor @ adjoint(factor), matrices)
            definite[0, -1:, -1:] = -1
            factors = np.asarray(linalg.cholesky(definite))
            self.assertTrue(np.isnan(factors[0][np.tril_indices(n)]).all())
            self.assertTrue(np.isfinite(factors[1]).all())

    def test_lu(self):
        for hard in self.each(SHAPES):
            m, n = hard.shape[1:]
            for a in (hard, hard[:1]):
                lu, pivots, permutation = wide(linalg.lu(a))
                lower = np.tril(lu, -1)[..., :m] + np.eye(m, min(m, n))
                self.assertLessEqual(np.abs(lower).max(initial=0), 1.5)
                rows = np.take_along_axis(a, permutation[..., None], 1)
                self.assert_near(lower @ np.triu(lu)[:, :n], rows)
                if m and n:
                    assert_array_equal(linalg.lu_pivots_to_permutation(pivots, m), permutation)

    def test_triangular_solves(self):
        for hard in self.each((n, n) for n in (0, 5, 40, 150)):
            n = hard.shape[-1]
            a = (hard[0] / max(n, 1) + 2 * np.eye(n)).astype(hard.dtype)
            for i, (left, lower, turned) in enumerate(itertools.product((False, True), repeat=3)):
                unit, sides = i % 3 == 0, (1, 30, 0)[i % 3]
                b = normal(*((n, sides) if left else (sides, n)), dtype=a.dtype)
                flags = {"transpose_a": turned, "conjugate_a": turned, "unit_diagonal": unit}
                (x,) = wide([linalg.triangular_solve(a, b, left_side=left, lower=lower, **flags)])
                triangle = np.tril(a) if lower else np.triu(a)
                if unit:
                    np.fill_diagonal(triangle, 1)
                triangle = adjoint(triangle) if turned else triangle
                self.assert_near(triangle @ x if left else x @ triangle, b)

    def test_qr(self):
        for a in self.each(SHAPES):
            for is_whole in (False, True):
                q, r = wide(linalg.qr(a, full_matrices=is_whole))
                self.assert_unitary(q)
                self.assert_near(q @ r, a)
            q, r, order = wide(linalg.qr(a, pivoting=True, full_matrices=False))
            self.assert_near(q @ r, np.take_along_axis(a, order[:, None], 2))

    def test_products_with_reflectors(self):
        for hard in self.each([(9, 4), (4, 9), (110, 70)]):
            packed, taus = jnp.linalg.qr(hard[0], "raw")
            (q,) = wide([jnp.linalg.qr(hard[0], "complete")[0]])
            c = normal(len(q), 80, dtype=hard.dtype)
            for left, turned in itertools.product((False, True), repeat=2):
                factor = adjoint(q) if turned else q
                actual = linalg.ormqr(
                    packed.mT, taus, c if left else c.T, left=left, transpose=turned
                )
                self.assert_near(np.asarray(actual), factor @ c if left else c.T @ factor)

    def test_eigh(self):
        for a in self.squares():
            a = a + adjoint(a)
            w, v = wide(jnp.linalg.eigh(np.triu(a), "U", symmetrize_input=False))
            self.assertTrue((np.diff(w.real) >= 0).all())
            self.assert_unitary(v)
            self.assert_near(v * w[:, None] @ adjoint(v), a)

    def test_svd(self):
        for a in self.each(SHAPES):
            k = min(a.shape[1:])
            for is_whole in (False, True):
                u, s, vh = wide(jnp.linalg.svd(a, is_whole))
                self.assertTrue((np.diff(s.real) <= 0).all() and (s.real >= 0).all())
                self.assert_unitary(u)
                self.assert_unitary(adjoint(vh))
                self.assert_near(u[..., :k] * s[:, None] @ vh[:, :k], a)
            self.assert_near(np.asarray(jnp.linalg.svdvals(a))[:, None], s[:, None])

    def test_eig(self):
        for a in self.squares():
            w, left, right = wide(linalg.eig(a))
            assert_allclose(np.linalg.norm(right, axis=1), 1, rtol=1e-4)
            self.assert_near(a @ right, right * w[:, None], a)
            # Balancing a graded matrix costs its left vectors some digits.
            self.assert_near((adjoint(left) @ a)[:3], (w[..., None] * adjoint(left))[:3], a[:3])

    def test_schur_and_hessenberg(self):
        for a in self.each((n, n) for n in SIDES[1:]):
            for form, q in (
                wide(linalg.schur(a)),
                wide(jax.scipy.linalg.hessenberg(a, calc_q=True)),
            ):
                assert_array_equal(np.tril(form, -2), 0)
                self.assert_unitary(q)
                self.assert_near(q @ form @ adjoint(q), a)

    def test_tridiagonal_form_keeps_the_spectrum(self):
        for a, lower in zip(
            self.each([(1, 1), (6, 6), (150, 150)]), itertools.cycle((True, False, True))
        ):
            a = a[0] + adjoint(a[0])
            _, main, beside, _ = wide(linalg.tridiagonal(a, lower=lower))
            values = np.linalg.eigvalsh(np.diag(main) + np.diag(beside, -1))
            self.assert_near(values[None], np.linalg.eigvalsh(a.astype(complex))[None])

    def test_what_is_not_finite_stays_in_its_own_matrix(self):
        functions = [linalg.cholesky, linalg.eig, linalg.eigh, linalg.schur, linalg.svd]
        functions += [linalg.lu, linalg.qr, linalg.hessenberg, jnp.fft.fft2]
        for function, n, bad in itertools.product(functions, (4, 40), (np.nan, np.inf)):
            a = np.stack([np.eye(n) + 1 / n] * 3)
            a[1, 2, 1] = a[1, 1, 2] = bad
            first = np.asarray(jax.tree.leaves(function(a))[0])
            self.assertEqual([np.isfinite(x).all() for x in first], [True, False, True], function)

    def test_solves_on_a_mesh(self):
        a, b = normal(8, 5, 5, dtype=np.float64), normal(8, 5, 2, dtype=np.float64)
        for kind in (AxisType.Auto, AxisType.Explicit):
            mesh, spec = mesh_on("plait", kind), P(("x", "y"))
            with jax.set_mesh(mesh):
                shards = put(a, mesh, *spec), put(b, mesh, *spec)
                inverse = jax.shard_map(jnp.linalg.inv, in_specs=spec, out_specs=spec)
                assert_allclose(inverse(shards[0]), np.linalg.inv(a))
                assert_allclose(jax.jit(jnp.linalg.solve)(*shards), np.linalg.solve(a, b))


class Transforms(unittest.TestCase):
    def check(self, name, x, *options):
        actual = np.asarray(getattr(jnp.fft, name)(x, *options))
        expected = getattr(np.fft, name)(x.astype(np.result_type(x, np.float64)), *options)
        self.assertEqual((actual.shape, actual.real.dtype), (expected.shape, x.real.dtype))
        bound = 12 * np.finfo(x.dtype).eps * np.abs(expected).max(initial=0)
        assert_allclose(actual, expected, rtol=0, atol=bound, err_msg=f"{name} of {x.shape}")

    def test_lengths_with_every_kind_of_factor(self):
        shapes = [(1,), (2,), (0, 8), (9, 62), (9, 74), (20, 4096), (3, 4097), (4099,), (2 * 4099,)]
        for i, shape in enumerate([*shapes, (37 * 41,), (2, 3 << 16), (5**7,)]):
            real, complex_type = TYPES[i % 2], TYPES[i % 2 + 2]
            x = normal(*shape, dtype=complex_type)
            self.check("fft", x)
            self.check("rfft", x.real.astype(real))
            self.check("irfft", x[..., : shape[-1] // 2 + 1], shape[-1])

    def test_several_dimensions(self):
        for shape in [(3, 50, 36), (130, 5, 7), (2, 67, 128)]:
            x = normal(*shape, dtype=np.complex64)
            self.check("ifftn", x)
            self.check("rfft2", x.real)
            self.check("irfftn", x)

    def test_lines_of_very_different_sizes_do_not_mix(self):
        scales = np.logspace(-30, 30, 9, dtype=np.float32)[:, None]
        x = normal(9, 100)
        assert_allclose(jnp.fft.rfft(x * scales) / scales, np.fft.rfft(x), atol=2e-5)
