// Ops that take each element from one of several sources, by its position.
#include "dialects/plait/formula.h"

namespace mlir::plait {
namespace {

/// Emits an element of `inputs` joined along `dim`, of which the first begins at `start`.
Lanes emitJoined(ElementEmitter &emitter, ValueRange inputs, int64_t dim, int64_t start,
                 const Index &index) {
  if (inputs.size() == 1) {
    Index source = index;
    source.coordinates[dim] = index[dim] - start;
    return emitter.element(inputs[0], source);
  }
  ValueRange front = inputs.take_front(inputs.size() / 2), back = inputs.drop_front(front.size());
  int64_t middle = start;
  for (Value input : front)
    middle += shapeOf(input)[dim];
  Lanes isFront = emitter.space.within(index[dim], index[dim].least(), middle);
  if (isFront.width() == 1)
    return emitter.w.branch(
        isFront, [&] { return LanesList{emitJoined(emitter, front, dim, start, index)}; },
        [&] { return LanesList{emitJoined(emitter, back, dim, middle, index)}; })[0];
  Lanes first = emitJoined(emitter, front, dim, start, index.where(isFront));
  return select(isFront, first, emitJoined(emitter, back, dim, middle, index.where(~isFront)));
}

WindowDim windowOf(PadOp op, size_t dim) {
  return {.low = op.getLow()[dim],
          .high = op.getHigh()[dim],
          .inputDilation = op.getInterior()[dim] + 1};
}

} // namespace

LogicalResult PadOp::inferReturnTypes(MLIRContext *, std::optional<Location> location, Adaptor op,
                                      SmallVectorImpl<Type> &results) {
  ShapeRule rule(location, "pad");
  if (!rule.tensors(op.getOperands()))
    return failure();
  int64_t rank = rankOf(op.getOperand());
  if (!rule.scalar("the fill", op.getFill(), elementOf(op.getOperand())) ||
      !rule.list("low", op.getLow(), rank) || !rule.list("high", op.getHigh(), rank) ||
      !rule.list("interior", op.getInterior(), rank, 0))
    return failure();
  Dims shape;
  for (auto [dim, size, low, high, interior] :
       llvm::enumerate(shapeOf(op.getOperand()), op.getLow(), op.getHigh(), op.getInterior())) {
    if (!rule.span(size, interior + 1))
      return failure();
    shape.push_back(low + size + std::max<int64_t>(size - 1, 0) * interior + high);
    if (shape.back() < 0)
      return rule.error("dim ", dim, " would have size ", shape.back());
  }
  results.push_back(typeOf(op.getOperand()).clone(shape));
  return success();
}

OpFoldResult PadOp::fold(FoldAdaptor) {
  auto isZero = [](int64_t amount) { return amount == 0; };
  bool pads =
      !llvm::all_of(llvm::concat<const int64_t>(getLow(), getHigh(), getInterior()), isZero);
  return pads ? Value() : getOperand();
}

sharding::FactorMap PadOp::getFactors() {
  return sharding::FactorMap::pointwise(*this, [&](size_t dim) {
    return getLow()[dim] != 0 || getHigh()[dim] != 0 || getInterior()[dim] != 0;
  });
}

Elements PadOp::emitElements(ElementEmitter &emitter, const Index &index) {
  Lanes inside = emitter.w.boolean(true);
  Coordinates source = index.coordinates;
  for (auto [dim, size] : llvm::enumerate(shapeOf(getOperand())))
    if (WindowDim window = windowOf(*this, dim); !window.isTrivial())
      source[dim] = emitWindowPosition(emitter, window, size, index[dim], 0, inside);
  Lanes fill = emitter.element(getFill(), {});
  if (inside.knownInteger() == 0)
    return fill;
  return select(inside, emitter.element(getOperand(), index.with(source).where(inside)), fill);
}

void PadOp::visitReads(ReadVisitor &visitor, const Index &index) {
  Coordinates source = index.coordinates;
  for (size_t dim : llvm::seq(source.size()))
    source[dim] = visitor.windowPosition(windowOf(*this, dim), index[dim], 0);
  visitor.read(getFill(), {});
  visitor.read(getOperand(), index.with(source));
}

LogicalResult ConcatenateOp::inferReturnTypes(MLIRContext *, std::optional<Location> location,
                                              Adaptor op, SmallVectorImpl<Type> &results) {
  ShapeRule rule(location, "concatenate");
  int64_t dim = op.getDimAttr().getInt();
  if (!rule.tensors(op.getOperands()) ||
      !rule.require(!op.getInputs().empty(), "there are no inputs") ||
      !rule.dims("dim", dim, rankOf(op.getInputs()[0])))
    return failure();
  RankedTensorType first = typeOf(op.getInputs()[0]);
  Dims shape(first.getShape());
  int64_t total = 0;
  for (Value input : op.getInputs()) {
    if (rankOf(input) == first.getRank())
      shape[dim] = shapeOf(input)[dim];
    if (input.getType() != first.clone(shape))
      return rule.error(first, " and ", input.getType(), " may differ only in dim ", dim);
    if (total += shape[dim]; !rule.span(total, 1))
      return failure();
  }
  shape[dim] = total;
  results.push_back(first.clone(shape));
  return success();
}

OpFoldResult ConcatenateOp::fold(FoldAdaptor) {
  for (Value input : getInputs())
    if (input.getType() == getType())
      return input;
  return {};
}

sharding::FactorMap ConcatenateOp::getFactors() {
  return sharding::FactorMap::pointwise(*this, [&](size_t dim) { return dim == getDim(); });
}

Elements ConcatenateOp::emitElements(ElementEmitter &emitter, const Index &index) {
  return emitJoined(emitter, getInputs(), getDimAttr().getInt(), 0, index);
}

void ConcatenateOp::visitReads(ReadVisitor &visitor, const Index &index) {
  Index source = index;
  for (Value input : getInputs()) {
    IndexExpr &at = source.coordinates[getDim()];
    int64_t size = shapeOf(input)[getDim()];
    if (at.greatest() >= 0 && at.least() < size) {
      visitor.test(at);
      visitor.read(input, source);
    }
    at = at - size;
  }
}

} // namespace mlir::plait
