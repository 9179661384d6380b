// The ranks add up digests of their tiles, with weights that make equal digests cancel.
#include "runtime/cluster/replicas.h"

#include "runtime/errors.h"
#include "runtime/memory/sharded_storage.h"
#include "runtime/memory/tiling.h"
#include "runtime/status_macros.h"

#include <algorithm>
#include <map>

namespace plait::runtime {
namespace {

/// The ranks that hold one term of one tile.
struct Holders {
  int first = -1, last = -1;
  uint64_t count = 0;
  /// This rank's device that has it, if any.
  std::optional<int64_t> ownDevice;
};

std::vector<Holders> findHolders(const Placement &placement) {
  const Ranks &job = Ranks::ofProcess();
  std::map<std::pair<int64_t, int64_t>, size_t> numbers;
  std::vector<Holders> all;
  for (int rank = 0; rank < job.count; ++rank) {
    DeviceRange range =
        Ranks::holding(placement).devicesOf(rank, std::ssize(placement.tileOfDevice));
    for (int64_t device = range.first; device < range.end; ++device) {
      std::pair key(placement.tileOfDevice[device],
                    placement.termOfDevice.empty() ? 0 : placement.termOfDevice[device]);
      auto [entry, isNew] = numbers.emplace(key, all.size());
      Holders &holders = isNew ? all.emplace_back(rank) : all[entry->second];
      holders.count += std::exchange(holders.last, rank) != rank;
      if (rank == job.own)
        holders.ownDevice = device;
    }
  }
  return all;
}

/// Of the elements that are not padding.
uint64_t digestOf(const ShardedStorage &storage, int64_t device) {
  const auto &[type, placement] = std::tie(storage.port->type, storage.port->placement);
  ArrayType padded = shardType(type, placement);
  ArrayType real =
      locateTile(type, rowMajorStrides(type), placement, placement.tileOfDevice[device]).type;
  const std::byte *bytes = storage.shard(device);
  std::vector<std::byte> packed;
  if (real != padded) {
    packed.resize(real.byteSize());
    BoxCopy(real, rowMajorStrides(padded), rowMajorStrides(real))(bytes, packed.data());
    bytes = packed.data();
  }
  // Unlike Abseil's, this hash is the same in every process.
  return std::hash<std::string_view>()(
      {reinterpret_cast<const char *>(bytes), size_t(real.byteSize())});
}

/// This rank's term of a sum that is zero if all replicas are equal.
uint64_t balanceOf(const ShardedStorage &storage) {
  uint64_t balance = 0, weight = 1;
  for (const Holders &holders : findHolders(storage.port->placement)) {
    // Each tile has its own odd weight, or ranks that had swapped two tiles would cancel too.
    weight *= 0x5851F42D4C957F2D;
    if (holders.count == 1 || !holders.ownDevice)
      continue;
    uint64_t term = weight * digestOf(storage, *holders.ownDevice);
    balance += holders.first == Ranks::ofProcess().own ? (holders.count - 1) * term : -term;
  }
  return balance;
}

} // namespace

bool isReplicatedOverRanks(const Placement &placement) {
  return std::ranges::any_of(findHolders(placement),
                             [](const Holders &holders) { return holders.count > 1; });
}

absl::Status compareReplicas(const Meeting &meeting, const Topic &topic,
                             std::span<const DeviceArray *const> arrays,
                             const std::string &purpose) {
  // One rank may give an array that has passed where another gives a new one.
  std::vector<uint64_t> words;
  for (const DeviceArray *array : arrays)
    words.push_back(!array->storage().replicasAgree);
  if (!words.empty())
    meeting.reduce(topic, Collective::Combiner::Max, words);
  if (std::ranges::count(words, 0) == std::ssize(words))
    return absl::OkStatus();
  for (size_t i = 0; i < arrays.size(); ++i)
    words[i] = words[i] ? balanceOf(arrays[i]->storage()) : 0;
  meeting.reduce(topic, Collective::Combiner::Add, words);
  for (size_t i = 0; i < arrays.size(); ++i) {
    if (words[i] != 0)
      return markShared(invalid(
          purpose, ", of type ", arrays[i]->type().toString(),
          ", differs between ranks. Numbers, seeds and tensors that are not marked as split "
          "must be the same on all ranks; use a local mesh for each rank's own data"));
    arrays[i]->storage().replicasAgree = true;
  }
  return absl::OkStatus();
}

absl::Status compareReplicas(const DeviceArray &array, const std::string &purpose) {
  if (!isReplicatedOverRanks(array.placement()))
    return absl::OkStatus();
  absl::Status readiness = array.ready().wait();
  Topic topic(absl::StrCat("compares ", purpose, ", of type ", array.type().toString()));
  PLAIT_ASSIGN_OR_RETURN(Meeting meeting, Meeting::open());
  PLAIT_RETURN_IF_ERROR(meeting.agree(topic, readiness));
  return compareReplicas(meeting, topic, std::array{&array}, purpose);
}

} // namespace plait::runtime
