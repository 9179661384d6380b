// How the tile dialect's indices, loads, stores and microkernels become LLVM's instructions.
#ifndef PLAIT_PASSES_LOWER_LOWERINGS_H
#define PLAIT_PASSES_LOWER_LOWERINGS_H

#include "dialects/simd/memory.h"
#include "dialects/simd/microkernels.h"
#include "dialects/tile/tile.h"
#include "passes/lower/function_writer.h"

namespace mlir::plait {

/// What a buffer has become.
struct LoweredBuffer {
  Lanes at(Lanes position) const { return simd::advance(pointer, element, position); }

  Lanes pointer;
  Type element;
  int64_t size = 0;
  bool isReadOnly = false;
};

/// Lowers the ops of one kernel in their order, writing where `w` is.
class AccessLowering {
public:
  explicit AccessLowering(simd::Writer &w) : w(w), space(&w) {}

  /// Takes note of an index op. Older terms belong to outer loops, and summing them first lets LLVM
  /// hoist the most.
  void note(Value index) { space.read(index); }
  /// The arithmetic for the result of an index op.
  Lanes computeIndex(Value index);
  /// Each takes the cheapest form that its lanes allow.
  Lanes load(tile::LoadOp op, const LoweredBuffer &buffer);
  void store(tile::StoreOp op, const LoweredBuffer &buffer);

private:
  Lanes compute(const simd::IndexExpr &x);
  Lanes compute(const simd::Atom &atom);

  simd::Writer &w;
  simd::IndexSpace space;
  DenseMap<const simd::Atom *, Lanes> computed;
};

/// Calls the function for `op`, which all kernels of the module share, and defines it if need be.
void lowerMicrokernel(simd::Writer &w, tile::MicrokernelOp op, const simd::MicrokernelKind &kind,
                      function_ref<LoweredBuffer(Value)> bufferOf);

} // namespace mlir::plait

#endif
