#include "runtime/steps.h"

namespace plait::runtime {

using Kind = Collective::Kind;

std::vector<BufferRef> buffersOf(const Step &step) {
  if (const auto *launch = std::get_if<Launch>(&step.action))
    return launch->buffers;
  if (const auto *call = std::get_if<CallRoutine>(&step.action))
    return call->buffers;
  if (const auto *copy = std::get_if<Copy>(&step.action))
    return {copy->from, copy->to};
  if (const auto *choice = std::get_if<Switch>(&step.action))
    return {choice->selector};
  std::vector<BufferRef> buffers;
  if (const auto *collective = std::get_if<Collective>(&step.action))
    for (const Collective::Part &part : collective->parts)
      buffers.insert(buffers.end(), {part.from, part.to});
  return buffers;
}

bool splits(Kind kind) { return kind == Kind::ReduceScatter || kind == Kind::AllToAll; }
bool joins(Kind kind) { return kind == Kind::AllGather || kind == Kind::AllToAll; }

const char *nameOf(Kind kind) {
  constexpr const char *kNames[] = {"all-reduce", "all-gather", "reduce-scatter", "all-to-all",
                                    "permute"};
  return kNames[size_t(kind)];
}

Cut::Cut(const Collective &collective, const ArrayType &operand)
    : piece(operand), from(rowMajorStrides(operand)) {
  int64_t splitDim = collective.splitDim, joinDim = collective.joinDim;
  if (splits(collective.kind)) {
    piece.shape[splitDim] /= std::ssize(collective.groups.front());
    fromStep = piece.shape[splitDim] * from[splitDim];
  }
  ArrayType result = piece;
  if (joins(collective.kind))
    result.shape[joinDim] *= std::ssize(collective.groups.front());
  to = rowMajorStrides(result);
  if (joins(collective.kind))
    toStep = piece.shape[joinDim] * to[joinDim];
}

} // namespace plait::runtime
