// Loops, branches, barriers and calls into the runtime.
#include "dialects/plait/ops/routine_rule.h"

namespace mlir::plait {

LogicalResult verifyRegion(Operation *op, Region &region, StringRef role, TypeRange arguments,
                           TypeRange results) {
  ShapeRule rule(op);
  Block &block = region.front();
  if (!llvm::equal(block.getArgumentTypes(), arguments))
    return rule.error(role, " must take (", arguments, "), but takes (", block.getArgumentTypes(),
                      ")");
  if (block.empty() || !isa<YieldOp>(block.back()))
    return rule.error(role, " must end with plait.yield");
  if (!llvm::equal(block.back().getOperandTypes(), results))
    return rule.error(role, " must yield (", results, "), but yields (",
                      block.back().getOperandTypes(), ")");
  return success();
}

LogicalResult WhileOp::verify() {
  TypeRange carried = getOperandTypes();
  if (!llvm::equal(carried, getResultTypes()))
    return ShapeRule(*this).error("the results must have the operands' types");
  Type verdict = scalarType(IntegerType::get(getContext(), 1));
  return success(
      succeeded(verifyRegion(*this, getCondition(), "the condition", carried, verdict)) &&
      succeeded(verifyRegion(*this, getBody(), "the body", carried, carried)));
}

LogicalResult CaseOp::verify() {
  if (getBranches().empty())
    return ShapeRule(*this).error("there must be at least one branch");
  return success(llvm::all_of(getBranches(), [&](Region &branch) {
    return succeeded(verifyRegion(*this, branch, "a branch", {}, getResultTypes()));
  }));
}

static std::optional<int64_t> smallConstant(Value value) {
  auto splat = dyn_cast_or_null<IntegerAttr>(matchSplat(value));
  if (!splat || splat.getType().getIntOrFloatBitWidth() < 32 || !splat.getValue().isIntN(30))
    return std::nullopt;
  return splat.getValue().getZExtValue();
}

std::optional<int64_t> countTrips(WhileOp loop) {
  Block &condition = loop.getCondition().front(), &body = loop.getBody().front();
  auto test = condition.getTerminator()->getOperand(0).getDefiningOp<CompareOp>();
  auto counter = test ? dyn_cast<BlockArgument>(test.getLhs()) : BlockArgument();
  if (!counter || counter.getOwner() != &condition || test.getKind() != Comparison::Lt)
    return std::nullopt;
  unsigned number = counter.getArgNumber();
  auto next = body.getTerminator()->getOperand(number).getDefiningOp<BinaryOp>();
  if (!next || next.getKind() != BinaryKind::Add || next.getLhs() != body.getArgument(number))
    return std::nullopt;
  std::optional<int64_t> first = smallConstant(loop.getOperand(number)),
                         limit = smallConstant(test.getRhs());
  std::optional<int64_t> step = smallConstant(next.getRhs());
  if (!first || !limit || step.value_or(0) == 0)
    return std::nullopt;
  return llvm::divideCeilSigned(*limit - *first, *step);
}

LogicalResult BarrierOp::verify() {
  if (!llvm::equal(getOperandTypes(), getResultTypes()))
    return ShapeRule(*this).error("the results must have the operands' types");
  return success();
}

LogicalResult RoutineOp::verify() {
  if (auto rule = (*this)->getAttrOfType<StringAttr>(kRuleAttr))
    return parseRoutineRule(*this, rule);
  SmallVector<Value> tensors(getInputs());
  llvm::append_range(tensors, getResults());
  size_t rank = getBatchRank();
  for (Value tensor : tensors)
    if (shapeOf(tensor).size() < rank ||
        shapeOf(tensor).take_front(rank) != shapeOf(tensors[0]).take_front(rank))
      return ShapeRule(*this).error("all tensors must share their first ", rank, " dims");
  return success();
}

void RoutineOp::getEffects(SmallVectorImpl<MemoryEffects::EffectInstance> &effects) {
  if (getNumResults() == 0 || getCallee() == "callback")
    effects.emplace_back(MemoryEffects::Write::get());
}

sharding::FactorMap RoutineOp::getFactors() {
  if (auto rule = (*this)->getAttrOfType<StringAttr>(kRuleAttr))
    return *parseRoutineRule(*this, rule);
  sharding::FactorMap map(*this);
  if (getNumResults() > 0)
    for (size_t dim : llvm::seq(getBatchRank()))
      map.tieAll(dim, shapeOf(getResult(0))[dim]);
  // A spectrum is best split as its signal is, though no device can transform its part alone.
  if (getNumResults() > 0 && getCallee() == "fft")
    for (auto [dim, size] :
         llvm::drop_begin(llvm::enumerate(shapeOf(getResult(0))), getBatchRank()))
      map.tieAll(dim, size, sharding::FactorKind::Crossing);
  return map;
}

} // namespace mlir::plait
