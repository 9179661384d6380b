#include "dialects/decompose/matrices.h"

#include "dialects/decompose/complex_dot.h"
#include "dialects/decompose/complex_math.h"

namespace mlir::plait::decompose {

Matrices Matrices::conjugate() const {
  return x.isComplex() ? with({x.re, b->unary(UnaryKind::Neg, x.im)}) : *this;
}

Matrices Matrices::transposed() const {
  Dims dims = dimRange(0, x.rank());
  std::swap(dims.back(), dims.end()[-2]);
  return with(transpose(*b, x, dims));
}

Matrices Matrices::leftColumns(int64_t count) const {
  return with(x.map([&](Value part) { return b->sliceDim(part, x.rank() - 1, 0, count); }));
}

Matrices Matrices::topRows(int64_t count) const {
  return with(x.map([&](Value part) { return b->sliceDim(part, x.rank() - 2, 0, count); }));
}

Matrices Matrices::where(Comparison kind) const {
  Value row = b->iota(b->getI32Type(), x.shape(), x.rank() - 2),
        column = b->iota(b->getI32Type(), x.shape(), x.rank() - 1);
  Value isKept = b->compare(kind, row, column);
  return with(select(*b, isKept, x, zeros(*b, x.type())));
}

Matrices Matrices::byRow(Tensor vectors) const {
  return with(broadcast(*b, vectors, x.shape(), dimRange(0, x.rank() - 1)));
}

Matrices Matrices::byColumn(Tensor vectors) const {
  return with(broadcast(*b, vectors, x.shape(), otherDims(x.rank(), x.rank() - 2)));
}

Tensor Matrices::diagonal() const {
  return where(Comparison::Eq).x.map([&](Value part) {
    return b->reduce(BinaryKind::Add, part, x.rank() - 2);
  });
}

Matrices Matrices::times(const Matrices &other) const {
  if (!other.x.isComplex())
    return with(x.map([&](Value part) { return b->mul(part, other.x.re); }));
  return x.isComplex() ? with(multiply(Complex(*b, x), Complex(*b, other.x))) : other.times(*this);
}

Matrices Matrices::over(const Matrices &other) const {
  if (!other.x.isComplex())
    return with(x.map([&](Value part) { return b->div(part, other.x.re); }));
  return times(other.conjugate()).over(other.times(other.conjugate()).real());
}

Matrices Matrices::permuted(Value order) const {
  int64_t dim = x.rank() - 2;
  return with(x.map([&](Value part) {
    Value taken = GatherOp::create(*b, part, order, Dims{dim}, concat(dimRange(0, dim), -1),
                                   Dims{1, columns()});
    return b->reshape(taken, x.shape());
  }));
}

Matrices operator+(const Matrices &x, const Matrices &y) {
  GraphBuilder &b = x.builder();
  Tensor first = x, second = y;
  Value re = b.add(first.re, second.re);
  if (first.im && second.im)
    return x.with({re, b.add(first.im, second.im)});
  return x.with({re, first.im ? first.im : second.im});
}

Matrices operator-(const Matrices &x) {
  return x.with(Tensor(x).map([&](Value part) { return x.builder().unary(UnaryKind::Neg, part); }));
}

Matrices operator*(const Matrices &x, const Matrices &y) {
  int64_t rank = std::ssize(x.batch());
  Dims batch = dimRange(0, rank);
  return x.with(dot(x.builder(), x, y, {batch, batch}, {{rank + 1}, {rank}}));
}

Tensors callLibrary(GraphBuilder &b, StringRef name, ArrayRef<Tensor> inputs,
                    ArrayRef<RankedTensorType> results, ArrayRef<double> parameters,
                    int64_t batchRank) {
  auto call =
      RoutineOp::create(b, partTypesOf(results), name, partsOf(inputs), parameters, batchRank);
  return fromParts(call.getResults(), results);
}

Tensor transform(GraphBuilder &b, FftKind kind, Tensor x, ArrayRef<int64_t> lengths) {
  Dims shape(x.shape());
  shape.back() = kind == FftKind::FromReal ? lengths.back() / 2 + 1 : lengths.back();
  Type part = elementOf(x.re);
  auto type = RankedTensorType::get(shape, kind == FftKind::ToReal ? part : ComplexType::get(part));
  SmallVector<double> parameters{static_cast<double>(kind)};
  llvm::append_range(parameters, lengths);
  return callLibrary(b, "fft", x, type, parameters, x.rank() - std::ssize(lengths))[0];
}

std::optional<FftKind> matchFft(RoutineOp op) {
  ArrayRef<double> parameters = op.getParameters();
  if (op.getCallee() != "fft" || parameters.size() < 2 || op.getNumOperands() == 0 ||
      op.getNumResults() == 0 || !llvm::is_contained({0.0, 1.0, 2.0, 3.0}, parameters[0]))
    return std::nullopt;
  auto kind = static_cast<FftKind>(parameters[0]);
  SmallVector<Type> signals(op.getOperandTypes()), spectra(op.getResultTypes());
  if (kind == FftKind::ToReal)
    std::swap(signals, spectra);
  auto type = cast<RankedTensorType>(signals[0]);
  Dims shape(type.getShape());
  if (!isa<Float32Type, Float64Type>(type.getElementType()) || type.getNumElements() == 0 ||
      !llvm::equal(parameters.drop_front(),
                   llvm::to_vector_of<double>(type.getShape().take_back(parameters.size() - 1))))
    return std::nullopt;
  bool isReal = kind >= FftKind::FromReal;
  shape.back() = isReal ? shape.back() / 2 + 1 : shape.back();
  bool fits = signals == SmallVector<Type>(isReal ? 1 : 2, type) &&
              spectra == SmallVector<Type>(2, type.clone(shape));
  return fits ? std::optional(kind) : std::nullopt;
}

Matrices solveTriangular(const Matrices &a, const Matrices &b, TriangularSolve form) {
  return a.with(callLibrary(a.builder(), "triangular_solve", {Tensor(a), Tensor(b)},
                            Tensor(b).type(), form.parameters(), std::ssize(a.batch()))[0]);
}

Matrices solve(const Matrices &a, const Matrices &b, bool isAdjoint) {
  GraphBuilder &builder = a.builder();
  RankedTensorType indices = a.typeWith(a.rows()).clone(builder.getI32Type());
  Tensors factored = callLibrary(builder, "lu", Tensor(a), {Tensor(a).type(), indices, indices}, {},
                                 std::ssize(a.batch()));
  Matrices lu = a.with(factored[0]);
  Value order = factored[2].re;
  if (!isAdjoint) {
    Matrices y = solveTriangular(lu, b.permuted(order), {.isLower = true, .hasUnitDiagonal = true});
    return solveTriangular(lu, y, {});
  }
  lu = lu.conjugate();
  Matrices y = solveTriangular(lu, b, {.isTransposed = true});
  y = solveTriangular(lu, y, {.isLower = true, .hasUnitDiagonal = true, .isTransposed = true});
  return y.permuted(invertPermutations(builder, order));
}

std::pair<Matrices, Matrices> factorQr(const Matrices &a, int64_t columns) {
  GraphBuilder &b = a.builder();
  int64_t rank = std::ssize(a.batch());
  Tensors packed =
      callLibrary(b, "qr", Tensor(a), {Tensor(a).type(), a.typeWith(a.columns())}, {}, rank);
  Tensor reflectors = packed[0].map([&](Value part) {
    return b.padDim(part, b.constant(elementOf(part), 0), rank + 1, 0, columns - a.columns());
  });
  Tensor q = callLibrary(b, "householder_product", {reflectors, packed[1]}, reflectors.type(), {},
                         rank)[0];
  return {a.with(q), a.with(packed[0]).topRows(columns).where(Comparison::Le)};
}

Value invertPermutations(GraphBuilder &b, Value order) {
  int64_t last = rankOf(order) - 1;
  Value positions = b.iota(elementOf(order), shapeOf(order), last);
  auto sort = SortOp::create(b, ValueRange{order, positions}, static_cast<uint64_t>(last));
  b.buildBody(sort.getBody(), sort.getInputs(), [](GraphBuilder &body, ValueRange scalars) {
    return SmallVector<Value>{body.compare(Comparison::Lt, scalars[0], scalars[2])};
  });
  return sort.getResult(1);
}

} // namespace mlir::plait::decompose
