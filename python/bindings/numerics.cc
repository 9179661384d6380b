// Fourier transforms and linear algebra. The modules plait.fft and plait.linalg give them NumPy's
// signatures.
#include "python/bindings/binder.h"

#include <nanobind/stl/tuple.h>

namespace plait::python {

void bindNumerics(nb::module_ &m) {
  for (auto [name, f] : {std::pair("_fftn", &fft::fftn),
                         {"_ifftn", &fft::ifftn},
                         {"_rfftn", &fft::rfftn},
                         {"_irfftn", &fft::irfftn}})
    m.def(name, followingRanges(f), "x"_a, "axes"_a, "lengths"_a, AtCaller());

  for (auto [name, f] : {std::pair("_inv", &linalg::inv),
                         {"_cholesky", &linalg::cholesky},
                         {"_det", &linalg::det},
                         {"_svdvals", &linalg::svdvals}})
    m.def(name, f, "a"_a, AtCaller());
  for (auto [name, f] : {std::pair("_slogdet", &linalg::slogdet),
                         {"_householder_qr", &linalg::householderQr},
                         {"_eigh", &linalg::eigh},
                         {"_eig", &linalg::eig}})
    m.def(name, f, "a"_a, AtCaller());
  m.def("_solve", &linalg::solve, "a"_a, "b"_a, AtCaller());
  m.def("_householder_product", &linalg::householderProduct, "reflectors"_a, "taus"_a, AtCaller());
  m.def("_qr", &linalg::qr, "a"_a, "complete"_a, AtCaller());
  m.def(
      "_solve_triangular",
      [](X a, X b, bool lower, bool unitDiagonal, bool onRight) {
        return linalg::solveTriangular(a, b, {lower, unitDiagonal, onRight});
      },
      "a"_a, "b"_a, "lower"_a, "unit_diagonal"_a, "on_right"_a, AtCaller());
  m.def(
      "_lu_factor",
      [](X a) {
        auto [factors, pivots, permutation] = linalg::luFactor(a);
        return std::tuple(factors, pivots, permutation);
      },
      "a"_a, AtCaller());
  m.def(
      "_svd",
      [](X a, bool fullMatrices) {
        auto [u, values, vh] = linalg::svd(a, fullMatrices);
        return std::tuple(u, values, vh);
      },
      "a"_a, "full_matrices"_a, AtCaller());
}

} // namespace plait::python
