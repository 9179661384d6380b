// Collectives between the devices of one process. One thread calls Exchange::run while all the
// participants stand still.
#ifndef PLAIT_RUNTIME_EXECUTION_EXCHANGE_H
#define PLAIT_RUNTIME_EXECUTION_EXCHANGE_H

#include "runtime/steps.h"
#include "runtime/threads/crew.h"

#include <absl/status/status.h>

namespace plait::runtime {

/// A collective with its geometry worked out.
class Exchange {
public:
  static absl::Status check(const Collective &collective, int64_t deviceCount);

  /// `collective` must have passed check().
  Exchange(const Collective &collective, int64_t deviceCount);

  /// A group takes part whole, or not at all.
  void run(Seat seat, Resolver resolve) const;

private:
  /// See Cut.
  struct Part {
    Collective::Part buffers;
    BoxCopy piece;
    int64_t fromStep, toStep;
  };
  struct Buffers;

  void allReduce(Seat seat, const Part &part, const Buffers &buffers) const;
  void reduceScatter(Seat seat, const Part &part, const Buffers &buffers) const;
  void tradePieces(Seat seat, const Part &part, const Buffers &buffers) const;
  void permute(Seat seat, const Part &part, const Buffers &buffers) const;

  Collective::Kind kind;
  Collective::Combiner combiner;
  int64_t groupSize;
  /// Group after group, each member and the device whose operand is listed with it: itself, but for
  /// a permute its source or kNoSource.
  std::vector<std::pair<int32_t, int32_t>> members;
  std::vector<Part> parts;
};

} // namespace plait::runtime

#endif
