// The layout in which a convolution reads its image. Every element is read once for each tap, so
// one pass that puts it in the best order is soon repaid.
#include "dialects/plait/formula.h"
#include "dialects/plan/plan.h"
#include "passes/arrange/rewrites.h"
#include "passes/cost/cost_model.h"
#include "passes/cost/op_costs.h"
#include "passes/fuse/overwrites.h"

namespace mlir::plait {
namespace {

bool isUsedTransposed(Value x) {
  return llvm::any_of(x.getUsers(), [](Operation *user) {
    return isa<TransposeOp>(user) || (isa<ReshapeOp>(user) && isUsedTransposed(user->getResult(0)));
  });
}

/// In a filter's gradient, the window runs along the image, and the image's features are the batch.
bool isFilterGradient(ConvolutionOp op) {
  return llvm::product_of(shapeOf(op.getRhs()).drop_back(3)) >
             llvm::product_of(shapeOf(op).drop_front().drop_back(2)) &&
         shapeOf(op.getRhs()).end()[-4] * 2 > shapeOf(op.getLhs()).end()[-3];
}

/// How often an element of the image is read.
int64_t countReads(ConvolutionOp op) {
  return llvm::product_of(isFilterGradient(op) ? shapeOf(op).drop_front().drop_back(2)
                                               : shapeOf(op.getRhs()).drop_back(3));
}

/// The dimension of the image that vectors should run along.
int64_t featureDim(ConvolutionOp op) {
  int64_t rank = rankOf(op);
  return !wantsTiles(op) ? rank - 2 : isFilterGradient(op) ? 0 : rank - 1;
}

bool isReadOften(ConvolutionOp op) {
  return rankOf(op) > 3 && countOf(op) > 0 && countOf(op.getLhs()) > 0 && countReads(op) > 2;
}

/// The same tensor, stored with `dim` last, or with only dimensions of size 1 after it.
Value storeLast(GraphBuilder &b, Value x, int64_t dim) {
  Dims order = dimRange(0, rankOf(x));
  if (dim == 0)
    std::swap(order.front(), order.back());
  x = b.transpose(x, order);
  markAsStored(x);
  return b.transpose(x, order);
}

/// The same image, with each group's part of a line in one piece, so that neighbouring taps are
/// neighbours. The copy then reads each line while it is in the cache.
Value storeByGroup(GraphBuilder &b, Value x) {
  Dims order = dimRange(0, rankOf(x));
  std::swap(order.end()[-3], order.end()[-2]);
  x = b.transpose(x, order);
  markAsStored(x);
  return b.transpose(x, invertPermutation(order));
}

} // namespace

bool isContiguousAlong(Value x, int64_t dim) {
  simd::IndexSpace space;
  auto at =
      llvm::map_to_vector<4>(shapeOf(x), [&](int64_t size) { return space.unknown(0, size - 1); });
  auto [source, place] = followViews(space, x, at);
  return shapeOf(x)[dim] == 1 || simd::flatten(place, shapeOf(source)).strideIn(at[dim]) == 1;
}

void markAsStored(Value x) {
  if (Operation *source = skipReshapes(x).getDefiningOp();
      source && source->getNumOperands() > 0 && isa<HasFormula>(source))
    source->setAttr(plan::kStageAttr, UnitAttr::get(x.getContext()));
}

void storeFeaturesLast(ConvolutionOp op) {
  if (!isReadOften(op))
    return;
  int64_t dim = featureDim(op);
  if (shapeOf(op.getLhs())[dim] < CostModel::generic().lanes())
    return;
  GraphBuilder b(op);
  bool isTransposed = !isContiguousAlong(op.getLhs(), dim);
  if (isTransposed)
    op.getLhsMutable().set(storeLast(b, op.getLhs(), dim));
  if (wantsTiles(op))
    return;
  if (!isContiguousAlong(op.getRhs(), dim))
    markAsStored(op.getRhs());
  // A formula's vectors run as its consumer's do, unless it is a stage.
  if (isTransposed || isUsedTransposed(op))
    markAsStored(op);
}

void storePadding(ConvolutionOp op) {
  if (!isReadOften(op) || llvm::product_of(op.getInputDilation()) != 1)
    return;
  int64_t dim = featureDim(op), lanes = CostModel::generic().lanes();
  SmallVector<WindowDim> window = op.getWindow();
  bool isPadded = window.back().low > 0 || window.back().high > 0;
  int64_t features = shapeOf(op.getLhs())[dim];
  // A formula tests each tap for each vector of features, unless its taps are unrolled. The strips
  // of a depthwise convolution share their tests.
  bool isDepthwise = shapeOf(op.getLhs()).back() == 1 && shapeOf(op).back() == 1;
  bool gains = wantsTiles(op) ? features % lanes != 0
                              : !isDepthwise && features >= lanes && countReads(op) > 2 * lanes;
  bool hasGroups = wantsTiles(op) && dim > 0 && shapeOf(op).end()[-2] > 1;
  if (!gains || (!isPadded && !hasGroups && isContiguousAlong(op.getLhs(), dim)))
    return;
  GraphBuilder b(op);
  Dims none(rankOf(op), 0);
  Value padded = b.pad(op.getLhs(), b.constant(elementOf(op.getLhs()), 0),
                       concat({0}, op.getLow(), {0, 0}), concat({0}, op.getHigh(), {0, 0}), none);
  op.getLhsMutable().set(hasGroups ? storeByGroup(b, padded) : storeLast(b, padded, dim));
  op.setLow(Dims(window.size(), 0));
  op.setHigh(Dims(window.size(), 0));
}

} // namespace mlir::plait
