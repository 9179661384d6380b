// The memory behind a DeviceArray.
#ifndef PLAIT_RUNTIME_MEMORY_SHARDED_STORAGE_H
#define PLAIT_RUNTIME_MEMORY_SHARDED_STORAGE_H

#include "plait/array.h"
#include "plait/event.h"
#include "plait/plan.h"
#include "runtime/memory/block.h"
#include "runtime/ranks.h"

namespace plait::runtime {

/// The shards of this process's devices, at equal distances in one piece of memory.
struct ShardedStorage {
  /// Checks `placement`. The storage has no memory yet, and replicas will share theirs.
  static absl::StatusOr<std::shared_ptr<ShardedStorage>> describe(const ArrayType &type,
                                                                  Placement placement);

  /// The type and the placement. All results of one program's port share them.
  std::shared_ptr<const Port> port;
  DeviceRange devices;
  std::byte *base = nullptr;
  int64_t stride = 0;
  /// Whether there is a shard for each tile, rather than for each device.
  bool sharesReplicas = false;
  /// With shared replicas on some of the devices, the number of each one's shard. Otherwise empty.
  std::vector<int64_t> slots;
  /// One of these keeps `base` alive.
  Block block;
  std::shared_ptr<const void> borrowed;
  Event ready;
  /// Whether all ranks are known to have the same replicas. A Meeting guards it.
  mutable bool replicasAgree = false;
  /// If not null, the shard of each of `devices` lies apart, in this list, which `borrowed` keeps
  /// alive.
  const Array *apart = nullptr;

  /// From `base`, unless the shards lie apart.
  int64_t offsetOf(int64_t device) const {
    if (!sharesReplicas)
      return stride * (device - devices.first);
    return stride *
           (slots.empty() ? port->placement.tileOfDevice[device] : slots[device - devices.first]);
  }
  std::byte *shard(int64_t device) const {
    return apart ? const_cast<std::byte *>(apart[device - devices.first].data())
                 : base + offsetOf(device);
  }

  absl::Status allocateShards(int64_t shardBytes, int64_t count);
  /// Allocates what describe() has described, and clears the shards that have padding.
  absl::Status allocateForInput();
};

} // namespace plait::runtime

#endif
