// A tile of a product's sums in registers.
#ifndef PLAIT_DIALECTS_SIMD_REGISTER_TILE_H
#define PLAIT_DIALECTS_SIMD_REGISTER_TILE_H

#include "dialects/simd/microkernels.h"

namespace mlir::plait::simd {

/// For each row, vectors that together span the columns. They start as zeros.
class RegisterTile {
public:
  RegisterTile(Writer &w, Type element, int64_t rows, int64_t columns);
  /// Keeps only the first `count` columns, which end in the last vector.
  void trim(int64_t count);

  /// Adds lhs(row) * rhs(first column, width) to each vector.
  void addProducts(const MicrokernelKind &kind, function_ref<Lanes(int64_t)> lhs,
                   function_ref<Lanes(int64_t, int64_t)> rhs);
  /// Calls visit(sum, row, first column) for each vector.
  void forEachVector(function_ref<void(Lanes &, int64_t, int64_t)> visit);

  LanesList sums;

private:
  int64_t rows, lanes, vectors;
};

} // namespace mlir::plait::simd

#endif
