// What one device holds of an array.
#ifndef PLAIT_COMPILER_PJRT_BUFFER_H
#define PLAIT_COMPILER_PJRT_BUFFER_H

#include "compiler/pjrt/client.h"
#include "compiler/pjrt/event.h"
#include "compiler/pjrt/value_type.h"
#include "plait/device_array.h"

namespace plait::pjrt {

/// An array that is or will be computed. The buffers of all its shards share it, so that the array
/// reaches the next run in one piece. Once they are all gone, a result may take its memory.
struct Contents {
  std::shared_ptr<Outcome> ready = Outcome::success();
  /// Set before `ready` is OK, except for a token.
  std::optional<DeviceArray> array;
};

struct Shard {
  std::shared_ptr<Contents> contents;
  int64_t index = 0;

  /// Waits for the elements.
  absl::StatusOr<Array> read() const;
};

/// Any thread may use it.
struct Buffer {
  Buffer(Memory &memory, std::shared_ptr<const ValueType> type, Shard shard);
  ~Buffer() { release(); }

  /// An error once the buffer is released.
  absl::StatusOr<Shard> shard() const;
  void release();
  bool isReleased() const;

  /// While it is pinned, its memory is neither freed nor written over.
  absl::Status pin();
  absl::Status unpin();

  const ValueType &type() const { return *sharedType; }
  int64_t byteSize() const { return type() ? type()->byteSize() : 0; }

  Memory &memory;
  const std::shared_ptr<const ValueType> sharedType;

private:
  std::shared_ptr<MemoryUse> use;
  mutable std::mutex mutex;
  Shard held;
  std::vector<Shard> pins;
};

} // namespace plait::pjrt

#endif
