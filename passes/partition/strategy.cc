#include "passes/partition/strategy.h"

#include "passes/cost/cost_model.h"
#include "passes/partition/rule.h"

namespace mlir::plait::partition {
namespace {

using namespace sharding;

/// Costs are in bytes sent. Shardings are also a wish about who computes what, so a multiply-add
/// that they give to another device counts as a whole byte.
constexpr double kRepeatedMultiplyAddCost = 1;
/// At equal cost, a sum stays partial, since it may yet meet another. Below kUnreduceCost.
constexpr double kDeferralBonus = 0.125;
/// Bounds the work for ops with many operands.
constexpr size_t kMaxWishes = 8;

Axes usedBy(const FactorAxes &axes) {
  Axes used;
  for (const Axes &split : axes)
    used.append(split);
  return used;
}

template <typename T>
void addOnce(SmallVectorImpl<T> &list, T item) {
  if (!llvm::is_contained(list, item))
    list.push_back(std::move(item));
}

/// What the rule makes of a placement.
struct Outcome {
  Placement given;
  SmallVector<Layout, 2> results;
  double traffic = 0;
};

class Chooser {
public:
  Chooser(Operation *op, Shards &shards)
      : op(op), shards(shards), rule(ruleFor(op)), map(factorsOf(op)),
        hasEmptyTensor(llvm::any_of(llvm::concat<Value>(op->getOperands(), op->getResults()),
                                    [](Value x) { return countOf(x) == 0; })) {
    for (OpOperand &operand : op->getOpOperands())
      inputs.push_back(rule.lookThrough && !hasEmptyTensor
                           ? rule.lookThrough(operand, shards[op->getResult(0)].target)
                           : operand.get());
  }

  Strategy run() {
    collectWishes();
    FactorAxes agreed = merge(FactorAxes(map.factors.size()), wishes, {});
    consider(agreed, {});
    if (!mesh || (best && bestTraffic == 0 && partials.empty()))
      return {inputs, std::move(*best)};
    considerAll({});
    for (const Axes &partial : partials)
      considerAll(partial);
    consider(FactorAxes(map.factors.size()), {});
    return {inputs, *best, findFallback()};
  }

private:
  /// Notes the split of the factors that would suit each tensor, results first.
  void collectWishes() {
    auto note = [&](const FactorMap::Tensor &tensor, const Layout &layout) {
      if (layout.isWhole() || (mesh && layout.mesh != mesh) || wishes.size() == kMaxWishes)
        return;
      mesh = layout.mesh;
      addOnce(wishes, project(map, tensor, layout));
      present = join(present, without(layout.reduced().usedAxes(), present));
    };
    for (auto [result, tensor] : llvm::zip_equal(op->getResults(), map.results))
      note(tensor, shards[result].target);
    for (auto [operand, input, tensor] :
         llvm::zip_equal(op->getOpOperands(), inputs, map.operands)) {
      const Shards::Entry &entry = shards[input];
      if (entry.isFree)
        continue;
      const Layout &computed = entry.versions.front().layout;
      note(tensor, entry.target);
      note(tensor, computed);
      if (!computed.partial.empty() && computed.combiner == BinaryKind::Add &&
          computed.mesh == mesh && !isNarrowFloat(elementOf(input)) && rule.isLinearIn &&
          rule.isLinearIn(operand))
        addOnce(partials, computed.partial);
    }
  }

  /// Extends `axes` by each of `others` in turn, as far as that uses no axis twice.
  template <typename Range>
  static FactorAxes merge(FactorAxes axes, const Range &others, const Axes &barred) {
    for (const FactorAxes &other : others)
      for (auto [split, wanted] : llvm::zip_equal(axes, other))
        if (!wanted.empty() && wanted != split)
          split = extendTowards(split, wanted, join(usedBy(axes), barred));
    return axes;
  }

  /// Lets each wish prevail in turn. Linear operands stay `partial`.
  void considerAll(const Axes &partial) {
    SmallVector<FactorAxes, 0> splits;
    for (const FactorAxes &wish : wishes) {
      FactorAxes alone = merge(FactorAxes(wish.size()), ArrayRef<FactorAxes>(wish), partial);
      addOnce(splits, merge(alone, wishes, partial));
      addOnce(splits, merge(alone, llvm::reverse(wishes), partial));
      addOnce(splits, alone);
    }
    for (size_t i : llvm::seq(splits.size()))
      for (auto [f, factor] : llvm::enumerate(map.factors))
        if (factor.kind != FactorKind::Parallel && !splits[i][f].empty()) {
          addOnce(splits, keepOnly(splits[i], [&](size_t other) { return other != f; }));
          addOnce(splits, keepOnly(splits[i], [&](size_t other) { return isParallel(other); }));
        }
    for (size_t i : llvm::seq(splits.size()))
      addDisplaced(splits, splits[i], partial);
    for (const FactorAxes &split : splits)
      consider(split, partial);
  }

  bool isParallel(size_t factor) const { return map.factors[factor].kind == FactorKind::Parallel; }

  static FactorAxes keepOnly(FactorAxes axes, function_ref<bool(size_t)> keeps) {
    for (auto [f, split] : llvm::enumerate(axes))
      if (!keeps(f))
        split.clear();
    return axes;
  }

  /// Axes that lose their factor may move to another, by an all-to-all rather than a gather.
  void addDisplaced(SmallVectorImpl<FactorAxes> &splits, FactorAxes axes,
                    const Axes &partial) const {
    legalize(map, axes);
    Axes spare = without(present, join(usedBy(axes), partial));
    for (auto [f, factor] : llvm::enumerate(map.factors)) {
      if (spare.empty() || factor.kind == FactorKind::Crossing ||
          factor.size < sizeOf(axes[f]) * sizeOf(spare))
        continue;
      FactorAxes moved = axes;
      moved[f] = join(moved[f], spare);
      addOnce(splits, std::move(moved));
    }
  }

  std::optional<Outcome> attempt(FactorAxes axes, const Axes &partial) {
    legalize(map, axes);
    bool isPlain = true, isEven = true;
    for (auto [f, split] : llvm::enumerate(axes)) {
      isPlain &= split.empty() || isParallel(f);
      isEven &= map.factors[f].size % sizeOf(split) == 0;
    }
    if (!isPlain && (!rule.emit || hasEmptyTensor))
      return std::nullopt;
    Placement given = place(map, mesh, axes);
    if (!partial.empty()) {
      for (auto [operand, layout] : llvm::zip_equal(op->getOpOperands(), given.operands))
        layout.partial = rule.isLinearIn(operand) ? partial : Axes();
      given.results[0].partial = partial;
    }
    if (rule.takesWhole && !isPlain)
      leaveWholeOperands(given);
    if (!rule.emit || hasEmptyTensor || (isPlain && isEven))
      return Outcome{given, given.results};
    return rehearse(given);
  }

  /// There is no need to fetch from other devices what each already has.
  void leaveWholeOperands(Placement &placement) {
    for (auto [operand, tensor, layout] : llvm::zip_equal(inputs, map.operands, placement.operands))
      for (auto [d, dim] : llvm::enumerate(tensor)) {
        if (layout.dims[d].empty() || map.factors[dim[0]].kind != FactorKind::Crossing)
          continue;
        Layout wider = layout;
        wider.dims[d].clear();
        if (shards.costOf(operand, wider) <= shards.costOf(operand, layout))
          layout = std::move(wider);
      }
  }

  /// Applies the rule to stand-ins, so that its cost need not be stated a second time.
  std::optional<Outcome> rehearse(const Placement &given) {
    Placement placement = given;
    Block scratch;
    DeviceBuilder b(op->getLoc(), &scratch, mesh);
    Site site{op, b, placement, inputs};
    for (auto [input, layout] : llvm::zip_equal(inputs, placement.operands))
      site.operands.push_back(scratch.addArgument(layout.localType(input.getType()), op->getLoc()));
    if (!applyRule(site))
      return std::nullopt;
    double cost = 0;
    for (auto collective : scratch.getOps<IsCollective>())
      cost += kCollectiveCost + collective.getBytesSent();
    return Outcome{given, std::move(placement.results), cost};
  }

  double multiplyAdds(const FactorAxes &axes) const {
    auto count = static_cast<double>(countOf(op->getResult(0)));
    for (auto [dim, size] : llvm::zip_equal(map.operands[1], shapeOf(inputs[1])))
      if (dim.empty() || map.factors[dim[0]].kind == FactorKind::Reduction)
        count *= static_cast<double>(size);
    for (auto [factor, split] : llvm::zip_equal(map.factors, axes))
      if (factor.size > 0)
        count *= static_cast<double>(llvm::divideCeilSigned(factor.size, sizeOf(split))) /
                 static_cast<double>(factor.size);
    return count;
  }

  /// The split of a product that its result has, with the contraction that its operands share.
  FactorAxes impliedSplit() {
    auto wishOf = [&](Value x, const FactorMap::Tensor &tensor) {
      return project(map, tensor, shards[x].target);
    };
    FactorAxes shared = wishOf(inputs[0], map.operands[0]),
               rhs = wishOf(inputs[1], map.operands[1]);
    for (auto [axes, other] : llvm::zip_equal(shared, rhs))
      axes = commonPrefix(axes, other);
    return merge(wishOf(op->getResult(0), map.results[0]), ArrayRef<FactorAxes>(shared), {});
  }

  double costOfWork(const FactorAxes &axes) {
    if (!isa<IsProduct>(op))
      return 0;
    double count = multiplyAdds(axes);
    const CostModel &model = CostModel::generic();
    return model.computeSeconds(count) / model.sendSeconds(1) +
           kRepeatedMultiplyAddCost * std::max(count - multiplyAdds(impliedSplit()), 0.0);
  }

  void consider(const FactorAxes &axes, const Axes &partial) {
    std::optional<Outcome> outcome = attempt(axes, partial);
    if (!outcome)
      return;
    auto &[placement, results, traffic] = *outcome;
    for (auto [i, operand, layout] : llvm::enumerate(inputs, placement.operands))
      if (i == 0 || operand != inputs[i - 1] || layout != placement.operands[i - 1])
        traffic += shards.costOf(operand, layout);
    for (auto [result, layout] : llvm::zip_equal(op->getResults(), results))
      if (!result.use_empty())
        traffic += shards.costOfRoute(result, layout, shards[result].target);
    double cost = traffic + costOfWork(axes) - (partial.empty() ? 0 : kDeferralBonus);
    if (best && cost >= bestCost)
      return;
    best = std::move(placement);
    bestCost = cost;
    bestTraffic = traffic;
  }

  /// Gathering is no fallback where it is merely cheaper than what the rule could do.
  std::optional<std::pair<unsigned, int64_t>> findFallback() {
    for (auto [i, operand, layout] : llvm::enumerate(inputs, best->operands)) {
      const Layout &had = shards[operand].target;
      if (op->getNumResults() == 0 || hasEmptyTensor || had.mesh != mesh ||
          shards.costOf(operand, layout) == 0)
        continue;
      for (auto [d, axes] : llvm::enumerate(had.dims))
        if (!axes.empty() && shapeOf(operand)[d] > 1 && without(axes, layout.usedAxes()) == axes &&
            !canKeepSplit(i, d, had))
          return std::pair(i, d);
    }
    return std::nullopt;
  }

  bool canKeepSplit(size_t operand, size_t dim, const Layout &layout) {
    const FactorMap::Tensor &tensor = map.operands[operand];
    FactorAxes split = keepOnly(project(map, tensor, layout), [&](size_t factor) {
      return isParallel(factor) || llvm::is_contained(tensor[dim], factor);
    });
    std::optional<Outcome> outcome = attempt(split, {});
    return outcome && !outcome->given.operands[operand].dims[dim].empty();
  }

  Operation *op;
  Shards &shards;
  const Rule &rule;
  FactorMap map;
  bool hasEmptyTensor;
  SmallVector<Value> inputs;

  MeshAttr mesh;
  SmallVector<FactorAxes, 0> wishes;
  /// The axes that split some tensor, and those along which a linear operand is partial.
  Axes present;
  SmallVector<Axes> partials;

  std::optional<Placement> best;
  double bestCost = 0, bestTraffic = 0;
};

} // namespace

Strategy chooseStrategy(Operation *op, Shards &shards) { return Chooser(op, shards).run(); }

} // namespace mlir::plait::partition
