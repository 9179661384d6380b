// Register tiles: the innermost loops of a product.
#ifndef PLAIT_PASSES_TILE_PRODUCT_REGISTERS_H
#define PLAIT_PASSES_TILE_PRODUCT_REGISTERS_H

#include "passes/tile/kernel_writer.h"

namespace mlir::plait {

constexpr int64_t kCacheLine = 64;

/// A tile of the result in registers: for each row, vectors that together span its columns.
class RegisterTile {
public:
  /// With `isPaired`, factors are as in product_pairs.h, and the columns fill whole registers.
  RegisterTile(simd::Writer &w, Type element, int64_t rows, int64_t columns, bool isPaired = false);
  /// Keeps only the first `count` columns, which end in the last vector.
  void trim(int64_t count);

  /// Adds lhs(row) * rhs(first column, width) to each vector.
  void addProducts(function_ref<Lanes(int64_t)> lhs, function_ref<Lanes(int64_t, int64_t)> rhs);
  /// The vectors are read from, or added to, or written to memory with `stride` between rows.
  void load(Lanes address, Lanes stride);
  void addFrom(Lanes address, Lanes stride);
  void store(Lanes address, Lanes stride) const;

  LanesList sums;

private:
  void forEachVector(Lanes address, Lanes stride,
                     function_ref<void(size_t, Lanes, int64_t)> visit) const;

  Type element;
  int64_t rows, columns, lanes;
  bool isPaired;
};

/// The shape of a function that multiplies a few rows of lhs by a run of packed panels of rhs.
/// Equal ones are shared by all the kernels of a module.
struct Microkernel {
  Type element;
  int64_t rows, columns;
  /// The distance between a panel's rows, and between lhs's columns.
  int64_t panelWidth, lhsStep;
  /// The depth is always a multiple of this.
  int64_t unroll;

  bool isPaired;
  /// How many regions to fetch on the way, as `Ahead` describes them.
  int64_t fetches = 0;

  /// From each of `firsts`, rows of `width` bytes, `stride` apart, of which each trip of the inner
  /// loop passes `step` bytes. A burst of requests would stall the core, so they are spread between
  /// the multiplications.
  struct Ahead {
    LanesList firsts;
    Lanes width, stride, step;
  };
  struct Arguments {
    Lanes lhs, lhsStride;
    Lanes rhs, panelStride, panels;
    Lanes result, resultStride;
    Lanes depth;
    /// Whether to add to the result rather than replace it.
    Lanes accumulates;
    Ahead ahead;
  };
  void call(KernelWriter &k, const Arguments &arguments) const;
};

} // namespace mlir::plait

#endif
