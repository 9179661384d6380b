#include "dialects/decompose/complex_dot.h"

#include "dialects/decompose/complex_math.h"

namespace mlir::plait::decompose {
namespace {

/// The arithmetic intensity, in multiply-adds for each element read or written, up to which a
/// complex dot is bound by memory. Measured on one core with a square matrix times a long one:
/// one pass is 1.05 to 1.7 times as fast as GEMMs at 4, and 0.57 times at 8.
constexpr double kMemoryBoundIntensity = 4;

/// Whether a complex dot would spend its time on moving its tensors, if it were a GEMM: its result
/// is the largest of its tensors, and has little arithmetic for its size.
bool isBoundByResult(Tensor lhs, Tensor rhs, int64_t resultCount, int64_t terms) {
  int64_t lhsCount = countOf(lhs.re), rhsCount = countOf(rhs.re);
  double multiplyAdds = static_cast<double>(resultCount) * static_cast<double>(terms);
  return multiplyAdds > 0 && resultCount >= std::max(lhsCount, rhsCount) &&
         multiplyAdds <=
             kMemoryBoundIntensity * static_cast<double>(lhsCount + rhsCount + resultCount);
}

/// The dot of complex operands of one type, as a sum of elementwise products.
Tensor sumProducts(GraphBuilder &b, ArrayRef<Tensor> operands, const DimPairs &batch,
                   const DimPairs &contracted, ArrayRef<int64_t> shape) {
  Dims terms = concat(shape, pick(operands[0].shape(), contracted.lhs));
  Dims summed = llvm::to_vector(llvm::seq(std::ssize(shape), std::ssize(terms)));
  int64_t nextFree = std::ssize(batch.lhs);
  auto spread = [&](Tensor x, ArrayRef<int64_t> batchDims, ArrayRef<int64_t> contractedDims) {
    Dims free = otherDims(x.rank(), batchDims, contractedDims);
    Dims places = concat(llvm::to_vector(llvm::seq(std::ssize(batchDims))),
                         llvm::to_vector(llvm::seq(nextFree, nextFree + std::ssize(free))), summed);
    nextFree += std::ssize(free);
    return Complex(
        b, broadcast(b, x, terms,
                     pick(places, invertPermutation(concat(batchDims, free, contractedDims)))));
  };
  Complex lhs = spread(operands[0], batch.lhs, contracted.lhs);
  SmallVector<Value> parts =
      partsOf({multiply(lhs, spread(operands[1], batch.rhs, contracted.rhs))});
  auto sum =
      ReduceOp::create(b, parts, partsOf(zeros(b, scalarType(operands[0].element()))), summed);
  b.buildBody(sum.getBody(), parts, [](GraphBuilder &b, ValueRange scalars) -> SmallVector<Value> {
    return {b.add(scalars[0], scalars[2]), b.add(scalars[1], scalars[3])};
  });
  return {sum.getResult(0), sum.getResult(1)};
}

/// Complex matrices as real ones of 2 x 2 blocks, with a new dimension after the last contracted
/// one for the other factor's part, and one after the last free one for the product's. Updates
/// `batch` and `contracted`.
Value expandToBlocks(GraphBuilder &b, Tensor x, Dims &batch, Dims &contracted) {
  Dims free = otherDims(x.rank(), batch, contracted), places, shape;
  int64_t lastContracted = contracted.empty() ? -1 : *llvm::max_element(contracted);
  int64_t lastFree = free.empty() ? -1 : free.back(), from = 0, to = 0;
  auto append = [&](int64_t size) { return shape.push_back(size), std::ssize(shape) - 1; };
  for (int64_t dim : llvm::seq<int64_t>(-1, x.rank())) {
    if (dim >= 0)
      places.push_back(append(x.shape()[dim]));
    from = dim == lastContracted ? append(2) : from;
    to = dim == lastFree ? append(2) : to;
  }
  batch = pick(places, batch);
  contracted = concat(pick(places, contracted), from);
  x = broadcast(b, x, shape, places);
  Value row = b.iota(b.getI32Type(), shape, from), column = b.iota(b.getI32Type(), shape, to);
  Value beside =
      b.select(b.compare(Comparison::Lt, row, column), x.im, b.unary(UnaryKind::Neg, x.im));
  return b.select(b.compare(Comparison::Eq, row, column), x.re, beside);
}

/// The dot of complex operands of one type, as one real dot. Two of its three tensors have their
/// parts side by side, as in memory. The third has four parts, and so should be the smallest.
Tensor multiplyInterleaved(GraphBuilder &b, Tensor lhs, Tensor rhs, DimPairs batch,
                           DimPairs contracted, int64_t resultCount) {
  int64_t lhsCount = countOf(lhs.re), rhsCount = countOf(rhs.re);
  // Where the result has the part that comes from lhs.
  int64_t place = lhs.rank() - std::ssize(contracted.lhs);
  auto partsAlong = [&](Value x, int64_t dim) {
    return Tensor(takeAt(b, x, dim, 0), takeAt(b, x, dim, 1));
  };
  if (resultCount < std::min(lhsCount, rhsCount)) {
    Tensor halves = partsAlong(DotOp::create(b, interleave(b, lhs), interleave(b, rhs), batch.lhs,
                                             batch.rhs, contracted.lhs, contracted.rhs),
                               place);
    Tensor plain = deinterleave(b, halves.re), turned = deinterleave(b, halves.im);
    return {b.sub(plain.re, turned.im), b.add(plain.im, turned.re)};
  }
  bool expandsLhs = 2 * lhsCount + resultCount < 2 * rhsCount;
  auto realOf = [&](Tensor x, bool expands, Dims &ownBatch, Dims &ownContracted) {
    if (expands)
      return expandToBlocks(b, x, ownBatch, ownContracted);
    ownContracted.push_back(x.rank());
    return interleave(b, x);
  };
  Value left = realOf(lhs, expandsLhs, batch.lhs, contracted.lhs),
        right = realOf(rhs, !expandsLhs, batch.rhs, contracted.rhs);
  Value product =
      DotOp::create(b, left, right, batch.lhs, batch.rhs, contracted.lhs, contracted.rhs);
  return partsAlong(product, expandsLhs ? place : rankOf(product) - 1);
}

} // namespace

Tensor dot(GraphBuilder &b, Tensor lhs, Tensor rhs, const DimPairs &batch,
           const DimPairs &contracted) {
  auto ofParts = [&](Value x, Value y) -> Value {
    return DotOp::create(b, x, y, batch.lhs, batch.rhs, contracted.lhs, contracted.rhs);
  };
  if (!rhs.isComplex())
    return lhs.map([&](Value part) { return ofParts(part, rhs.re); });
  if (!lhs.isComplex())
    return rhs.map([&](Value part) { return ofParts(lhs.re, part); });
  Dims shape = concat(pick(lhs.shape(), batch.lhs),
                      pick(lhs.shape(), otherDims(lhs.rank(), batch.lhs, contracted.lhs)),
                      pick(rhs.shape(), otherDims(rhs.rank(), batch.rhs, contracted.rhs)));
  int64_t count = llvm::product_of(shape),
          terms = llvm::product_of(pick(lhs.shape(), contracted.lhs));
  return isBoundByResult(lhs, rhs, count, terms)
             ? sumProducts(b, {lhs, rhs}, batch, contracted, shape)
             : multiplyInterleaved(b, lhs, rhs, batch, contracted, count);
}

} // namespace mlir::plait::decompose
