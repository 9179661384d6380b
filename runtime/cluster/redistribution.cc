#include "runtime/cluster/redistribution.h"

#include "plait/elements.h"
#include "runtime/cluster/meeting.h"
#include "runtime/errors.h"
#include "runtime/memory/combine.h"
#include "runtime/memory/tiling.h"
#include "runtime/status_macros.h"

#include <absl/strings/str_join.h>

#include <algorithm>
#include <map>
#include <set>

namespace plait::runtime {
namespace {

/// The buffers of the schedule, after its scratch memory: the new shards, and each old one.
constexpr int64_t kTarget = 1, kFirstSource = 2;

/// Where one tile of a placement overlaps one of another.
struct Overlap {
  int64_t sourceTile = 0;
  ArrayType box;
  /// In bytes, from the start of each shard.
  int64_t sourceOffset = 0, targetOffset = 0;
};

class Redistribution {
public:
  Redistribution(const ShardedStorage &from, const Placement &wanted)
      : from(from), type(from.port->type), source(from.port->placement), target(wanted),
        sourceShard(shardType(type, source)), targetShard(shardType(type, target)),
        sourceStrides(rowMajorStrides(sourceShard)), targetStrides(rowMajorStrides(targetShard)),
        holders(tileCount(source)) {
    for (int64_t device = 0; device < std::ssize(source.tileOfDevice); ++device)
      holders[source.tileOfDevice[device]]
             [source.termOfDevice.empty() ? 0 : source.termOfDevice[device]]
                 .push_back(device);
  }

  /// Adds what this rank does towards filling the shards of `rank`. `to` is used if that is this
  /// one.
  void serve(int rank, const ShardedStorage &to) {
    DeviceRange devices = Ranks::holding(target).devicesOf(rank, std::ssize(target.tileOfDevice));
    std::set<int64_t> seen;
    for (int64_t device = devices.first; device < devices.end; ++device) {
      if (!seen.insert(target.tileOfDevice[device]).second)
        continue;
      Place shard{kTarget, rank == ranks.own ? to.offsetOf(device) : 0};
      for (const Overlap &overlap : overlapsOf(target.tileOfDevice[device]))
        fetch(overlap, {rank, shard + overlap.targetOffset, targetStrides});
    }
  }

  const Ranks &ranks = Ranks::ofProcess();
  Schedule schedule{ranks.own};
  /// Whether any rank needs something from another.
  bool needsMessages = false;

private:
  std::vector<Overlap> overlapsOf(int64_t targetTile) const {
    if (type.elementCount() == 0)
      return {};
    std::vector<Overlap> overlaps = {{.box = type}};
    int64_t tilesAfter = 1;
    for (size_t d = type.shape.size(); d-- > 0; tilesAfter *= source.tileCounts[d]) {
      int64_t begin = targetTile % target.tileCounts[d] * targetShard.shape[d];
      int64_t end = std::min(begin + targetShard.shape[d], type.shape[d]);
      int64_t size = sourceShard.shape[d];
      targetTile /= target.tileCounts[d];
      for (const Overlap &inner : std::exchange(overlaps, {})) {
        for (int64_t at = begin; at < end; at += overlaps.back().box.shape[d]) {
          Overlap &overlap = overlaps.emplace_back(inner);
          overlap.sourceTile += at / size * tilesAfter;
          overlap.box.shape[d] = std::min(size - at % size, end - at);
          overlap.sourceOffset += at % size * sourceStrides[d];
          overlap.targetOffset += (at - begin) * targetStrides[d];
        }
      }
    }
    return overlaps;
  }

  /// A replica on `rank` if there is one. Otherwise different ranks ask different replicas.
  Endpoint nearest(const std::vector<int64_t> &replicas, int rank, int64_t offset) {
    int64_t devices = std::ssize(source.tileOfDevice);
    DeviceRange there = Ranks::holding(source).devicesOf(rank, devices);
    auto found = std::ranges::lower_bound(replicas, there.first);
    bool isThere = found != replicas.end() && there.contains(*found);
    int64_t device = isThere ? *found : replicas[rank % replicas.size()];
    int holder = isThere ? rank : ranks.rankOf(device, devices);
    needsMessages |= !isThere;
    return {holder, {kFirstSource + device - from.devices.first, offset}, sourceStrides};
  }

  void fetch(const Overlap &overlap, const Endpoint &to) {
    const auto &terms = holders[overlap.sourceTile];
    if (terms.size() == 1)
      return schedule.carry(overlap.box,
                            nearest(terms.begin()->second, to.rank, overlap.sourceOffset), to);
    bool isOwn = to.rank == ranks.own;
    Strides dense = rowMajorStrides(overlap.box);
    std::vector<Place> places;
    for (const auto &[term, replicas] : terms) {
      places.push_back(schedule.reserve(isOwn ? overlap.box.byteSize() : 0));
      schedule.carry(overlap.box, nearest(replicas, to.rank, overlap.sourceOffset),
                     {to.rank, places.back(), dense});
    }
    if (isOwn) {
      schedule.fold(1, {places, places[0], overlap.box.byteSize(), partType(type.dtype)});
      schedule.move(1, {places[0], to.place, BoxCopy(overlap.box, dense, targetStrides)});
    }
  }

  const ShardedStorage &from;
  const ArrayType &type;
  const Placement &source, &target;
  ArrayType sourceShard, targetShard;
  Strides sourceStrides, targetStrides;
  /// For each tile and each of its terms, the devices that hold it.
  std::vector<std::map<int64_t, std::vector<int64_t>>> holders;
};

Topic topicOf(const Port &port, const Placement &wanted, bool onlyFirstRank) {
  std::string words = absl::StrCat(wanted.tileOfDevice.size() == 1 ? "reads" : "reshards",
                                   " an array of type ", port.type.toString());
  std::string identity = absl::StrCat(words, onlyFirstRank);
  for (const Placement *placement : {&port.placement, &wanted})
    for (auto list : {&Placement::tileCounts, &Placement::tileOfDevice, &Placement::termOfDevice})
      absl::StrAppend(&identity, absl::StrJoin(placement->*list, ","), ";");
  return {words, identity};
}

} // namespace

absl::StatusOr<std::shared_ptr<ShardedStorage>>
redistribute(const ShardedStorage &from, const Placement &wanted, bool onlyFirstRank) {
  const ArrayType &type = from.port->type;
  if (!from.port->placement.termOfDevice.empty() &&
      !canCombine(Collective::Combiner::Add, partType(type.dtype)))
    return invalid("cannot add up the unreduced terms of an array of type ", type.toString());
  PLAIT_ASSIGN_OR_RETURN(auto to, ShardedStorage::describe(type, wanted));
  Redistribution moves(from, wanted);
  bool receives = !onlyFirstRank || moves.ranks.own == 0;
  absl::Status readiness = receives ? to->allocateForInput() : absl::OkStatus();
  for (int rank = 0; rank < (onlyFirstRank ? 1 : moves.ranks.count); ++rank)
    moves.serve(rank, *to);
  moves.schedule.bundleMessages();

  absl::StatusOr<Block> scratch = allocate(moves.schedule.scratchBytes());
  readiness.Update(scratch.status());
  readiness = within("an array of type " + type.toString(), readiness);
  std::vector<std::byte *> buffers = {scratch.ok() ? scratch->get() : nullptr, to->base};
  for (int64_t device = from.devices.first; device < from.devices.end; ++device)
    buffers.push_back(from.shard(device));
  constexpr int64_t kLeastSharedBytes = 1 << 20; // Waking a helper costs about this much copying.
  Crew crew(type.byteSize() < kLeastSharedBytes ? 1 : 0);
  Seat seat{crew, 0};
  if (moves.needsMessages) {
    Topic topic = topicOf(*from.port, wanted, onlyFirstRank);
    PLAIT_ASSIGN_OR_RETURN(Meeting meeting, Meeting::open());
    PLAIT_RETURN_IF_ERROR(meeting.agree(topic, readiness));
    meeting.run(topic, moves.schedule, buffers, &seat);
  } else {
    PLAIT_RETURN_IF_ERROR(readiness);
    for (const Schedule::Round &round : moves.schedule.rounds())
      round.work(buffers, &seat);
  }
  return receives ? to : nullptr;
}

absl::StatusOr<std::optional<Array>> gatherOnFirstRank(const DeviceArray &array) {
  if (Ranks::ofProcess().count == 1)
    return array.toHost();
  PLAIT_RETURN_IF_ERROR(array.ready().wait());
  Placement whole = Placement::replicated(std::ssize(array.type().shape), 1);
  PLAIT_ASSIGN_OR_RETURN(auto storage, redistribute(array.storage(), whole, true));
  if (!storage)
    return std::nullopt;
  return Array::share(array.type(), {storage, storage->base});
}

} // namespace plait::runtime
