#include "runtime/cluster/collectives.h"

#include "runtime/steps.h"

#include <algorithm>
#include <map>

namespace plait::runtime {
namespace {

using Kind = Collective::Kind;
using Group = std::vector<int64_t>;

/// Up to this size an all-reduce sends its whole operand, which halves the rounds. A guess.
constexpr int64_t kMaxWholeBytes = 16 << 10;
/// The most hosts in a level, unless their number has a larger prime factor. A guess.
constexpr int64_t kMaxRadix = 4;

/// The ranks of one group, in the order of their blocks of data, and the sizes of the levels.
struct Party {
  struct Guest {
    int rank;
    /// Positions in the group.
    std::vector<int64_t> members;
  };
  /// The guests first + i * width + (own - first) % width are peers, for each i below radix. Peer i
  /// is in charge of the blocks of the `width` guests from first + i * width.
  struct Level {
    int64_t first, width, radix;
  };

  std::vector<Guest> guests;
  int64_t own = 0;
  std::vector<Level> levels;

  int peer(const Level &level, int64_t i) const {
    return guests[level.first + i * level.width + (own - level.first) % level.width].rank;
  }
  int64_t ownDigit(const Level &level) const { return (own - level.first) / level.width; }
  const std::vector<int64_t> &ownMembers() const { return guests[own].members; }
};

int64_t radixOf(int64_t count) {
  for (int64_t radix = kMaxRadix; radix > 1; --radix)
    if (count % radix == 0)
      return radix;
  int64_t radix = kMaxRadix + 1;
  while (count % radix != 0)
    ++radix;
  return radix;
}

Party invite(const Group &group, int64_t devices, const Ranks &ranks,
             std::span<const int> hostOfRank) {
  std::map<int, std::vector<int64_t>> membersOfRank;
  for (int64_t i = 0; i < std::ssize(group); ++i)
    membersOfRank[ranks.rankOf(group[i], devices)].push_back(i);
  std::map<int, std::vector<int>> ranksOfHost;
  for (const auto &[rank, members] : membersOfRank)
    ranksOfHost[hostOfRank[rank]].push_back(rank);

  // The first guest of every host comes first, so that the first level stays within hosts.
  Party party;
  size_t layers = 0;
  for (; party.guests.size() < membersOfRank.size(); ++layers)
    for (const auto &[host, onHost] : ranksOfHost)
      if (layers < onHost.size())
        party.guests.push_back({onHost[layers], membersOfRank[onHost[layers]]});
  party.own =
      std::ranges::find(party.guests, ranks.own, &Party::Guest::rank) - party.guests.begin();

  bool hasHostLevel = layers > 1 && layers * ranksOfHost.size() == party.guests.size();
  for (int64_t first = 0, count = std::ssize(party.guests); count > 1;) {
    int64_t radix = hasHostLevel && party.levels.empty() ? int64_t(layers) : radixOf(count);
    count /= radix;
    party.levels.push_back({first, count, radix});
    first += party.ownDigit(party.levels.back()) * count;
  }
  return party;
}

/// Adds one part of a collective to a schedule.
class PartWriter {
public:
  PartWriter(Schedule &schedule, const Collective &collective, size_t index, int64_t devices,
             const Ranks &ranks, bool releases)
      : schedule(schedule), collective(collective), ranks(ranks), devices(devices),
        own(ranks.ownDevices(devices)), firstBuffer(1 + 2 * int64_t(index) * own.size()),
        releases(releases), type(collective.parts[index].operandType), cut(collective, type) {}

  void permute() {
    std::vector<bool> isTarget(own.size());
    for (const Group &pair : collective.groups) {
      carry(pair[0], 0, pair[1], 0);
      if (own.contains(pair[1]))
        isTarget[pair[1] - own.first] = true;
    }
    for (int64_t device = own.first; device < own.end; ++device)
      if (!isTarget[device - own.first])
        schedule.fold(0, {{}, result(device), type.byteSize()});
  }

  void allToAll(const Group &group) {
    std::vector<int64_t> here, all;
    for (int64_t i = 0; i < std::ssize(group); ++i) {
      all.push_back(i);
      if (own.contains(group[i]))
        here.push_back(i);
    }
    for (int64_t sender : all)
      for (int64_t receiver : own.contains(group[sender]) ? all : here)
        carry(group[sender], receiver * cut.fromStep, group[receiver], sender * cut.toStep);
  }

  void allReduce(const Group &group, const Party &party) {
    Place total = result(group[party.ownMembers()[0]]);
    Place terms = foldOwnMembers(group, party, total);
    int64_t bytes = type.byteSize(), guests = std::ssize(party.guests);
    size_t round = 0;
    if (bytes <= kMaxWholeBytes) {
      for (const Party::Level &level : party.levels)
        reduce(round++, party, level, std::exchange(terms, total), total,
               [&](int64_t) { return Span{0, bytes}; });
    } else {
      Bounds bounds;
      for (int64_t i = 0; i <= guests; ++i)
        bounds.push_back(std::min(alignedShare(bytes, guests) * i, bytes));
      round = gather(scatter(party, bounds, terms, total), party, bounds, total);
    }
    for (int64_t member : party.ownMembers())
      schedule.copy(round, total, result(group[member]), bytes);
  }

  void reduceScatter(const Group &group, const Party &party) {
    Place work = schedule.reserve(type.byteSize()), terms = work;
    if (liesInBlocks(party, cut.from)) {
      terms = foldOwnMembers(group, party, work);
    } else {
      Place whole = operand(group[party.ownMembers()[0]]);
      if (party.ownMembers().size() > 1)
        whole = foldOwnMembers(group, party, schedule.reserve(type.byteSize()));
      BoxCopy pack(cut.piece, cut.from, rowMajorStrides(cut.piece));
      forEachBlock(party, [&](int64_t member, int64_t offset) {
        schedule.move(0, {whole + member * cut.fromStep, work + offset, pack});
      });
    }
    Bounds bounds = boundsOfPieces(party);
    size_t round = scatter(party, bounds, terms, work);
    for (int64_t offset = bounds[party.own]; int64_t member : party.ownMembers()) {
      schedule.copy(round, work + offset, result(group[member]), cut.piece.byteSize());
      offset += cut.piece.byteSize();
    }
  }

  void allGather(const Group &group, const Party &party) {
    Bounds bounds = boundsOfPieces(party);
    bool isDirect = liesInBlocks(party, cut.to);
    Place first = result(group[party.ownMembers()[0]]);
    Place work = isDirect ? first : schedule.reserve(bounds.back());
    for (int64_t offset = bounds[party.own]; int64_t member : party.ownMembers()) {
      schedule.copy(0, operand(group[member]), work + offset, type.byteSize());
      offset += type.byteSize();
    }
    size_t round = gather(0, party, bounds, work);
    if (!isDirect) {
      BoxCopy unpack(cut.piece, cut.from, cut.to);
      forEachBlock(party, [&](int64_t member, int64_t offset) {
        schedule.move(round, {work + offset, first + member * cut.toStep, unpack});
      });
    }
    for (int64_t member : party.ownMembers())
      schedule.copy(round, first, result(group[member]), bounds.back());
  }

private:
  /// Where each guest's block of the data begins, and where the last one ends.
  using Bounds = std::vector<int64_t>;
  struct Span {
    int64_t begin, bytes;
  };

  static int64_t alignedShare(int64_t bytes, int64_t parts) {
    return (bytes - 1) / (parts * PLAIT_BUFFER_ALIGNMENT) * PLAIT_BUFFER_ALIGNMENT +
           PLAIT_BUFFER_ALIGNMENT;
  }
  static Span spanOf(const Bounds &bounds, const Party::Level &level, int64_t i) {
    int64_t first = level.first + i * level.width;
    return {bounds[first], bounds[first + level.width] - bounds[first]};
  }

  Place operand(int64_t device) const { return {firstBuffer + 2 * (device - own.first)}; }
  Place result(int64_t device) const { return {operand(device).buffer + 1}; }

  void carry(int64_t source, int64_t fromOffset, int64_t target, int64_t toOffset) {
    schedule.carry(cut.piece,
                   {ranks.rankOf(source, devices), operand(source) + fromOffset, cut.from},
                   {ranks.rankOf(target, devices), result(target) + toOffset, cut.to}, releases);
  }

  void forEachBlock(const Party &party, auto visit) const {
    for (int64_t block = 0; const Party::Guest &guest : party.guests)
      for (int64_t member : guest.members)
        visit(member, block++ * cut.piece.byteSize());
  }

  Bounds boundsOfPieces(const Party &party) const {
    Bounds bounds = {0};
    for (const Party::Guest &guest : party.guests)
      bounds.push_back(bounds.back() + std::ssize(guest.members) * cut.piece.byteSize());
    return bounds;
  }

  /// Whether an array with these strides already holds the pieces as the blocks do.
  bool liesInBlocks(const Party &party, const Strides &strides) const {
    bool inOrder = isContiguous(cut.piece, strides);
    forEachBlock(party, [&](int64_t member, int64_t offset) {
      inOrder &= offset == member * cut.piece.byteSize();
    });
    return inOrder;
  }

  /// Combines the operands of this rank, in `room` if need be, and returns where they are.
  Place foldOwnMembers(const Group &group, const Party &party, Place room) {
    std::vector<Place> terms;
    for (int64_t member : party.ownMembers())
      terms.push_back(operand(group[member]));
    if (terms.size() == 1 && !releases && !party.levels.empty())
      return terms[0];
    schedule.fold(0, {terms, room, type.byteSize(), type.dtype, collective.combiner});
    return room;
  }

  /// Sends each peer its span of `from`, and combines this rank's own span into `to`.
  void reduce(size_t round, const Party &party, const Party::Level &level, Place from, Place to,
              absl::FunctionRef<Span(int64_t)> spanOfPeer) {
    Span mine = spanOfPeer(party.ownDigit(level));
    std::vector<Place> terms;
    for (int64_t i = 0; i < level.radix; ++i) {
      if (i == party.ownDigit(level)) {
        terms.push_back(from + mine.begin);
        continue;
      }
      terms.push_back(schedule.reserve(mine.bytes));
      schedule.receive(round, {party.peer(level, i), terms.back(), mine.bytes});
      schedule.send(round, {party.peer(level, i), from + spanOfPeer(i).begin, spanOfPeer(i).bytes});
    }
    schedule.fold(round + 1, {terms, to + mine.begin, mine.bytes, type.dtype, collective.combiner});
  }

  /// Leaves this rank's block of the total in `to`, and returns the next round.
  size_t scatter(const Party &party, const Bounds &bounds, Place from, Place to) {
    for (size_t round = 0; const Party::Level &level : party.levels)
      reduce(round++, party, level, std::exchange(from, to), to,
             [&](int64_t i) { return spanOf(bounds, level, i); });
    return party.levels.size();
  }

  /// Fills in the other guests' blocks of `work`, and returns the next round.
  size_t gather(size_t round, const Party &party, const Bounds &bounds, Place work) {
    for (auto level = party.levels.rbegin(); level != party.levels.rend(); ++level, ++round) {
      Span mine = spanOf(bounds, *level, party.ownDigit(*level));
      for (int64_t i = 0; i < level->radix; ++i) {
        if (i == party.ownDigit(*level))
          continue;
        Span theirs = spanOf(bounds, *level, i);
        schedule.receive(round, {party.peer(*level, i), work + theirs.begin, theirs.bytes});
        schedule.send(round, {party.peer(*level, i), work + mine.begin, mine.bytes});
      }
    }
    return round;
  }

  Schedule &schedule;
  const Collective &collective;
  const Ranks &ranks;
  int64_t devices;
  DeviceRange own;
  int64_t firstBuffer;
  bool releases;
  const ArrayType &type;
  Cut cut;
};

} // namespace

bool crossesRanks(const Collective &collective, int64_t devices, const Ranks &ranks) {
  return std::ranges::any_of(collective.groups, [&](const Group &group) {
    auto [least, most] = std::ranges::minmax(group);
    return ranks.rankOf(least, devices) != ranks.rankOf(most, devices);
  });
}

Schedule scheduleCollective(const Collective &collective, int64_t devices, const Ranks &ranks,
                            std::span<const int> hostOfRank, bool releases) {
  Schedule schedule(ranks.own);
  std::vector<PartWriter> parts;
  for (size_t i = 0; i < collective.parts.size(); ++i)
    if (collective.parts[i].operandType.elementCount() > 0)
      parts.emplace_back(schedule, collective, i, devices, ranks, releases);
  auto isOwn = [own = ranks.ownDevices(devices)](int64_t device) { return own.contains(device); };
  if (collective.kind == Kind::Permute) {
    for (PartWriter &part : parts)
      part.permute();
  } else {
    for (const Group &group : collective.groups) {
      if (std::ranges::none_of(group, isOwn))
        continue;
      Party party = invite(group, devices, ranks, hostOfRank);
      for (PartWriter &part : parts) {
        if (collective.kind == Kind::AllReduce)
          part.allReduce(group, party);
        else if (collective.kind == Kind::ReduceScatter)
          part.reduceScatter(group, party);
        else if (collective.kind == Kind::AllGather)
          part.allGather(group, party);
        else
          part.allToAll(group);
      }
    }
  }
  schedule.bundleMessages();
  return schedule;
}

} // namespace plait::runtime
