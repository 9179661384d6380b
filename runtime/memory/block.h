// Pooled memory. A freed block is kept, so a repeated run neither allocates nor faults pages in.
#ifndef PLAIT_RUNTIME_MEMORY_BLOCK_H
#define PLAIT_RUNTIME_MEMORY_BLOCK_H

#include "plait/abi.h"

#include <absl/status/statusor.h>

#include <cstddef>
#include <limits>
#include <memory>

namespace plait::runtime {

/// Blocks of this size and more lie on huge pages, where the system allows.
constexpr int64_t kHugeBlockBytes = 1 << 20;

struct ReturnToPool {
  int sizeClass = 0;
  void operator()(std::byte *memory) const;
};

/// Memory that starts at a multiple of PLAIT_BUFFER_ALIGNMENT, with undefined contents.
using Block = std::unique_ptr<std::byte, ReturnToPool>;

/// Fails with ResourceExhausted rather than let the live blocks outgrow the machine's memory.
absl::StatusOr<Block> allocate(int64_t bytes);

bool poisonsMemory();
/// For tests: fills fresh memory and the padding of shards with 0xff bytes, which read as NaN.
/// PLAIT_POISON_MEMORY=1 turns this on from the start.
void setPoisonMemory(bool poison);

/// The bytes that `count` aligned buffers of `bytes` each take. It saturates.
inline int64_t alignedBytes(int64_t bytes, int64_t count = 1) {
  int64_t total = 0;
  if (__builtin_add_overflow(bytes, -bytes & (PLAIT_BUFFER_ALIGNMENT - 1), &total) ||
      __builtin_mul_overflow(total, count, &total))
    return std::numeric_limits<int64_t>::max();
  return total;
}

/// As in "1.5 GiB".
std::string describeBytes(double bytes);

} // namespace plait::runtime

#endif
