// A stencil pads a field and cuts shifted copies from it. The padded field is a little longer, so
// its tiles drift away from the field's, by more on each device. Shifting the field itself keeps
// every tile where it is.
#include "dialects/plait/builder.h"
#include "passes/propagate/rewrites.h"

namespace mlir::plait::propagation {
namespace {

/// Bounds the joins and slices that one shift looks through.
constexpr int kMaxDepth = 8;

bool isDense(SliceOp op) {
  return llvm::all_of(op.getStrides(), [](int64_t stride) { return stride == 1; });
}

bool isJoin(Operation *op) {
  auto pad = dyn_cast_or_null<PadOp>(op);
  return pad ? llvm::all_of(pad.getInterior(), [](int64_t holes) { return holes == 0; })
             : isa_and_nonnull<ConcatenateOp>(op) && op->getNumOperands() <= 3;
}

/// The box of `x` from `starts` to `limits`, which is not empty.
Value cutFromSources(GraphBuilder &b, Value x, Dims starts, Dims limits, int depth = 0) {
  Operation *op = depth < kMaxDepth ? x.getDefiningOp() : nullptr;
  if (auto slice = dyn_cast_or_null<SliceOp>(op); slice && isDense(slice)) {
    for (auto [start, limit, offset] : llvm::zip_equal(starts, limits, slice.getStarts()))
      start += offset, limit += offset;
    return cutFromSources(b, slice.getOperand(), starts, limits, depth + 1);
  }
  if (!isJoin(op))
    return b.slice(x, starts, limits, Dims(starts.size(), 1));
  if (auto pad = dyn_cast<PadOp>(op)) {
    Dims low(pad.getLow()), high(pad.getHigh());
    for (size_t dim : llvm::seq(low.size())) {
      low[dim] -= starts[dim];
      high[dim] -= shapeOf(x)[dim] - limits[dim];
    }
    return b.pad(pad.getOperand(), pad.getFill(), low, high, pad.getInterior());
  }
  auto dim = static_cast<int64_t>(cast<ConcatenateOp>(op).getDim());
  SmallVector<Value> parts;
  int64_t start = starts[dim], limit = limits[dim];
  for (Value input : op->getOperands()) {
    int64_t size = shapeOf(input)[dim];
    starts[dim] = std::max<int64_t>(start, 0);
    limits[dim] = std::min(limit, size);
    if (starts[dim] < limits[dim])
      parts.push_back(cutFromSources(b, input, starts, limits, depth + 1));
    start -= size, limit -= size;
  }
  return b.concatenate(parts, dim);
}

bool joinsAlongSplit(Value x, FindSplit findSplit, int depth = 0) {
  Operation *op = x.getDefiningOp();
  if (depth == kMaxDepth || !isJoin(op))
    return false;
  for (int64_t dim : llvm::seq(rankOf(x)))
    if (shapeOf(x)[dim] != shapeOf(op->getOperand(0))[dim] && findSplit(x, dim).tiles() > 1)
      return true;
  return llvm::any_of(op->getOperands(),
                      [&](Value input) { return joinsAlongSplit(input, findSplit, depth + 1); });
}

} // namespace

bool isShift(SliceOp op) {
  Value joined = op.getOperand();
  return isJoin(joined.getDefiningOp()) && isDense(op) && 2 * countOf(op) > countOf(joined) &&
         llvm::all_of(joined.getUsers(), llvm::IsaPred<SliceOp>);
}

Value rewriteShift(SliceOp op, FindSplit findSplit) {
  if (!joinsAlongSplit(op.getOperand(), findSplit))
    return {};
  GraphBuilder b(op);
  return cutFromSources(b, op.getOperand(), Dims(op.getStarts()), Dims(op.getLimits()));
}

} // namespace mlir::plait::propagation
