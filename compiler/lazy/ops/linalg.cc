#include "plait/ops/linalg.h"

#include "compiler/lazy/complex.h"
#include "compiler/lazy/library_calls.h"
#include "compiler/lazy/ops/checks.h"
#include "dialects/plait/library_calls.h"
#include "plait/lazy.h"

namespace plait::linalg {

using namespace lazy;

namespace {

DType computedIn(DType type) {
  return isInexact(type) ? promoteTypes(type, DType::F32) : DType::F64;
}

/// An operand, checked and in the type that it is computed in.
struct Matrices {
  Matrices(const char *op, const Tensor &given) : x(cast(given, computedIn(given.dtype()))) {
    if (x.rank() < 2)
      fail(op, ": needs at least two dimensions, but the shape is ", describe(x.shape()));
    batch.assign(x.shape().begin(), x.shape().end() - 2);
    rows = x.shape().end()[-2];
    columns = x.shape().back();
  }

  static Matrices square(const char *op, const Tensor &given) {
    Matrices a(op, given);
    if (a.rows != a.columns)
      fail(op, ": needs square matrices, but the shape is ", describe(given.shape()));
    return a;
  }

  ArrayType typeWith(const Shape &last, std::optional<DType> dtype = {}) const {
    return {dtype.value_or(x.dtype()), joined(batch, last)};
  }
  ArrayType realVectors() const { return typeWith({std::min(rows, columns)}, partType(x.dtype())); }
  Tensors call(const char *name, const std::vector<ArrayType> &results,
               Shape parameters = {}) const {
    return callLibrary(name, {x}, results, std::ssize(batch), std::move(parameters));
  }

  Tensor x;
  Shape batch;
  int64_t rows = 0, columns = 0;
};

Tensor transposed(const Tensor &x) { return swapaxes(x, -1, -2); }

/// Calls `function` on matrices and right-hand sides of one type and batch.
Tensor solveWith(const char *op, const Tensor &first, const Tensor &second, bool isOnRight,
                 absl::FunctionRef<Tensor(const Tensor &, const Tensor &)> function) {
  if (second.rank() == 1)
    return squeeze(solveWith(op, first, expandDims(second, isOnRight ? 0 : 1), isOnRight, function),
                   isOnRight ? -2 : -1);
  DType type = promote({first, second});
  Matrices a = Matrices::square(op, cast(first, type)), b(op, cast(second, type));
  if ((isOnRight ? b.columns : b.rows) != a.rows)
    fail(op, ": the right-hand sides, ", describe(second.shape()), ", do not fit the matrices, ",
         describe(first.shape()));
  // One matrix is factored once for the sides of a whole batch.
  if (a.batch.empty() && !b.batch.empty() && b.x.size() > 0) {
    Tensor lines = isOnRight ? b.x : transposed(b.x), all = reshape(lines, {-1, a.rows});
    all = isOnRight ? function(a.x, all) : transposed(function(a.x, transposed(all)));
    lines = reshaped(all, lines.shape());
    return isOnRight ? lines : transposed(lines);
  }
  Shape batch = broadcastShapes(op, a.batch, b.batch);
  return function(stretch(a.x, joined(batch, {a.rows, a.rows})),
                  stretch(b.x, joined(batch, {b.rows, b.columns})));
}

/// The diagonal of u, and the sign of the permutation.
std::pair<Tensor, Tensor> pivotsOf(const char *op, const Tensor &given) {
  Matrices a = Matrices::square(op, given);
  Lu lu = luFactor(a.x);
  Tensor exchanges = sum(lu.pivots != arange(0, a.rows), -1);
  return {einsum("...ii->...i", {lu.factors}),
          cast(1 - 2 * (exchanges & 1), partType(a.x.dtype()))};
}

} // namespace

Tensor solve(const Operand &a, const Operand &b) {
  return solveWith("solve", a, b, /*isOnRight=*/false, [](const Tensor &x, const Tensor &y) {
    return callComposite("solve", {x, y}, {y.type()})[0];
  });
}

Tensor inv(const Operand &a) {
  Matrices square = Matrices::square("inv", a);
  return solve(square.x, eye(square.rows, square.rows, square.x.dtype()));
}

Tensor solveTriangular(const Operand &a, const Operand &b, const TriangularOptions &options) {
  auto parameters =
      mlir::plait::TriangularSolve{options.lower, options.unitDiagonal, false, options.onRight}
          .parameters();
  return solveWith("solve_triangular", a, b, options.onRight,
                   [&](const Tensor &x, const Tensor &y) {
                     return callLibrary("triangular_solve", {x, y}, {y.type()}, x.rank() - 2,
                                        Shape(parameters.begin(), parameters.end()))[0];
                   });
}

Tensor cholesky(const Operand &a) {
  Matrices square = Matrices::square("cholesky", a);
  return square.call("cholesky", {square.x.type()})[0];
}

Lu luFactor(const Operand &a) {
  Matrices m("lu_factor", a);
  Tensors results = m.call("lu", {m.x.type(), m.typeWith({std::min(m.rows, m.columns)}, DType::I32),
                                  m.typeWith({m.rows}, DType::I32)});
  return {results[0], results[1], results[2]};
}

Tensor det(const Operand &a) {
  auto [diagonal, parity] = pivotsOf("det", a);
  return prod(diagonal, -1) * parity;
}

std::pair<Tensor, Tensor> slogdet(const Operand &a) {
  auto [diagonal, parity] = pivotsOf("slogdet", a);
  return {prod(sign(diagonal), -1) * parity, sum(log(abs(diagonal)), -1)};
}

std::pair<Tensor, Tensor> qr(const Operand &a, bool complete) {
  Matrices m("qr", a);
  if (m.rows < m.columns) {
    Tensors blocks = splitAt(m.x, {m.rows}, -1);
    auto [q, r] = qr(blocks[0]);
    return {q, concatenate({r, matmul(conj(transposed(q)), blocks[1])}, -1)};
  }
  int64_t kept = complete ? m.rows : m.columns;
  ArrayType q = m.typeWith({m.rows, kept}), r = m.typeWith({kept, m.columns});
  if (m.columns == 0)
    return {stretch(eye(m.rows, kept, q.dtype), q.shape), zeros(r.shape, r.dtype)};
  Tensors factors = callComposite("qr", {m.x}, {q, r});
  return {factors[0], factors[1]};
}

std::pair<Tensor, Tensor> householderQr(const Operand &a) {
  Matrices m("householder_qr", a);
  Tensors results = m.call("qr", {m.x.type(), m.typeWith({std::min(m.rows, m.columns)})});
  return {results[0], results[1]};
}

Tensor householderProduct(const Operand &reflectors, const Operand &taus) {
  Matrices m("householder_product", cast(reflectors, promote({reflectors, taus})));
  if (taus.rank() == 0 || taus.shape() != joined(m.batch, {taus.shape().back()}) ||
      taus.shape().back() > m.columns || m.columns > m.rows)
    fail("householder_product: the factors, ", describe(taus.shape()),
         ", do not fit tall matrices of ", describe(reflectors.shape()));
  return callLibrary("householder_product", {m.x, cast(taus, m.x.dtype())}, {m.x.type()},
                     std::ssize(m.batch))[0];
}

std::pair<Tensor, Tensor> eigh(const Operand &a) {
  Matrices square = Matrices::square("eigh", a);
  Tensors results = square.call("eigh", {square.x.type(), square.realVectors()});
  return {results[1], results[0]};
}

std::pair<Tensor, Tensor> eig(const Operand &a) {
  Matrices m = Matrices::square("eig", a);
  DType type = complexOf(partType(m.x.dtype()));
  Tensors results = m.call("eig", {m.typeWith({m.rows}, type), m.typeWith({m.rows, m.rows}, type)},
                           {/*left=*/0, /*right=*/1});
  return {results[0], results[1]};
}

Svd svd(const Operand &a, bool fullMatrices) {
  Matrices m("svd", a);
  if (m.rows < m.columns) {
    auto [u, values, vh] = svd(transposed(m.x), fullMatrices);
    return {transposed(vh), values, transposed(u)};
  }
  Tensors results =
      m.call("svd", {m.realVectors(), m.typeWith({m.rows, fullMatrices ? m.rows : m.columns}),
                     m.typeWith({m.columns, m.columns})});
  return {results[1], results[0], results[2]};
}

Tensor svdvals(const Operand &a) {
  Matrices m("svdvals", a);
  return m.rows < m.columns ? svdvals(transposed(m.x)) : m.call("svd", {m.realVectors()})[0];
}

} // namespace plait::linalg
