// Access analysis: what computing some elements of a tensor reads from memory, and what it costs.
// It follows index expressions through the ops' formulas, and writes no code.
#ifndef PLAIT_PASSES_KERNEL_ACCESSES_H
#define PLAIT_PASSES_KERNEL_ACCESSES_H

#include "dialects/plait/formula.h"

namespace mlir::plait {

/// A read of a tensor that is in memory: a tile.tensor, or a plan.kernel's argument or stage.
struct Access {
  Value tensor;
  /// In its buffer, or else in row-major order.
  IndexExpr position;
  /// Whether only views lie between the tensor and the element that was asked for.
  bool isPlain;
};

struct Accesses {
  /// The read of the largest tensor, or null if there is none.
  const Access *bulk() const;

  std::vector<Access> reads;
  /// Instructions, roughly.
  double cost = 0;
  /// Whether every read is of consecutive elements, or of one.
  bool isContiguous = true;
  /// What the lanes' positions are divided by, where that leaves them unknown until run time.
  SmallVector<int64_t, 2> divisors;
};

/// `lanes` is the width of a register.
Accesses analyzeAccesses(simd::IndexSpace &space, ValueRange tensors, const Coordinates &at,
                         int64_t lanes = 1);

/// Emits the address of the bulk of what an element reads. There must be one, in a tile.tensor.
simd::Address emitAddress(ElementEmitter &emitter, Value tensor, const Coordinates &at);

} // namespace mlir::plait

#endif
