#include "runtime/execution/exchange.h"

#include "runtime/errors.h"
#include "runtime/memory/combine.h"
#include "runtime/memory/tiling.h"
#include "runtime/status_macros.h"

#include <algorithm>
#include <cstring>

namespace plait::runtime {
namespace {

using Kind = Collective::Kind;

constexpr int32_t kNoSource = -1;

bool reduces(Kind kind) { return kind == Kind::AllReduce || kind == Kind::ReduceScatter; }

/// Shares `units` spans of `unitBytes` each between the threads, cutting them where it helps.
/// `work` gets a unit's number and a range of its bytes, which holds whole elements.
template <typename Work>
void forEachSpan(Seat seat, int64_t units, int64_t unitBytes, Work work) {
  // Moving this much takes about as long as handing it to another thread.
  constexpr int64_t kChunkBytes = 16 << 10;
  int64_t total = units * unitBytes;
  seat.parallelFor((total + kChunkBytes - 1) / kChunkBytes, [&](int, int64_t first, int64_t last) {
    int64_t left = std::min(last * kChunkBytes, total) - first * kChunkBytes;
    int64_t unit = first * kChunkBytes / unitBytes, begin = first * kChunkBytes % unitBytes;
    for (; left > 0; ++unit, begin = 0) {
      int64_t bytes = std::min(unitBytes - begin, left);
      work(unit, begin, begin + bytes);
      left -= bytes;
    }
  });
}

absl::Status checkGroups(const Collective &collective, int64_t deviceCount) {
  bool isPermute = collective.kind == Kind::Permute;
  std::vector<bool> seen(deviceCount);
  for (const std::vector<int64_t> &group : collective.groups) {
    if (group.empty() || group.size() != (isPermute ? 2 : collective.groups.front().size()))
      return invalid("a group has the wrong size, ", group.size());
    for (size_t i = 0; i < group.size(); ++i) {
      if (group[i] < 0 || group[i] >= deviceCount)
        return invalid("there is no device ", group[i]);
      if (isPermute && i == 0)
        continue; // A source may have several targets.
      if (seen[group[i]])
        return invalid("device ", group[i], " is listed twice");
      seen[group[i]] = true;
    }
  }
  if (auto absent = std::find(seen.begin(), seen.end(), false); !isPermute && absent != seen.end())
    return invalid("device ", absent - seen.begin(), " is in no group");
  return absl::OkStatus();
}

absl::Status checkOperand(const Collective &collective, const ArrayType &type) {
  PLAIT_RETURN_IF_ERROR(checkShape(type));
  auto lacks = [&](int64_t dim) { return dim < 0 || dim >= std::ssize(type.shape); };
  if (reduces(collective.kind) && !canCombine(collective.combiner, type.dtype))
    return invalid("its combiner is not defined for ", type.toString());
  if (joins(collective.kind) && lacks(collective.joinDim))
    return invalid(type.toString(), " has no dimension ", collective.joinDim);
  if (splits(collective.kind) &&
      (lacks(collective.splitDim) ||
       type.shape[collective.splitDim] % std::ssize(collective.groups.front()) != 0))
    return invalid("dimension ", collective.splitDim, " of ", type.toString(),
                   " does not split evenly over a group");
  return absl::OkStatus();
}

} // namespace

absl::Status Exchange::check(const Collective &collective, int64_t deviceCount) {
  absl::Status status = checkGroups(collective, deviceCount);
  for (const Collective::Part &part : collective.parts)
    if (status.ok())
      status = checkOperand(collective, part.operandType);
  return within(nameOf(collective.kind), status);
}

Exchange::Exchange(const Collective &collective, int64_t deviceCount)
    : kind(collective.kind), combiner(collective.combiner),
      groupSize(kind == Kind::Permute ? 1 : std::ssize(collective.groups.front())) {
  if (kind == Kind::Permute) {
    for (int64_t device = 0; device < deviceCount; ++device)
      members.emplace_back(device, kNoSource);
    for (const std::vector<int64_t> &pair : collective.groups)
      members[pair[1]].second = int32_t(pair[0]);
  } else {
    for (const std::vector<int64_t> &group : collective.groups)
      for (int64_t device : group)
        members.emplace_back(device, device);
  }
  for (const Collective::Part &part : collective.parts) {
    if (part.operandType.elementCount() == 0)
      continue;
    Cut cut(collective, part.operandType);
    parts.push_back({part, BoxCopy(cut.piece, cut.from, cut.to), cut.fromStep, cut.toStep});
  }
}

/// The operands and results of the members that take part, in the order of `members`.
struct Exchange::Buffers {
  absl::InlinedVector<std::byte *, 32> from, to;
  int64_t groupSize;

  int64_t count() const { return std::ssize(to); }
  std::span<std::byte *const> operandsOfGroup(int64_t group) const {
    return std::span(from).subspan(group * groupSize, groupSize);
  }
};

void Exchange::run(Seat seat, Resolver resolve) const {
  for (const Part &part : parts) {
    Buffers buffers{.groupSize = groupSize};
    for (auto [member, source] : members) {
      if (std::byte *result = resolve(member, part.buffers.to)) {
        buffers.to.push_back(result);
        buffers.from.push_back(source == kNoSource ? nullptr : resolve(source, part.buffers.from));
      }
    }
    if (kind == Kind::AllReduce)
      allReduce(seat, part, buffers);
    else if (kind == Kind::ReduceScatter)
      reduceScatter(seat, part, buffers);
    else if (kind == Kind::Permute)
      permute(seat, part, buffers);
    else
      tradePieces(seat, part, buffers);
  }
}

void Exchange::allReduce(Seat seat, const Part &part, const Buffers &buffers) const {
  auto reduceSpan = [&](int64_t group, int64_t begin, int64_t end) {
    combine(combiner, part.buffers.operandType.dtype, {buffers.operandsOfGroup(group), begin},
            {std::span(buffers.to).subspan(group * groupSize, groupSize), begin}, end - begin);
  };
  forEachSpan(seat, buffers.count() / groupSize, part.piece.byteSize(), reduceSpan);
}

void Exchange::reduceScatter(Seat seat, const Part &part, const Buffers &buffers) const {
  // A piece is `rows` runs of fromStep bytes, between which lie the other members' runs.
  int64_t runBytes = part.fromStep, rows = part.piece.byteSize() / runBytes;
  auto reduceRun = [&](int64_t unit, int64_t begin, int64_t end) {
    int64_t member = unit / rows, row = unit % rows;
    int64_t start = (row * groupSize + member % groupSize) * runBytes;
    combine(combiner, part.buffers.operandType.dtype,
            {buffers.operandsOfGroup(member / groupSize), start + begin},
            {{&buffers.to[member], 1}, row * runBytes + begin}, end - begin);
  };
  forEachSpan(seat, buffers.count() * rows, runBytes, reduceRun);
}

void Exchange::tradePieces(Seat seat, const Part &part, const Buffers &buffers) const {
  auto copyPiece = [&](int64_t unit, int64_t begin, int64_t end) {
    int64_t member = unit / groupSize, sender = unit % groupSize;
    const std::byte *operand = buffers.operandsOfGroup(member / groupSize)[sender];
    part.piece.copyPart(operand + member % groupSize * part.fromStep,
                        buffers.to[member] + sender * part.toStep, begin, end);
  };
  forEachSpan(seat, buffers.count() * groupSize, part.piece.byteSize(), copyPiece);
}

void Exchange::permute(Seat seat, const Part &part, const Buffers &buffers) const {
  auto receive = [&](int64_t member, int64_t begin, int64_t end) {
    if (const std::byte *operand = buffers.from[member])
      std::memcpy(buffers.to[member] + begin, operand + begin, end - begin);
    else
      std::memset(buffers.to[member] + begin, 0, end - begin);
  };
  forEachSpan(seat, buffers.count(), part.piece.byteSize(), receive);
}

} // namespace plait::runtime
