#include "compiler/pjrt/client.h"

#include "compiler/pjrt/interrupts.h"
#include "compiler/pjrt/table.h"
#include "plait/cluster.h"
#include "plait/environment.h"
#include "plait/memory.h"
#include "plait/mesh.h"
#include "runtime/execution/queue.h"
#include "runtime/linalg/lapack.h"
#include "runtime/routines/callback.h"

#include <numeric>

namespace plait::pjrt {
namespace {

using abi::List;
using abi::NamedValue;
using abi::Query;
using abi::Text;

constexpr abi::MemoryMethods kMemoryMethods = {
    {sizeof(abi::MemoryMethods)},
    sizeof(void *),
    [](Memory *memory, const void *key) {
      std::lock_guard lock(memory->mutex);
      auto found = memory->userData.find(key);
      return found == memory->userData.end() ? nullptr : found->second.get();
    },
    [](Memory *memory, const void *key, void *data, void (*destroy)(void *)) {
      catchAll([&] {
        std::shared_ptr<void> owned(data, destroy ? destroy : [](void *) {});
        std::lock_guard lock(memory->mutex);
        memory->userData[key].swap(owned);
        return absl::OkStatus();
      }).IgnoreError();
    }};

absl::Status createClient(abi::CreateClient &call) {
  PLAIT_RETURN_IF_ERROR(checkEnvironment());
  int64_t deviceCount = std::ssize(devices()), process = 0, processes = 1;
  for (const NamedValue &option : call.options.span()) {
    std::string name(option.name.view());
    if (name == "lapack" && option.type == NamedValue::kString) {
      runtime::linalg::preferLapack({option.string, option.count});
      continue;
    }
    if (name != "num_devices" && name != "callback_handler" && name != "interrupt_query" &&
        name != "num_nodes" && name != "node_id")
      return invalid("Plait has no client option '", name,
                     "'; its options are num_devices, callback_handler, interrupt_query and the "
                     "string lapack");
    if (option.type != NamedValue::kInteger)
      return invalid("the client option ", name, " must be an integer");
    if (name == "num_devices")
      deviceCount = option.integer;
    else if (name == "callback_handler")
      runtime::setCallbackHandler(reinterpret_cast<runtime::CallbackHandler>(option.integer));
    else if (name == "interrupt_query")
      watchInterrupts(reinterpret_cast<InterruptQuery>(option.integer));
    else
      (name == "num_nodes" ? processes : process) = option.integer;
  }
  // Without the framework's own distributed mode, each rank of a job keeps to its own devices.
  if (processes <= 1)
    std::tie(process, processes) = std::pair(0, 1);
  else if (process != processIndex() || processes != processCount())
    return absl::FailedPreconditionError(absl::StrCat(
        "the framework calls this process ", process, " of ", processes, ", but it is MPI rank ",
        processIndex(), " of ", processCount(),
        ". Plait's collectives go over MPI, so start the job "
        "with Open MPI's mpirun, and let jax.distributed.initialize() number the processes"));
  if (deviceCount < 1 || deviceCount > Client::kMaxDevices)
    return invalid("num_devices, or PLAIT_NUM_DEVICES, must be from 1 to ", Client::kMaxDevices,
                   ", not ", deviceCount);
  call.client = new Client(int(deviceCount), int(process), int(processes));
  return absl::OkStatus();
}

using DeviceLookup = Query<Client, abi::Lookup<int, Device *>>;

absl::Status findDevice(DeviceLookup &call, const std::vector<Device *> &devices) {
  if (call.value.key < 0 || call.value.key >= std::ssize(devices))
    return invalid("there is no device ", call.value.key, " among ", devices.size(),
                   "; set PLAIT_NUM_DEVICES for more");
  call.value.answer = devices[call.value.key];
  return absl::OkStatus();
}

absl::Status assignDevices(const Client &client, abi::DefaultAssignment &call) {
  int64_t count = int64_t{call.replicas} * call.partitions;
  if (call.replicas < 1 || call.partitions < 1 || count > std::ssize(client.devices))
    return invalid("cannot place ", call.replicas, " replicas of ", call.partitions,
                   " partitions on ", client.devices.size(),
                   " devices; set PLAIT_NUM_DEVICES for more");
  if (!call.devices || call.capacity < size_t(count))
    return invalid("the assignment needs room for ", count, " devices");
  std::iota(call.devices, call.devices + count, 0);
  return absl::OkStatus();
}

void addDeviceFunctions(Table &table) {
  table.add("DeviceDescription_Id", [](Query<Device, int> &q) { q.value = q.subject->id; });
  table.add("DeviceDescription_ProcessIndex",
            [](Query<Device, int> &q) { q.value = q.subject->process; });
  table.add("DeviceDescription_Attributes",
            [](Query<Device, abi::CountedList<NamedValue>> &q) { q.value = {0, nullptr}; });
  table.add("DeviceDescription_Kind", [](Query<Device, Text> &q) { q.value = "plait"; });
  table.add("DeviceDescription_DebugString",
            [](Query<Device, Text> &q) { q.value = q.subject->name; });
  table.add("DeviceDescription_ToString",
            [](Query<Device, Text> &q) { q.value = q.subject->name; });
  table.add("Device_GetDescription", [](Query<Device, Device *> &q) { q.value = q.subject; });
  table.add("Device_IsAddressable",
            [](Query<Device, bool> &q) { q.value = q.subject->isAddressable; });
  table.add("Device_LocalHardwareId", [](Query<Device, int> &q) {
    q.value = q.subject->isAddressable ? q.subject->localId : -1;
  });
  table.add("Device_AddressableMemories",
            [](Query<Device, List<Memory *>> &q) { q.value = q.subject->memories; });
  table.add("Device_DefaultMemory",
            [](Query<Device, Memory *> &q) { q.value = q.subject->memories[0]; });
  table.add("Device_GetAttributes", [](Query<Device, abi::DeviceAttributes> &q) {
    q.value = {{}, q.subject, [](void *) {}};
  });
  table.add("Device_MemoryStats", [](Query<Device, abi::MemoryStatistics> &q) {
    const MemoryUse &use = *q.subject->use;
    q.value = {.bytesInUse = use.bytes,
               .peakBytesInUse = {use.peakBytes, true},
               .allocations = {use.allocations, true},
               .limit = {memoryStatistics().limitBytes, true}};
    if (auto *newer = reinterpret_cast<abi::Statistic *>(&q + 1); holds(q.header, *newer))
      *newer = {};
  });
  table.add("Device_ClearMemoryStats", [](abi::Call<Device> &call) {
    call.subject->use->peakBytes = call.subject->use->bytes.load();
  });
}

void addMemoryFunctions(Table &table) {
  table.add("Memory_Id", [](Query<Memory, int> &q) {
    q.value = q.subject->device->id * int(std::size(kMemoryKinds)) + q.subject->kind;
  });
  table.add("Memory_Kind", [](Query<Memory, Text> &q) { q.value = kMemoryKinds[q.subject->kind]; });
  table.add("Memory_Kind_Id", [](Query<Memory, int> &q) { q.value = q.subject->kind; });
  table.add("Memory_DebugString", [](Query<Memory, Text> &q) { q.value = q.subject->name; });
  table.add("Memory_ToString", [](Query<Memory, Text> &q) { q.value = q.subject->name; });
  table.add("Memory_AddressableByDevices",
            [](Query<Memory, List<Device *>> &q) { q.value = std::span(&q.subject->device, 1); });
}

} // namespace

Client::Client(int localCount, int process, int processes)
    : process(process), processes(processes) {
  for (int id = 0; id < localCount * processes; ++id) {
    int owner = id / localCount;
    Device &device = ownDevices.emplace_back(
        id, owner, id % localCount, owner == process,
        absl::StrCat("PlaitDevice(id=", id,
                     processes > 1 ? absl::StrCat(", process_index=", owner) : "", ")"));
    devices.push_back(&device);
    for (int kind = 0; kind < std::ssize(kMemoryKinds); ++kind)
      device.memories.push_back(
          &ownMemories.emplace_back(&kMemoryMethods, &device, kind,
                                    absl::StrCat("PlaitMemory(device=", id,
                                                 ", kind=", std::string(kMemoryKinds[kind]), ")")));
    if (!device.isAddressable)
      continue;
    addressable.push_back(&device);
    memories.insert(memories.end(), device.memories.begin(), device.memories.end());
  }
}

Client::~Client() {
  backlog->closing.request_stop();
  runtime::lastTaskOf(backlog.get()).wait().IgnoreError();
}

void addClientFunctions(Table &table) {
  table.add("Client_Create",
            [](abi::Plain<abi::CreateClient> &call) { return createClient(call.value); });
  table.add("Client_Destroy", [](abi::Plain<Client *> &call) { delete call.value; });
  table.add("Client_PlatformName", [](Query<Client, Text> &q) { q.value = "plait"; });
  table.add("Client_PlatformVersion",
            [](Query<Client, Text> &q) { q.value = "Plait " PLAIT_VERSION; });
  table.add("Client_ProcessIndex", [](Query<Client, int> &q) { q.value = q.subject->process; });
  // MPI watches over the other processes.
  table.add("Client_UpdateGlobalProcessInfo", [](abi::Call<Client> &) {});
  table.add("Client_Devices",
            [](Query<Client, List<Device *>> &q) { q.value = q.subject->devices; });
  table.add("Client_AddressableDevices",
            [](Query<Client, List<Device *>> &q) { q.value = q.subject->addressable; });
  table.add("Client_AddressableMemories",
            [](Query<Client, List<Memory *>> &q) { q.value = q.subject->memories; });
  table.add("Client_LookupDevice",
            [](DeviceLookup &call) { return findDevice(call, call.subject->devices); });
  table.add("Client_LookupAddressableDevice",
            [](DeviceLookup &call) { return findDevice(call, call.subject->addressable); });
  table.add("Client_DefaultDeviceAssignment", [](Query<Client, abi::DefaultAssignment> &call) {
    return assignDevices(*call.subject, call.value);
  });
  addDeviceFunctions(table);
  addMemoryFunctions(table);
}

} // namespace plait::pjrt
