// The layouts in which a plan holds each value, and what it costs to get another.
#ifndef PLAIT_PASSES_PARTITION_HOLDINGS_H
#define PLAIT_PASSES_PARTITION_HOLDINGS_H

#include "passes/partition/placement.h"
#include "passes/partition/route.h"

#include "llvm/Support/Allocator.h"

namespace mlir::plait::partition {

/// Who asks for a layout of a value: an op, for this operand, or else for the value's own sharding.
struct Need {
  Operation *user = nullptr;
  std::optional<unsigned> operand;
};

/// A value in one layout.
struct Version {
  enum class Kind : uint8_t {
    /// By the value's own op, or as an argument.
    Computed,
    /// By a copy of that op.
    Repeated,
    /// From its one source. An empty tensor has none.
    Resharded,
    /// Its source already is the result of a constraint.
    Alias,
  };

  Kind kind;
  Value value;
  const Layout *layout;
  /// The versions that it is made from, by their numbers.
  SmallVector<unsigned, 2> sources;
  /// Of a computed value, unless its op only passes tensors on.
  const Choice *choice = nullptr;
  /// It is made just before this need.
  Need need;
  /// For a reshard, its step, which is null if nothing moves, and where its route leads.
  const Step *step = nullptr;
  const Layout *goal = nullptr;
  /// Counts the ops before it.
  int64_t moment = 0;
};

/// Gives equal lists of addresses one address.
class KeyTable {
public:
  const void *intern(ArrayRef<const void *> key);

private:
  DenseSet<ArrayRef<const void *>> keys;
  llvm::BumpPtrAllocator memory;
};

/// A value stays in the layout in which it was computed, perhaps as partial sums, until a user asks
/// for another. Each layout is made once, in the block of the value, and so outside later loops.
/// Nothing here changes the function.
class Holdings {
public:
  struct Entry {
    /// The sharding that it should have.
    const Layout *target = nullptr;
    /// By their numbers. The first is as computed.
    SmallVector<unsigned, 2> versions;
    /// It costs nothing in any layout, being empty or one of `findFreeValues`.
    bool isFree = false;
    /// Its op is a view, which can be applied to another layout of the operand just as well.
    bool isView = false;
  };

  Holdings(func::FuncOp function, const MeshModel &model);

  const Entry &operator[](Value value) const { return entries.at(value); }
  /// Forgets the versions of `value`, which is about to be computed.
  void enter(Value value, const Layout *target);
  unsigned add(Version version);
  /// Returns the number of a version in that layout, and adds what it takes to get one.
  unsigned obtain(Value value, const Layout *layout, Need need);

  /// What `obtain` would cost, in seconds.
  double costOf(Value value, const Layout &layout);
  double costOfRoute(Value value, const Layout &from, const Layout &to);

  /// Equal for ops that rules cannot tell apart, such as those of a model's layers.
  const void *kindOf(Operation *op) const { return kinds.at(op); }
  /// Appends all that decides what the layouts of `value` cost.
  void describe(Value value, SmallVectorImpl<const void *> &key, int depth = 0) const;

  Router router;
  KeyTable keys;
  std::vector<Version> versions;
  int64_t moment = 0;

private:
  /// A version to reshard, or else a placement in which to repeat the value's op.
  struct Source {
    double seconds = 0;
    std::optional<unsigned> version;
    const Choice *repetition = nullptr;
  };

  const void *classify(Operation *op);
  /// As placeToProduce, or null.
  const Choice *chooseToProduce(Operation *op, const Layout *layout);
  Source findSource(Value value, const Layout *layout, int depth = 0);
  unsigned reshard(unsigned from, const Layout *layout, Need need);

  DenseMap<Value, Entry> entries;
  DenseMap<Operation *, const void *> kinds;
  DenseMap<std::pair<const void *, const Layout *>, std::unique_ptr<Choice>> producers;
};

} // namespace mlir::plait::partition

#endif
