// How a batch of matrices lies in memory, as access analysis finds it.
#ifndef PLAIT_PASSES_KERNEL_MATRICES_H
#define PLAIT_PASSES_KERNEL_MATRICES_H

#include "passes/kernel/accesses.h"

namespace mlir::plait {

/// For a tensor of B x rows x depth: either operand of a tile.gemm, or its sums.
class MatrixLayout {
public:
  /// In elements of the source, between neighbouring rows and along the depth.
  struct Strides {
    int64_t across, depth;
  };

  MatrixLayout(simd::IndexSpace &space, Value matrices, const simd::Cpu &cpu);

  /// The strides, if elements are read just as they are stored.
  std::optional<Strides> plainStrides() const { return isPlain ? strides : std::nullopt; }
  /// The distance between panels of `width` rows, if they lie in memory as packing would put them.
  std::optional<int64_t> panelStride(int64_t width) const;
  /// The length of the runs, along the depth or across it, in which the source is read without a
  /// division. A convolution's windows have such runs: a row of pixels, or a pixel's features.
  int64_t runLength(bool alongDepth) const;
  /// Instructions to read a register along the depth or across it, roughly.
  double readCost(bool alongDepth, bool isPacking = false) const;
  /// Whether a matrix is too large for the cache, and runs along the depth, across it or in panels.
  bool isStreamed() const;

  int64_t batch, rows, depth;
  /// The source is the largest tensor that is read, whatever is done to its elements on the way.
  std::optional<Strides> strides;
  int64_t sourceBytes = 0;

private:
  IndexExpr unknown(int64_t count) const { return space.unknown(0, count - 1); }

  simd::IndexSpace &space;
  const simd::Cpu &cpu;
  Value matrices;
  bool isPlain = false;
};

} // namespace mlir::plait

#endif
