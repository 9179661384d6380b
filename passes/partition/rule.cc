#include "passes/partition/rule.h"

#include "mlir/IR/IRMapping.h"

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
  addRule<RoutineOp>(table, {.emit = emitRoutine});
  for (auto *add : {addIndexingRules, addJoinRules, addProductRules, addReductionRules,
                    addSortRules, addSourceRules, addViewRules})
    add(table);
  return table;
}

} // namespace

SmallVector<Strip> Split::operandStrips(unsigned i, ArrayRef<int64_t> dims) const {
  SmallVector<Strip> strips;
  for (int64_t dim : dims)
    if (Strip strip = operandStrip(i, dim); strip.isSplit())
      strips.push_back(strip);
  return strips;
}

void Quote::leavePartial(ArrayRef<Strip> strips, BinaryKind combiner) {
  for (Layout &layout : placement.results)
    for (const Strip &strip : strips) {
      layout.partial = sharding::unite(layout.partial, strip.axes);
      layout.combiner = combiner;
    }
}

RankedTensorType Quote::fetch(RankedTensorType x, const Strip &source, const Request &request) {
  Dims shape(x.getShape());
  int64_t tileSize = std::exchange(shape[source.dim], 1);
  double sliceBytes =
      static_cast<double>(llvm::product_of(shape) * elementBytes(x.getElementType()));
  for (int64_t length : countFetched(tileSize, source, request))
    send(static_cast<double>(length) * sliceBytes, source.axes);
  shape[source.dim] = request.length;
  return x.clone(shape);
}

void Quote::fetchHalos(RankedTensorType x, ArrayRef<Halo> halos) {
  for (const Halo *halo : sortHalos(halos))
    x = fetch(x, halo->source(), halo->request());
}

void Quote::gather(const Strip &strip, int64_t length, size_t count) {
  int64_t bytes = 0;
  for (unsigned i : llvm::seq<unsigned>(count))
    bytes += bytesOf(operandType(i)) / strip.tileSize() * length;
  send(static_cast<double>(bytes) * static_cast<double>(strip.tiles() - 1), strip.axes);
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
  for (StringRef name : {kShardingAttr, kOriginsAttr})
    local->removeDiscardableAttr(name);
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
}

const Rule &ruleFor(Operation *op) {
  static const RuleTable table = makeTable();
  static const Rule plain;
  auto entry = table.find(op->getName().getTypeID());
  return entry == table.end() ? plain : entry->second;
}

bool hasEmptyTensor(Operation *op) {
  return llvm::any_of(llvm::concat<Value>(op->getOperands(), op->getResults()),
                      [](Value x) { return countOf(x) == 0; });
}

SmallVector<Value> inputsOf(Operation *op, const Layout *target) {
  SmallVector<Value> inputs(op->getOperands());
  if (const Rule &rule = ruleFor(op); rule.lookThrough && !hasEmptyTensor(op))
    for (auto [input, operand] : llvm::zip_equal(inputs, op->getOpOperands()))
      input = rule.lookThrough(operand, *target);
  return inputs;
}

Shares applyRule(Site &site) {
  const Rule &rule = ruleFor(site.op);
  bool isWhole = llvm::all_of(llvm::concat<Layout>(site.placement.operands, site.placement.results),
                              [](const Layout &layout) { return layout.isWhole(); });
  bool isPlain = isWhole && llvm::equal(site.inputs, site.op->getOperands());
  return rule.emit && !isPlain ? rule.emit(site) : resultsOf(site.clone());
}

SmallVector<Value> inlineBody(OpBuilder &b, Region &body, ValueRange first, ValueRange second) {
  IRMapping mapping;
  mapping.map(body.getArguments().take_front(first.size()), first);
  mapping.map(body.getArguments().drop_front(first.size()), second);
  for (Operation &op : body.front().without_terminator())
    b.clone(op, mapping);
  return llvm::map_to_vector(body.front().getTerminator()->getOperands(),
                             [&](Value x) { return mapping.lookup(x); });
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
