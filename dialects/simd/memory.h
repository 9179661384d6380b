// Buffers of the tile dialect, and loads and stores at symbolic indices.
#ifndef PLAIT_DIALECTS_SIMD_MEMORY_H
#define PLAIT_DIALECTS_SIMD_MEMORY_H

#include "dialects/simd/index.h"

namespace mlir::plait::simd {

/// A flat array. Integers of under 8 bits take a byte each.
struct Memory {
  Memory() = default;
  /// `buffer` is a memref.
  explicit Memory(Lanes buffer);

  Lanes buffer;
  Type element;
  int64_t size = 0;
};

/// Memory of this thread, until the kernel returns.
Memory allocate(Writer &w, Type element, int64_t count);

/// A position in a buffer, whose arithmetic need not be symbolic.
struct Address {
  Memory memory;
  Lanes position;

  Address operator+(Lanes offset) const { return {memory, position + offset}; }
};

/// What a tile.tensor says.
struct StridedTensor {
  /// Nothing if `tensor` is made by another op.
  static std::optional<StridedTensor> match(IndexSpace &space, Value tensor);
  IndexExpr positionOf(ArrayRef<IndexExpr> coordinates) const;

  Memory memory;
  IndexExpr offset;
  ArrayRef<int64_t> strides;
};

/// Consecutive elements.
Lanes loadAt(const Address &address, int64_t width = 1);
void storeAt(const Address &address, Lanes value);
/// Asks for the cache line `skip` bytes on, which need not exist. One that `isFar` ahead stops
/// short of L1.
void prefetch(const Address &address, Lanes skip, bool isFar);

/// Lanes where `valid` is false may be out of bounds, and get any value. It may be null.
Lanes load(IndexSpace &space, const Memory &memory, const IndexExpr &position, Lanes valid = {});
/// Writes the lanes in order.
void store(IndexSpace &space, const Memory &memory, const IndexExpr &position, Lanes value);

/// How the lanes of a position lie in memory, where that is known at compile time.
struct LanePattern {
  static std::optional<LanePattern> of(const IndexExpr &position);

  bool isConsecutive() const { return llvm::equal(offsets, llvm::seq(std::ssize(offsets))); }
  /// Whether the lanes are close enough to be loaded as one run, and then shuffled.
  bool isOneRun() const { return span <= 4 * std::ssize(offsets); }

  /// From the position's uniform part.
  SmallVector<int64_t> offsets;
  /// The least offset, and the number of elements from there to the greatest.
  int64_t first, span;
};

/// A rough count of the instructions that loading at `position` takes, with `lanes` in a register.
int64_t accessCost(const IndexExpr &position, int64_t lanes);

} // namespace mlir::plait::simd

#endif
