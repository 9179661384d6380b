#include "runtime/memory/sharded_storage.h"

#include "runtime/memory/tiling.h"
#include "runtime/status_macros.h"

#include <algorithm>
#include <cstring>
#include <map>

namespace plait::runtime {

absl::StatusOr<std::shared_ptr<ShardedStorage>> ShardedStorage::describe(const ArrayType &type,
                                                                         Placement placement) {
  PLAIT_RETURN_IF_ERROR(checkPlacement(type, placement));
  const Ranks &ranks = Ranks::holding(placement);
  int64_t count = std::ssize(placement.tileOfDevice);
  PLAIT_RETURN_IF_ERROR(ranks.checkSpread(count));
  auto storage = std::make_shared<ShardedStorage>();
  storage->devices = ranks.ownDevices(count);
  storage->sharesReplicas = placement.termOfDevice.empty();
  if (storage->sharesReplicas && ranks.spread(count)) {
    std::map<int64_t, int64_t> slotOfTile;
    for (int64_t device = storage->devices.first; device < storage->devices.end; ++device)
      storage->slots.push_back(
          slotOfTile.emplace(placement.tileOfDevice[device], slotOfTile.size()).first->second);
  }
  storage->port = std::make_shared<Port>(Port{type, std::move(placement)});
  return storage;
}

absl::Status ShardedStorage::allocateShards(int64_t shardBytes, int64_t count) {
  PLAIT_ASSIGN_OR_RETURN(block, allocate(alignedBytes(shardBytes, count)));
  base = block.get();
  stride = alignedBytes(shardBytes);
  return absl::OkStatus();
}

absl::Status ShardedStorage::allocateForInput() {
  const auto &[type, placement] = std::tie(port->type, port->placement);
  ArrayType padded = shardType(type, placement);
  int64_t count = !sharesReplicas ? devices.size()
                  : slots.empty() ? tileCount(placement)
                                  : std::ranges::max(slots) + 1;
  PLAIT_RETURN_IF_ERROR(allocateShards(padded.byteSize(), count));
  // Leftover bytes could be subnormal numbers, which slow arithmetic down.
  if (padded.elementCount() * tileCount(placement) != type.elementCount() && !poisonsMemory()) {
    Strides strides = rowMajorStrides(type);
    for (int64_t device = devices.first; device < devices.end; ++device)
      if (locateTile(type, strides, placement, placement.tileOfDevice[device]).type != padded)
        std::memset(shard(device), 0, padded.byteSize());
  }
  return absl::OkStatus();
}

} // namespace plait::runtime
