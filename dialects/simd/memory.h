// Loads and stores at symbolic indices, each in the cheapest form that its lanes allow.
#ifndef PLAIT_DIALECTS_SIMD_MEMORY_H
#define PLAIT_DIALECTS_SIMD_MEMORY_H

#include "dialects/simd/index.h"

namespace mlir::plait::simd {

/// A flat array. Integers of under 8 bits take a byte each.
struct Memory {
  Lanes pointer;
  Type element;
  int64_t size = 0;
  /// Nothing in this function writes it, so its loads may move past any store.
  bool isReadOnly = false;
};

Type pointerType(MLIRContext *context);

/// pointer + offset elements.
Lanes advance(Lanes pointer, Type element, Lanes offset);
Lanes addressOf(IndexSpace &space, const Memory &memory, const IndexExpr &position);

/// Consecutive elements. `element` takes whole bytes.
Lanes loadAt(Lanes pointer, Type element, int64_t width = 1);
void storeAt(Lanes pointer, Lanes value);
/// Asks for the cache line, which need not exist. One that `isFar` ahead stops short of L1.
void prefetch(Lanes pointer, bool isFar = false);
/// Stack memory that lasts as long as the function.
Lanes allocateOnStack(Writer &w, Type element, int64_t count);

/// Lanes where `valid` is false may be out of bounds, and get any value. It may be null.
Lanes load(IndexSpace &space, const Memory &memory, const IndexExpr &position, Lanes valid = {});
/// Writes the lanes in order.
void store(IndexSpace &space, const Memory &memory, const IndexExpr &position, Lanes value);

/// A rough count of the instructions that loading at `position` takes, with `lanes` in a register.
int64_t accessCost(const IndexExpr &position, int64_t lanes);

} // namespace mlir::plait::simd

#endif
