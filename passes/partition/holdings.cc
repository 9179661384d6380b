#include "passes/partition/holdings.h"

#include "dialects/plait/ops/routine_rule.h"
#include "passes/propagate/annotations.h"

namespace mlir::plait::partition {
namespace {

/// How many views in a row are looked through.
constexpr int kMaxViewDepth = 3;

} // namespace

const void *KeyTable::intern(ArrayRef<const void *> key) {
  auto known = keys.find(key);
  return (known == keys.end() ? keys.insert(key.copy(memory)).first : known)->data();
}

Holdings::Holdings(func::FuncOp function, const MeshModel &model) : router(model) {
  DenseSet<Value> freeValues = findFreeValues(function);
  forEachValue(function, [&](Value value) {
    Operation *op = value.getDefiningOp();
    entries[value] = {.isFree = freeValues.contains(value) || countOf(value) == 0,
                      .isView = op && op->hasTrait<View>()};
  });
  forEachTensorOp(function, [&](Operation *op) { kinds[op] = classify(op); });
}

const void *Holdings::classify(Operation *op) {
  // The rules of these look at the ops around them.
  if (isa<SortOp, ConcatenateOp>(op))
    return op;
  SmallVector<const void *> key{op->getName().getAsOpaquePointer(),
                                op->getPropertiesAsAttribute().getAsOpaquePointer(),
                                op->getDiscardableAttr(kRuleAttr).getAsOpaquePointer()};
  if (isa<HasFactors>(op) && op->getNumRegions() == 1)
    if (std::optional<BinaryKind> combiner = matchCombiner(op->getRegion(0)))
      key.push_back(BinaryKindAttr::get(op->getContext(), *combiner).getAsOpaquePointer());
  for (Value previous; Value operand : op->getOperands())
    key.append({operand.getType().getAsOpaquePointer(), matchSplat(operand).getAsOpaquePointer(),
                std::exchange(previous, operand) == operand ? this : nullptr});
  for (Value result : op->getResults())
    key.append({result.getType().getAsOpaquePointer(), result.use_empty() ? this : nullptr});
  return keys.intern(key);
}

void Holdings::describe(Value value, SmallVectorImpl<const void *> &key, int depth) const {
  const Entry &entry = (*this)[value];
  key.append({entry.isFree ? this : nullptr, entry.target});
  for (unsigned version : entry.versions)
    key.push_back(versions[version].layout);
  // A rule may look through one view more.
  if (entry.isView && depth <= kMaxViewDepth) {
    key.push_back(kindOf(value.getDefiningOp()));
    describe(value.getDefiningOp()->getOperand(0), key, depth + 1);
  }
}

void Holdings::enter(Value value, const Layout *target) {
  Entry &entry = entries.find(value)->second;
  entry.target = target;
  entry.versions.clear();
}

unsigned Holdings::add(Version version) {
  entries.find(version.value)->second.versions.push_back(versions.size());
  version.moment = moment;
  versions.push_back(std::move(version));
  return versions.size() - 1;
}

double Holdings::costOf(Value value, const Layout &layout) {
  return findSource(value, router.layouts.intern(layout)).seconds;
}

double Holdings::costOfRoute(Value value, const Layout &from, const Layout &to) {
  if (from == to || countOf(value) == 0)
    return 0;
  return router.find(typeOf(value), router.layouts.intern(from), router.layouts.intern(to)).seconds;
}

const Choice *Holdings::chooseToProduce(Operation *op, const Layout *layout) {
  auto [entry, isNew] = producers.try_emplace({kindOf(op), layout});
  if (isNew)
    if (std::optional<Placement> placement = placeToProduce(op, *layout))
      entry->second = std::make_unique<Choice>(Choice::of(*placement, router.layouts));
  return entry->second.get();
}

Holdings::Source Holdings::findSource(Value value, const Layout *layout, int depth) {
  const Entry &entry = (*this)[value];
  for (unsigned version : entry.versions)
    if (versions[version].layout == layout)
      return {0, version};
  if (entry.isFree)
    return {layout->partial.empty() ? 0 : kUnreduceSeconds};
  Source best{std::numeric_limits<double>::infinity()};
  for (unsigned version : entry.versions)
    if (double seconds = router.find(typeOf(value), versions[version].layout, layout).seconds;
        seconds < best.seconds)
      best = {seconds, version};
  if (best.seconds == 0 || !entry.isView || depth == kMaxViewDepth)
    return best;
  // At equal cost, reshard the operand, whose other users may profit too.
  Operation *op = value.getDefiningOp();
  if (const Choice *choice = chooseToProduce(op, layout))
    if (double seconds = findSource(op->getOperand(0), choice->operands[0], depth + 1).seconds;
        seconds <= best.seconds)
      best = {seconds, std::nullopt, choice};
  return best;
}

unsigned Holdings::obtain(Value value, const Layout *layout, Need need) {
  Source source = findSource(value, layout);
  if (source.version)
    return reshard(*source.version, layout, need);
  if (countOf(value) == 0)
    return add({Version::Kind::Resharded, value, layout, {}, nullptr, need, nullptr, layout});
  Operation *op = value.getDefiningOp();
  const Choice *choice = source.repetition;
  if (!choice)
    choice = chooseToProduce(
        op, layout->partial.empty() ? layout : router.layouts.intern(layout->reduced()));
  if (!choice)
    choice = chooseToProduce(op, router.layouts.whole(rankOf(value)));
  Version copy{Version::Kind::Repeated, value, choice->results[0], {}, nullptr, need};
  for (auto [operand, wanted] : llvm::zip_equal(op->getOperands(), choice->operands))
    copy.sources.push_back(obtain(operand, wanted, need));
  return reshard(add(std::move(copy)), layout, need);
}

unsigned Holdings::reshard(unsigned from, const Layout *layout, Need need) {
  if (versions[from].layout == layout)
    return from;
  Value value = versions[from].value;
  const Route &route = router.find(typeOf(value), versions[from].layout, layout);
  for (auto [step, stop] : llvm::zip_equal(route.steps, route.stops))
    from = add({Version::Kind::Resharded, value, stop, {from}, nullptr, need, &step, layout});
  // On another mesh, the same shards may go by other axes.
  if (versions[from].layout != layout)
    from = add({Version::Kind::Resharded, value, layout, {from}, nullptr, need, nullptr, layout});
  return from;
}

} // namespace mlir::plait::partition
