// Finds the cheapest steps from one layout of a tensor to another.
#ifndef PLAIT_PASSES_PARTITION_ROUTE_H
#define PLAIT_PASSES_PARTITION_ROUTE_H

#include "passes/cost/mesh_model.h"
#include "passes/partition/layout.h"

#include <deque>

namespace mlir::plait::partition {

/// To make a term of a sum out of a finished value, which is worth it only to save a collective.
constexpr double kUnreduceSeconds = MeshModel::kTick / 4;

struct Step {
  enum class Kind : uint8_t {
    /// Appends `axes` to dimension `to`, with no traffic unless tiles are uneven.
    Slice,
    ReduceScatter,
    AllReduce,
    /// Moves `axes` from the end of dimension `from` to the end of `to`.
    AllToAll,
    AllGather,
    /// To any layout with the same numbers of tiles.
    Permute,
    /// Keeps the value on the first device along `axes`, and gives zeros to the others.
    Unreduce,
  };

  Kind kind;
  Axes axes;
  int64_t from = -1, to = -1;
  Layout before, after;
  double seconds = 0;
};

struct Route {
  SmallVector<Step, 0> steps;
  /// After each step, from the router's table.
  SmallVector<const Layout *, 2> stops;
  double seconds = 0;
};

/// Remembers its routes, since a model's layers all ask for the same ones.
class Router {
public:
  explicit Router(const MeshModel &model) : model(model) {}

  /// The layouts are from `layouts`. The route leaves alone the axes that setManual() last named.
  const Route &find(RankedTensorType type, const Layout *from, const Layout *to);

  void setManual(const Axes &axes) { manual = layouts.intern({{}, {axes}}); }
  const Axes &manualAxes() const { return manual->dims[0]; }
  /// Equal for equal manual axes.
  const void *manualKey() const { return manual; }

  const MeshModel model;
  LayoutTable layouts;

private:
  const Layout *manual = layouts.whole(1);
  DenseMap<std::tuple<Type, const Layout *, const Layout *, const Layout *>, const Route *> known;
  std::deque<Route> routes;
};

} // namespace mlir::plait::partition

#endif
