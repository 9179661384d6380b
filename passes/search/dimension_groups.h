// The dimensions that are best split alike. Those that some op ties together form a set, and the
// sets that play the same part in a model's layers form one group, so that those are decided once.
#ifndef PLAIT_PASSES_SEARCH_DIMENSION_GROUPS_H
#define PLAIT_PASSES_SEARCH_DIMENSION_GROUPS_H

#include "passes/propagate/graph.h"

namespace mlir::plait::search {

using propagation::Node;

struct DimensionGroup {
  /// Of all the tensors that have it.
  double bytes = 0;
  /// Some tensor has it twice, as the scores of attention have the positions.
  bool isRepeated = false;
};

class DimensionGroups {
public:
  static constexpr int kNone = -1;

  /// The nodes of each of `twins` are to have one sharding.
  DimensionGroups(const propagation::Graph &graph, ArrayRef<std::pair<Node *, Node *>> twins,
                  const DenseMap<const Node *, double> &bytes);

  /// For each dimension. One of size 1 has none.
  ArrayRef<int> of(const Node &node) const { return ofNode.at(&node); }

  /// The heaviest first.
  std::vector<DimensionGroup> groups;

private:
  DenseMap<const Node *, SmallVector<int, 4>> ofNode;
};

} // namespace mlir::plait::search

#endif
