#include "compiler/lazy/shared_file.h"

#include "compiler/lazy/errors.h"
#include "plait/cluster.h"
#include "runtime/cluster/replicas.h"
#include "runtime/files/atomic_file.h"

#include <numeric>

namespace plait::lazy {
namespace {

using runtime::AtomicFile;

/// Does `work` on this rank, and throws on all if it fails on any.
void together(const runtime::Topic &topic, absl::FunctionRef<void()> work) {
  absl::Status outcome;
  try {
    work();
  } catch (const Error &error) {
    outcome = error.status();
  }
  if (absl::Status status = agreeOn(topic, outcome); !status.ok())
    throw Error(status);
}

/// The first dimension that gives each rank a part, which makes for the longest writes.
size_t slabDimension(const Shape &shape) {
  auto found = std::ranges::find_if(shape, [](int64_t size) { return size >= processCount(); });
  return (found == shape.end() ? std::ranges::max_element(shape) : found) - shape.begin();
}

/// A shard for each rank.
Placement inSlabs(const Shape &shape) {
  Placement placement = Placement::replicated(std::ssize(shape), processCount());
  if (!shape.empty()) {
    placement.tileCounts[slabDimension(shape)] = processCount();
    std::iota(placement.tileOfDevice.begin(), placement.tileOfDevice.end(), 0);
  }
  return placement;
}

void writeOwnSlab(AtomicFile &file, int64_t offset, const DeviceArray &slabs) {
  Array slab = valueOrThrow(slabs.shard(processIndex()));
  const Shape &shape = slabs.type().shape;
  std::span<const std::byte> bytes = slab.values<std::byte>();
  if (shape.empty() || bytes.empty())
    return throwIfError(file.writeAt(offset, processIndex() == 0 ? bytes : bytes.first(0)));
  // For each index of the dimensions before its own, a slab is one run of the file.
  size_t dim = slabDimension(shape);
  int64_t runs = std::reduce(shape.data(), shape.data() + dim, int64_t{1}, std::multiplies());
  int64_t slabRun = std::ssize(bytes) / runs, wholeRun = slabs.type().byteSize() / runs;
  int64_t start = processIndex() * slabRun, length = std::min(slabRun, wholeRun - start);
  if (slabRun == wholeRun && start == 0)
    return throwIfError(file.writeAt(offset, bytes));
  for (int64_t run = 0; run < runs && length > 0; ++run)
    throwIfError(
        file.writeAt(offset + run * wholeRun + start, bytes.subspan(run * slabRun, length)));
}

} // namespace

void writeFromAllRanks(const std::string &path, const std::string &header,
                       std::span<const DeviceArray> arrays) {
  runtime::Topic topic("saves " + path, header);
  bool isFirst = processIndex() == 0;
  std::optional<AtomicFile> file;
  together(topic, [&] {
    if (isFirst)
      throwIfError(file.emplace(valueOrThrow(AtomicFile::begin(path)))
                       .writeAt(0, std::as_bytes(std::span(header))));
  });
  for (const DeviceArray &array : arrays)
    throwIfError(runtime::compareReplicas(array, "a tensor to save in " + path));
  std::string draft = valueOrThrow(wordOfFirstRank(topic, isFirst ? file->draftName() : ""));
  together(topic, [&] {
    if (!isFirst)
      file.emplace(valueOrThrow(AtomicFile::join(path, draft)));
  });
  for (int64_t offset = std::ssize(header); const DeviceArray &array : arrays) {
    absl::StatusOr<DeviceArray> slabs = array.reshard(inSlabs(array.type().shape));
    if (!slabs.ok())
      slabs = runtime::shareFailure(slabs.status());
    DeviceArray placed = valueOrThrow(std::move(slabs));
    together(topic, [&] { writeOwnSlab(*file, offset, placed); });
    offset += array.type().byteSize();
  }
  together(topic, [&] {
    if (!isFirst)
      throwIfError(file->flush());
  });
  together(topic, [&] {
    if (isFirst)
      throwIfError(file->commit());
  });
}

} // namespace plait::lazy
