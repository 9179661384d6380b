// Why a collective is there. It travels in the op's location, which later passes keep.
#ifndef PLAIT_PASSES_PARTITION_REASON_H
#define PLAIT_PASSES_PARTITION_REASON_H

#include "mlir/IR/Block.h"
#include "mlir/IR/Location.h"

namespace mlir::plait::partition {

struct Reason {
  /// The op that needs the collective.
  Location location;
  std::string text;
  /// The annotations behind the shardings involved, each with a description and a place.
  SmallVector<NameLoc, 2> origins;
  /// The op has no rule for its split operand, which is therefore gathered.
  bool isFallback = false;

  void addOrigins(ArrayRef<NameLoc> more);
};

/// The annotations that propagation recorded for a value, or for what takes an operand of an op
/// that only passes tensors on.
SmallVector<NameLoc, 2> originsOf(Value value);
SmallVector<NameLoc, 2> originsOf(OpOperand &operand);

/// `reason.location`, with the rest attached.
Location withReason(const Reason &reason);

/// The reasons in a collective's location: several if it is a combined one, and none if it is the
/// user's own.
SmallVector<Reason, 1> readReasons(Location location);

} // namespace mlir::plait::partition

#endif
