// The forms in which the device's program holds each value of the whole program.
#ifndef PLAIT_PASSES_PARTITION_SHARDS_H
#define PLAIT_PASSES_PARTITION_SHARDS_H

#include "passes/partition/placement.h"
#include "passes/partition/reason.h"
#include "passes/partition/route.h"

#include <deque>

namespace mlir::plait::partition {

/// A value stays in the layout in which it was computed, perhaps as partial sums, until a user asks
/// for another. Each layout is made once, in the block of the value, and so outside later loops.
class Shards {
public:
  struct Version {
    Layout layout;
    /// If it is partial, its floats may be wider than the value's.
    Value local;
  };

  struct Entry {
    /// The sharding that propagation found.
    Layout target;
    SmallVector<NameLoc, 2> origins;
    /// Where its versions are built.
    Block *block = nullptr;
    /// The first is as computed.
    SmallVector<Version, 1> versions;
    /// It costs nothing in any layout, being empty or one of `findFreeValues`.
    bool isFree = false;
    /// Its op is a view, which can be applied to another layout of the operand just as well.
    bool isView = false;
  };

  explicit Shards(bool recordReasons) : recordReasons(recordReasons) {}

  Entry &add(Value value, Entry entry);
  Entry &operator[](Value value) { return *entries.at(value); }

  /// What `get` would cost.
  double costOf(Value value, const Layout &layout) { return findSource(value, layout).cost; }
  double costOfRoute(Value value, const Layout &from, const Layout &to);

  /// `reason.text` names the user, as in "dot" or "result 0".
  Value get(Value value, const Layout &layout, const Reason &reason);

  const bool recordReasons;
  /// The axes of the manual regions around the op that is being partitioned.
  Axes manual;

private:
  /// A version to reshard, or else a placement in which to repeat the value's op.
  struct Source {
    double cost = 0;
    std::optional<size_t> version;
    std::optional<Placement> placement;
  };

  Source findSource(Value value, const Layout &layout, int depth = 0);
  void repeat(Value value, Placement placement, const Reason &reason);
  Value reshard(Value value, Version from, const Layout &layout, const Reason &reason);

  std::deque<Entry> storage;
  DenseMap<Value, Entry *> entries;
  Router router;
};

} // namespace mlir::plait::partition

#endif
