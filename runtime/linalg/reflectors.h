// Products of Householder reflectors, stored as LAPACK's geqrf leaves them.
#ifndef PLAIT_RUNTIME_LINALG_REFLECTORS_H
#define PLAIT_RUNTIME_LINALG_REFLECTORS_H

#include "runtime/linalg/problem.h"

namespace plait::runtime::linalg {

/// How many reflectors are applied together, by matrix products.
constexpr int64_t kReflectorBlock = 32;
/// The columns that one thread applies them to at a time.
constexpr int64_t kReflectedColumns = 64;

/// The product I - v t v* of some reflectors. All matrices here are column-major.
template <typename T>
struct BlockReflector {
  Matrix<T> v, t;

  /// Gives v the ones and zeros that the packed form leaves out.
  void completeVectors() const {
    for (int64_t j = 0; j < v.columns; ++j)
      *std::fill_n(&v(0, j), j, T()) = 1;
  }

  void computeFactor(const T *taus) const {
    lapack<"gemm", T>('C', 'N', v.columns, v.columns, v.rows, T(1), v, v, T(), t);
    for (int64_t j = 0; j < v.columns; ++j) {
      for (int64_t i = 0; i < j; ++i) {
        T sum = 0;
        for (int64_t k = i; k < j; ++k)
          sum += t(i, k) * t(k, j);
        t(i, j) = -taus[j] * sum;
      }
      t(j, j) = taus[j];
    }
  }

  /// Factors a panel of v's shape, and becomes the product of its reflectors. Vector operations do
  /// a few columns at a time, and products the rest.
  void factor(Matrix<T> panel, T *taus, Matrix<T> work) const {
    constexpr int64_t kLeaf = 8;
    for (int64_t j = 0; j < v.columns; j += kLeaf) {
      Matrix<T> leaf = panel.square(j).columnsFrom(0, kLeaf),
                rest = panel.square(j).columnsFrom(leaf.columns);
      lapack<"geqr2", T>(leaf.rows, leaf.columns, leaf, taus + j, work.data, int32_t{});
      BlockReflector part{v.square(j).columnsFrom(0, kLeaf), t};
      part.v.assign(leaf);
      part.completeVectors();
      if (rest.columns == 0)
        break;
      part.computeFactor(taus + j);
      part.apply(rest, work.columnsFrom(0, rest.columns), /*isAdjoint=*/true);
    }
    completeVectors();
    computeFactor(taus);
  }

  /// `work` has a row for each reflector, and as many columns as `c`.
  void apply(Matrix<T> c, Matrix<T> work, bool isAdjoint) const {
    lapack<"gemm", T>('C', 'N', v.columns, c.columns, v.rows, T(1), v, c, T(), work);
    lapack<"trmm", T>('L', 'U', isAdjoint ? 'C' : 'N', 'N', v.columns, c.columns, T(1), t, work);
    subtractProduct(c, v, work.rowsFrom(0, v.columns));
  }
};

enum class Reflection : uint8_t { Plain, Adjoint, OfIdentity };

/// Multiplies `c` from the left by the product of the reflectors in `packed`, which it spoils.
template <typename T>
void reflect(Problem &problem, Matrix<T> packed, const T *taus, Matrix<T> c, Reflection how) {
  int64_t count = packed.columns, blocks = (count + kReflectorBlock - 1) / kReflectorBlock;
  Matrix<T> factors = problem.temporary<T>(kReflectorBlock, count),
            work = problem.temporary<T>(kReflectorBlock, c.columns);
  auto blockAt = [&](int64_t k) {
    return BlockReflector<T>{packed.square(k).columnsFrom(0, kReflectorBlock),
                             factors.columnsFrom(k)};
  };
  problem.forBlocks(count, kReflectorBlock, double(packed.rows * kReflectorBlock * kReflectorBlock),
                    [&](int64_t k) {
                      blockAt(k).completeVectors();
                      blockAt(k).computeFactor(taus + k);
                    });
  // From the right, since the identity's last columns take the most work.
  int64_t last = (c.columns - 1) / kReflectedColumns * kReflectedColumns;
  double flops = 2 * double(c.rows) * double(count * kReflectedColumns);
  problem.forBlocks(c.columns, kReflectedColumns, flops, [&](int64_t done) {
    Matrix<T> part = c.columnsFrom(last - done, kReflectedColumns);
    for (int64_t i = 0; i < blocks; ++i) {
      int64_t k = (how == Reflection::Adjoint ? i : blocks - 1 - i) * kReflectorBlock;
      if (how != Reflection::OfIdentity || k < last - done + part.columns)
        blockAt(k).apply(part.rowsFrom(k), work.columnsFrom(last - done, part.columns),
                         how == Reflection::Adjoint);
    }
  });
}

/// Leaves r and the reflectors in `a`, and min(m, n) factors in `taus`.
template <typename T>
void factorQr(Problem &problem, Matrix<T> a, T *taus) {
  int64_t steps = std::min(a.rows, a.columns);
  // One panel is factored while the one before it is applied.
  Matrix<T> vectors = problem.temporary<T>(a.rows, 2 * kReflectorBlock),
            factors = problem.temporary<T>(kReflectorBlock, 2 * kReflectorBlock),
            work = problem.temporary<T>(kReflectorBlock, a.columns);
  auto blockAt = [&](int64_t k) {
    int64_t place = k % (2 * kReflectorBlock), size = std::min(kReflectorBlock, steps - k);
    return BlockReflector<T>{vectors.rowsFrom(k).columnsFrom(place, size),
                             factors.columnsFrom(place)};
  };
  auto factorPanel = [&](int64_t k) {
    BlockReflector<T> block = blockAt(k);
    Matrix<T> panel = a.square(k).columnsFrom(0, block.v.columns);
    block.factor(panel, taus + k, work.columnsFrom(k));
  };
  if (steps > 0)
    factorPanel(0);
  for (int64_t k = 0; k < steps; k += kReflectorBlock) {
    int64_t next = k + blockAt(k).v.columns, later = next + kReflectorBlock;
    if (next == a.columns)
      break;
    int64_t blocks =
        1 + (std::max<int64_t>(a.columns - later, 0) + kReflectedColumns - 1) / kReflectedColumns;
    double flops = 4 * double((a.rows - k) * kReflectorBlock * kReflectedColumns);
    problem.forBlocks(blocks, 1, flops, [&](int64_t i) {
      int64_t first = i == 0 ? next : later + (i - 1) * kReflectedColumns;
      Matrix<T> part =
          a.rowsFrom(k).columnsFrom(first, i == 0 ? kReflectorBlock : kReflectedColumns);
      blockAt(k).apply(part, work.columnsFrom(first, part.columns), /*isAdjoint=*/true);
      if (i == 0 && next < steps)
        factorPanel(next);
    });
  }
}

} // namespace plait::runtime::linalg

#endif
