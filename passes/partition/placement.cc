#include "passes/partition/placement.h"

namespace mlir::plait::partition {

using namespace sharding;

Choice Choice::of(const Placement &placement, LayoutTable &layouts) {
  auto intern = [&](const Layout &layout) { return layouts.intern(layout); };
  return {llvm::map_to_vector<2>(placement.operands, intern),
          llvm::map_to_vector<2>(placement.results, intern)};
}

FactorMap factorsOf(Operation *op) {
  auto factored = dyn_cast<HasFactors>(op);
  return factored ? factored.getFactors() : FactorMap(op);
}

FactorAxes project(const FactorMap &map, const FactorMap::Tensor &tensor, const Layout &layout) {
  FactorAxes axes(map.factors.size());
  for (auto [dim, split] : llvm::zip_equal(tensor, layout.dims))
    projectOnFactors(map, dim, split, axes);
  return axes;
}

void legalize(const FactorMap &map, FactorAxes &axes) {
  for (bool changed = true; changed;) {
    changed = false;
    for (const FactorMap::Tensor &tensor :
         llvm::concat<const FactorMap::Tensor>(map.operands, map.results))
      for (const FactorMap::Dim &dim : tensor) {
        bool majorIsFull = true;
        for (size_t i = 1; i < dim.size(); ++i) {
          majorIsFull &= sizeOf(axes[dim[i - 1]]) == map.factors[dim[i - 1]].size;
          Axes legal = takeMajor(axes[dim[i]], majorIsFull ? map.factors[dim[i]].size : 1);
          changed |= legal != axes[dim[i]];
          axes[dim[i]] = legal;
        }
      }
  }
}

Placement place(const FactorMap &map, MeshAttr mesh, const FactorAxes &axes) {
  auto layoutOf = [&](const FactorMap::Tensor &tensor) {
    Layout layout{mesh};
    for (const FactorMap::Dim &dim : tensor)
      layout.dims.push_back(collectFromFactors(map, dim, axes));
    return layout;
  };
  return {mesh, llvm::map_to_vector<2>(map.operands, layoutOf),
          llvm::map_to_vector<2>(map.results, layoutOf)};
}

std::optional<Placement> placeToProduce(Operation *op, const Layout &layout) {
  FactorMap map = factorsOf(op);
  FactorAxes axes = project(map, map.results[0], layout);
  legalize(map, axes);
  for (auto [factor, split] : llvm::zip_equal(map.factors, axes))
    if (!split.empty() && factor.kind != FactorKind::Parallel)
      return std::nullopt;
  // Uneven tiles of a factor are not the tiles of a dimension that has other factors too.
  for (const FactorMap::Tensor &tensor : llvm::concat<FactorMap::Tensor>(map.operands, map.results))
    for (const FactorMap::Dim &dim : tensor)
      if (dim.size() > 1 && map.factors[dim[0]].size % sizeOf(axes[dim[0]]) != 0)
        return std::nullopt;
  Placement placement = place(map, layout.mesh, axes);
  return placement.results[0] == layout ? std::optional(placement) : std::nullopt;
}

} // namespace mlir::plait::partition
