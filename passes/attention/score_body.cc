#include "passes/attention/score_body.h"

namespace mlir::plait::attention {
namespace {

/// How many ops that make masks and biases a body takes in: enough for dropout's random bits.
constexpr int64_t kMaxExpanded = 250;

} // namespace

ScoreBody::ScoreBody(const ScoreSpace &space, GraphBuilder &outer)
    : b(outer.getLoc(), outer.getContext()), space(space), outer(outer) {
  b.createBlock(&body);
}

Value ScoreBody::matrices(const Mapped &x, int64_t axis, const Dims &features) const {
  return outer.convert(space.toBatchMajor(outer, space.skipViews(x), {Dims{axis}, features}),
                       space.element);
}

Value ScoreBody::capture(const Mapped &x) {
  Value tensor =
      space.toBatchMajor(outer, x, {Dims{space.queryAxis}, Dims{space.keyAxis}}, /*repeats=*/false);
  // A mask is transposed as it is packed, which takes many shuffles for narrow elements.
  Type element = plait::elementOf(tensor);
  bool isWidened = element.isInteger() && elementBytes(element) < 4;
  captures.push_back(isWidened ? outer.convert(tensor, outer.getI32Type()) : tensor);
  return b.convert(body.addArgument(scalarType(plait::elementOf(captures.back())), b.getLoc()),
                   element);
}

Value ScoreBody::compute(const Mapped &x) {
  Type element = plait::elementOf(x.value);
  if (const ScoreProduct *product = space.productOf(x.value)) {
    Value argument = body.insertArgument(queries.size(), scalarType(space.element), b.getLoc());
    for (auto [list, axis] : {std::pair(&queries, space.queryAxis), {&keys, space.keyAxis}})
      list->push_back(matrices(space.sideOf(*product, axis), axis, product->features));
    return b.convert(argument, element);
  }
  if (TypedAttr splat = matchSplat(x.value))
    return b.splat(splat);
  if (auto iota = x.value.getDefiningOp<IotaOp>())
    return capture({outer.iota(element, shapeOf(iota)[iota.getDim()], 0), {x.axes[iota.getDim()]}});
  Operation *op = x.value.getDefiningOp();
  if (!space.contains(x.value) && (!op || !op->hasTrait<Pointwise>() || !x.has(space.queryAxis) ||
                                   !x.has(space.keyAxis) || ++expanded > kMaxExpanded))
    return capture(x);
  auto operands = llvm::map_to_vector(op->getOperands(),
                                      [&](Value operand) { return elementOf({operand, x.axes}); });
  Operation *scalar = b.clone(*op);
  scalar->setOperands(operands);
  scalar->getResult(0).setType(scalarType(element));
  return scalar->getResult(0);
}

Value ScoreBody::elementOf(const Mapped &x) {
  Mapped source = space.skipViews(x);
  for (const auto &[axes, scalar] : known[source.value])
    if (axes == source.axes)
      return scalar;
  Value scalar = compute(source);
  known[source.value].emplace_back(source.axes, scalar);
  return scalar;
}

void ScoreBody::finish(Operation *op, ArrayRef<Value> yielded) {
  YieldOp::create(
      b, llvm::map_to_vector(yielded, [&](Value x) { return b.convert(x, space.element); }));
  op->getRegion(0).takeBody(body);
}

} // namespace mlir::plait::attention
