// Cholesky and LU factors, and solves with triangular and tridiagonal matrices. Large matrices are
// cut into blocks by their shapes alone, so the results are the same for any number of threads.
#include "runtime/linalg/problem.h"

#include <numeric>

namespace plait::runtime::linalg {
namespace {

/// The columns that are factored at a time: enough for efficient products, while threads still have
/// several blocks to share.
int64_t panelWidth(int64_t size) {
  return size <= 96 ? size : std::clamp<int64_t>(size / 128 * 16, 32, 128);
}

/// Overwrites b with the x of a x = b. All but the diagonal's blocks go through products, which
/// BLAS does much faster than solves.
template <typename T>
void solveInPlace(Matrix<T> a, Matrix<T> b, bool isLower, bool hasUnitDiagonal) {
  constexpr int64_t kLeaf = 32;
  char triangle = isLower != a.isRowMajor ? 'L' : 'U', diagonal = hasUnitDiagonal ? 'U' : 'N';
  if (b.columns == 1)
    return lapack<"trsv", T>(triangle, transposition(a), diagonal, a.rows, a, b.data,
                             b.isRowMajor ? b.leading() : 1);
  if (a.rows > kLeaf) {
    int64_t half = (a.rows + kLeaf) / (2 * kLeaf) * kLeaf;
    int64_t first = isLower ? 0 : half, firstSize = isLower ? half : a.rows - half;
    int64_t second = half - first, secondSize = a.rows - firstSize;
    Matrix<T> known = b.rowsFrom(first, firstSize), rest = b.rowsFrom(second, secondSize);
    solveInPlace(a.square(first, firstSize), known, isLower, hasUnitDiagonal);
    subtractProduct(rest, a.rowsFrom(second, secondSize).columnsFrom(first, firstSize), known);
    return solveInPlace(a.square(second, secondSize), rest, isLower, hasUnitDiagonal);
  }
  if (b.isRowMajor)
    lapack<"trsm", T>('R', triangle, transposition(a.transposed()), diagonal, b.columns, b.rows,
                      T(1), a, b);
  else
    lapack<"trsm", T>('L', triangle, transposition(a), diagonal, b.rows, b.columns, T(1), a, b);
}

template <typename T>
struct TriangularSolve {
  static void solve(Problem &problem) {
    Matrix<T> a = problem.at<T>(0), b = problem.at<T>(1), x = problem.at<T>(2);
    bool isLower = problem.flag(0);
    // x a = b is the transpose of a' x' = b'.
    if (problem.flag(3))
      std::tie(b, x) = std::pair(b.transposed(), x.transposed());
    if (problem.flag(2) != problem.flag(3))
      std::tie(a, isLower) = std::pair(a.transposed(), !isLower);
    // Each block of columns reads all of a.
    int64_t width = std::clamp<int64_t>((b.columns / 2 + 7) / 8 * 8, 8, 192);
    problem.forBlocks(b.columns, width, double(a.rows) * double(a.rows * width), [&](int64_t j) {
      x.columnsFrom(j, width).assign(b.columnsFrom(j, width));
      solveInPlace(a, x.columnsFrom(j, width), isLower, problem.flag(1));
    });
  }
};

/// To BLAS, the row-major lower triangle is a column-major upper one.
template <typename T>
struct Cholesky {
  static void solve(Problem &problem) {
    Matrix<T> a = problem.at<T>(0).transposed(), u = problem.at<T>(1).transposed();
    int64_t n = a.rows, width = panelWidth(n);
    problem.forBlocks(n, width, 4 * double(n * width), [&](int64_t first) {
      for (int64_t j = first; j < std::min(first + width, n); ++j)
        std::fill(std::copy_n(&a(0, j), j + 1, &u(0, j)), &u(0, j) + n, T());
    });
    bool isDefinite = factor(u.square(0, width));
    for (int64_t k = 0; isDefinite && k + width < n; k += width) {
      Matrix<T> panel = u.rowsFrom(k, width).columnsFrom(k + width), rest = u.square(k + width);
      problem.forBlocks(rest.rows, width, double(width * width * width), [&](int64_t j) {
        Matrix<T> part = panel.columnsFrom(j, width);
        lapack<"trsm", T>('L', 'U', 'C', 'N', width, part.columns, T(1), u.square(k, width), part);
      });
      // The next diagonal block is factored while other threads update the rest.
      problem.forBlocks(rest.rows, width, double(rest.rows * width * width), [&](int64_t j) {
        Matrix<T> part = panel.columnsFrom(j, width);
        lapack<"syrk|herk", T>('U', 'C', part.columns, width, Real<T>(-1), part, Real<T>(1),
                               rest.square(j, width));
        if (j == 0)
          isDefinite = factor(rest.square(0, width));
        if (Matrix<T> later = panel.columnsFrom(j + part.columns); later.columns > 0)
          lapack<"gemm", T>('C', 'N', width, later.columns, width, T(-1), part, later, T(1),
                            rest.rowsFrom(j).columnsFrom(j + width));
      });
    }
    if (!isDefinite)
      fillWithNan(u);
  }

  static bool factor(Matrix<T> block) {
    int32_t info = 0;
    lapack<"potrf", T>('U', block.rows, block, &info);
    for (int64_t i = 0; i < block.rows; ++i)
      info |= std::isnan(std::real(block(i, i)));
    return info == 0;
  }
};

/// The matrix stays row-major, where rows are cheap to exchange. LAPACK factors a copy of each
/// panel.
template <typename T>
struct Lu {
  static void solve(Problem &problem) {
    Matrix<T> a = problem.at<T>(1);
    problem.copy(problem.at<T>(0), a);
    int32_t *pivots = problem.at<int32_t>(2).data, *permutation = problem.at<int32_t>(3).data;
    int64_t steps = std::min(a.rows, a.columns), width = panelWidth(steps);
    Matrix<T> spare = problem.temporary<T>(a.rows, width);
    auto factorPanel = [&](int64_t k) {
      Matrix<T> panel = a.square(k).columnsFrom(0, width);
      Matrix<T> copy = spare.rowsFrom(k).columnsFrom(0, panel.columns);
      copy.assign(panel);
      lapack<"getrf", T>(copy.rows, copy.columns, copy, pivots + k, int32_t{});
      panel.assign(copy);
      for (int64_t i = k; i < std::min(k + width, steps); ++i)
        pivots[i] += static_cast<int32_t>(k - 1);
    };
    if (steps > 0)
      factorPanel(0);
    for (int64_t k = 0; k < steps; k += width) {
      int64_t size = std::min(width, steps - k), next = k + width;
      auto exchangeRows = [&](Matrix<T> part) {
        for (int64_t i = k; i < k + size; ++i)
          if (pivots[i] != i)
            std::swap_ranges(&part(i), &part(i) + part.columns, &part(pivots[i]));
      };
      // The next panel comes first, and is factored while other threads update the rest. Each of
      // those blocks reads this whole panel, so they are wider.
      int64_t wide = 2 * width, later = std::max<int64_t>(a.columns - next - width, 0);
      int64_t blocks = next < a.columns ? 1 + (later + wide - 1) / wide : 0;
      problem.forBlocks(blocks + 1, 1, double((a.rows - k) * width * wide), [&](int64_t i) {
        if (i == blocks)
          return exchangeRows(a.columnsFrom(0, k));
        Matrix<T> part = i == 0 ? a.columnsFrom(next, width) : a.columnsFrom(k + i * wide, wide);
        exchangeRows(part);
        solveInPlace(a.square(k, size), part.rowsFrom(k, size), true, true);
        if (k + size < a.rows)
          subtractProduct(part.rowsFrom(next), a.rowsFrom(next).columnsFrom(k, width),
                          part.rowsFrom(k, width));
        if (i == 0 && next < steps)
          factorPanel(next);
      });
    }
    std::iota(permutation, permutation + a.rows, 0);
    for (int64_t i = 0; i < steps; ++i)
      std::swap(permutation[i], permutation[pivots[i]]);
  }
};

template <typename T>
struct TridiagonalSolve {
  static void solve(Problem &problem) {
    auto copyOf = [&](size_t slot) { return problem.columnMajor(problem.at<T>(slot)); };
    Matrix<T> b = copyOf(3);
    int32_t info = 0;
    lapack<"gtsv", T>(b.rows, b.columns, copyOf(0).data + 1, copyOf(1).data, copyOf(2).data, b,
                      &info);
    if (info != 0)
      fillWithNan(b);
    problem.copy(b, problem.at<T>(4));
  }
};

} // namespace
} // namespace plait::runtime::linalg

namespace plait::runtime {

using linalg::Signature;
using linalg::Slot;

absl::StatusOr<BoundRoutine> bindCholesky(const Routine &routine) {
  Signature is(routine);
  Slot a{{is.n, is.n}};
  if (!is.matches({a}, {a}))
    return wrongSignature(routine, "square f32 or f64 matrices, and gives the same type");
  return is.bind<linalg::Cholesky>(std::pow(is.n, 3) / 3);
}

absl::StatusOr<BoundRoutine> bindLu(const Routine &routine) {
  Signature is(routine);
  Slot a{{is.m, is.n}};
  int64_t steps = std::min(is.m, is.n);
  if (!is.matches({a}, {a, {{steps}, Slot::kIndex}, {{is.m}, Slot::kIndex}}))
    return wrongSignature(routine, "f32 or f64 matrices, and gives the same, and their pivots and "
                                   "permutations in i32");
  return is.bind<linalg::Lu>(double(is.m) * double(is.n) * double(steps));
}

absl::StatusOr<BoundRoutine> bindTriangularSolve(const Routine &routine) {
  Signature is(routine);
  bool isOnRight = routine.parameters.size() > 3 && routine.parameters[3] != 0;
  int64_t others = is.sizeOfLast(isOnRight ? 2 : 1);
  Slot b{isOnRight ? Shape{others, is.n} : Shape{is.n, others}};
  if (!is.matches({{{is.n, is.n}}, b}, {b}, 4))
    return wrongSignature(routine,
                          "square f32 or f64 matrices, right-hand sides that fit them, and "
                          "up to four parameters");
  return is.bind<linalg::TriangularSolve>(std::pow(is.n, 2) * double(others));
}

absl::StatusOr<BoundRoutine> bindTridiagonalSolve(const Routine &routine) {
  Signature is(routine, 1);
  Slot diagonal{{is.m}}, b{{is.m, is.sizeOfLast()}};
  if (!is.matches({diagonal, diagonal, diagonal, b}, {b}))
    return wrongSignature(routine, "three f32 or f64 diagonals, and right-hand sides with a row "
                                   "for each of their elements");
  return is.bind<linalg::TridiagonalSolve>(20 * double(is.m) * double(is.sizeOfLast()));
}

} // namespace plait::runtime
