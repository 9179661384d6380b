// The ops that only move elements.
#include "passes/interpret/boxes.h"
#include "passes/interpret/families.h"

namespace mlir::plait::reference {
namespace {

Dims clampStarts(Operands starts, ArrayRef<int64_t> shape, ArrayRef<int64_t> sizes) {
  Dims clamped;
  for (auto [start, size, block] : llvm::zip_equal(starts, shape, sizes))
    clamped.push_back(std::clamp<int64_t>(start.getIndex(0), 0, size - block));
  return clamped;
}

Literal compute(IotaOp op, Operands) {
  Literal result(op.getType());
  Encoding index(IntegerType::get(op.getContext(), 64));
  int64_t dim = op.getDim();
  forEachIndex(result.getShape(), [&](ArrayRef<int64_t> position, int64_t i) {
    result.set(i, result.getEncoding().convert(index, position[dim]));
  });
  return result;
}

Literal compute(BroadcastOp op, Operands operands) {
  const Literal &x = operands[0];
  Layout source = Layout::of(x.getShape()), layout{0, Dims(rankOf(op), 0)};
  for (auto [dim, size, stride] : llvm::zip_equal(op.getDims(), x.getShape(), source.strides))
    layout.strides[dim] = size == 1 ? 0 : stride;
  return readBox(x, layout, shapeOf(op));
}

Literal compute(TransposeOp op, Operands operands) { return transposed(operands[0], op.getDims()); }

Literal compute(ReshapeOp op, Operands operands) { return operands[0].reshaped(shapeOf(op)); }

Literal compute(SliceOp op, Operands operands) {
  Layout layout = Layout::of(operands[0].getShape(), op.getStarts());
  for (auto [stride, step, size] : llvm::zip_equal(layout.strides, op.getStrides(), shapeOf(op)))
    stride *= size > 1 ? step : 0;
  return readBox(operands[0], layout, shapeOf(op));
}

Literal compute(ReverseOp op, Operands operands) {
  Layout layout = Layout::of(shapeOf(op));
  for (int64_t dim : op.getDims()) {
    layout.offset += (shapeOf(op)[dim] - 1) * layout.strides[dim];
    layout.strides[dim] = -layout.strides[dim];
  }
  return readBox(operands[0], layout, shapeOf(op));
}

Literal compute(PadOp op, Operands operands) {
  Literal result = Literal::filled(op.getType(), operands[1].get(0));
  ArrayRef<int64_t> shape = result.getShape(), low = op.getLow(), interior = op.getInterior();
  Layout layout = Layout::of(shape);
  forEachIndex(operands[0].getShape(), [&](ArrayRef<int64_t> index, int64_t i) {
    int64_t target = 0;
    for (size_t dim = 0; dim < index.size(); ++dim) {
      int64_t position = low[dim] + index[dim] * (interior[dim] + 1);
      if (position < 0 || position >= shape[dim])
        return;
      target += position * layout.strides[dim];
    }
    result.set(target, operands[0].get(i));
  });
  return result;
}

Literal compute(ConcatenateOp op, Operands operands) { return joined(operands, op.getDim()); }

Literal compute(DynamicSliceOp op, Operands operands) {
  ArrayRef<int64_t> shape = operands[0].getShape();
  Dims starts = clampStarts(operands.drop_front(), shape, op.getSizes());
  return readBox(operands[0], Layout::of(shape, starts), op.getSizes());
}

Literal compute(DynamicUpdateOp op, Operands operands) {
  Literal result = operands[0].clone();
  writeBox(operands[1], result,
           clampStarts(operands.drop_front(2), result.getShape(), operands[1].getShape()));
  return result;
}

Literal compute(GatherOp op, Operands operands) {
  const Literal &table = operands[0];
  Operands indices = operands.drop_front();
  Dims blockDims = otherDims(table.getRank(), op.getBatch());
  Dims lastStart(table.getShape());
  for (auto [dim, size] : llvm::zip_equal(blockDims, op.getSizes()))
    lastStart[dim] -= size;

  Literal result(op.getType());
  Layout whole = Layout::of(table.getShape());
  Layout from{0, pick(whole.strides, blockDims)}, to = Layout::of(op.getSizes());
  forEachIndex(indices[0].getShape(), [&](ArrayRef<int64_t> position, int64_t i) {
    Dims start(table.getRank(), 0);
    for (auto [dim, index] : llvm::zip_equal(op.getDims(), indices))
      start[dim] = std::clamp<int64_t>(index.getIndex(i), 0, lastStart[dim]);
    for (auto [dim, index] : llvm::zip_equal(op.getBatch(), position))
      if (dim >= 0)
        start[dim] = index;
    from.offset = whole.at(start);
    to.offset = i * ShapedType::getNumElements(op.getSizes());
    copyBox(op.getSizes(), table, from, result, to);
  });
  return result;
}

} // namespace

std::optional<Literals> computeLayout(Operation *op, Operands operands) {
  return TypeSwitch<Operation *, std::optional<Literals>>(op)
      .Case<IotaOp, BroadcastOp, TransposeOp, ReshapeOp, SliceOp, ReverseOp, PadOp, ConcatenateOp,
            DynamicSliceOp, DynamicUpdateOp, GatherOp>(
          [&](auto typed) { return Literals{compute(typed, operands)}; })
      .Default(std::nullopt);
}

} // namespace mlir::plait::reference
