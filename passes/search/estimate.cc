#include "passes/search/estimate.h"

#include "passes/cost/op_costs.h"
#include "passes/fuse/stages.h"
#include "passes/passes.h"
#include "passes/propagate/annotations.h"

#include "mlir/Pass/PassManager.h"

namespace mlir::plait::search {
namespace {

using partition::Step;
using partition::Version;

constexpr double kUnknownTrips = 16;
/// A gathered tensor that is next read within this many ops is not worth gathering again.
constexpr int64_t kNearOps = 32;

/// The ops whose results fusion leaves in memory. It sees through attention, whose scores would
/// otherwise outweigh all else.
DenseSet<Operation *> findStoredOps(func::FuncOp function) {
  OwningOpRef<ModuleOp> module = ModuleOp::create(function.getLoc());
  func::FuncOp copy = function.clone();
  module->push_back(copy);
  SmallVector<Operation *> originals;
  forEachTensorOp(function, [&](Operation *op) { originals.push_back(op); });
  // An op's location is all that outlasts a rewrite, so it carries the op's number.
  StringAttr mark = StringAttr::get(function.getContext(), "op");
  unsigned count = 0;
  SmallVector<Operation *> annotations;
  forEachTensorOp(copy, [&](Operation *op) {
    op->setLoc(FileLineColLoc::get(mark, count++, 0));
    op->removeDiscardableAttr(kShardingAttr);
    if (isa<ShardOp, ShardingGroupOp>(op))
      annotations.push_back(op);
  });
  for (Operation *op : annotations) {
    op->replaceAllUsesWith(op->getOperands().take_front(op->getNumResults()));
    op->erase();
  }
  PassManager passes(function.getContext());
  passes.enableVerifier(false);
  passes.addPass(createArrangeAttention());
  if (succeeded(passes.run(*module)))
    chooseStages(copy);
  DenseSet<Operation *> stored;
  forEachTensorOp(copy, [&](Operation *op) {
    if (auto place = op->getLoc()->findInstanceOf<FileLineColLoc>();
        place && place.getFilename() == mark && op->getNumResults() > 0 &&
        isStored(op->getResult(0)) && !isa<ConstantOp>(op))
      stored.insert(originals[place.getLine()]);
  });
  return stored;
}

double networkSecondsOf(const Version &version) {
  if (version.step)
    return version.step->seconds;
  bool isFirstResult = version.choice && cast<OpResult>(version.value).getResultNumber() == 0;
  return isFirstResult ? version.choice->seconds : 0;
}

/// Bytes that come and go, moment by moment.
class Timeline {
public:
  explicit Timeline(int64_t moments) : changes(moments + 2) {}

  void add(double bytes, int64_t first, int64_t last) {
    changes[first] += bytes;
    changes[last + 1] -= bytes;
  }

  double peak() const {
    double live = 0, most = 0;
    for (double change : changes)
      most = std::max(most, live += change);
    return most;
  }

private:
  std::vector<double> changes;
};

} // namespace

double countRuns(Block *block) {
  double runs = 1;
  for (Operation *op = block->getParentOp(); !isa<func::FuncOp>(op); op = op->getParentOp())
    if (auto loop = dyn_cast<WhileOp>(op))
      runs *=
          std::max(countTrips(loop) ? static_cast<double>(*countTrips(loop)) : kUnknownTrips, 1.0);
  return runs;
}

double estimateNetwork(const partition::Planner &planner) {
  double seconds = 0;
  for (const Version &version : planner.versions())
    if (double own = networkSecondsOf(version); own > 0)
      seconds += own * countRuns(Value(version.value).getParentBlock());
  return seconds;
}

Estimator::Estimator(func::FuncOp function) {
  DenseSet<Operation *> stored = findStoredOps(function);
  SmallVector<Value> values;
  forEachValue(function, [&](Value value) { values.push_back(value); });
  for (Value value : llvm::reverse(values)) {
    Operation *op = value.getDefiningOp();
    Traits own{countRuns(value.getParentBlock()), op ? elementCost(op) : 0,
               elementBytes(elementOf(value))};
    auto isEager = [&](Operation *user) {
      return isa<func::ReturnOp>(user) ||
             (user->getNumResults() == 1 && traits.lookup(user->getResult(0)).isEager);
    };
    own.isEager = op && (op->hasTrait<Pointwise>() || op->hasTrait<View>() || isa<ShardOp>(op)) &&
                  llvm::all_of(value.getUsers(), isEager);
    bool isInPlace = op && updatesInPlace(op) && !matchSplat(op->getOperand(0));
    own.isWritten = stored.contains(op) && !isInPlace && !isa<ManualOp>(op);
    own.isTemporary = own.isWritten && llvm::none_of(value.getUsers(), [](Operation *user) {
                        return isa<func::ReturnOp, YieldOp, WhileOp>(user) ||
                               (isa<ShardOp>(user) &&
                                llvm::any_of(user->getUsers(), llvm::IsaPred<func::ReturnOp>));
                      });
    if (isInPlace) // It touches only what it updates.
      own.instructions = static_cast<double>(countOf(
                             op->getOperand(isa<ScatterOp>(op) ? op->getNumOperands() - 1 : 1))) /
                         std::max(static_cast<double>(countOf(value)), 1.0);
    traits[value] = own;
  }
}

Estimate Estimator::estimate(const partition::Planner &planner) const {
  struct Life {
    /// The moments at which it is made and last read, and last read if tensors are gathered again.
    int64_t first = 0, last = 0, leanLast = 0;
    double bytes = 0;
    bool isStored = false, isGathered = false;
  };
  const MeshModel &model = planner.model();
  ArrayRef<Version> versions = planner.versions();
  std::vector<Life> lives(versions.size());
  Estimate total;
  for (auto [life, version] : llvm::zip_equal(lives, versions)) {
    const Traits &own = traits.at(version.value);
    auto count = static_cast<double>(version.layout->localCount(shapeOf(version.value)));
    life.bytes = count * static_cast<double>(own.elementBytes);
    total.networkSeconds += own.runs * networkSecondsOf(version);
    if (version.choice) {
      total.otherSeconds += own.isWritten ? own.runs * model.memorySeconds(2 * life.bytes) : 0;
      if (double multiplyAdds = version.choice->multiplyAdds; multiplyAdds > 0) {
        // A product takes at least as long as reading its operands does.
        double seconds = model.productSeconds(multiplyAdds), read = 0;
        for (auto [operand, layout] : llvm::zip_equal(version.value.getDefiningOp()->getOperands(),
                                                      version.choice->operands))
          read = std::max(
              read, static_cast<double>(layout->localCount(shapeOf(operand)) * own.elementBytes));
        total.productSeconds += own.runs * seconds;
        total.otherSeconds += own.runs * std::max(model.memorySeconds(read) - seconds, 0.0);
      } else {
        total.otherSeconds += own.runs * model.arithmeticSeconds(count * own.instructions);
      }
    }
    bool isComputed = version.kind == Version::Kind::Computed;
    bool moves = version.step && version.step->kind != Step::Kind::Slice &&
                 version.step->kind != Step::Kind::Unreduce;
    bool gathers = moves && version.step->kind == Step::Kind::AllGather;
    life.isStored = moves || (isComputed && own.isTemporary);
    life.first = version.moment;
    if (isComputed ? own.isEager : version.step && !gathers) {
      life.first = 0;
      for (unsigned source : version.sources)
        life.first = std::max(life.first, lives[source].first);
    }
    life.last = life.leanLast = life.first;
    life.isGathered = gathers;
    if (isComputed && isa<BlockArgument>(version.value) && version.moment == 0)
      total.portBytes += life.bytes;
  }
  int64_t end = versions.empty() ? 0 : versions.back().moment + 1;
  for (auto [operand, version] : planner.uses)
    if (isa<func::ReturnOp>(operand->getOwner())) {
      total.portBytes += lives[version].bytes;
      lives[version].isStored = false;
    }

  Timeline kept(end), lean(end);
  for (size_t i = versions.size(); i-- > 0;) {
    const Life &life = lives[i];
    bool isGatheredAgain = life.isGathered && life.leanLast - life.first > kNearOps;
    // What is not in memory reads its sources when it is read itself.
    for (unsigned source : versions[i].sources) {
      Life &earlier = lives[source];
      earlier.last = std::max(earlier.last, life.isStored ? life.first : life.last);
      earlier.leanLast = std::max(earlier.leanLast,
                                  life.isStored && !isGatheredAgain ? life.first : life.leanLast);
    }
    if (!life.isStored)
      continue;
    kept.add(life.bytes, life.first, life.last);
    lean.add(life.bytes, life.first, isGatheredAgain ? life.first : life.leanLast);
    if (isGatheredAgain) {
      lean.add(life.bytes, life.leanLast, life.leanLast);
      total.regatherSeconds += traits.at(versions[i].value).runs * versions[i].step->seconds;
    }
  }
  total.keptBytes = kept.peak();
  total.leanBytes = std::min(lean.peak(), total.keptBytes);
  return total;
}

} // namespace mlir::plait::search
