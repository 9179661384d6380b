#include "passes/fuse/groups.h"

#include "dialects/plan/demand.h"
#include "dialects/plan/plan.h"
#include "passes/cost/cost_model.h"
#include "passes/cost/op_costs.h"
#include "passes/fuse/stages.h"

#include <deque>
#include <numeric>

namespace mlir::plait {
namespace {

// Sizes of a block's largest tensor, in elements. A few tensors of the ideal size fit any L1 cache,
// and a few of the usual limit any L2. One row may be longer, while it still gains from the L3.
constexpr int64_t kLeastBlock = 256, kIdealBlock = 2048, kUsualLimit = 32768, kLongestRow = 262144;
constexpr size_t kMaxStages = 24;

/// The greatest n such that, with both cut into n equal runs, a run of the result needs only the
/// same run of `operand`.
int64_t sharedRuns(OpOperand &operand) {
  Operation *op = operand.getOwner();
  if (op->hasTrait<Pointwise>() || isa<ReshapeOp>(op))
    return countOf(operand.get());
  // The rows of a large table are prefetched by indices that lie beyond the block.
  bool looksAhead = isa<GatherOp>(op) &&
                    bytesOf(op->getOperandTypes()[0]) > 2 * CostModel::generic().cpu.l2Bytes &&
                    operand.getOperandNumber() > 0;
  if (!isa<HasFactors>(op) || looksAhead)
    return 1;
  sharding::FactorMap map = cast<HasFactors>(op).getFactors();
  constexpr int64_t kBarrier = -1;
  auto majorFactors = [&](const sharding::FactorMap::Tensor &tensor, ArrayRef<int64_t> shape) {
    Dims factors;
    for (auto [dim, size] : llvm::zip_equal(tensor, shape)) {
      bool isParallel =
          dim.size() == 1 && map.factors[dim[0]].kind == sharding::FactorKind::Parallel;
      if (size != 1)
        factors.push_back(isParallel ? dim[0] : kBarrier);
    }
    return factors;
  };
  int64_t runs = 1;
  for (auto [from, to] :
       llvm::zip(majorFactors(map.operands[operand.getOperandNumber()], shapeOf(operand.get())),
                 majorFactors(map.results[0], shapeOf(op->getResult(0))))) {
    if (from != to || from == kBarrier)
      break;
    runs *= map.factors[from].size;
  }
  return runs;
}

/// What decides whether stages can be cut into blocks together.
struct Extent {
  /// Into how many runs every stage can be cut, so that each needs only the same run of the others.
  int64_t runs = 0;
  /// The number of rows of the largest tensor.
  int64_t wholeRows = 0;
  int64_t largest = 0, ops = 0;
  double work = 0;
  bool hasProducts = false;

  void include(Value tensor) {
    if (countOf(tensor) <= largest)
      return;
    largest = countOf(tensor);
    wholeRows = rankOf(tensor) == 0 ? 1 : largest / shapeOf(tensor).back();
  }

  void include(const Extent &other) {
    runs = std::gcd(runs, other.runs);
    wholeRows = other.largest > largest ? other.wholeRows : wholeRows;
    largest = std::max(largest, other.largest);
    ops += other.ops;
    work += other.work;
    hasProducts |= other.hasProducts;
  }

  std::optional<Blocking> chooseBlocks() const {
    double shares = CostModel::generic().countShares(work);
    if (shares < 2 && largest <= kUsualLimit)
      return hasProducts ? std::nullopt : std::optional(Blocking());
    // Few blocks balance badly between threads.
    int64_t fewest = shares < 32 ? 2 : 8;
    // A block keeps the rows of the largest tensor whole, if it can.
    for (int64_t rows : {std::gcd(runs, wholeRows), runs}) {
      int64_t rowSize = largest / rows;
      if (rows < fewest || rowSize > kLongestRow)
        continue;
      // With a power of two, what has one element for each row fills its vectors.
      auto blockRows = static_cast<int64_t>(
          llvm::bit_floor<uint64_t>(std::clamp<int64_t>(kIdealBlock / rowSize, 1, rows / fewest)));
      if (blockRows * rowSize >= kLeastBlock)
        return Blocking{rows, blockRows};
    }
    return std::nullopt;
  }
};

/// A lone stage needs no blocks, except to leave out those that hold only padding.
Blocking blocksForDemand(Operation *stage) {
  plan::Limits limits = plan::getLimits(stage, plan::kDemandAttr);
  auto isTiled = [](Operation *op) { return op->hasAttr(plan::kTilingAttr); };
  if (limits.empty() || !isa<HasFormula>(stage) || updatesInPlace(stage) ||
      isStoredByParts(stage) || llvm::any_of(plan::collectStage(stage, isStored), isTiled))
    return {};
  auto terms = static_cast<int64_t>(std::max(cast<IsFusible>(stage).countTerms(), 1.0));
  int64_t count = countOf(stage->getResult(0)), ideal = std::max<int64_t>(kIdealBlock / terms, 16);
  // The limits are in falling order of stride. Those within one block are of no use.
  while (limits.size() > 1 && limits.back().span() <= ideal)
    limits.pop_back();
  auto [stride, size, extent] = limits.back();
  if (stride > kUsualLimit) {
    // Several threads share each entry of a small batch.
    int64_t row = 1;
    for (int64_t length : llvm::reverse(shapeOf(stage->getResult(0)))) {
      if (row >= kLeastBlock || stride % (row * length) != 0)
        break;
      row *= length;
    }
    size = stride / row;
    stride = row;
  }
  int64_t blockRows = std::clamp<int64_t>(ideal / stride, 1, size);
  while (size % blockRows != 0)
    --blockRows;
  return {count / stride, blockRows};
}

struct Group {
  SmallVector<Operation *> stages;
  Extent extent;
  /// Nothing else depends on the group yet, so it can take any later stage without making a cycle.
  bool isOpen = true;
};

class Grouper {
public:
  SmallVector<StageGroup> run(Block &block);

private:
  void add(Operation *root);
  void close(Value value);

  std::deque<Group> groups;
  DenseMap<Operation *, Group *> groupOf;
};

/// Closes the groups that `value` is in, or would be recomputed from.
void Grouper::close(Value value) {
  while (!isStored(value) && value.getDefiningOp()->hasTrait<View>()) {
    for (Value start : value.getDefiningOp()->getOperands().drop_front())
      close(start);
    value = value.getDefiningOp()->getOperand(0);
  }
  if (Group *group = groupOf.lookup(value.getDefiningOp()))
    group->isOpen = false;
}

void Grouper::add(Operation *root) {
  SmallVector<Operation *> ops = plan::collectStage(root, isStored);
  Group &group = groups.emplace_back();
  Extent &extent = group.extent;
  extent = {.runs = countOf(root->getResult(0)), .ops = std::ssize(ops), .work = stageWork(ops)};
  extent.include(root->getResult(0));
  if (isLongReduction(root))
    extent.include(root->getOperand(0));
  bool canShare =
      isa<HasFormula>(root) && !updatesInPlace(root) && !isStoredByParts(root) && extent.runs > 0;

  if (root->hasTrait<plan::Blockwise>()) {
    extent.runs = sharedRuns(root->getOpOperand(0));
    canShare = true;
  }
  // A group runs where its last stage stands, so one that reads the old tensor must end here.
  if (updatesInPlace(root))
    for (Value target : root->getOperands().take_front(root->getNumResults()))
      for (Operation *reader : target.getUsers())
        if (Group *other = groupOf.lookup(reader))
          other->isOpen = false;
  DenseMap<Operation *, int64_t> runs{{root, extent.runs}};
  llvm::MapVector<Group *, int64_t> producers;
  for (Operation *op : llvm::reverse(ops)) {
    if (op->hasAttr(plan::kTilingAttr)) {
      Product product = cast<IsProduct>(op).getProduct();
      int64_t batch = llvm::product_of(product.batch), columns = llvm::product_of(product.columns);
      // A block is whole matrices, since fewer rows would not repay reading the other operand.
      extent.hasProducts = true;
      extent.runs = std::gcd(extent.runs, batch);
      canShare &= isa<DotOp>(op) && batch > 1 && columns > 1;
    } else if (isa<ConvolutionOp>(op) && rankOf(op->getResult(0)) > 4) {
      // A block is whole lines of the image, since neighbouring pixels share their loads.
      extent.runs = std::gcd(extent.runs, llvm::product_of(shapeOf(op->getResult(0)).drop_back(3)));
    }
    for (OpOperand &operand : op->getOpOperands()) {
      Operation *producer = operand.get().getDefiningOp();
      int64_t shared = std::gcd(runs.lookup(op), canShare ? sharedRuns(operand) : 1);
      Group *from = isStored(operand.get()) ? groupOf.lookup(producer) : nullptr;
      int64_t &known = from ? producers[from] : runs[producer];
      known = std::gcd(known, shared);
    }
  }

  for (auto [producer, shared] : producers) {
    Extent merged = extent;
    merged.include(producer->extent);
    merged.runs = std::gcd(merged.runs, shared);
    bool joins = canShare && producer->isOpen && merged.ops <= kMaxStageOps &&
                 group.stages.size() + producer->stages.size() < kMaxStages &&
                 merged.chooseBlocks();
    producer->isOpen = false;
    if (!joins)
      continue;
    extent = merged;
    group.stages.append(std::exchange(producer->stages, {}));
  }
  group.stages.push_back(root);
  group.isOpen = canShare;
  for (Operation *stage : group.stages)
    groupOf[stage] = &group;
}

SmallVector<StageGroup> Grouper::run(Block &block) {
  for (Operation &op : block) {
    if (op.hasAttr(plan::kStageAttr))
      add(&op);
    else if (!isFusible(&op))
      op.walk([&](Operation *user) {
        llvm::for_each(user->getOperands(), [&](Value operand) { close(operand); });
      });
  }
  SmallVector<StageGroup> result;
  for (const Group &group : groups)
    if (!group.stages.empty())
      result.push_back({group.stages, group.stages.size() == 1
                                          ? blocksForDemand(group.stages[0])
                                          : group.extent.chooseBlocks().value_or(Blocking())});
  return result;
}

} // namespace

SmallVector<StageGroup> groupStages(Block &block) { return Grouper().run(block); }

} // namespace mlir::plait
