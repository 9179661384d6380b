// How a library call on a batch of matrices is checked, and reaches its matrices one at a time.
#ifndef PLAIT_RUNTIME_LINALG_PROBLEM_H
#define PLAIT_RUNTIME_LINALG_PROBLEM_H

#include "runtime/linalg/lapack.h"
#include "runtime/memory/block.h"
#include "runtime/routines/routine.h"

#include <absl/container/inlined_vector.h>

namespace plait::runtime::linalg {

/// An operand or a result, without the batch's dimensions. A vector is a matrix of one column.
struct Slot {
  enum Kind : uint8_t { kLikeFirst, kReal, kComplex, kIndex };

  Shape shape;
  Kind kind = kLikeFirst;
};

/// Where each slot's arrays are among a call's buffers.
struct Layout {
  struct Entry {
    int64_t rows, columns;
    size_t buffer;
    bool isResult;
  };
  std::vector<Entry> entries;
  std::vector<double> parameters;
};

/// One member of the batch. Its methods may throw std::bad_alloc.
class Problem {
public:
  Problem(const Layout &layout, void *const *buffers, int64_t number, Seat seat)
      : layout(layout), buffers(buffers), number(number), seat(seat) {}

  size_t slots() const { return layout.entries.size(); }
  bool flag(size_t i) const { return i < layout.parameters.size() && layout.parameters[i] != 0; }

  /// Row-major. The operands come first, and must not be written.
  template <typename T>
  Matrix<T> at(size_t slot) {
    auto [rows, columns, buffer, isResult] = layout.entries[slot];
    int64_t count = rows * columns;
    if constexpr (!kIsComplex<T>) {
      return {static_cast<T *>(buffers[buffer]) + number * count, rows, columns, columns, true};
    } else {
      Real<T> *re = static_cast<Real<T> *>(buffers[buffer]) + number * count,
              *im = static_cast<Real<T> *>(buffers[buffer + 1]) + number * count;
      Matrix<T> pairs = temporary<T>(columns, rows).transposed();
      if (!isResult)
        pairs.fill([&](int64_t i, int64_t j) {
          return T(re[i * pairs.columns + j], im[i * pairs.columns + j]);
        });
      else
        deliveries.emplace_back([=] {
          for (int64_t i = 0; i < count; ++i)
            std::tie(re[i], im[i]) = std::pair(pairs.data[i].real(), pairs.data[i].imag());
        });
      return pairs;
    }
  }

  /// Column-major, and undefined at first.
  template <typename T>
  Matrix<T> temporary(int64_t rows, int64_t columns = 1) {
    return {static_cast<T *>(reserve(alignedBytes(rows * columns * int64_t{sizeof(T)}))), rows,
            columns, rows};
  }

  template <typename T>
  Matrix<T> columnMajor(Matrix<T> source) {
    Matrix<T> result = temporary<T>(source.rows, source.columns);
    copy(source, result);
    return result;
  }

  /// A column-major matrix of real numbers as one of T.
  template <typename T>
  Matrix<T> widened(Matrix<Real<T>> real) {
    if constexpr (kIsComplex<T>) {
      Matrix<T> result = temporary<T>(real.rows, real.columns);
      result.fill(real);
      return result;
    } else {
      return real;
    }
  }

  template <typename T>
  void copy(Matrix<T> from, Matrix<T> to) const {
    constexpr int64_t kRows = 64;
    forBlocks(from.rows, kRows, 8 * double(kRows * from.columns),
              [&](int64_t i) { to.rowsFrom(i, kRows).assign(from.rowsFrom(i, kRows)); });
  }

  /// Calls `body` with the start of each block of [0, size), on several threads if blocks of this
  /// many flops repay that. The body must not throw.
  void forBlocks(int64_t size, int64_t block, double flops,
                 absl::FunctionRef<void(int64_t)> body) const;

  /// Completes the complex results.
  void deliver() const;

private:
  void *reserve(int64_t bytes);

  const Layout &layout;
  void *const *buffers;
  int64_t number;
  Seat seat;
  absl::InlinedVector<Block, 8> memory;
  std::vector<std::function<void()>> deliveries;
};

template <typename T>
void fillWithNan(Matrix<T> a) {
  T nan = NAN;
  if constexpr (kIsComplex<T>)
    nan.imag(NAN);
  a.fill([&](int64_t, int64_t) { return nan; });
}

/// Has `call` ask LAPACK for the size of its workspace, and then run with that.
template <typename T>
void withWorkspace(Problem &problem, absl::FunctionRef<void(T *work, int64_t size)> call) {
  T wanted = 0;
  call(&wanted, -1);
  // The size comes as a float, which may have been rounded down.
  auto size = static_cast<int64_t>(std::min<double>(std::real(wanted) * 1.001 + 1, INT32_MAX));
  call(problem.temporary<T>(size).data, size);
}

/// Finds the form of a call whose first operand holds m by n matrices.
class Signature {
public:
  /// `firstRank` is 1 where the first operand holds vectors instead, of m elements.
  explicit Signature(const Routine &routine, size_t firstRank = 2);

  /// Whether the call has these slots, with real or with complex numbers, and up to so many
  /// parameters.
  bool matches(const std::vector<Slot> &operands, const std::vector<Slot> &results,
               size_t parameters = 0);

  /// After a match. `Solver<T>::solve` takes a Problem, of about so many flops.
  template <template <typename> class Solver>
  absl::StatusOr<BoundRoutine> bind(double flops) const {
    if (dtype == DType::F32)
      return bind(isComplex ? Solver<std::complex<float>>::solve : Solver<float>::solve, flops);
    return bind(isComplex ? Solver<std::complex<double>>::solve : Solver<double>::solve, flops);
  }

  /// A dimension of the last operand, counted from its end, or -1.
  int64_t sizeOfLast(size_t fromEnd = 1) const;

  int64_t m = -1, n = -1;

private:
  absl::StatusOr<BoundRoutine> bind(void (*solve)(Problem &), double flops) const;

  const Routine &routine;
  DType dtype = DType::Bool;
  Shape batch;
  bool isComplex = false;
  Layout layout;
};

} // namespace plait::runtime::linalg

#endif
