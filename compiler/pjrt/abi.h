// The layout of PJRT's C interface, version 0.113, as far as Plait uses it.
//
// Each function takes one struct, which starts with its own size. Later versions only append, so a
// struct here ends with the last field that Plait needs. Structs of one layout share a template.
#ifndef PLAIT_COMPILER_PJRT_ABI_H
#define PLAIT_COMPILER_PJRT_ABI_H

#include <cstddef>
#include <cstdint>
#include <span>
#include <string_view>

namespace plait::pjrt {

// The objects that the caller holds pointers to.
struct Buffer;
struct Client;
struct Device;
struct Error;
struct EventHandle;
struct LoadedProgram;
struct Memory;
struct MemoryLayout;
struct ProgramHandle;

namespace abi {

constexpr int kMajorVersion = 0, kMinorVersion = 113;

/// The functions of the table, in its order, without their prefix PJRT_.
constexpr std::string_view kFunctions[] = {
    // clang-format off
    "Error_Destroy", "Error_Message", "Error_GetCode", "Plugin_Initialize", "Plugin_Attributes",
    "Event_Destroy", "Event_IsReady", "Event_Error", "Event_Await", "Event_OnReady",
    "Client_Create", "Client_Destroy", "Client_PlatformName", "Client_ProcessIndex",
    "Client_PlatformVersion", "Client_Devices", "Client_AddressableDevices", "Client_LookupDevice",
    "Client_LookupAddressableDevice", "Client_AddressableMemories", "Client_Compile",
    "Client_DefaultDeviceAssignment", "Client_BufferFromHostBuffer", "DeviceDescription_Id",
    "DeviceDescription_ProcessIndex", "DeviceDescription_Attributes", "DeviceDescription_Kind",
    "DeviceDescription_DebugString", "DeviceDescription_ToString", "Device_GetDescription",
    "Device_IsAddressable", "Device_LocalHardwareId", "Device_AddressableMemories",
    "Device_DefaultMemory", "Device_MemoryStats", "Memory_Id", "Memory_Kind", "Memory_DebugString",
    "Memory_ToString", "Memory_AddressableByDevices", "Executable_Destroy", "Executable_Name",
    "Executable_NumReplicas", "Executable_NumPartitions", "Executable_NumOutputs",
    "Executable_SizeOfGeneratedCodeInBytes", "Executable_GetCostAnalysis",
    "Executable_OutputMemoryKinds", "Executable_OptimizedProgram", "Executable_Serialize",
    "LoadedExecutable_Destroy", "LoadedExecutable_GetExecutable",
    "LoadedExecutable_AddressableDevices", "LoadedExecutable_Delete", "LoadedExecutable_IsDeleted",
    "LoadedExecutable_Execute", "Executable_DeserializeAndLoad", "LoadedExecutable_Fingerprint",
    "Buffer_Destroy", "Buffer_ElementType", "Buffer_Dimensions", "Buffer_UnpaddedDimensions",
    "Buffer_DynamicDimensionIndices", "Buffer_GetMemoryLayout", "Buffer_OnDeviceSizeInBytes",
    "Buffer_Device", "Buffer_Memory", "Buffer_Delete", "Buffer_IsDeleted", "Buffer_CopyToDevice",
    "Buffer_ToHostBuffer", "Buffer_IsOnCpu", "Buffer_ReadyEvent", "Buffer_UnsafePointer",
    "Buffer_IncreaseExternalReferenceCount", "Buffer_DecreaseExternalReferenceCount",
    "Buffer_OpaqueDeviceMemoryDataPointer", "CopyToDeviceStream_Destroy",
    "CopyToDeviceStream_AddChunk", "CopyToDeviceStream_TotalBytes",
    "CopyToDeviceStream_GranuleSize", "CopyToDeviceStream_CurrentBytes",
    "TopologyDescription_Create", "TopologyDescription_Destroy", "TopologyDescription_PlatformName",
    "TopologyDescription_PlatformVersion", "TopologyDescription_GetDeviceDescriptions",
    "TopologyDescription_Serialize", "TopologyDescription_Attributes", "Compile",
    "Executable_OutputElementTypes", "Executable_OutputDimensions", "Buffer_CopyToMemory",
    "Client_CreateViewOfDeviceBuffer", "Executable_Fingerprint", "Client_TopologyDescription",
    "Executable_GetCompiledMemoryStats", "Memory_Kind_Id", "ExecuteContext_Create",
    "ExecuteContext_Destroy", "Buffer_CopyRawToHost", "AsyncHostToDeviceTransferManager_Destroy",
    "AsyncHostToDeviceTransferManager_TransferData", "Client_CreateBuffersForAsyncHostToDevice",
    "AsyncHostToDeviceTransferManager_RetrieveBuffer", "AsyncHostToDeviceTransferManager_Device",
    "AsyncHostToDeviceTransferManager_BufferCount", "AsyncHostToDeviceTransferManager_BufferSize",
    "AsyncHostToDeviceTransferManager_SetBufferError",
    "AsyncHostToDeviceTransferManager_AddMetadata", "Client_DmaMap", "Client_DmaUnmap",
    "Client_CreateUninitializedBuffer", "Client_UpdateGlobalProcessInfo",
    "TopologyDescription_Deserialize", "Client_CreateAliasBuffer", "Client_FulfillAliasBuffer",
    "LoadedExecutable_GetDeviceAssignment", "Client_CreateErrorBuffer",
    "AsyncHostToDeviceTransferManager_TransferLiteral", "Buffer_CopyRawToHostFuture",
    "Device_PoisonExecution", "Device_CreateAsyncTrackingEvent", "AsyncTrackingEvent_Destroy",
    "Executable_GetCompileOptions", "Buffer_DonateWithControlDependency", "Event_Create",
    "Event_Set", "Device_GetAttributes", "Client_Load",
    "LoadedExecutable_AddressableDeviceLogicalIds", "Buffer_Bitcast", "Error_ForEachPayload",
    "TopologyDescription_Fingerprint", "Executable_ParameterMemoryKinds", "Device_ClearMemoryStats",
    "TopologyDescription_MakeCanonicalShapeForMemorySpace",
    "TopologyDescription_GetMemorySpaceKindIds",
    // The rest belong to the table's extensions.
    "Shardings_ParameterShardings", "Shardings_OutputShardings",
    "Layouts_MemoryLayout_Destroy", "Layouts_MemoryLayout_Serialize",
    "Layouts_PJRT_Client_GetDefaultLayout", "Layouts_PJRT_Buffer_MemoryLayout",
    "Layouts_PJRT_Topology_GetDefaultLayout", "Layouts_PJRT_Executable_GetOutputLayouts",
    "Layouts_PJRT_Executable_GetParameterLayouts"
    // clang-format on
};

/// Returns null, or an error that the caller then owns.
using Function = Error *(*)(void *arguments);

struct Header {
  size_t size;
  void *extensions;
};

template <int kType, size_t kCount>
struct Extension {
  size_t size = sizeof(Extension);
  int type = kType;
  void *next = nullptr;
  Function functions[kCount];
};
using ShardingsExtension = Extension<19, 2>;
using LayoutsExtension = Extension<4, 7>;

struct ProfilerExtension {
  size_t size = sizeof(ProfilerExtension);
  int type = 1;
  void *next = nullptr;
  const void *functions;
  int64_t context = 0;
};

struct Api {
  Header header;
  struct {
    Header header;
    int major, minor;
  } version;
  Function functions[std::size(kFunctions) - 2 - 7];
};

template <typename T>
struct List {
  const T *data;
  size_t size;

  void operator=(std::span<const T> items) { data = items.data(), size = items.size(); }
  std::span<const T> span() const { return {data, data ? size : 0}; }
};

struct Text {
  const char *data;
  size_t size;

  void operator=(std::string_view text) { data = text.data(), size = text.size(); }
  std::string_view view() const { return {data, data ? size : 0}; }
};

/// A list whose size comes first.
template <typename T>
struct CountedList {
  size_t size;
  const T *data;

  void operator=(std::span<const T> items) { data = items.data(), size = items.size(); }
};

struct Texts {
  size_t count;
  const char *const *data;
  const size_t *sizes;
};

/// Bytes that the caller releases with `release(owner)`.
struct OwnedBytes {
  Text bytes;
  void *owner;
  void (*release)(void *owner);
};

struct NamedValue {
  enum Type : int { kString, kInteger, kIntegers, kFloat, kBool };
  Header header;
  Text name;
  Type type;
  union {
    const char *string;
    int64_t integer;
    const int64_t *integers;
    float real;
    bool flag;
  };
  size_t count;
};

/// A call about `subject`, which must not be null.
template <typename Subject>
struct Call {
  Header header;
  Subject *subject;
};

/// The same, with an answer, or with the call's other fields.
template <typename Subject, typename Value>
struct Query {
  Header header;
  Subject *subject;
  Value value;
};

/// A call that has no subject, or whose subject may be null.
template <typename Value>
struct Plain {
  Header header;
  Value value;
};

template <typename Key, typename Answer>
struct Lookup {
  Key key;
  Answer answer;
};

struct DefaultLayout {
  int elementType;
  List<int64_t> dims;
  const MemoryLayout *layout;
};

/// An error starts with a pointer to one of these, and a memory with one to the next.
struct ErrorMethods {
  size_t size, instanceSize;
  void *extensions;
  void (*destroy)(Error *);
  void (*message)(const Error *, const char **data, size_t *size);
  int (*code)(const Error *);
  void (*forEachPayload)(const Error *, void *visitor, void *context);
};

struct MemoryMethods {
  Header header;
  size_t instanceSize;
  void *(*getUserData)(Memory *, const void *key);
  void (*setUserData)(Memory *, const void *key, void *data, void (*destroy)(void *));
};

struct OnReady {
  void (*callback)(Error *, void *context);
  void *context;
};

struct CreateClient {
  List<NamedValue> options;
  void *keyValueStore[4];
  Client *client;
};

struct DefaultAssignment {
  int replicas, partitions;
  size_t capacity;
  int *devices;
};

struct DeviceAttributes {
  List<NamedValue> attributes;
  void *owner;
  void (*release)(void *owner);
};

struct Statistic {
  int64_t value;
  bool isSet;
};

struct MemoryStatistics {
  int64_t bytesInUse;
  Statistic peakBytesInUse, allocations, largestAllocation, limit, unused[6];
};

struct Layout {
  enum Type : int { kTiled, kStrided };
  Header header, innerHeader;
  /// If tiled, the dimensions from the fastest to the slowest. Otherwise their strides in bytes.
  List<int64_t> dims;
  const int64_t *tileDims;
  List<size_t> tileRanks;
  Type type;
};

struct BufferFromHost {
  const void *data;
  int elementType;
  List<int64_t> dims, byteStrides;
  int semantics;
  Device *device;
  /// If not null, it replaces `device`.
  Memory *memory;
  const Layout *deviceLayout;
  EventHandle *doneWithData;
  Buffer *buffer;
};

struct UninitializedBuffer {
  List<int64_t> dims;
  int elementType;
  const Layout *layout;
  Device *device;
  Memory *memory;
  Buffer *buffer;
};

struct BufferToHost {
  const Layout *hostLayout;
  /// If null, the call only sets `capacity`.
  void *destination;
  size_t capacity;
  EventHandle *done;
};

struct RawToHost {
  void *destination;
  int64_t offset, size;
  EventHandle *done;
};

struct Source {
  Header header;
  char *code;
  size_t codeSize;
  Text format;
};

struct Compile {
  const Source *source;
  Text options;
  LoadedProgram *loaded;
};

struct Deserialize {
  Text bytes;
  LoadedProgram *loaded;
};

/// The same in later versions.
struct DeserializeWithOptions {
  Deserialize basic;
  Text options;
};

struct LogicalDevice {
  int replica, partition;
};

struct Dimensions {
  size_t count;
  const int64_t *joined;
  const size_t *ranks;
};

struct CompiledMemory {
  int64_t code, arguments, results, aliased, temporaries, onHost[5];
};

/// The same in later versions, of which a caller may know any number of fields.
struct CompiledMemoryWithTotals {
  CompiledMemory basic;
  int64_t totals[5];
};

struct ExecuteOptions {
  Header header;
  void *sendCallbacks, *receiveCallbacks;
  size_t sends, receives;
  int launch;
  List<int64_t> argumentsToKeep;
};

struct Execute {
  const ExecuteOptions *options;
  /// By device, and then by position.
  Buffer *const *const *arguments;
  size_t deviceCount, argumentCount;
  Buffer **const *results;
  /// Null, or room for an event for each device.
  EventHandle **done;
  /// If not null, the one device to run on.
  Device *device;
};

} // namespace abi
} // namespace plait::pjrt

#endif
