// A function as propagation sees it: shardings to be found, and the factors that link them.
#ifndef PLAIT_PASSES_PROPAGATE_GRAPH_H
#define PLAIT_PASSES_PROPAGATE_GRAPH_H

#include "dialects/plait/ops.h"

#include <deque>

namespace mlir::plait::propagation {

/// The one sharding of a value, of a loop's carry, of a group, or of a function's result.
struct Node {
  ArrayRef<int64_t> shape;
  /// Null until the node has an annotation or an axis.
  sharding::MeshAttr mesh;
  SmallVector<sharding::DimSharding, 4> dims;
  /// Axes that no dimension may take.
  sharding::Axes barred;
  sharding::SpecAttr annotation;
  /// No sharding satisfies all its annotations. Only a group can have several.
  bool isContested = false;
  /// The annotations that this sharding came from, its own first.
  SmallVector<NameLoc, 2> origins;
  SmallVector<unsigned, 4> links;
};

/// An op, or a flow of data into or out of a region.
struct Link {
  enum class Kind : uint8_t {
    /// Joins a returned value to the function's result.
    Result,
    /// Each tensor has the same elements.
    PassThrough,
    Broadcast,
    Other,
  };

  sharding::FactorMap map;
  /// For the operands and then the results of `map`. Null for a free value.
  SmallVector<Node *, 3> nodes;
  const sharding::FactorMap::Tensor &tensor(size_t i) const {
    return i < map.operands.size() ? map.operands[i] : map.results[i - map.operands.size()];
  }

  Kind kind = Kind::Other;
  bool pointwise = false;
  /// An operand has other users.
  bool sharesOperand = false;
};

struct Graph {
  std::deque<Node> nodes;
  std::vector<Link> links;
  DenseMap<Value, Node *> ofValue;
  /// For the operands of `func.return` and `plait.manual`, which have shardings of their own.
  DenseMap<OpOperand *, Node *> ofOperand;
};

/// Adds constraints to `function` where the members of a group have annotations that disagree, and
/// widens the ops that could not be split in their own type.
/// Fails, with an error, if a group's members cannot have one sharding.
LogicalResult buildGraph(func::FuncOp function, Graph &graph);

/// Extends the open dimensions of the nodes until nothing more follows.
void solve(Graph &graph);

/// Takes back the inferred axes of `node` that are sub-axes or split unevenly.
void makeEven(Node &node);

struct RecordOptions {
  /// Whether to apply makeEven to the arguments and results.
  bool evenBoundary = false;
  bool recordOrigins = false;
};

/// Gives every value of `function` the sharding of its node, closed.
void record(func::FuncOp function, const Graph &graph, RecordOptions options);

} // namespace mlir::plait::propagation

#endif
