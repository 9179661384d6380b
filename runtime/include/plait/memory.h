// Control of the pool that holds all arrays, arenas and scratch memory.
#ifndef PLAIT_MEMORY_H
#define PLAIT_MEMORY_H

#include <cstdint>

namespace plait {

struct MemoryStatistics {
  int64_t liveBytes = 0;         ///< In use now.
  int64_t peakBytes = 0;         ///< The most that was ever in use.
  int64_t cachedBytes = 0;       ///< Free, and kept for reuse.
  int64_t systemAllocations = 0; ///< How often the pool had to ask the system.
  int64_t limitBytes = 0;        ///< The machine's or the container's memory.
};

MemoryStatistics memoryStatistics();

/// Returns the cached memory to the system.
void releaseCachedMemory();

} // namespace plait

#endif
