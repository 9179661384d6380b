// Solves batches of tridiagonal systems, by Gaussian elimination with partial pivoting.
#include "runtime/routines/matrix.h"
#include "runtime/routines/routine.h"

#include <array>

namespace plait::runtime {
namespace {

/// A row's elements in three consecutive columns. An exchange of rows fills the last.
template <typename Scalar>
using Band = std::array<Scalar, 3>;

/// Eliminates below the diagonal of `rows`, and does the same to the row-major right-hand sides
/// `x`. Row i starts in column i - 1 before, and on the diagonal after. Fails if a pivot is zero.
template <typename Scalar>
bool eliminate(std::span<Band<Scalar>> rows, std::span<Scalar> x, size_t columns) {
  rows[0] = {rows[0][1], rows[0][2], 0};
  for (size_t i = 0; i + 1 < rows.size(); ++i) {
    Band<Scalar> &pivot = rows[i], &next = rows[i + 1];
    Scalar *above = &x[i * columns], *below = above + columns;
    if (std::abs(next[0]) > std::abs(pivot[0])) {
      std::swap(pivot, next);
      std::swap_ranges(above, below, below);
    }
    if (pivot[0] == 0.0)
      return false;
    Scalar factor = next[0] / pivot[0];
    next = {next[1] - factor * pivot[1], next[2] - factor * pivot[2], 0};
    for (size_t j = 0; j < columns; ++j)
      below[j] -= factor * above[j];
  }
  return rows.back()[0] != 0.0;
}

template <typename Scalar>
void substituteBack(std::span<const Band<Scalar>> rows, std::span<Scalar> x, size_t columns) {
  for (size_t i = rows.size(); i-- > 0;) {
    for (size_t j = 0; j < columns; ++j) {
      Scalar &element = x[i * columns + j];
      for (size_t k = 1; k < 3 && i + k < rows.size(); ++k)
        element -= rows[i][k] * x[(i + k) * columns + j];
      element /= rows[i][0];
    }
  }
}

template <typename Scalar>
void solve(const ArrayType &type, void *const *buffers, int64_t begin, int64_t end) {
  auto array = [&](size_t index) { return arrayAt<Scalar>(type.dtype, buffers, index); };
  SplitArray lower = array(0), diagonal = array(1), upper = array(2), right = array(3),
             output = array(4);
  int64_t n = type.shape.end()[-2], columns = type.shape.back();
  std::vector<Band<Scalar>> rows(n);
  std::vector<Scalar> x(n * columns);
  for (int64_t item = begin; item < end; ++item) {
    for (int64_t i = 0, at = item * n; i < n; ++i, ++at)
      rows[i] = {get<Scalar>(lower, at), get<Scalar>(diagonal, at),
                 i + 1 < n ? get<Scalar>(upper, at) : Scalar()};
    for (int64_t i = 0; i < n * columns; ++i)
      x[i] = get<Scalar>(right, item * n * columns + i);
    bool isRegular = eliminate<Scalar>(rows, x, columns);
    if (isRegular)
      substituteBack<Scalar>(rows, x, columns);
    for (int64_t i = 0; i < n * columns; ++i)
      output.set(item * n * columns + i, isRegular ? Complex(x[i]) : Complex(NAN, NAN));
  }
}

bool isTridiagonalSolve(const Routine &routine) {
  size_t parts = routine.resultTypes.size();
  if (parts != 1 && parts != 2)
    return false;
  const ArrayType &x = routine.resultTypes.front();
  if (!isF32OrF64(x.dtype) || x.shape.size() < 2 || routine.resultTypes.back() != x)
    return false;
  std::vector wanted(3 * parts, ArrayType{x.dtype, Shape(x.shape.begin(), x.shape.end() - 1)});
  wanted.insert(wanted.end(), parts, x);
  return routine.operandTypes == wanted;
}

} // namespace

absl::StatusOr<BoundRoutine> bindTridiagonalSolve(const Routine &routine) {
  if (!isTridiagonalSolve(routine))
    return wrongSignature(routine, "three f32 or f64 diagonals, and right-hand sides with a row "
                                   "for each of their elements");
  const ArrayType &type = routine.resultTypes.front();
  constexpr double kOperationsPerElement = 20; // A guess, with a division among them.
  ItemLoop loop;
  if (type.elementCount() > 0) {
    int64_t elements = type.shape.end()[-2] * type.shape.back();
    loop = {type.elementCount() / elements, kOperationsPerElement * double(elements)};
  }
  auto body = routine.resultTypes.size() == 1 ? solve<double> : solve<Complex>;
  auto call = [loop, body, type](void *const *buffers, Seat seat) {
    return loop.run(seat, [&](int64_t begin, int64_t end) { body(type, buffers, begin, end); });
  };
  return BoundRoutine{call, loop.isParallel()};
}

} // namespace plait::runtime
