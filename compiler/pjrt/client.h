// A client, its devices and their memories.
#ifndef PLAIT_COMPILER_PJRT_CLIENT_H
#define PLAIT_COMPILER_PJRT_CLIENT_H

#include "compiler/pjrt/abi.h"

#include <atomic>
#include <deque>
#include <map>
#include <memory>
#include <mutex>
#include <stop_token>
#include <string>
#include <vector>

namespace plait::pjrt {

/// Each device has a memory of each kind, and the first is its default. All are the host's memory;
/// the others exist so that programs which offload to them run.
constexpr std::string_view kMemoryKinds[] = {"device", "pinned_host", "unpinned_host"};

struct Memory {
  const abi::MemoryMethods *methods;
  Device *device;
  int kind;
  std::string name;
  /// What the caller has attached.
  std::mutex mutex;
  std::map<const void *, std::shared_ptr<void>> userData;
};

/// The bytes of one device's buffers.
struct MemoryUse {
  std::atomic<int64_t> bytes = 0, peakBytes = 0, allocations = 0;
};

/// It is its own description too.
struct Device {
  int id, process, localId;
  bool isAddressable;
  std::string name;
  std::vector<Memory *> memories;
  std::shared_ptr<MemoryUse> use = std::make_shared<MemoryUse>();
};

/// The runs of a client that have been queued and have not ended.
struct Backlog {
  std::atomic<int64_t> runs = 0;
  std::stop_source closing;
};

struct Client {
  static constexpr int64_t kMaxDevices = 1 << 16;

  /// This is process number `process` of `processes`, each of which has `localCount` devices.
  Client(int localCount, int process, int processes);
  /// Cancels the backlog.
  ~Client();

  const int process, processes;
  /// Those of all processes, by their ids.
  std::vector<Device *> devices;
  /// Those of this process.
  std::vector<Device *> addressable;
  std::vector<Memory *> memories;
  std::shared_ptr<Backlog> backlog = std::make_shared<Backlog>();

private:
  std::deque<Device> ownDevices;
  std::deque<Memory> ownMemories;
};

} // namespace plait::pjrt

#endif
