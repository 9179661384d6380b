// Ops that the runtime's routines compute: transforms, linear algebra and checks.
#include "dialects/decompose/matrices.h"
#include "passes/import/source_op.h"

namespace mlir::plait::importer {
namespace {

/// The numerical routines take f32 and f64.
Tensor widen(GraphBuilder &b, Tensor x) {
  return elementOf(x.re).getIntOrFloatBitWidth() < 32 ? convert(b, x, b.getF32Type()) : x;
}

Tensor adjoint(GraphBuilder &b, Tensor x, bool conjugate) {
  return conjugate ? Matrices(b, x).adjoint() : Matrices(b, x).transposed();
}

bool requireSquare(SourceOp &op, Tensor a) {
  return op.requireKind("the matrices", a.element(), kInexact) &&
         op.require(a.rank() >= 2 && a.shape().back() == a.shape()[a.rank() - 2], a.type(),
                    " does not hold square matrices");
}

Tensors importFft(SourceOp &op) {
  auto kind = static_cast<FftKind>(op.choice("fft_type", {"FFT", "IFFT", "RFFT", "IRFFT"}));
  Dims lengths = op.integers("fft_length"), halved = lengths;
  int64_t batchRank = op[0].rank() - std::ssize(lengths);
  Type part = elementOf(op[0].re);
  op.requireKind("the operand", op[0].element(), kind == FftKind::FromReal ? kFloat : kComplex);
  op.require(part.isF32() || part.isF64(), "the operand must be f32 or f64, not ", part);
  if (!op.require(!lengths.empty() && lengths.size() <= 3 && batchRank >= 0 &&
                      *llvm::min_element(lengths) >= 0,
                  "fft_length must hold 1 to 3 sizes, and no more than the operand's rank"))
    return {};
  halved.back() = lengths.back() == 0 ? 0 : lengths.back() / 2 + 1;
  op.requireShape("the transformed dimensions", op[0].shape().drop_front(batchRank),
                  kind == FftKind::ToReal ? halved : lengths);
  Dims shape =
      concat(op[0].shape().take_front(batchRank), kind == FftKind::FromReal ? halved : lengths);
  if (!op.requireResultShape(shape))
    return {};
  auto type = RankedTensorType::get(shape, kind == FftKind::ToReal ? part : ComplexType::get(part));
  if (type.getNumElements() == 0)
    return {zeros(op.b, type)};
  return {transform(op.b, kind, op[0], lengths)};
}

Tensors importCholesky(SourceOp &op) {
  bool lower = op.flag("lower");
  if (!requireSquare(op, op[0]) || countOf(op[0].re) == 0)
    return op.operands;
  Tensor a = widen(op.b, lower ? op[0] : adjoint(op.b, op[0], true));
  Tensor factor = callLibrary(op.b, "cholesky", a, a.type(), {}, a.rank() - 2)[0];
  return {convert(op.b, lower ? factor : adjoint(op.b, factor, true), op[0].element())};
}

Tensors importTriangularSolve(SourceOp &op) {
  GraphBuilder &b = op.b;
  bool left = op.flag("left_side"), lower = op.flag("lower"), unit = op.flag("unit_diagonal");
  size_t form = op.choice("transpose_a", {"NO_TRANSPOSE", "TRANSPOSE", "ADJOINT"});
  int64_t rank = op[0].rank();
  if (!requireSquare(op, op[0]) ||
      !op.require(op[1].rank() == rank && op[1].element() == op[0].element() &&
                      op[1].shape().drop_back(2) == op[0].shape().drop_back(2) &&
                      op[1].shape()[rank - (left ? 2 : 1)] == op[0].shape().back(),
                  "b is ", op[1].type(), ", which does not fit a, which is ", op[0].type()) ||
      countOf(op[1].re) == 0)
    return {op[1]};
  Tensor a = widen(b, op[0]), rhs = widen(b, op[1]);
  if (form == 2 && a.isComplex())
    a.im = b.unary(UnaryKind::Neg, a.im);
  Tensor x = solveTriangular({b, a}, {b, rhs}, {lower, unit, form != 0, !left});
  return {convert(b, x, op[1].element())};
}

/// It takes the lower, main and upper diagonals, and the right-hand sides.
Tensors importTridiagonalSolve(SourceOp &op) {
  Tensor rhs = op[3];
  if (!op.requireKind("the right-hand sides", rhs.element(), kInexact) ||
      !op.require(rhs.rank() >= 2, rhs.type(), " does not hold matrices"))
    return {};
  for (Tensor diagonal : ArrayRef(op.operands).drop_back())
    op.requireType("a diagonal", diagonal, rhs.type().clone(rhs.shape().drop_back()));
  if (!op.ok())
    return {};
  auto inputs = llvm::map_to_vector(op.operands, [&](Tensor x) { return widen(op.b, x); });
  Tensor x =
      callLibrary(op.b, "tridiagonal_solve", inputs, inputs[3].type(), {}, rhs.rank() - 2)[0];
  return {convert(op.b, x, rhs.element())};
}

/// Calls a routine on batches of matrices, with the op's results as `shapes` gives them, after the
/// batch. A result of one dimension is real if `valuesAreReal`.
Tensors decompose(SourceOp &op, StringRef name, Tensors inputs, ArrayRef<Dims> shapes,
                  bool valuesAreReal) {
  for (Tensor &x : inputs)
    x = widen(op.b, x);
  ArrayRef<int64_t> batch = inputs[0].shape().drop_back(2);
  TensorTypes types;
  for (const Dims &shape : shapes) {
    Type element = inputs[0].element();
    types.push_back(RankedTensorType::get(
        concat(batch, shape), valuesAreReal && shape.size() == 1 ? partOf(element) : element));
  }
  Tensors results = callLibrary(op.b, name, inputs, types, {}, std::ssize(batch));
  for (Tensor &x : results)
    x = x.map([&](Value part) { return op.b.convert(part, elementOf(op[0].re)); });
  return results;
}

/// The rows and columns of the first operand's matrices.
std::pair<int64_t, int64_t> requireMatrices(SourceOp &op) {
  if (!op.requireKind("the matrices", op[0].element(), kInexact) ||
      !op.require(op[0].rank() >= 2, op[0].type(), " does not hold matrices"))
    return {};
  return {op[0].shape().end()[-2], op[0].shape().back()};
}

Tensors importQr(SourceOp &op) {
  auto [m, n] = requireMatrices(op);
  return op.ok() ? decompose(op, "qr", {op[0]}, {{m, n}, {std::min(m, n)}}, false) : Tensors();
}

Tensors importHouseholderProduct(SourceOp &op) {
  auto [m, n] = requireMatrices(op);
  if (!op.require(op.ok() && op[1].rank() == op[0].rank() - 1 &&
                      op[1].element() == op[0].element() &&
                      op[1].shape().drop_back() == op[0].shape().drop_back(2) &&
                      op[1].shape().back() <= n && n <= m,
                  "the factors ", op[1].type(), " do not fit the tall matrices ", op[0].type()))
    return {};
  return decompose(op, "householder_product", op.operands, {{m, n}}, false);
}

/// The first field of its backend_config says whether to read the lower triangle.
Tensors importEigh(SourceOp &op) {
  bool lower = !op.string("backend_config").starts_with("0");
  if (!requireSquare(op, op[0]))
    return {};
  int64_t n = op[0].shape().back();
  return decompose(op, "eigh", {lower ? op[0] : adjoint(op.b, op[0], true)}, {{n, n}, {n}}, true);
}

/// It gives s, or s, u and v*. The types of these say whether they are whole.
Tensors importSvd(SourceOp &op) {
  if (!op.requireStaticResults())
    return {};
  auto [m, n] = requireMatrices(op);
  size_t count = op.results.size();
  if (!op.require(count == 1 || count == 3, "there must be 1 or 3 results, not ", count))
    return {};
  // The routine takes tall matrices. If a' = u s v*, then a = (v*)' s u'.
  bool isWide = m < n;
  int64_t tall = std::max(m, n), narrow = std::min(m, n);
  SmallVector<Dims> shapes{{narrow}};
  if (count == 3) {
    ArrayRef<int64_t> longer = op.results[isWide ? 2 : 1].getShape();
    bool isWhole = longer.size() >= 2 && longer.back() == longer.end()[-2];
    shapes.append({{tall, isWhole ? tall : narrow}, {narrow, narrow}});
  }
  Tensors results =
      decompose(op, "svd", {isWide ? adjoint(op.b, op[0], false) : op[0]}, shapes, true);
  if (count == 1 || !isWide)
    return results;
  return {results[0], adjoint(op.b, results[2], false), adjoint(op.b, results[1], false)};
}

/// A library call on matrices with the op's own results, whose types the runtime checks. Its
/// parameters are the digits of the backend_config.
Tensors importMatrixCall(SourceOp &op, StringRef name) {
  if (!op.requireStaticResults())
    return {};
  if (!op.require(!op.operands.empty(), "there are no operands") || (requireMatrices(op), !op.ok()))
    return {};
  SmallVector<double> parameters;
  for (char digit : op.find("backend_config") ? op.string("backend_config") : "")
    parameters.push_back(digit == '0' ? 0 : 1);
  auto widened = [&](Type element) { return isNarrowFloat(element) ? op.b.getF32Type() : element; };
  auto inputs = llvm::map_to_vector(
      op.operands, [&](Tensor x) { return convert(op.b, x, widened(x.element())); });
  auto types = llvm::map_to_vector(op.results, [&](RankedTensorType type) {
    return type.clone(widened(type.getElementType()));
  });
  ArrayRef<int64_t> batch = op[0].shape().drop_back(2);
  for (RankedTensorType type :
       llvm::to_vector(llvm::concat<RankedTensorType>(typesOf(inputs), types)))
    op.requireShape("the batch", type.getShape().take_front(batch.size()), batch);
  if (!op.ok())
    return {};
  Tensors results = callLibrary(op.b, name, inputs, types, parameters, std::ssize(batch));
  for (auto [x, type] : llvm::zip_equal(results, op.results))
    x = convert(op.b, x, type.getElementType());
  return results;
}

/// It takes the reflectors, their factors and c. Its backend_config has a digit for whether their
/// product q stands left of c, and one for whether q is adjoint.
Tensors importHouseholderMultiply(SourceOp &op) {
  auto [m, n] = requireMatrices(op);
  StringRef config = op.string("backend_config");
  bool isLeft = config.starts_with("1"), isAdjoint = config.ends_with("1");
  int64_t rank = op[0].rank();
  if (!op.require(op.ok() && op[1].rank() == rank - 1 && op[2].rank() == rank &&
                      op[1].shape().drop_back() == op[0].shape().drop_back(2) &&
                      op[2].shape().drop_back(2) == op[0].shape().drop_back(2) &&
                      op[1].shape().back() <= std::min(m, n),
                  op[1].type(), " and ", op[2].type(), " do not fit the reflectors ", op[0].type()))
    return {};
  GraphBuilder &b = op.b;
  Tensor used =
      op[0].map([&](Value x) { return b.sliceDim(x, rank - 1, 0, op[1].shape().back()); });
  // c q is the adjoint of q* c*.
  Tensor c = widen(b, isLeft ? op[2] : adjoint(b, op[2], true));
  c = callLibrary(b, "householder_multiply", {widen(b, used), widen(b, op[1]), c}, c.type(),
                  double(isAdjoint == isLeft), rank - 2)[0];
  return {convert(b, isLeft ? c : adjoint(b, c, true), op[2].element())};
}

Tensors importCheck(SourceOp &op) {
  StringRef name = op.string("call_target_name");
  SmallVector<double> parameters;
  if (name == "check.expect_close" &&
      (op.find("min_ulp_difference") || op.find("max_ulp_difference")))
    parameters = {static_cast<double>(op.integer("min_ulp_difference", 0, 0)),
                  static_cast<double>(op.integer("max_ulp_difference", 0, 3))};
  if (name == "check.expect_almost_eq" && op.find("tolerance"))
    parameters = {op.real("tolerance")};
  if (!op.requireUniform(kAny))
    return {};
  SmallVector<Value> parts{op[0].re, op[1].re};
  if (op[0].isComplex())
    parts.append({op[0].im, op[1].im});
  RoutineOp::create(op.b, TypeRange(), name, parts, parameters, 0);
  return {};
}

} // namespace

void addRoutineRules(Rules &rules) {
  rules["stablehlo.cholesky"] = {importCholesky, 1};
  rules["stablehlo.fft"] = {importFft, 1};
  rules["stablehlo.triangular_solve"] = {importTriangularSolve, 2};
  rules["@Qr"] = {importQr, 1, 2};
  rules["@ProductOfElementaryHouseholderReflectors"] = {importHouseholderProduct, 2};
  rules["@Eigh"] = {importEigh, 1, 2};
  rules["@plait.svd"] = {importSvd, 1, kAnyCount};
  rules["@plait.tridiagonal_solve"] = {importTridiagonalSolve, 4};
  rules["@plait.householder_multiply"] = {importHouseholderMultiply, 3};
  for (auto [target, name] : {std::pair("@LuDecomposition", "lu"),
                              {"@plait.pivoted_qr", "qr"},
                              {"@plait.eig", "eig"},
                              {"@plait.schur", "schur"},
                              {"@plait.hessenberg", "hessenberg"},
                              {"@plait.tridiagonal", "tridiagonal"}})
    rules[target] = {[name](SourceOp &op) { return importMatrixCall(op, name); }, kAnyCount,
                     kAnyCount};
  for (StringRef name : {"@check.expect_eq", "@check.expect_close", "@check.expect_almost_eq"})
    rules[name] = {importCheck, 2, 0};
}

} // namespace mlir::plait::importer
