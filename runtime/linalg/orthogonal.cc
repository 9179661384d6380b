// QR factors, products of their reflectors, and reductions to Hessenberg and tridiagonal form.
#include "runtime/linalg/reflectors.h"

namespace plait::runtime::linalg {
namespace {

template <typename T>
struct Qr {
  static void solve(Problem &problem) {
    Matrix<T> a = problem.columnMajor(problem.at<T>(0));
    factorQr(problem, a, problem.at<T>(2).data);
    problem.copy(a, problem.at<T>(1));
  }
};

/// With three operands, the product multiplies the last.
template <typename T>
struct HouseholderProduct {
  static void solve(Problem &problem) {
    Matrix<T> taus = problem.at<T>(1), result = problem.at<T>(problem.slots() - 1);
    Matrix<T> packed = problem.columnMajor(problem.at<T>(0).columnsFrom(0, taus.rows));
    Matrix<T> c = problem.temporary<T>(result.rows, result.columns);
    Reflection how = problem.slots() == 3 ? Reflection::OfIdentity
                     : problem.flag(0)    ? Reflection::Adjoint
                                          : Reflection::Plain;
    if (how == Reflection::OfIdentity)
      c.setIdentity();
    else
      problem.copy(problem.at<T>(2), c);
    reflect(problem, packed, taus.data, c, how);
    problem.copy(c, result);
  }
};

template <typename T>
struct PivotedQr {
  static void solve(Problem &problem) {
    Matrix<T> a = problem.columnMajor(problem.at<T>(0));
    Matrix<int32_t> order = problem.at<int32_t>(3);
    order.assign(problem.at<int32_t>(1));
    T *taus = problem.at<T>(4).data;
    Real<T> *norms = problem.temporary<Real<T>>(2 * a.columns).data;
    withWorkspace<T>(problem, [&](T *work, int64_t size) {
      lapack<"geqp3", T>(a.rows, a.columns, a, order.data, taus, work, size, ifComplex<T>(norms),
                         int32_t{});
    });
    problem.copy(a, problem.at<T>(2));
  }
};

template <typename T>
struct Hessenberg {
  static void solve(Problem &problem) {
    Matrix<T> a = problem.columnMajor(problem.at<T>(0));
    T *taus = problem.at<T>(2).data;
    withWorkspace<T>(problem, [&](T *work, int64_t size) {
      lapack<"gehrd", T>(a.rows, 1, a.rows, a, taus, work, size, int32_t{});
    });
    problem.copy(a, problem.at<T>(1));
  }
};

template <typename T>
struct Tridiagonal {
  static void solve(Problem &problem) {
    Matrix<T> a = problem.columnMajor(problem.at<T>(0));
    T *taus = problem.at<T>(4).data;
    withWorkspace<T>(problem, [&](T *work, int64_t size) {
      lapack<"sytrd|hetrd", T>(problem.flag(0) ? 'L' : 'U', a.rows, a, problem.at<Real<T>>(2).data,
                               problem.at<Real<T>>(3).data, taus, work, size, int32_t{});
    });
    problem.copy(a, problem.at<T>(1));
  }
};

double flopsOf(const Signature &is) {
  return 2 * double(is.m) * double(is.n) * double(std::min(is.m, is.n));
}

} // namespace
} // namespace plait::runtime::linalg

namespace plait::runtime {

using linalg::flopsOf;
using linalg::Signature;
using linalg::Slot;

absl::StatusOr<BoundRoutine> bindQr(const Routine &routine) {
  Signature is(routine);
  Slot a{{is.m, is.n}}, taus{{std::min(is.m, is.n)}}, order{{is.n}, Slot::kIndex};
  if (is.matches({a}, {a, taus}))
    return is.bind<linalg::Qr>(flopsOf(is));
  if (is.matches({a, order}, {a, order, taus}))
    return is.bind<linalg::PivotedQr>(flopsOf(is));
  return wrongSignature(routine, "f32 or f64 matrices, and gives the same and their factors tau");
}

absl::StatusOr<BoundRoutine> bindHouseholderProduct(const Routine &routine) {
  Signature is(routine);
  Slot a{{is.m, is.n}};
  int64_t k = is.sizeOfLast();
  if (!is.matches({a, {{k}}}, {a}) || is.m < is.n || is.n < k)
    return wrongSignature(routine, "m by n matrices of f32 or f64 and k factors, with m >= n >= k");
  return is.bind<linalg::HouseholderProduct>(flopsOf(is));
}

absl::StatusOr<BoundRoutine> bindHouseholderMultiply(const Routine &routine) {
  Signature is(routine);
  Slot c{{is.m, is.sizeOfLast()}};
  if (!is.matches({{{is.m, is.n}}, {{is.n}}, c}, {c}, 1) || is.m < is.n)
    return wrongSignature(routine,
                          "m by k matrices of f32 or f64, k factors and matrices of m rows");
  return is.bind<linalg::HouseholderProduct>(4 * double(is.m) * double(is.n) *
                                             double(is.sizeOfLast()));
}

absl::StatusOr<BoundRoutine> bindHessenberg(const Routine &routine) {
  Signature is(routine);
  Slot a{{is.n, is.n}};
  if (!is.matches({a}, {a, {{is.n - 1}}}))
    return wrongSignature(routine,
                          "square f32 or f64 matrices, and gives the same and their factors tau");
  return is.bind<linalg::Hessenberg>(flopsOf(is));
}

absl::StatusOr<BoundRoutine> bindTridiagonal(const Routine &routine) {
  Signature is(routine);
  Slot a{{is.n, is.n}};
  if (!is.matches({a}, {a, {{is.n}, Slot::kReal}, {{is.n - 1}, Slot::kReal}, {{is.n - 1}}}, 1))
    return wrongSignature(routine, "square f32 or f64 matrices, and gives the same, two diagonals "
                                   "and the factors tau");
  return is.bind<linalg::Tridiagonal>(flopsOf(is));
}

} // namespace plait::runtime
