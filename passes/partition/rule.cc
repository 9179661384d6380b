#include "passes/partition/rule.h"

namespace mlir::plait::partition {
namespace {

bool isNegation(OpOperand &operand) {
  return cast<UnaryOp>(operand.getOwner()).getKind() == UnaryKind::Neg;
}

/// A factor that may be infinite is not linear: (1 + 0) * inf is not 1 * inf + 0 * inf.
bool isLinearArithmetic(OpOperand &operand) {
  auto op = cast<BinaryOp>(operand.getOwner());
  BinaryKind kind = op.getKind();
  if (kind == BinaryKind::Add || kind == BinaryKind::Sub)
    return !elementOf(op).isInteger(1);
  auto factor =
      dyn_cast_if_present<FloatAttr>(matchSplat(op->getOperand(1 - operand.getOperandNumber())));
  return factor && factor.getValue().isFiniteNonZero() && !matchSplat(operand.get()) &&
         (kind == BinaryKind::Mul || (kind == BinaryKind::Div && firstOperand(operand)));
}

/// Routines such as eigensolvers may not end on the undefined contents of padding.
Shares emitRoutine(Site &site) {
  for (auto [i, x] : llvm::enumerate(site.operands)) {
    Value real = site.b.unpadded(shapeOf(x), site.operandStrips(i, otherDims(rankOf(x), {})));
    x = site.b.keep(real, x, site.b.zeroLike(x));
  }
  return resultsOf(site.clone());
}

RuleTable makeTable() {
  RuleTable table;
  addRule<UnaryOp>(table, {.isLinearIn = isNegation});
  addRule<BinaryOp>(table, {.isLinearIn = isLinearArithmetic});
  addRule<RoutineOp>(table, {emitRoutine});
  for (auto *add : {addIndexingRules, addJoinRules, addProductRules, addReductionRules,
                    addSourceRules, addViewRules})
    add(table);
  return table;
}

} // namespace

SmallVector<Strip> Site::operandStrips(unsigned i, ArrayRef<int64_t> dims) const {
  SmallVector<Strip> strips;
  for (int64_t dim : dims)
    if (Strip strip = operandStrip(i, dim); strip.isSplit())
      strips.push_back(strip);
  return strips;
}

void Site::widen(BinaryKind combiner) {
  isWidened = isNarrowFloat(elementOf(op->getResult(0))) &&
              (combiner == BinaryKind::Add || combiner == BinaryKind::Mul);
  for (Value &x : operands)
    if (isWidened && isNarrowFloat(elementOf(x)))
      x = b.convert(x, b.getF32Type());
}

Operation *Site::clone() const {
  Operation *local = b.clone(*op);
  local->setOperands(operands);
  for (OpResult result : local->getResults())
    result.setType(resultType(result.getResultNumber()));
  if (!isWidened)
    return local;
  local->getResult(0).setType(resultType().clone(b.getF32Type()));
  for (Region &body : local->getRegions()) {
    BinaryKind combiner = matchCombiner(body).value();
    body.getBlocks().clear();
    b.buildCombiner(body, local->getResult(0), combiner);
  }
  return local;
}

void Site::leavePartial(ArrayRef<Strip> strips, BinaryKind combiner) const {
  for (Layout &layout : placement.results)
    for (const Strip &strip : strips) {
      layout.partial = sharding::unite(layout.partial, strip.axes);
      layout.combiner = combiner;
    }
}

void Site::reduceOver(ArrayRef<Strip> strips, BinaryKind combiner, unsigned elements,
                      unsigned initial) {
  if (strips.empty())
    return;
  widen(combiner);
  Value &x = operands[elements];
  if (Value real = b.unpadded(shapeOf(x), strips))
    x = b.select(real, x, b.splat(getIdentity(combiner, elementOf(x))));
  if (!isRepeatable(op->getOperand(initial), combiner))
    for (const Strip &strip : strips)
      operands[initial] = b.onFirst(strip.axes, operands[initial], combiner);
  leavePartial(strips, combiner);
}

const Rule &ruleFor(Operation *op) {
  static const RuleTable table = makeTable();
  static const Rule plain;
  auto entry = table.find(op->getName().getTypeID());
  return entry == table.end() ? plain : entry->second;
}

Shares applyRule(Site &site) {
  const Rule &rule = ruleFor(site.op);
  bool isWhole = llvm::all_of(llvm::concat<Layout>(site.placement.operands, site.placement.results),
                              [](const Layout &layout) { return layout.isWhole(); });
  bool isPlain = isWhole && llvm::equal(site.inputs, site.op->getOperands());
  return rule.emit && !isPlain ? rule.emit(site) : resultsOf(site.clone());
}

bool isRepeatable(Value x, BinaryKind combiner) {
  if (llvm::is_contained({BinaryKind::Min, BinaryKind::Max, BinaryKind::And, BinaryKind::Or},
                         combiner))
    return true;
  TypedAttr element = matchSplat(x);
  return element && (element == getIdentity(combiner, elementOf(x)) ||
                     (combiner == BinaryKind::Add &&
                      element == Builder(x.getContext()).getZeroAttr(elementOf(x))));
}

} // namespace mlir::plait::partition
