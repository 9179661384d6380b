#include "passes/interpret/shards.h"

#include "passes/interpret/boxes.h"
#include "passes/interpret/families.h"

#include <cmath>

namespace mlir::plait::reference {
namespace {

using sharding::Axis;
using sharding::MeshAttr;
using sharding::SpecAttr;

int64_t positionOf(MeshAttr mesh, int64_t device) {
  ArrayRef<int64_t> ids = mesh.getDeviceIds();
  return ids.empty() ? device : llvm::find(ids, device) - ids.begin();
}

/// `position`, moved along `axes` to the row-major `coordinate`.
int64_t moveTo(MeshAttr mesh, int64_t position, ArrayRef<Axis> axes, int64_t coordinate) {
  for (Axis axis : llvm::reverse(axes)) {
    position +=
        (coordinate % axis.size - mesh.getCoordinate(position, axis)) * mesh.getStride(axis);
    coordinate /= axis.size;
  }
  return position;
}

/// The part of a tile that is not padding.
struct Tile {
  Tile(RankedTensorType whole, SpecAttr spec, int64_t position) {
    ArrayRef<int64_t> shard = spec.getShardType(whole).getShape();
    for (auto [dim, size, step] : llvm::zip_equal(spec.getDims(), whole.getShape(), shard)) {
      starts.push_back(std::min(size, step * spec.getMesh().getCoordinate(position, dim.axes)));
      sizes.push_back(std::min(step, size - starts.back()));
    }
  }
  Dims starts, sizes;
};

} // namespace

Literal cutShard(const Literal &whole, SpecAttr spec, int64_t device) {
  const Encoding &encoding = whole.getEncoding();
  RankedTensorType type = spec.getShardType(whole.getType());
  int64_t position = positionOf(spec.getMesh(), device);
  if (!isIdempotent(combinerOf(spec)) &&
      spec.getMesh().getCoordinate(position, spec.getUnreduced()) != 0)
    return combinerOf(spec) == BinaryKind::Mul ? Literal::filled(type, encoding.fromDouble(1))
                                               : Literal(type);
  Bits poison = encoding.isFloat() ? encoding.fromDouble(NAN) : encoding.wrap(0x5555555555555555);
  Literal shard = Literal::filled(type, poison);
  Tile tile(whole.getType(), spec, position);
  copyBox(tile.sizes, whole, Layout::of(whole.getShape(), tile.starts), shard,
          Layout::of(shard.getShape()));
  return shard;
}

Literal joinShards(Type whole, SpecAttr spec, int64_t device,
                   function_ref<Literal(int64_t)> shardOf) {
  MeshAttr mesh = spec.getMesh();
  Literal result(whole);
  forEachIndex(spec.getTileCounts(), [&](ArrayRef<int64_t> coordinates, int64_t) {
    int64_t position = positionOf(mesh, device);
    for (auto [dim, coordinate] : llvm::zip_equal(spec.getDims(), coordinates))
      position = moveTo(mesh, position, dim.axes, coordinate);
    Literals terms;
    for (int64_t term : llvm::seq(sharding::sizeOf(spec.getUnreduced()))) {
      int64_t holder = moveTo(mesh, position, spec.getUnreduced(), term);
      terms.push_back(shardOf(mesh.getDeviceCount() == 1 ? device : mesh.getDeviceAt(holder)));
    }
    Literal shard = combine(combinerOf(spec), terms);
    Tile tile(result.getType(), spec, position);
    copyBox(tile.sizes, shard, Layout::of(shard.getShape()), result,
            Layout::of(result.getShape(), tile.starts));
  });
  return result;
}

} // namespace mlir::plait::reference
