// No device can transform its part of a signal alone. But an FFT along one dimension leaves the
// others free to be split, and the partitioner moves the split there by an all-to-all.
#include "dialects/decompose/matrices.h"
#include "passes/propagate/rewrites.h"

#include <numbers>

namespace mlir::plait::propagation {
namespace {

using decompose::Tensor;

/// So many take no memory to speak of when they are gathered.
constexpr int64_t kFewElements = 4096;

Tensor transformAlong(GraphBuilder &b, FftKind kind, Tensor x, int64_t dim, int64_t length) {
  Dims order = concat(otherDims(x.rank(), dim), dim);
  Tensor y = decompose::transform(b, kind, transpose(b, x, order), length);
  return transpose(b, y, invertPermutation(order));
}

/// The rows of the most nearly square matrix of `length` elements whose rows divide into `tiles`,
/// or 0 if it would have fewer columns than that.
int64_t chooseRows(int64_t length, int64_t tiles) {
  int64_t best = 0;
  for (int64_t rows = tiles; rows * rows <= length; rows += tiles)
    best = length % rows == 0 ? rows : best;
  return best;
}

/// Bailey's four steps, on the last dimension as a matrix: transform its columns, turn each element
/// by its twiddle factor, transform its rows, and transpose. The result is split as the signal is.
Tensor transformInFourSteps(GraphBuilder &b, FftKind kind, Tensor x, const Split &split) {
  int64_t last = x.rank() - 1, length = x.shape().back(), rows = chooseRows(length, split.tiles());
  Dims shape = concat(x.shape().drop_back(), {rows, length / rows});
  Tensor y = transformAlong(b, kind, reshape(b, x, shape), last, rows);

  ArrayRef<int64_t> matrix = ArrayRef(shape).take_back(2);
  Value turns = b.mul(b.iota(b.getF64Type(), matrix, 0), b.iota(b.getF64Type(), matrix, 1));
  double step =
      (kind == FftKind::Forward ? -2 : 2) * std::numbers::pi / static_cast<double>(length);
  Value angles = b.mul(turns, b.constantLike(turns, step));
  auto twiddle = [&](UnaryKind part) {
    return b.broadcast(b.convert(b.unary(part, angles), elementOf(x.re)), shape, {last, last + 1});
  };
  Value cosine = twiddle(UnaryKind::Cos), sine = twiddle(UnaryKind::Sin);
  Value re = b.sub(b.mul(y.re, cosine), b.mul(y.im, sine));
  y = {re, b.add(b.mul(y.re, sine), b.mul(y.im, cosine))};

  y = decompose::transform(b, kind, y, length / rows);
  y = reshape(b, transpose(b, y, concat(dimRange(0, last), {last + 1, last})), x.shape());
  if (!split.mesh)
    return y;
  SmallVector<sharding::DimSharding> dims(x.rank(), {.open = true});
  dims.back().axes = split.axes;
  auto spec = sharding::SpecAttr::get(b.getContext(), split.mesh, dims, {}, {});
  return y.map([&](Value part) { return ShardOp::create(b, part, spec); });
}

Tensor transformLongSignal(GraphBuilder &b, FftKind kind, Tensor x, int64_t length,
                           const Split &split) {
  int64_t last = x.rank() - 1;
  if (kind == FftKind::FromReal) {
    Tensor complex{x.re, b.constantLike(x.re, 0)};
    return transformInFourSteps(b, FftKind::Forward, complex, split).map([&](Value part) {
      return b.sliceDim(part, last, 0, length / 2 + 1);
    });
  }
  if (kind != FftKind::ToReal)
    return transformInFourSteps(b, kind, x, split);
  // Each frequency that has a mirror image counts twice in the real part. The imaginary parts of
  // the others count for nothing.
  Value index = b.iota(b.getI64Type(), x.shape(), last);
  Value isPaired =
      b.binary(BinaryKind::And, b.compare(Comparison::Gt, index, b.integerLike(index, 0)),
               b.compare(Comparison::Lt, index, b.integerLike(index, (length + 1) / 2)));
  Value re = b.select(isPaired, b.add(x.re, x.re), x.re);
  Tensor doubled{re, b.select(isPaired, b.add(x.im, x.im), b.constantLike(x.im, 0))};
  Tensor padded = doubled.map([&](Value part) {
    return b.padDim(part, b.constant(elementOf(part), 0), last, 0, length - x.shape().back());
  });
  return transformInFourSteps(b, FftKind::Inverse, padded, split).re;
}

} // namespace

SmallVector<Value> rewriteTransform(RoutineOp op, FindSplit findSplit) {
  auto kind = static_cast<FftKind>(op.getParameters()[0]);
  Dims lengths = llvm::to_vector_of<int64_t>(op.getParameters().drop_front());
  Tensor x{op.getInputs()[0], kind == FftKind::FromReal ? Value() : op.getInputs()[1]};
  int64_t first = x.rank() - std::ssize(lengths), last = x.rank() - 1, tiles = 1, spare = 1;
  for (int64_t dim : llvm::seq(x.rank())) {
    tiles *= dim >= first ? findSplit(x.re, dim).tiles() : 1;
    spare = dim < first ? std::max(spare, x.shape()[dim] / findSplit(x.re, dim).tiles()) : spare;
  }
  if (tiles == 1)
    return {};
  GraphBuilder b(op);
  if (lengths.size() == 1) {
    // Three all-to-alls of complex numbers send less than one gather only among enough devices.
    bool sendsLess = tiles >= 3 && kind < FftKind::FromReal;
    if (spare >= tiles || chooseRows(lengths[0], tiles) == 0 ||
        (!sendsLess && countOf(x.re) <= kFewElements))
      return {};
    return partsOf(transformLongSignal(b, kind, x, lengths[0], findSplit(x.re, last)));
  }
  // The real dimension comes first on the way to a spectrum, and last on the way back.
  bool isInverse = kind == FftKind::Inverse || kind == FftKind::ToReal;
  for (int64_t i : llvm::seq(std::ssize(lengths))) {
    int64_t dim = isInverse ? first + i : last - i;
    FftKind own = dim == last ? kind : isInverse ? FftKind::Inverse : FftKind::Forward;
    x = transformAlong(b, own, x, dim, lengths[dim - first]);
  }
  return partsOf(x);
}

} // namespace mlir::plait::propagation
