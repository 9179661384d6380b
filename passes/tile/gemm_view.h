// A dot or a convolution as a batch of plain matrix products. Nothing is copied: the operands are
// views, so a convolution's matrix of patches is never stored.
#ifndef PLAIT_PASSES_TILE_GEMM_VIEW_H
#define PLAIT_PASSES_TILE_GEMM_VIEW_H

#include "dialects/plait/builder.h"
#include "dialects/plan/demand.h"
#include "dialects/simd/microkernels.h"
#include "dialects/tile/tile.h"
#include "passes/kernel/accesses.h"

namespace mlir::plait {

/// sums[b, m, n] = sum over k of lhs[b, m, k] * rhs[b, n, k]. A product with one column is
/// transposed, so that vectors always run along the columns of the result.
class GemmView {
public:
  GemmView(GraphBuilder &b, simd::IndexSpace &space, IsProduct op);

  /// The B x M x N view of a tensor with as many elements as the op's result, and the inverse.
  Value toMatrices(GraphBuilder &b, Value tensor) const;
  Value fromMatrices(GraphBuilder &b, Value matrices) const;
  /// What a stage with this product needs of the batch, the rows or the columns: 0, 1 or 2.
  plan::Limits demandAlong(Operation *stage, int64_t dim) const;
  /// The microkernels that suit the factors.
  const simd::MicrokernelKind &microkernel(const simd::Cpu &cpu) const;
  /// Whether `kind` takes bytes for lhs whose signedness is not that of the factors.
  bool shiftsLhs(const simd::MicrokernelKind &kind) const;

  /// In the type of the sums.
  Value lhs, rhs;
  int64_t batch, rows, columns, depth;
  /// The size of the innermost dimension of the depth.
  int64_t innerDepth = 1;
  /// The steps of the depth beyond which all terms are zero.
  plan::Limits support;

private:
  void orderByLayout(simd::IndexSpace &space, Value factors);

  Product product;
  Dims resultShape;
  /// The element types of lhs and rhs before they were widened.
  Type lhsFactor, rhsFactor;
};

/// Packing across the depth reads whole vectors of rows, and so takes a few strips at a time.
int64_t rowsPackedTogether(tile::Packing direction, int64_t stripRows);

} // namespace mlir::plait

#endif
