// The plans that the search chooses among. Each part of the mesh gets a role: a list of dimension
// groups, of which it splits the first that a tensor has. With the batch before the features, for
// example, activations are split by batch and weights by feature, which is fully sharded training.
#ifndef PLAIT_PASSES_SEARCH_SPACE_H
#define PLAIT_PASSES_SEARCH_SPACE_H

#include "passes/search/dimension_groups.h"
#include "passes/search/estimate.h"

namespace mlir::plait::search {

using partition::Layout;
using sharding::Axis;
using sharding::MeshAttr;

/// What an axis splits.
struct Pick {
  /// In place of a group: whichever dimension of a tensor is largest.
  static constexpr int kLargest = -2;

  int group;
  /// Of a tensor that has the group twice.
  bool takesLast = false;

  auto operator<=>(const Pick &) const = default;
};

using Role = std::vector<Pick>;

struct Part {
  Axis axis;
  Role role;

  bool operator==(const Part &) const = default;
  bool operator<(const Part &other) const {
    return std::tie(axis.index, axis.preSize, axis.size, role) <
           std::tie(other.axis.index, other.axis.preSize, other.axis.size, other.role);
  }
};

/// The parts cover the mesh, in its order. With none, it stands for what propagation gives.
using Assignment = std::vector<Part>;

class Space : partition::Targets {
public:
  struct Options {
    /// Whether arguments and results keep what propagation gives them, and an axis only splits
    /// groups that it splits there too.
    bool followsPropagation = false;
    bool evenBoundary = false;
  };

  /// `stated` are the nodes of `graph` as they were before it was solved.
  Space(func::FuncOp function, propagation::Graph &graph, const std::deque<Node> &stated,
        MeshAttr mesh, Options options);

  /// Only those that are worth trying, the heaviest first.
  Role listPicks(Axis axis);
  double estimateNetwork(const Assignment &assignment);
  Estimate estimate(const Assignment &assignment);
  /// Gives the nodes of the graph the shardings of `assignment`.
  void apply(const Assignment &assignment);
  /// As in `dimension 0 of argument 3 (size 512)`.
  std::string describe(Pick pick) const;
  /// The work of one estimate, in ops.
  int64_t size() const { return std::ssize(planner.versions()); }

  const MeshAttr mesh;
  const Options options;

private:
  /// Nodes that get one layout from every assignment.
  struct NodeKind {
    /// One of them, as it was stated, or as it was solved if it is not for the search to change.
    Node node;
    ArrayRef<int> groups;
    const Layout *propagated, *current = nullptr;
    bool mustBeEven = false;
  };

  const Layout *ofValue(Value value) override;
  const Layout *ofOperand(OpOperand &operand) override;

  void classifyNodes(const std::deque<Node> &stated);
  const Layout *layoutOf(const Node &node);
  const Layout *layOut(const NodeKind &kind, const Assignment &assignment);
  void plan(const Assignment &assignment);

  func::FuncOp function;
  propagation::Graph &graph;
  partition::Planner planner;
  /// Each donated argument, with the result that takes it over.
  SmallVector<std::pair<Node *, Node *>> twins;
  DenseMap<const Node *, double> bytes;
  std::optional<DimensionGroups> groups;
  std::optional<Estimator> estimator;
  std::vector<NodeKind> kinds;
  DenseMap<const Node *, unsigned> kindOf;
  DenseMap<Value, unsigned> kindOfValue;
  SmallVector<unsigned> heaviestKinds;
};

} // namespace mlir::plait::search

#endif
