// What the attention op and its backward op have in common.
#ifndef PLAIT_DIALECTS_PLAN_ATTENTION_H
#define PLAIT_DIALECTS_PLAN_ATTENTION_H

#include "dialects/plan/plan.h"

namespace mlir::plait::plan {

inline bool isAttention(Operation *op) { return isa<AttentionOp, AttentionBackwardOp>(op); }

/// Keys are skipped in groups of this many, which is whole register tiles and whole squares.
constexpr int64_t kGroupKeys = 24;

/// Either op's operands and sizes. See plan.td for their meaning.
struct Attention {
  /// The op must have at least one pair of queries and keys, of rank 2 or more.
  explicit Attention(Operation *op);

  Region &body() const { return op->getRegion(0); }
  double countMultiplyAdds() const;

  Operation *op;
  ValueRange queries, keys, captures, values, queryValues;
  bool isForward, skipsHidden;
  ArrayRef<int64_t> batch;
  int64_t queryCount, keyCount;
};

} // namespace mlir::plait::plan

#endif
