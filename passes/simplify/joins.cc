// Rules for concatenations and pads, and for slices that see only one of their sources.
#include "passes/simplify/rules.h"

namespace mlir::plait::simplify {
namespace {

/// The position of the last element that a slice takes along `dim`.
int64_t lastOf(SliceOp op, size_t dim) {
  return op.getStarts()[dim] + (shapeOf(op)[dim] - 1) * op.getStrides()[dim];
}

Replacement dropEmptyInputs(ConcatenateOp op, GraphBuilder &b) {
  auto inputs =
      llvm::filter_to_vector(op.getInputs(), [](Value input) { return countOf(input) > 0; });
  return inputs.size() < op.getInputs().size() ? b.concatenate(inputs, op.getDim()) : Replacement();
}

/// Such as the parts of a complex tensor that go back side by side.
Replacement joinOfAllSlices(ConcatenateOp op, GraphBuilder &) {
  Value whole;
  Dims starts(rankOf(op), 0);
  for (Value input : op.getInputs()) {
    auto slice = producerOf<SliceOp>(input);
    if (!slice || (whole && slice.getOperand() != whole) || slice.getStarts() != ArrayRef(starts) ||
        llvm::product_of(slice.getStrides()) != 1)
      return {};
    whole = slice.getOperand();
    starts[op.getDim()] += shapeOf(input)[op.getDim()];
  }
  return whole.getType() == op.getType() ? whole : Replacement();
}

Replacement sliceOfConcatenation(SliceOp op, GraphBuilder &b) {
  auto joined = producerOf<ConcatenateOp>(op.getOperand());
  if (!joined)
    return {};
  size_t dim = joined.getDim();
  Dims starts(op.getStarts()), limits(op.getLimits());
  limits[dim] = lastOf(op, dim) + 1;
  for (Value input : joined.getInputs()) {
    int64_t size = shapeOf(input)[dim];
    if (starts[dim] < size)
      return limits[dim] <= size ? b.slice(input, starts, limits, op.getStrides()) : Replacement();
    starts[dim] -= size;
    limits[dim] -= size;
  }
  return {};
}

Replacement padOfNothing(PadOp op, GraphBuilder &b) {
  TypedAttr fill = splatOf(op.getFill());
  if (countOf(op.getOperand()) > 0 && (!fill || fill != splatOf(op.getOperand())))
    return {};
  return b.broadcast(op.getFill(), shapeOf(op));
}

Replacement padThatOnlyCuts(PadOp op, GraphBuilder &b) {
  Dims starts, limits;
  for (auto [size, low, high, interior] :
       llvm::zip_equal(shapeOf(op.getOperand()), op.getLow(), op.getHigh(), op.getInterior())) {
    if (low > 0 || high > 0 || interior > 0)
      return {};
    starts.push_back(-low);
    limits.push_back(size + high);
  }
  return b.slice(op.getOperand(), starts, limits, Dims(starts.size(), 1));
}

Replacement sliceOfPad(SliceOp op, GraphBuilder &b) {
  auto pad = producerOf<PadOp>(op.getOperand());
  if (!pad)
    return {};
  Dims starts, limits, strides;
  bool onlyElements = true;
  for (auto [dim, size] : llvm::enumerate(shapeOf(pad.getOperand()))) {
    int64_t step = pad.getInterior()[dim] + 1, end = (size - 1) * step;
    int64_t first = op.getStarts()[dim] - pad.getLow()[dim],
            last = lastOf(op, dim) - pad.getLow()[dim];
    if (last < 0 || first > end)
      return b.broadcast(pad.getFill(), shapeOf(op));
    int64_t stride = first == last ? step : op.getStrides()[dim];
    onlyElements &= first >= 0 && last <= end && first % step == 0 && stride % step == 0;
    starts.push_back(first / step);
    limits.push_back(last / step + 1);
    strides.push_back(stride / step);
  }
  return onlyElements ? b.slice(pad.getOperand(), starts, limits, strides) : Replacement();
}

} // namespace

void addJoinRules(RuleTable &table) {
  table.add(dropEmptyInputs);
  table.add(joinOfAllSlices);
  table.add(sliceOfConcatenation);
  table.add(padOfNothing);
  table.add(padThatOnlyCuts);
  table.add(sliceOfPad);
}

} // namespace mlir::plait::simplify
