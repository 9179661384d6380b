#include "compiler/pjrt/buffer.h"

#include "compiler/pjrt/table.h"
#include "runtime/memory/box_copy.h"

#include <cstring>
#include <utility>

namespace plait::pjrt {
namespace {

using abi::List;
using abi::Query;

constexpr int64_t kMaxRank = 64;

/// The last `rank` of these are the row-major order of dimensions, from the fastest to the slowest.
constexpr auto kFallingDims = [] {
  std::array<int64_t, kMaxRank> dims{};
  for (int64_t i = 0; i < kMaxRank; ++i)
    dims[i] = kMaxRank - 1 - i;
  return dims;
}();

absl::StatusOr<ValueType> readType(int elementType, List<int64_t> dims) {
  if (elementType == kTokenType)
    return ValueType();
  std::optional<DType> dtype = dtypeOf(elementType);
  if (!dtype)
    return invalid("Plait has no element type with PJRT's number ", elementType,
                   "; convert the array first");
  if (dims.size > kMaxRank || dims.span().size() != dims.size)
    return invalid("an array needs a list of at most ", kMaxRank, " dimensions");
  return ValueType({*dtype, {dims.span().begin(), dims.span().end()}});
}

/// The strides of a dense array in `layout`, which may be null.
absl::StatusOr<runtime::Strides> stridesIn(const abi::Layout *layout, const ArrayType &type) {
  runtime::Strides strides = runtime::rowMajorStrides(type);
  if (!layout)
    return strides;
  std::span<const int64_t> dims = layout->dims.span();
  if (layout->type == abi::Layout::kStrided && std::ranges::equal(dims, strides))
    return strides;
  if (layout->type != abi::Layout::kTiled || layout->tileRanks.size != 0 ||
      !std::ranges::is_permutation(dims, std::span(kFallingDims).last(strides.size())))
    return invalid("a layout of ", type.toString(), " must be an order of its dimensions, untiled");
  for (int64_t stride = byteSize(type.dtype); int64_t dim : dims)
    strides[dim] = std::exchange(stride, stride * type.shape[dim]);
  return strides;
}

absl::StatusOr<Buffer *> createBuffer(Device *device, Memory *memory, const ValueType &type,
                                      const abi::Layout *layout, const void *data, Shape strides) {
  if (!memory && !device)
    return invalid("a buffer needs a device or a memory");
  auto contents = std::make_shared<Contents>();
  if (type) {
    PLAIT_ASSIGN_OR_RETURN(
        contents->array, DeviceArray::fromHost(ArrayView{*type, data, std::move(strides)},
                                               Placement::replicated(std::ssize(type->shape), 1)));
    PLAIT_ASSIGN_OR_RETURN(runtime::Strides wanted, stridesIn(layout, *type));
    if (wanted != runtime::rowMajorStrides(*type))
      return absl::UnimplementedError("Plait's buffers are row-major; ask for no other layout");
  }
  return new Buffer(memory ? *memory : *device->memories[0], std::make_shared<ValueType>(type),
                    {std::move(contents)});
}

/// It always copies, so the caller may change its array at once, whatever it has promised.
absl::Status fromHost(abi::BufferFromHost &call) {
  PLAIT_ASSIGN_OR_RETURN(ValueType type, readType(call.elementType, call.dims));
  std::span<const int64_t> strides = call.byteStrides.span();
  PLAIT_ASSIGN_OR_RETURN(call.buffer,
                         createBuffer(call.device, call.memory, type, call.deviceLayout, call.data,
                                      {strides.begin(), strides.end()}));
  call.doneWithData = new EventHandle;
  return absl::OkStatus();
}

absl::Status createZeros(abi::UninitializedBuffer &call) {
  PLAIT_ASSIGN_OR_RETURN(ValueType type, readType(call.elementType, call.dims));
  constexpr double kZero[2] = {};
  PLAIT_ASSIGN_OR_RETURN(call.buffer, createBuffer(call.device, call.memory, type, call.layout,
                                                   kZero, Shape(dimensionsOf(type).size())));
  return absl::OkStatus();
}

/// Has `copy` read the buffer's elements once they are computed, and returns the event of that.
absl::StatusOr<EventHandle *> whenReady(const Buffer &buffer,
                                        std::function<void(const std::byte *)> copy) {
  PLAIT_ASSIGN_OR_RETURN(Shard shard, buffer.shard());
  if (buffer.byteSize() == 0)
    return new EventHandle{shard.contents->ready};
  auto done = std::make_shared<Outcome>();
  shard.contents->ready->listen([shard, done, copy = std::move(copy)](const absl::Status &) {
    done->settle(catchAll([&] {
      PLAIT_ASSIGN_OR_RETURN(Array array, shard.read());
      copy(array.data());
      return absl::OkStatus();
    }));
  });
  return new EventHandle{done};
}

absl::Status toHost(const Buffer &buffer, abi::BufferToHost &call) {
  auto bytes = size_t(buffer.byteSize());
  if (!call.destination && (bytes > 0 || call.capacity > 0)) {
    call.capacity = bytes;
    call.done = nullptr;
    return absl::OkStatus();
  }
  if (call.capacity < bytes)
    return invalid("a buffer of type ", describe(buffer.type()), " takes ", bytes,
                   " bytes, but the destination has ", call.capacity);
  ArrayType type = buffer.type().value_or(ArrayType());
  PLAIT_ASSIGN_OR_RETURN(runtime::Strides strides,
                         stridesIn(bytes ? call.hostLayout : nullptr, type));
  runtime::BoxCopy copy(type, runtime::rowMajorStrides(type), strides);
  PLAIT_ASSIGN_OR_RETURN(call.done, whenReady(buffer, [copy, to = call.destination](auto *from) {
                           copy(from, static_cast<std::byte *>(to));
                         }));
  return absl::OkStatus();
}

absl::Status rawToHost(const Buffer &buffer, abi::RawToHost &call) {
  if (call.offset < 0 || call.size < 0 || call.size > buffer.byteSize() - call.offset ||
      (call.size > 0 && !call.destination))
    return invalid("cannot copy ", call.size, " bytes from offset ", call.offset,
                   " of a buffer of ", buffer.byteSize());
  PLAIT_ASSIGN_OR_RETURN(call.done, whenReady(buffer, [call](const std::byte *from) {
                           std::copy_n(from + call.offset, call.size,
                                       static_cast<std::byte *>(call.destination));
                         }));
  return absl::OkStatus();
}

/// Arrays never change, and all memories are one, so a copy shares its elements.
absl::Status copyTo(const Buffer &buffer, Memory *memory, Buffer *&copy) {
  if (!memory)
    return invalid("a copy needs a device or a memory");
  PLAIT_ASSIGN_OR_RETURN(Shard shard, buffer.shard());
  copy = new Buffer(*memory, buffer.sharedType, std::move(shard));
  return absl::OkStatus();
}

using AddressQuery = Query<Buffer, const void *>;

absl::Status findAddress(AddressQuery &q) {
  if (!q.subject->type())
    return invalid("a token has no address");
  PLAIT_ASSIGN_OR_RETURN(Shard shard, q.subject->shard());
  PLAIT_ASSIGN_OR_RETURN(Array array, shard.read());
  q.value = array.data();
  return absl::OkStatus();
}

void addQueries(Table &table) {
  table.add("Buffer_ElementType",
            [](Query<Buffer, int> &q) { q.value = elementTypeOf(q.subject->type()); });
  table.add("Buffer_Dimensions",
            [](Query<Buffer, List<int64_t>> &q) { q.value = dimensionsOf(q.subject->type()); });
  table.add("Buffer_UnpaddedDimensions",
            [](Query<Buffer, List<int64_t>> &q) { q.value = dimensionsOf(q.subject->type()); });
  table.add("Buffer_DynamicDimensionIndices",
            [](Query<Buffer, List<size_t>> &q) { q.value = {nullptr, 0}; });
  table.add("Buffer_GetMemoryLayout", [](Query<Buffer, abi::Layout> &q) {
    q.value = {{sizeof(abi::Layout)}, {offsetof(abi::Layout, type) - sizeof(abi::Header)}};
    q.value.dims = std::span(kFallingDims).last(dimensionsOf(q.subject->type()).size());
  });
  table.add("Buffer_OnDeviceSizeInBytes",
            [](Query<Buffer, int64_t> &q) { q.value = q.subject->byteSize(); });
  table.add("Buffer_Device",
            [](Query<Buffer, Device *> &q) { q.value = q.subject->memory.device; });
  table.add("Buffer_Memory", [](Query<Buffer, Memory *> &q) { q.value = &q.subject->memory; });
  table.add("Buffer_IsDeleted", [](Query<Buffer, bool> &q) { q.value = q.subject->isReleased(); });
  // Frameworks then hand out views of the memory. While one lives, donation leaves that alone.
  table.add("Buffer_IsOnCpu", [](Query<Buffer, bool> &q) { q.value = true; });
  table.add("Buffer_ReadyEvent", [](Query<Buffer, EventHandle *> &q) {
    absl::StatusOr<Shard> shard = q.subject->shard();
    q.value = new EventHandle{shard.ok() ? shard->contents->ready : std::make_shared<Outcome>()};
    if (!shard.ok())
      q.value->outcome->settle(shard.status());
  });
  table.add("Buffer_UnsafePointer", [](AddressQuery &q) { return findAddress(q); });
  table.add("Buffer_OpaqueDeviceMemoryDataPointer", [](AddressQuery &q) { return findAddress(q); });
}

} // namespace

absl::StatusOr<Array> Shard::read() const {
  PLAIT_RETURN_IF_ERROR(contents->ready->wait());
  return contents->array->shard(index);
}

Buffer::Buffer(Memory &memory, std::shared_ptr<const ValueType> type, Shard shard)
    : memory(memory), sharedType(std::move(type)), use(memory.device->use), held(std::move(shard)) {
  int64_t now = use->bytes += byteSize(), peak = use->peakBytes;
  while (peak < now && !use->peakBytes.compare_exchange_weak(peak, now)) {
  }
  ++use->allocations;
}

absl::StatusOr<Shard> Buffer::shard() const {
  std::lock_guard lock(mutex);
  if (!held.contents)
    return invalid("the buffer has been deleted or donated; keep a copy if it is needed later");
  return held;
}

void Buffer::release() {
  std::lock_guard lock(mutex);
  if (std::exchange(held, {}).contents)
    use->bytes -= byteSize();
}

bool Buffer::isReleased() const {
  std::lock_guard lock(mutex);
  return !held.contents;
}

absl::Status Buffer::pin() {
  PLAIT_ASSIGN_OR_RETURN(Shard pinned, shard());
  std::lock_guard lock(mutex);
  pins.push_back(std::move(pinned));
  return absl::OkStatus();
}

absl::Status Buffer::unpin() {
  std::lock_guard lock(mutex);
  if (pins.empty())
    return invalid("the buffer has no external reference to give up");
  pins.pop_back();
  return absl::OkStatus();
}

void addBufferFunctions(Table &table) {
  table.add("Client_BufferFromHostBuffer",
            [](Query<Client, abi::BufferFromHost> &call) { return fromHost(call.value); });
  table.add("Client_CreateUninitializedBuffer",
            [](Query<Client, abi::UninitializedBuffer> &call) { return createZeros(call.value); });
  table.add("Buffer_Destroy", [](abi::Plain<Buffer *> &call) { delete call.value; });
  table.add("Buffer_Delete", [](abi::Call<Buffer> &call) { call.subject->release(); });
  table.add("Buffer_ToHostBuffer", [](Query<Buffer, abi::BufferToHost> &call) {
    return toHost(*call.subject, call.value);
  });
  table.add("Buffer_CopyRawToHost", [](Query<Buffer, abi::RawToHost> &call) {
    return rawToHost(*call.subject, call.value);
  });
  table.add("Buffer_CopyToMemory", [](Query<Buffer, abi::Lookup<Memory *, Buffer *>> &call) {
    return copyTo(*call.subject, call.value.key, call.value.answer);
  });
  table.add("Buffer_CopyToDevice", [](Query<Buffer, abi::Lookup<Device *, Buffer *>> &call) {
    Device *device = call.value.key;
    return copyTo(*call.subject, device ? device->memories[0] : nullptr, call.value.answer);
  });
  table.add("Buffer_IncreaseExternalReferenceCount",
            [](abi::Call<Buffer> &call) { return call.subject->pin(); });
  table.add("Buffer_DecreaseExternalReferenceCount",
            [](abi::Call<Buffer> &call) { return call.subject->unpin(); });
  addQueries(table);
}

} // namespace plait::pjrt
