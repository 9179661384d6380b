#include "runtime/cluster/schedule.h"

#include "runtime/memory/block.h"
#include "runtime/memory/combine.h"

#include <algorithm>
#include <cstring>
#include <map>

namespace plait::runtime {
namespace {

/// Copying this much costs less than a message of its own does over TCP.
constexpr int64_t kMaxBundledBytes = 16 << 10;

BoxCopy plainCopy(int64_t bytes) {
  constexpr int64_t kStride[] = {1};
  return {{DType::U8, {bytes}}, kStride, kStride};
}

/// Without a seat, the caller does it all.
void share(const Seat *seat, int64_t bytes, absl::FunctionRef<void(int64_t, int64_t)> work) {
  seat ? seat->shareBytes(bytes, work) : work(0, bytes);
}

void perform(const Schedule::Move &task, std::span<std::byte *const> buffers, const Seat *seat) {
  share(seat, task.box.byteSize(), [&](int64_t begin, int64_t end) {
    task.box.copyPart(task.from.in(buffers), task.to.in(buffers), begin, end);
  });
}

void perform(const Schedule::Fold &task, std::span<std::byte *const> buffers, const Seat *seat) {
  absl::InlinedVector<std::byte *, 16> from;
  for (Place place : task.from)
    from.push_back(place.in(buffers));
  std::byte *to = task.to.in(buffers);
  share(seat, task.bytes, [&](int64_t begin, int64_t end) {
    if (from.empty())
      std::memset(to + begin, 0, end - begin);
    else
      combine(task.combiner, task.type, {from, begin}, {{&to, 1}, begin}, end - begin);
  });
}

} // namespace

void Schedule::Round::work(std::span<std::byte *const> buffers, const Seat *seat) const {
  for (const auto &any : tasks)
    std::visit([&](const auto &task) { perform(task, buffers, seat); }, any);
}

Schedule::Round &Schedule::roundAt(size_t round) {
  allRounds.resize(std::max(allRounds.size(), round + 1));
  return allRounds[round];
}

Place Schedule::reserve(int64_t bytes) {
  Place place{0, scratch};
  scratch += std::min(alignedBytes(bytes), INT64_MAX - scratch);
  return place;
}

void Schedule::move(size_t round, Move task) {
  if (task.box.byteSize() > 0)
    roundAt(round).tasks.emplace_back(std::move(task));
}

void Schedule::copy(size_t round, Place from, Place to, int64_t bytes) {
  if (from != to)
    move(round, {from, to, plainCopy(bytes)});
}

void Schedule::fold(size_t round, Fold task) {
  if (task.from.size() == 1)
    copy(round, task.from[0], task.to, task.bytes);
  else if (task.bytes > 0)
    roundAt(round).tasks.emplace_back(std::move(task));
}

void Schedule::send(size_t round, Message message) {
  if (message.bytes > 0)
    roundAt(round).sends.push_back(message);
}

void Schedule::receive(size_t round, Message message) {
  if (message.bytes > 0)
    roundAt(round).receives.push_back(message);
}

void Schedule::carry(const ArrayType &box, const Endpoint &from, const Endpoint &to,
                     bool releases) {
  if (from.rank != ownRank && to.rank != ownRank)
    return;
  if (from.rank == to.rank)
    return move(0, {from.place, to.place, BoxCopy(box, from.strides, to.strides)});
  Strides dense = rowMajorStrides(box);
  bool sends = from.rank == ownRank;
  const Endpoint &here = sends ? from : to;
  bool isDirect = isContiguous(box, here.strides) && !(sends && releases);
  Message message{sends ? to.rank : from.rank, isDirect ? here.place : reserve(box.byteSize()),
                  box.byteSize()};
  if (!isDirect && sends)
    move(0, {from.place, message.place, BoxCopy(box, from.strides, dense)});
  else if (!isDirect)
    move(1, {message.place, to.place, BoxCopy(box, dense, to.strides)});
  sends ? send(0, message) : receive(0, message);
}

std::vector<Schedule::Move> Schedule::bundle(std::vector<Message> &messages, bool received) {
  std::map<int, std::vector<Message>> small;
  std::erase_if(messages, [&](const Message &message) {
    if (message.bytes <= kMaxBundledBytes)
      small[message.peer].push_back(message);
    return message.bytes <= kMaxBundledBytes;
  });
  std::vector<Move> copies;
  for (const auto &[peer, parts] : small) {
    if (parts.size() == 1) {
      messages.push_back(parts[0]);
      continue;
    }
    Message whole{peer, reserve(0), 0};
    for (const Message &part : parts) {
      Place inside = whole.place + whole.bytes;
      copies.push_back(
          {received ? inside : part.place, received ? part.place : inside, plainCopy(part.bytes)});
      whole.bytes += part.bytes;
    }
    reserve(whole.bytes);
    messages.push_back(whole);
  }
  return copies;
}

void Schedule::bundleMessages() {
  for (size_t round = 0; round < allRounds.size(); ++round) {
    for (Move &copy : bundle(allRounds[round].sends, false))
      move(round, std::move(copy));
    if (std::vector<Move> copies = bundle(allRounds[round].receives, true); !copies.empty()) {
      auto &next = roundAt(round + 1).tasks;
      next.insert(next.begin(), copies.begin(), copies.end());
    }
  }
}

} // namespace plait::runtime
