// Merges small collectives of one kind that do not depend on each other, since each costs a
// meeting of the devices however little it moves.
#include "passes/cost/mesh_model.h"
#include "passes/passes.h"

#include "mlir/IR/Builders.h"

#include <queue>

namespace mlir::plait {
#define GEN_PASS_DEF_COMBINECOLLECTIVES
#include "passes/passes.h.inc"

namespace {

/// Guesses. Merging keeps buffers alive for longer, which only pays while the meeting dominates.
constexpr int64_t kMaxMemberBytes = MeshModel::kSmallCollectiveBytes, kMaxBatchBytes = 1 << 20;

int64_t sizeInBytes(Operation *op) {
  auto total = [](TypeRange types) { return llvm::sum_of(llvm::map_range(types, bytesOf)); };
  return std::max(total(op->getOperandTypes()), total(op->getResultTypes()));
}

struct Batch {
  SmallVector<Operation *> members;
  int64_t bytes = 0;
  bool isOpen = true;
};

/// A batch takes members until a collective depends on it. Batches therefore form no cycle.
std::vector<Batch> findBatches(ArrayRef<Operation *> ops) {
  std::vector<Batch> batches;
  DenseMap<std::pair<OperationName, Attribute>, size_t> latest;
  DenseMap<Operation *, SmallVector<size_t, 2>> awaited;
  for (Operation *op : ops) {
    SmallVector<size_t, 2> open;
    for (Value operand : op->getOperands())
      for (size_t batch : awaited.lookup(operand.getDefiningOp()))
        if (batches[batch].isOpen && !llvm::is_contained(open, batch))
          open.push_back(batch);
    if (isa<IsCollective>(op)) {
      for (size_t batch : std::exchange(open, {}))
        batches[batch].isOpen = false;
      if (int64_t bytes = sizeInBytes(op); bytes <= kMaxMemberBytes) {
        auto [entry, isNew] =
            latest.try_emplace({op->getName(), op->getPropertiesAsAttribute()}, batches.size());
        if (isNew || !batches[entry->second].isOpen ||
            batches[entry->second].bytes + bytes > kMaxBatchBytes) {
          if (!isNew)
            batches[entry->second].isOpen = false;
          entry->second = batches.size();
          batches.emplace_back();
        }
        batches[entry->second].members.push_back(op);
        batches[entry->second].bytes += bytes;
        open.push_back(entry->second);
      }
    }
    if (!open.empty())
      awaited[op] = std::move(open);
  }
  return batches;
}

/// Replaces `members` by one op, in the place of the last.
void merge(ArrayRef<Operation *> members) {
  OpBuilder b(members.back());
  OperationState state(
      b.getFusedLoc(llvm::map_to_vector(members, [](Operation *op) { return op->getLoc(); })),
      members[0]->getName());
  state.propertiesAttr = members[0]->getPropertiesAsAttribute();
  for (Operation *member : members) {
    state.addOperands(member->getOperands());
    state.addTypes(member->getResultTypes());
  }
  ResultRange results = b.create(state)->getResults();
  for (Operation *member : members) {
    member->replaceAllUsesWith(results.take_front(member->getNumResults()));
    results = results.drop_front(member->getNumResults());
    member->erase();
  }
}

/// Delays each of `ops` just until its operands are defined. They go before `end`.
void restoreOrder(ArrayRef<Operation *> ops, Operation *end) {
  DenseMap<Operation *, size_t> places;
  for (auto [i, op] : llvm::enumerate(ops))
    places[op] = i;
  SmallVector<size_t> waiting(ops.size());
  std::priority_queue<size_t, std::vector<size_t>, std::greater<>> ready;
  for (auto [i, op] : llvm::enumerate(ops)) {
    waiting[i] = llvm::count_if(
        op->getOperands(), [&](Value operand) { return places.contains(operand.getDefiningOp()); });
    if (waiting[i] == 0)
      ready.push(i);
  }
  while (!ready.empty()) {
    Operation *op = ops[ready.top()];
    ready.pop();
    op->moveBefore(end);
    for (Operation *user : op->getUsers())
      if (auto place = places.find(user); place != places.end() && --waiting[place->second] == 0)
        ready.push(place->second);
  }
}

/// Combines among the ops after `start`, or from the block's first if that is null, up to `end`.
void combineBetween(Operation *start, Operation *end) {
  auto list = [&] {
    auto first = start ? std::next(start->getIterator()) : end->getBlock()->begin();
    return llvm::to_vector(llvm::make_pointer_range(llvm::make_range(first, end->getIterator())));
  };
  bool merged = false;
  for (const Batch &batch : findBatches(list()))
    if (batch.members.size() > 1) {
      merge(batch.members);
      merged = true;
    }
  if (merged)
    restoreOrder(list(), end);
}

/// Nothing moves past a loop, a branch or an effect.
void combineIn(Block &block) {
  Operation *start = nullptr;
  for (Operation &op : block) {
    bool isControl = isa<WhileOp, CaseOp, ManualOp>(op);
    if (!isControl && isMemoryEffectFree(&op) && &op != &block.back())
      continue;
    combineBetween(std::exchange(start, &op), &op);
    if (isControl)
      for (Region &region : op.getRegions())
        combineIn(region.front());
  }
}

class CombineCollectives : public impl::CombineCollectivesBase<CombineCollectives> {
  void runOnOperation() override {
    if (getDeviceCount(getOperation()) > 1)
      for (auto function : getOperation().getOps<func::FuncOp>())
        for (Block &block : function.getBody())
          combineIn(block);
  }
};

} // namespace
} // namespace mlir::plait
