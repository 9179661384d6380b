// How a tensor lies on the devices, in the canonical form that the partitioner computes with.
#ifndef PLAIT_PASSES_PARTITION_LAYOUT_H
#define PLAIT_PASSES_PARTITION_LAYOUT_H

#include "dialects/plait/ops.h"
#include "dialects/sharding/axes.h"

#include <unordered_set>

namespace mlir::plait::partition {

using sharding::Axes;
using sharding::Axis;
using sharding::MeshAttr;

/// One dimension of a tensor, cut into tiles. Tile t starts at t * tileSize(), and whatever lies
/// beyond `size` is padding, with undefined contents.
struct Strip {
  int64_t dim = 0, size = 0;
  Axes axes;

  int64_t tiles() const { return sharding::sizeOf(axes); }
  int64_t tileSize() const { return llvm::divideCeilSigned(size, tiles()); }
  bool isSplit() const { return !axes.empty(); }
  bool isPadded() const { return size % tiles() != 0; }
};

struct Layout {
  /// Means nothing, and may be null, if the layout is whole.
  MeshAttr mesh;
  SmallVector<Axes, 4> dims;
  /// Along these axes, in the mesh's order, devices hold terms that `combiner` has yet to combine.
  Axes partial;
  BinaryKind combiner = BinaryKind::Add;

  /// Whole for a null `spec`.
  static Layout of(sharding::SpecAttr spec, int64_t rank);
  /// `anyMesh` serves a whole layout.
  sharding::SpecAttr toSpec(MeshAttr anyMesh) const;

  /// Whether every device holds all of the tensor.
  bool isWhole() const;
  Axes usedAxes() const;
  Layout reduced() const { return {mesh, dims}; }
  Strip strip(ArrayRef<int64_t> shape, int64_t dim) const { return {dim, shape[dim], dims[dim]}; }
  RankedTensorType localType(Type whole) const;
  int64_t localCount(ArrayRef<int64_t> shape) const;
  std::string describe() const;

  bool operator==(const Layout &other) const;
  llvm::hash_code hash() const;
};

/// Keeps one copy of each layout, so that equal ones have one address.
class LayoutTable {
public:
  const Layout *intern(const Layout &layout);
  const Layout *whole(int64_t rank);

private:
  struct Hash {
    size_t operator()(const Layout &layout) const { return layout.hash(); }
  };
  std::unordered_set<Layout, Hash> layouts;
  std::array<const Layout *, kMaxRank + 2> wholes{};
};

} // namespace mlir::plait::partition

#endif
