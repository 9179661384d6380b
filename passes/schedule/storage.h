// Decides which values of a function share memory, and where copies are needed.
#ifndef PLAIT_PASSES_SCHEDULE_STORAGE_H
#define PLAIT_PASSES_SCHEDULE_STORAGE_H

#include "dialects/plan/plan.h"
#include "passes/schedule/arena.h"

#include <deque>

namespace mlir::plait {

/// Memory that holds one value after another.
struct Storage : Allocation {
  RankedTensorType type;
  plan::Space space = plan::Space::Arena;
  /// The block that may overwrite it, or null if it is read-only.
  Block *owner = nullptr;
  /// The call that writes it first, if that is how it starts.
  Operation *writer = nullptr;
  /// Set once its contents have been redirected elsewhere.
  Storage *movedTo = nullptr;

  Storage *resolve() { return movedTo ? movedTo->resolve() : this; }
};

struct StorageCopy {
  Storage *from, *to;
  bool maySwap = false;
};

/// For each argument, the result that takes over its memory, or -1. A donated one gets the first
/// that is left of its type and sharding.
SmallVector<int64_t> matchDonations(func::FuncOp function);

/// Drops the barriers of `function`. Fails, with an error, unless it is fused.
LogicalResult prepareForStorage(func::FuncOp function);

/// The storage of every value of a fused function. A loop's carried value keeps one storage
/// throughout, and so does the result of a case; what is yielded is computed there where possible.
class StoragePlan {
public:
  /// Records on kernels which of their arguments get overwritten.
  StoragePlan(func::FuncOp function, SymbolTable &kernels);

  Storage *storageOf(Value value) const { return storages.lookup(value)->resolve(); }
  ArrayRef<StorageCopy> copiesBefore(Operation *op) const;
  /// Those that have not moved. Positions of arguments and results are in `offset`.
  SmallVector<Storage *> allStorages();
  /// For each argument, the result that takes over its memory, or -1.
  ArrayRef<int64_t> getDonations() const { return donations; }
  /// Gives constants and arena buffers their offsets, and returns the arena's size.
  int64_t place();

  /// The moments at which an op starts and ends. They differ if it has regions.
  struct Span {
    int64_t first, last;
  };
  Span spanOf(Operation *op) const { return spans.at(op); }
  int64_t lastReadOf(Value value) const { return lastReads.lookup(value); }

private:
  void measure(Block &block);
  Value findOrigin(Value value, Operation *choice) const;
  SmallVector<Value> findHeirlooms(CaseOp op);
  int64_t lastReadIn(Block &block, Value value);
  void planBlock(Block &block, ArrayRef<Storage *> destinations);
  void planOp(Operation *op);
  void deliver(Operation *terminator, ArrayRef<Storage *> destinations);
  bool canRedirect(Storage *from, Storage *to, Block *block);
  Storage *create(Type type, Block *owner, int64_t moment);
  void assign(Value value, Storage *storage);
  Storage *takeOver(OpOperand &operand);
  Storage *copyOf(Storage *from, Operation *before);

  SymbolTable &kernels;
  std::deque<Storage> all;
  DenseMap<Value, Storage *> storages;
  DenseMap<Operation *, Span> spans;
  /// The last moment at which a value, or a reshape of it, is read.
  DenseMap<Value, int64_t> lastReads;
  DenseMap<Operation *, SmallVector<StorageCopy, 1>> copies;
  SmallVector<int64_t> donations;
  int64_t clock = 0;
};

} // namespace mlir::plait

#endif
