#include "plait/device_array.h"

#include "runtime/cluster/redistribution.h"
#include "runtime/errors.h"
#include "runtime/memory/sharded_storage.h"
#include "runtime/memory/tiling.h"
#include "runtime/status_macros.h"

#include <cstring>
#include <map>

namespace plait {

using namespace runtime;

namespace {

/// Kernels ask no more of an argument than that its elements be aligned.
bool isAligned(const Array &array) {
  return reinterpret_cast<uintptr_t>(array.data()) % byteSize(partType(array.type().dtype)) == 0;
}

/// Whether the tiles, without padding, follow each other in the whole array.
bool tilesAreConsecutive(const ArrayType &type, const Placement &placement) {
  int64_t tiles = tileCount(placement);
  return placement.termOfDevice.empty() &&
         (tiles == 1 || !Ranks::holding(placement).spread(std::ssize(placement.tileOfDevice))) &&
         (tiles == 1 || (placement.tileCounts[0] == tiles && type.shape[0] % tiles == 0));
}

} // namespace

absl::StatusOr<DeviceArray> DeviceArray::fromHost(const ArrayView &view, Placement wanted) {
  PLAIT_ASSIGN_OR_RETURN(Strides strides, stridesOf(view));
  PLAIT_ASSIGN_OR_RETURN(auto storage, ShardedStorage::describe(view.type, std::move(wanted)));
  PLAIT_RETURN_IF_ERROR(storage->allocateForInput());
  const Placement &placement = storage->port->placement;
  ArrayType padded = shardType(view.type, placement);

  // As a sum, the array is the first term of each tile, and the others are zero.
  std::map<int64_t, int64_t> firstTerms;
  for (size_t device = 0; device < placement.termOfDevice.size(); ++device) {
    int64_t term = placement.termOfDevice[device];
    int64_t &first = firstTerms.emplace(placement.tileOfDevice[device], term).first->second;
    first = std::min(first, term);
  }
  std::vector<bool> isFilled(tileCount(placement));
  for (int64_t device = storage->devices.first; device < storage->devices.end; ++device) {
    int64_t tile = placement.tileOfDevice[device];
    if (!storage->sharesReplicas && placement.termOfDevice[device] != firstTerms[tile]) {
      std::memset(storage->shard(device), 0, padded.byteSize());
    } else if (!isFilled[tile]) {
      isFilled[tile] = storage->sharesReplicas;
      TileBox box = locateTile(view.type, strides, placement, tile);
      BoxCopy(box.type, strides, rowMajorStrides(padded))(
          static_cast<const std::byte *>(view.data) + box.byteOffset, storage->shard(device));
    }
  }
  return DeviceArray(std::move(storage));
}

absl::StatusOr<DeviceArray> DeviceArray::fromHost(const Array &array, Placement placement) {
  PLAIT_ASSIGN_OR_RETURN(auto storage, ShardedStorage::describe(array.type(), placement));
  if (!array.data() || !isAligned(array) || !tilesAreConsecutive(array.type(), placement))
    return fromHost(ArrayView{array.type(), array.data()}, std::move(placement));
  storage->borrowed = array.sharedData();
  storage->base = const_cast<std::byte *>(array.data());
  storage->stride = array.type().byteSize() / tileCount(placement);
  return DeviceArray(std::move(storage));
}

absl::StatusOr<DeviceArray> DeviceArray::fromShards(const ArrayType &type, Placement placement,
                                                    std::vector<Array> shards) {
  PLAIT_ASSIGN_OR_RETURN(auto storage, ShardedStorage::describe(type, std::move(placement)));
  const Placement &kept = storage->port->placement;
  ArrayType wanted = shardType(type, kept);
  auto fits = [&](const Array &shard) { return shard.type() == wanted && isAligned(shard); };
  DeviceRange own = storage->devices;
  if (shards.size() == kept.tileOfDevice.size())
    shards = {shards.begin() + own.first, shards.begin() + own.end};
  if (std::ssize(shards) != own.size() || !std::ranges::all_of(shards, fits))
    return invalid("an array of type ", type.toString(), " needs ", own.size(),
                   " aligned shards of type ", wanted.toString());
  auto list = std::make_shared<std::vector<Array>>(std::move(shards));
  storage->apart = list->data();
  storage->borrowed = std::move(list);
  return DeviceArray(std::move(storage));
}

const ArrayType &DeviceArray::type() const { return storage().port->type; }
const Placement &DeviceArray::placement() const { return storage().port->placement; }
const Event &DeviceArray::ready() const { return storage().ready; }

bool DeviceArray::isSoleOwner() const {
  return sharedStorage.use_count() == 1 && !storage().borrowed;
}

absl::StatusOr<Array> DeviceArray::toHost() const {
  PLAIT_RETURN_IF_ERROR(ready().wait());
  int64_t tiles = tileCount(placement());
  bool inOrder = !storage().apart && tilesAreConsecutive(type(), placement()) &&
                 (tiles == 1 || storage().stride * tiles == type().byteSize());
  for (int64_t tile = 0; inOrder && !storage().sharesReplicas && tile < tiles; ++tile)
    inOrder = placement().tileOfDevice[tile] == tile;
  if (inOrder)
    return Array::share(type(), {sharedStorage, storage().base});
  PLAIT_ASSIGN_OR_RETURN(
      auto whole, redistribute(storage(), Placement::replicated(std::ssize(type().shape), 1)));
  return Array::share(type(), {whole, whole->base});
}

absl::StatusOr<Array> DeviceArray::shard(int64_t device) const {
  if (device < 0 || device >= std::ssize(placement().tileOfDevice))
    return invalid("an array on ", placement().tileOfDevice.size(), " devices has no shard ",
                   device);
  if (!storage().devices.contains(device))
    return invalid("the shard of device ", device, " is on another rank: this one holds devices ",
                   storage().devices.first, " to ", storage().devices.end - 1);
  PLAIT_RETURN_IF_ERROR(ready().wait());
  return Array::share(shardType(type(), placement()), {sharedStorage, storage().shard(device)});
}

absl::StatusOr<DeviceArray> DeviceArray::reshard(const Placement &wanted) const {
  if (wanted == placement())
    return *this;
  // These cases may need no copy at all, or have no shorter way.
  if (!wanted.termOfDevice.empty() || tilesAreConsecutive(type(), placement())) {
    PLAIT_ASSIGN_OR_RETURN(Array whole, toHost());
    return fromHost(whole, wanted);
  }
  PLAIT_RETURN_IF_ERROR(ready().wait());
  PLAIT_ASSIGN_OR_RETURN(auto moved, redistribute(storage(), wanted));
  return DeviceArray(std::move(moved));
}

} // namespace plait
