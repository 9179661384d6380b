// Keeps the program's order, but runs a call as soon as it can where that frees at least as much
// memory as it takes. A weight's update thus follows its gradient, not the whole backward pass.
#include "passes/fuse/overwrites.h"
#include "passes/passes.h"
#include "passes/schedule/storage.h"

#include <unordered_map>

namespace mlir::plait {
#define GEN_PASS_DEF_ORDERCALLS
#include "passes/passes.h.inc"

namespace {

struct Node {
  /// The values of this block that the op or its regions read.
  llvm::SmallSetVector<Value, 4> reads;
  SmallVector<Operation *, 2> users;
  /// The op's result can take the memory of a donated argument only after all other readers of
  /// that.
  SmallVector<Operation *, 0> earlierReaders, heirs;
  int64_t waitingFor = 0;
  bool isDone = false;
};

/// Such as the zeros that a scatter starts from. Nothing waits for it, since it can run at any
/// time.
bool needsNothing(Value value) {
  Operation *op = value.getDefiningOp();
  return isa<plan::CallOp, ConstantOp, plan::PackedConstantOp>(op) && op->getNumOperands() == 0;
}

class Orderer {
public:
  Orderer(Block &block, const SymbolTable &kernels) : block(block), kernels(kernels) {
    for (Operation &op : block)
      op.walk([&](Operation *inner) {
        for (Value value : inner->getOperands())
          if (value.getDefiningOp() && value.getParentBlock() == &block &&
              nodes[&op].reads.insert(value)) {
            nodes[&op].waitingFor += needsNothing(value) ? 0 : 1;
            nodes[value.getDefiningOp()].users.push_back(&op);
            ++readersLeft[value];
          }
      });
    if (auto function = dyn_cast<func::FuncOp>(block.getParentOp());
        function && function.getBody().hasOneBlock())
      for (auto [argument, result] :
           llvm::zip_equal(block.getArguments(), matchDonations(function)))
        if (result >= 0)
          linkHeir(skipReshapes(block.getTerminator()->getOperand(result)).getDefiningOp(),
                   argument);
  }

  void run() {
    auto ops = llvm::to_vector(llvm::make_pointer_range(block.without_terminator()));
    // A call that nothing but the return waits for may as well wait for those readers.
    for (bool mayWait : {true, false})
      for (Operation *op : ops) {
        if (mayWait && overtakesReader(op) &&
            llvm::all_of(nodes[op].users, llvm::IsaPred<func::ReturnOp>))
          continue;
        SmallVector<Operation *> ready{op};
        while (!ready.empty())
          place(ready.pop_back_val(), ready);
      }
  }

private:
  void linkHeir(Operation *heir, Value donor) {
    if (!isa_and_nonnull<plan::CallOp>(heir))
      return;
    for (Operation *user : donor.getUsers()) {
      Operation *reader = block.findAncestorOpInBlock(*user);
      if (isa<ReshapeOp>(user)) {
        linkHeir(heir, user->getResult(0));
      } else if (reader != heir && reader != block.getTerminator()) {
        nodes[heir].earlierReaders.push_back(reader);
        nodes[reader].heirs.push_back(heir);
      }
    }
  }

  bool overtakesReader(Operation *op) {
    return llvm::any_of(nodes[op].earlierReaders,
                        [&](Operation *reader) { return !nodes[reader].isDone; });
  }

  bool isWorthRunning(Operation *op) {
    const Node &node = nodes[op];
    if (node.isDone || node.waitingFor > 0 || !isa<plan::CallOp, ReshapeOp>(op) ||
        overtakesReader(op))
      return false;
    // An update that overtook a reader of the old tensor would have to copy that.
    if (auto call = dyn_cast<plan::CallOp>(op))
      for (int64_t target : kernels.lookup<plan::KernelOp>(call.getKernel()).getInPlace())
        for (Operation *user : op->getOperand(target).getUsers())
          if (Operation *reader = block.findAncestorOpInBlock(*user);
              reader && reader != op && !nodes[reader].isDone)
            return false;
    int64_t freed = 0;
    for (Value value : node.reads) {
      freed += readersLeft[value] == 1 ? bytesOf(value.getType()) : 0;
      freed -= nodes[value.getDefiningOp()].isDone ? 0 : bytesOf(value.getType());
    }
    // The function's results take their memory from the start.
    for (Value result : op->getResults())
      if (llvm::none_of(result.getUsers(), llvm::IsaPred<func::ReturnOp>))
        freed -= bytesOf(result.getType());
    return freed >= 0 || isa<ReshapeOp>(op);
  }

  void place(Operation *op, SmallVectorImpl<Operation *> &ready) {
    if (std::exchange(nodes[op].isDone, true))
      return;
    for (Value value : nodes[op].reads)
      place(value.getDefiningOp(), ready);
    op->moveBefore(block.getTerminator());
    SmallVector<Operation *, 2> candidates = nodes[op].users;
    for (Operation *user : candidates)
      nodes[user].waitingFor -= needsNothing(op->getResult(0)) ? 0 : 1;
    for (Value value : nodes[op].reads)
      if (--readersLeft[value] == 1)
        candidates.append(nodes[value.getDefiningOp()].users);
    candidates.append(nodes[op].heirs);
    for (Operation *candidate : llvm::reverse(candidates))
      if (isWorthRunning(candidate))
        ready.push_back(candidate);
  }

  Block &block;
  const SymbolTable &kernels;
  std::unordered_map<Operation *, Node> nodes;
  DenseMap<Value, int64_t> readersLeft;
};

struct OrderCalls : impl::OrderCallsBase<OrderCalls> {
  void runOnOperation() override {
    SymbolTable kernels(getOperation());
    for (auto function : getOperation().getOps<func::FuncOp>())
      function.walk([&](Block *block) { Orderer(*block, kernels).run(); });
  }
};

} // namespace
} // namespace mlir::plait
