// One way to run an op on a mesh: the layouts that follow from a split of its factors.
#ifndef PLAIT_PASSES_PARTITION_PLACEMENT_H
#define PLAIT_PASSES_PARTITION_PLACEMENT_H

#include "dialects/sharding/projection.h"
#include "passes/partition/layout.h"

namespace mlir::plait::partition {

using sharding::FactorAxes;
using sharding::FactorKind;
using sharding::FactorMap;

struct Placement {
  MeshAttr mesh;
  SmallVector<Layout, 2> operands, results;
};

/// A placement as the planner keeps it, with layouts from its table.
struct Choice {
  SmallVector<const Layout *, 2> operands, results;
  /// A dimension of an operand that is gathered because the op cannot be split along it.
  std::optional<std::pair<unsigned, int64_t>> fallback;
  /// The time of the op's own collectives, and one device's share of a product.
  double seconds = 0, multiplyAdds = 0;

  static Choice of(const Placement &placement, LayoutTable &layouts);
};

/// An op that states no factors needs everything whole.
FactorMap factorsOf(Operation *op);

FactorAxes project(const FactorMap &map, const FactorMap::Tensor &tensor, const Layout &layout);

/// Takes back the axes that some dimension with several factors cannot express.
void legalize(const FactorMap &map, FactorAxes &axes);

/// `axes` must be legal.
Placement place(const FactorMap &map, MeshAttr mesh, const FactorAxes &axes);

/// The placement that gives an op's only result exactly `layout` with no traffic, if there is one.
std::optional<Placement> placeToProduce(Operation *op, const Layout &layout);

} // namespace mlir::plait::partition

#endif
