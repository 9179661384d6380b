#include "runtime/memory/block.h"

#include "plait/memory.h"
#include "runtime/environment.h"
#include "runtime/machine_limits.h"

#include <absl/strings/str_cat.h>
#include <absl/strings/str_format.h>
#include <pthread.h>
#include <sanitizer/asan_interface.h>
#include <sys/mman.h>

#include <array>
#include <atomic>
#include <bit>
#include <cstring>
#include <mutex>
#include <utility>

namespace plait::runtime {
namespace {

constexpr int64_t kHugePageBytes = 2 << 20;
/// The cache may grow to the peak of live memory, and to this in any case. A guess.
constexpr int64_t kLeastCacheBytes = 256 << 20;

// Sizes are rounded up to one of eight classes for each doubling.
constexpr int kClassCount = 8 * 64;

int64_t bytesOfClass(int sizeClass) { return int64_t{8 + sizeClass % 8} << (sizeClass / 8); }

int classOfBytes(int64_t bytes) {
  bytes = alignedBytes(std::max<int64_t>(bytes, 1));
  if (bytes >= kHugeBlockBytes)
    bytes = std::max(bytes, kHugePageBytes);
  int shift = int(std::bit_width(uint64_t(bytes))) - 4;
  return 8 * shift + int((bytes - 1) >> shift) + 1 - 8;
}

std::byte *takeFromSystem(int64_t bytes) {
  if (bytes < kHugePageBytes)
    return static_cast<std::byte *>(std::aligned_alloc(PLAIT_BUFFER_ALIGNMENT, bytes));
  // Only an aligned range can lie on huge pages, so map more than needed and trim the ends.
  void *mapping = mmap(nullptr, bytes + kHugePageBytes, PROT_READ | PROT_WRITE,
                       MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
  if (mapping == MAP_FAILED)
    return nullptr;
  int64_t skipped = -reinterpret_cast<intptr_t>(mapping) & (kHugePageBytes - 1);
  std::byte *memory = static_cast<std::byte *>(mapping) + skipped;
  if (skipped)
    munmap(mapping, skipped);
  munmap(memory + bytes, kHugePageBytes - skipped);
  madvise(memory, bytes, MADV_HUGEPAGE);
  return memory;
}

void giveToSystem(void *memory, int64_t bytes) {
  ASAN_UNPOISON_MEMORY_REGION(memory, bytes);
  if (bytes < kHugePageBytes)
    std::free(memory);
  else
    munmap(memory, bytes);
}

class Pool {
public:
  /// Never destroyed, so that arrays in globals and work queued at exit stay valid.
  static Pool &instance() {
    static Pool *pool = new Pool;
    return *pool;
  }

  absl::StatusOr<Block> take(int64_t bytes) {
    std::lock_guard lock(mutex);
    if (bytes < 0 || bytes > totals.limitBytes - totals.liveBytes)
      return exhausted(bytes);
    int sizeClass = classOfBytes(bytes);
    int64_t size = bytesOfClass(sizeClass);
    std::byte *memory = popFree(sizeClass);
    if (!memory)
      memory = takeFresh(size);
    if (!memory)
      return exhausted(bytes);
    totals.liveBytes += size;
    totals.peakBytes = std::max(totals.peakBytes, totals.liveBytes);
    ASAN_POISON_MEMORY_REGION(memory, size);
    ASAN_UNPOISON_MEMORY_REGION(memory, bytes);
    return Block(memory, {sizeClass});
  }

  void give(std::byte *memory, int sizeClass) {
    std::lock_guard lock(mutex);
    int64_t size = bytesOfClass(sizeClass);
    if (totals.cachedBytes + size > std::max(totals.peakBytes, kLeastCacheBytes))
      emptyCache();
    totals.liveBytes -= size;
    totals.cachedBytes += size;
    ASAN_POISON_MEMORY_REGION(memory, size);
    ASAN_UNPOISON_MEMORY_REGION(memory, sizeof(FreeBlock));
    freeLists[sizeClass] = new (memory) FreeBlock{freeLists[sizeClass]};
  }

  void trim() {
    std::lock_guard lock(mutex);
    emptyCache();
  }

  MemoryStatistics statistics() {
    std::lock_guard lock(mutex);
    return totals;
  }

  std::atomic<bool> poison = Settings::read().poisonsMemory;

private:
  struct FreeBlock {
    FreeBlock *next;
  };

  Pool() {
    totals.limitBytes = usableMemoryBytes();
    auto unlock = [] { instance().mutex.unlock(); };
    pthread_atfork([] { instance().mutex.lock(); }, unlock, unlock);
  }

  std::byte *popFree(int sizeClass) {
    FreeBlock *block = freeLists[sizeClass];
    if (block) {
      freeLists[sizeClass] = block->next;
      totals.cachedBytes -= bytesOfClass(sizeClass);
    }
    return reinterpret_cast<std::byte *>(block);
  }

  std::byte *takeFresh(int64_t size) {
    ++totals.systemAllocations;
    // The system promises more than it has, so the cache must yield well before memory ends.
    if (totals.liveBytes + totals.cachedBytes + size > totals.limitBytes / 2)
      emptyCache();
    if (std::byte *memory = takeFromSystem(size))
      return memory;
    emptyCache();
    return takeFromSystem(size);
  }

  void emptyCache() {
    for (int sizeClass = 0; sizeClass < kClassCount; ++sizeClass)
      while (std::byte *memory = popFree(sizeClass))
        giveToSystem(memory, bytesOfClass(sizeClass));
  }

  absl::Status exhausted(int64_t bytes) const {
    return absl::ResourceExhaustedError(
        absl::StrCat("out of memory: cannot allocate ", describeBytes(double(bytes)), ", with ",
                     describeBytes(double(totals.liveBytes)), " in use of this machine's ",
                     describeBytes(double(totals.limitBytes))));
  }

  std::mutex mutex;
  std::array<FreeBlock *, kClassCount> freeLists = {};
  MemoryStatistics totals;
};

} // namespace

void ReturnToPool::operator()(std::byte *memory) const { Pool::instance().give(memory, sizeClass); }

absl::StatusOr<Block> allocate(int64_t bytes) {
  absl::StatusOr<Block> block = Pool::instance().take(bytes);
  if (block.ok() && poisonsMemory())
    std::memset(block->get(), 0xff, bytes);
  return block;
}

bool poisonsMemory() { return Pool::instance().poison.load(std::memory_order_relaxed); }

void setPoisonMemory(bool poison) { Pool::instance().poison = poison; }

std::string describeBytes(double bytes) {
  constexpr std::array kUnits = {"bytes", "KiB", "MiB", "GiB", "TiB", "PiB", "EiB"};
  size_t unit = 0;
  for (; bytes >= 1024 && unit + 1 < kUnits.size(); ++unit)
    bytes /= 1024;
  return absl::StrFormat("%.4g %s", bytes, kUnits[unit]);
}

} // namespace plait::runtime

namespace plait {

MemoryStatistics memoryStatistics() { return runtime::Pool::instance().statistics(); }
void releaseCachedMemory() { runtime::Pool::instance().trim(); }
} // namespace plait
