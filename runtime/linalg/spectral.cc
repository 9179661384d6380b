// Eigenvalues, singular values and Schur forms. LAPACK's iterations may not end on a matrix that is
// not finite, so such a matrix gives NaN at once.
#include "runtime/errors.h"
#include "runtime/linalg/reflectors.h"

namespace plait::runtime::linalg {
namespace {

/// Beyond this, the workspace of divide and conquer has more elements than LAPACK can count.
constexpr int64_t kMaxDivided = 20'000;

/// Divides `a` by a power of two near its largest part, which rounds nothing, and returns that.
template <typename T>
Real<T> normalize(Matrix<T> a) {
  using Limits = std::numeric_limits<Real<T>>;
  std::span parts(reinterpret_cast<Real<T> *>(a.data), a.rows * a.columns * (1 + kIsComplex<T>));
  Real<T> largest = Limits::min();
  for (Real<T> part : parts)
    largest = std::max(largest, std::abs(part));
  Real<T> scale = std::ldexp(Real<T>(1), std::min(std::ilogb(largest), Limits::max_exponent - 2));
  for (Real<T> inverse = 1 / scale; Real<T> &part : parts)
    part *= inverse;
  return scale;
}

/// As LAPACK's syevd, but threads share the work of transforming the vectors back.
template <typename T>
struct Eigh {
  using R = Real<T>;

  static void solve(Problem &problem) {
    Matrix<T> given = problem.at<T>(0), result = problem.at<T>(1);
    Matrix<R> values = problem.at<R>(2);
    int64_t n = given.rows;
    Matrix<T> a = problem.columnMajor(given);
    for (int64_t j = 0; j < n; ++j)
      *std::fill_n(&a(0, j), j, T()) = std::real(given(j, j));
    if (!a.isFinite() || !decompose(problem, a, values, result)) {
      fillWithNan(result);
      fillWithNan(values);
    }
  }

  static bool decompose(Problem &problem, Matrix<T> a, Matrix<R> values, Matrix<T> result) {
    int64_t n = a.rows;
    R scale = normalize(a), *beside = problem.temporary<R>(n).data;
    T *taus = problem.temporary<T>(n).data;
    withWorkspace<T>(problem, [&](T *work, int64_t size) {
      lapack<"sytrd|hetrd", T>('L', n, a, values.data, beside, taus, work, size, int32_t{});
    });
    Matrix<R> real = problem.temporary<R>(n, n), work = problem.temporary<R>(n * n + 4 * n + 1);
    Matrix<int32_t> indices = problem.temporary<int32_t>(5 * n + 3);
    int32_t info = 0;
    lapack<"stedc", R>('I', n, values.data, beside, real, work.data, work.rows, indices.data,
                       indices.rows, &info);
    Matrix<T> vectors = problem.widened<T>(real);
    reflect(problem, a.rowsFrom(1).columnsFrom(0, n - 1), taus, vectors.rowsFrom(1),
            Reflection::Plain);
    problem.copy(vectors, result);
    values.fill([&](int64_t i, int64_t) { return values(i) * scale; });
    return info == 0;
  }
};

/// As LAPACK's gesdd, but threads share the QR factors of a tall matrix and the products with
/// reflectors.
template <typename T>
struct Svd {
  using R = Real<T>;

  static void solve(Problem &problem) {
    Matrix<T> a = problem.columnMajor(problem.at<T>(0)), u, adjointOfV;
    Matrix<R> values = problem.at<R>(1);
    if (problem.slots() > 2)
      std::tie(u, adjointOfV) = std::pair(problem.at<T>(2), problem.at<T>(3));
    if (a.columns == 0)
      return u.setIdentity();
    if (a.isFinite()) {
      R scale = normalize(a);
      Matrix<T> left = problem.temporary<T>(u.rows, u.columns);
      left.setIdentity();
      bool hasConverged = decomposeTall(problem, a, values, left, adjointOfV);
      problem.copy(left, u);
      values.fill([&](int64_t i, int64_t) { return values(i) * scale; });
      if (hasConverged)
        return;
    }
    fillWithNan(values);
    fillWithNan(u);
    fillWithNan(adjointOfV);
  }

  /// Making a matrix bidiagonal is bound by memory, so a tall one is first made triangular.
  static bool decomposeTall(Problem &problem, Matrix<T> a, Matrix<R> values, Matrix<T> u,
                            Matrix<T> adjointOfV) {
    int64_t n = a.columns;
    // A small one takes the path that gesdd would, and so its vectors have the usual signs.
    if (n > kReflectorBlock ? 4 * a.rows < 5 * n : a.rows == n || a.rows < n * 11 / 6)
      return decompose(problem, a, values, u, adjointOfV);
    T *taus = problem.temporary<T>(n).data;
    factorQr(problem, a, taus);
    Matrix<T> r = problem.temporary<T>(n, n);
    r.fill([&](int64_t i, int64_t j) { return i <= j ? a(i, j) : T(); });
    bool hasConverged = decompose(problem, r, values, u.square(0, n), adjointOfV);
    if (u.rows > 0)
      reflect(problem, a, taus, u, Reflection::Plain);
    return hasConverged;
  }

  /// `u` starts as the identity, and is empty if no vectors are wanted.
  static bool decompose(Problem &problem, Matrix<T> a, Matrix<R> values, Matrix<T> u,
                        Matrix<T> adjointOfV) {
    int64_t n = a.columns, side = u.rows > 0 ? n : 1;
    R *beside = problem.temporary<R>(n).data;
    T *leftTaus = problem.temporary<T>(n).data, *rightTaus = problem.temporary<T>(n).data;
    withWorkspace<T>(problem, [&](T *work, int64_t size) {
      lapack<"gebrd", T>(a.rows, n, a, values.data, beside, leftTaus, rightTaus, work, size,
                         int32_t{});
    });
    Matrix<R> left = problem.temporary<R>(side, side), right = problem.temporary<R>(side, side);
    int32_t info = 0;
    lapack<"bdsdc", R>('U', u.rows > 0 ? 'I' : 'N', n, values.data, beside, left, right, R(),
                       int32_t{}, problem.temporary<R>(3 * side * side + 4 * n).data,
                       problem.temporary<int32_t>(8 * n).data, &info);
    if (u.rows == 0)
      return info == 0;
    // The reflectors on the right lie in rows, above those on the left.
    Matrix<T> rows = problem.temporary<T>(n - 1, n - 1), v = problem.temporary<T>(n, n);
    rows.fill([&](int64_t i, int64_t j) { return conjugate(a(j, i + 1)); });
    v.fill([&](int64_t i, int64_t j) { return right(j, i); });
    reflect(problem, rows, rightTaus, v.rowsFrom(1), Reflection::Plain);
    adjointOfV.fill([&](int64_t i, int64_t j) { return conjugate(v(j, i)); });
    u.square(0, n).fill([&](int64_t i, int64_t j) { return left(i, j); });
    reflect(problem, a, leftTaus, u, Reflection::Plain);
    return info == 0;
  }
};

template <typename T>
struct Eig {
  using R = Real<T>;
  using C = std::complex<R>;

  static void solve(Problem &problem) {
    Matrix<T> a = problem.columnMajor(problem.at<T>(0));
    int64_t n = a.rows;
    auto vectorsIf = [&](bool isWanted) { return problem.temporary<T>(n, isWanted ? n : 0); };
    Matrix<T> values = problem.temporary<T>(n), left = vectorsIf(problem.flag(0)),
              right = vectorsIf(problem.flag(1));
    R *reals = problem.temporary<R>(2 * n).data;
    int32_t info = a.isFinite() ? 0 : 1;
    if (info == 0)
      withWorkspace<T>(problem, [&](T *work, int64_t size) {
        lapack<"geev", T>(problem.flag(0) ? 'V' : 'N', problem.flag(1) ? 'V' : 'N', n, a,
                          values.data, ifReal<T>(reals), left, right, work, size,
                          ifComplex<T>(reals), &info);
      });
    size_t slot = 1;
    auto give = [&](auto elementAt) {
      Matrix<C> result = problem.at<C>(slot++);
      info == 0 ? result.fill(elementAt) : fillWithNan(result);
    };
    give([&](int64_t i, int64_t) { return C(values(i)) + C(0, kIsComplex<T> ? 0 : reals[i]); });
    // Of a real matrix, a conjugate pair of vectors is stored as the two parts of the first.
    for (Matrix<T> vectors : {left, right})
      if (vectors.columns > 0)
        give([&](int64_t i, int64_t j) -> C {
          if constexpr (!kIsComplex<T>)
            if (reals[j] != 0)
              return reals[j] > 0 ? C(vectors(i, j), vectors(i, j + 1))
                                  : C(vectors(i, j - 1), -vectors(i, j));
          return vectors(i, j);
        });
  }
};

template <typename T>
struct Schur {
  static void solve(Problem &problem) {
    Matrix<T> a = problem.columnMajor(problem.at<T>(0));
    int64_t n = a.rows;
    bool wantsVectors = problem.slots() > 2;
    Matrix<T> values = problem.temporary<T>(n),
              vectors = problem.temporary<T>(n, wantsVectors ? n : 0);
    Real<T> *reals = problem.temporary<Real<T>>(n).data;
    int32_t info = a.isFinite() ? 0 : 1;
    void *unused = nullptr;
    if (info == 0)
      withWorkspace<T>(problem, [&](T *work, int64_t size) {
        lapack<"gees", T>(wantsVectors ? 'V' : 'N', 'N', unused, n, a, int32_t{}, values.data,
                          ifReal<T>(reals), vectors, work, size, ifComplex<T>(reals), unused,
                          &info);
      });
    if (info != 0) {
      fillWithNan(a);
      fillWithNan(vectors);
    }
    problem.copy(a, problem.at<T>(1));
    if (wantsVectors)
      problem.copy(vectors, problem.at<T>(2));
  }
};

absl::Status tooLarge() {
  return invalid("LAPACK's 32-bit indices allow up to ", kMaxDivided, " values");
}

} // namespace
} // namespace plait::runtime::linalg

namespace plait::runtime {

using linalg::Signature;
using linalg::Slot;

absl::StatusOr<BoundRoutine> bindEigh(const Routine &routine) {
  Signature is(routine);
  Slot a{{is.n, is.n}};
  if (!is.matches({a}, {a, {{is.n}, Slot::kReal}}))
    return wrongSignature(routine, "square f32 or f64 matrices, and gives vectors and values");
  return is.n > linalg::kMaxDivided ? linalg::tooLarge()
                                    : is.bind<linalg::Eigh>(8 * std::pow(is.n, 3));
}

absl::StatusOr<BoundRoutine> bindSvd(const Routine &routine) {
  Signature is(routine);
  Slot a{{is.m, is.n}}, s{{is.n}, Slot::kReal}, v{{is.n, is.n}};
  if (is.m < is.n || !(is.matches({a}, {s}) || is.matches({a}, {s, a, v}) ||
                       is.matches({a}, {s, {{is.m, is.m}}, v})))
    return wrongSignature(routine, "tall f32 or f64 matrices, and gives s, or s, u and v*");
  return is.n > linalg::kMaxDivided ? linalg::tooLarge()
                                    : is.bind<linalg::Svd>(16 * double(is.m) * std::pow(is.n, 2));
}

absl::StatusOr<BoundRoutine> bindEig(const Routine &routine) {
  Signature is(routine);
  std::vector<Slot> results{{{is.n}, Slot::kComplex}};
  for (double isWanted : routine.parameters)
    results.insert(results.end(), isWanted != 0, {{is.n, is.n}, Slot::kComplex});
  if (!is.matches({{{is.n, is.n}}}, results, 2))
    return wrongSignature(routine, "square f32 or f64 matrices, and gives complex values, and the "
                                   "left and right vectors that its two parameters ask for");
  return is.bind<linalg::Eig>(30 * std::pow(is.n, 3));
}

absl::StatusOr<BoundRoutine> bindSchur(const Routine &routine) {
  Signature is(routine);
  Slot a{{is.n, is.n}};
  if (!is.matches({a}, {a}) && !is.matches({a}, {a, a}))
    return wrongSignature(routine,
                          "square f32 or f64 matrices, and gives one or two of their type");
  return is.bind<linalg::Schur>(30 * std::pow(is.n, 3));
}

} // namespace plait::runtime
