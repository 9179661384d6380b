// Finding out before a run whether its indices are in range. Then the run cannot fail halfway, and
// so may overwrite its arguments.
#ifndef PLAIT_COMPILER_LAZY_INDEX_BOUNDS_H
#define PLAIT_COMPILER_LAZY_INDEX_BOUNDS_H

#include "compiler/lazy/graph.h"

namespace plait::lazy {

/// No element of an integer or boolean tensor lies outside these.
struct Bounds {
  __int128 least = 0, greatest = 0;

  bool contains(const Bounds &other) const {
    return least <= other.least && other.greatest <= greatest;
  }
  Bounds unite(const Bounds &other) const {
    return {std::min(least, other.least), std::max(greatest, other.greatest)};
  }
};

Bounds boundsOfType(DType type);

/// The rule of a primitive whose elements are each taken from one of its operands.
std::optional<Bounds> uniteOperands(const Instruction &instruction, BoundsOf of);

// These may read values, so call them without graphMutex().

/// The least and greatest element, if `node` is an integer tensor whose value is ready.
std::optional<Bounds> measureBounds(const NodePtr &node);

/// Whether every Check in `graph` is certain to hold for `inputs`, or without those, for any.
bool provesChecks(const Graph &graph, std::span<const NodePtr> inputs = {});

} // namespace plait::lazy

#endif
