#include "passes/partition/strategy.h"

#include "passes/cost/op_costs.h"
#include "passes/partition/rule.h"

namespace mlir::plait::partition {
namespace {

using namespace sharding;

/// Shardings are also a wish about who computes what, so a multiply-add that they give to another
/// device counts as much as a byte sent.
constexpr double kRepeatedMultiplyAddSeconds = MeshModel::kTick;
/// They are also a wish about memory. So beyond a few, each element that a sort or a library call
/// takes from another device's share costs more than any exchange would.
constexpr double kFewElements = 4096, kCrowdingSeconds = 256 * MeshModel::kTick;
/// At equal cost, a sum stays partial, since it may yet meet another.
constexpr double kDeferralBonus = kUnreduceSeconds / 2;
/// Smaller differences are rounding.
constexpr double kLeastGain = MeshModel::kTick / 1024;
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
  double seconds = 0;
};

class Chooser {
public:
  Chooser(Operation *op, ArrayRef<Value> inputs, Holdings &holdings)
      : op(op), inputs(inputs), holdings(holdings), model(holdings.router.model), rule(ruleFor(op)),
        map(factorsOf(op)), hasEmptyTensor(partition::hasEmptyTensor(op)) {}

  Choice run() {
    collectWishes();
    FactorAxes agreed = merge(FactorAxes(map.factors.size()), wishes, {});
    consider(agreed, {});
    if (!mesh || (best && bestTraffic == 0 && partials.empty()))
      return toChoice();
    considerAll({});
    for (const Axes &partial : partials)
      considerAll(partial);
    consider(FactorAxes(map.factors.size()), {});
    Choice choice = toChoice();
    choice.fallback = findFallback();
    return choice;
  }

private:
  Choice toChoice() {
    Choice choice =
        Choice::of({mesh, best->given.operands, best->results}, holdings.router.layouts);
    choice.seconds = best->seconds;
    choice.multiplyAdds = isa<IsProduct>(op) ? multiplyAdds(bestAxes) : 0;
    return choice;
  }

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
      note(tensor, *holdings[result].target);
    for (auto [operand, input, tensor] :
         llvm::zip_equal(op->getOpOperands(), inputs, map.operands)) {
      const Holdings::Entry &entry = holdings[input];
      if (entry.isFree)
        continue;
      const Layout &computed = *holdings.versions[entry.versions.front()].layout;
      note(tensor, *entry.target);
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
    if (!isPlain && (!rule.quote || hasEmptyTensor))
      return std::nullopt;
    Placement given = place(map, mesh, axes);
    if (!partial.empty()) {
      for (auto [operand, layout] : llvm::zip_equal(op->getOpOperands(), given.operands))
        layout.partial = rule.isLinearIn(operand) ? partial : Axes();
      given.results[0].partial = partial;
    }
    if (rule.takesWhole && !isPlain)
      leaveWholeOperands(given);
    if (!rule.quote || hasEmptyTensor || (isPlain && isEven))
      return Outcome{given, given.results};
    Quote quote{{op, given, inputs}, model};
    if (!rule.quote(quote))
      return std::nullopt;
    return Outcome{std::move(given), std::move(quote.placement.results), quote.seconds};
  }

  /// There is no need to fetch from other devices what each already has.
  void leaveWholeOperands(Placement &placement) {
    for (auto [operand, tensor, layout] : llvm::zip_equal(inputs, map.operands, placement.operands))
      for (auto [d, dim] : llvm::enumerate(tensor)) {
        if (layout.dims[d].empty() || map.factors[dim[0]].kind != FactorKind::Crossing)
          continue;
        Layout wider = layout;
        wider.dims[d].clear();
        if (holdings.costOf(operand, wider) <= holdings.costOf(operand, layout))
          layout = std::move(wider);
      }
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
      return project(map, tensor, *holdings[x].target);
    };
    FactorAxes shared = wishOf(inputs[0], map.operands[0]),
               rhs = wishOf(inputs[1], map.operands[1]);
    for (auto [axes, other] : llvm::zip_equal(shared, rhs))
      axes = commonPrefix(axes, other);
    return merge(wishOf(op->getResult(0), map.results[0]), ArrayRef<FactorAxes>(shared), {});
  }

  double costOfWork(const FactorAxes &axes, const Placement &placement) {
    if (isa<IsProduct>(op)) {
      double count = multiplyAdds(axes);
      return model.productSeconds(count) +
             kRepeatedMultiplyAddSeconds * std::max(count - multiplyAdds(impliedSplit()), 0.0);
    }
    if (!isa<SortOp, RoutineOp>(op) || inputs.empty() || op->getNumResults() == 0)
      return 0;
    auto countIn = [&](const Layout &layout) {
      return static_cast<double>(layout.localCount(shapeOf(inputs[0])));
    };
    double count = countIn(placement.operands[0]);
    double share = std::max(countIn(*holdings[inputs[0]].target), kFewElements);
    return model.arithmeticSeconds(count * elementCost(op)) +
           kCrowdingSeconds * std::max(count - share, 0.0);
  }

  void consider(const FactorAxes &axes, const Axes &partial) {
    std::optional<Outcome> outcome = attempt(axes, partial);
    if (!outcome)
      return;
    const Placement &placement = outcome->given;
    double traffic = outcome->seconds;
    for (auto [i, operand, layout] : llvm::enumerate(inputs, placement.operands))
      if (i == 0 || operand != inputs[i - 1] || layout != placement.operands[i - 1])
        traffic += holdings.costOf(operand, layout);
    for (auto [result, layout] : llvm::zip_equal(op->getResults(), outcome->results))
      if (!result.use_empty())
        traffic += holdings.costOfRoute(result, layout, *holdings[result].target);
    double cost = traffic + costOfWork(axes, placement) - (partial.empty() ? 0 : kDeferralBonus);
    if (best && cost > bestCost - kLeastGain)
      return;
    best = std::move(outcome);
    bestAxes = axes;
    bestCost = cost;
    bestTraffic = traffic;
  }

  /// Gathering is no fallback where it is merely cheaper than what the rule could do.
  std::optional<std::pair<unsigned, int64_t>> findFallback() {
    for (auto [i, operand, layout] : llvm::enumerate(inputs, best->given.operands)) {
      const Layout &had = *holdings[operand].target;
      if (op->getNumResults() == 0 || hasEmptyTensor || had.mesh != mesh ||
          holdings.costOf(operand, layout) == 0)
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
  ArrayRef<Value> inputs;
  Holdings &holdings;
  const MeshModel &model;
  const Rule &rule;
  FactorMap map;
  bool hasEmptyTensor;

  MeshAttr mesh;
  SmallVector<FactorAxes, 0> wishes;
  /// The axes that split some tensor, and those along which a linear operand is partial.
  Axes present;
  SmallVector<Axes> partials;

  std::optional<Outcome> best;
  FactorAxes bestAxes;
  double bestCost = 0, bestTraffic = 0;
};

} // namespace

Choice choosePlacement(Operation *op, ArrayRef<Value> inputs, Holdings &holdings) {
  return Chooser(op, inputs, holdings).run();
}

} // namespace mlir::plait::partition
