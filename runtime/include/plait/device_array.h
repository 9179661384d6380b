// An array that is spread over devices.
#ifndef PLAIT_DEVICE_ARRAY_H
#define PLAIT_DEVICE_ARRAY_H

#include "plait/array.h"
#include "plait/event.h"
#include "plait/placement.h"

namespace plait {

namespace runtime {
struct ShardedStorage;
}

/// A shard for each device of a placement. It never changes, copies share their memory, and any
/// thread may use it. It is tied to no mesh: it suits them all, and outlives them.
class DeviceArray {
public:
  /// Copies `view`, which is free to change once this returns. Replicas share one copy.
  static absl::StatusOr<DeviceArray> fromHost(const ArrayView &view, Placement placement);
  /// The same, without a copy where the shards already lie in `array` as they must.
  static absl::StatusOr<DeviceArray> fromHost(const Array &array, Placement placement);
  /// Copies nothing: `shards` has each device's, padding included, with its elements aligned. Under
  /// mpirun, it need hold only those of this rank.
  static absl::StatusOr<DeviceArray> fromShards(const ArrayType &type, Placement placement,
                                                std::vector<Array> shards);

  explicit DeviceArray(std::shared_ptr<const runtime::ShardedStorage> storage)
      : sharedStorage(std::move(storage)) {}

  /// Of the whole array.
  const ArrayType &type() const;
  const Placement &placement() const;

  /// Happens when the elements have been computed. Only Executable::enqueue returns sooner.
  const Event &ready() const;

  /// Waits for the elements and joins the shards, adding up the terms of an unreduced sum.
  absl::StatusOr<Array> toHost() const;
  /// Waits for the elements, and returns one device's shard, padding included, without a copy.
  absl::StatusOr<Array> shard(int64_t device) const;
  /// The same values under another placement, which may have another number of devices.
  absl::StatusOr<DeviceArray> reshard(const Placement &placement) const;

  const runtime::ShardedStorage &storage() const { return *sharedStorage; }
  /// Whether no other array, on the host or on devices, refers to this one's memory.
  bool isSoleOwner() const;

private:
  std::shared_ptr<const runtime::ShardedStorage> sharedStorage;
};

} // namespace plait

#endif
