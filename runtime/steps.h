// What follows from the steps of a plan, within a process and across ranks alike.
#ifndef PLAIT_RUNTIME_STEPS_H
#define PLAIT_RUNTIME_STEPS_H

#include "plait/plan.h"
#include "runtime/memory/box_copy.h"

#include <absl/functional/function_ref.h>

namespace plait::runtime {

/// All that `step` reads or writes.
std::vector<BufferRef> buffersOf(const Step &step);

/// The address of a buffer on a device, or null if that device does not take part this time.
using Resolver = absl::FunctionRef<std::byte *(int64_t device, const BufferRef &buffer)>;

/// Whether a collective has a splitDim, and a joinDim.
bool splits(Collective::Kind kind);
bool joins(Collective::Kind kind);

/// As in "all-reduce".
const char *nameOf(Collective::Kind kind);

/// Every member cuts a piece for each member out of its operand, and lays the pieces that it gets
/// side by side in its result. A step is the distance from one piece to the next, or 0.
struct Cut {
  Cut(const Collective &collective, const ArrayType &operand);

  ArrayType piece;
  Strides from, to;
  int64_t fromStep = 0, toStep = 0;
};

} // namespace plait::runtime

#endif
