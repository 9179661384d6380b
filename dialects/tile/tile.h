// The tile dialect: a kernel's loops, buffers and blocks.
#ifndef PLAIT_DIALECTS_TILE_TILE_H
#define PLAIT_DIALECTS_TILE_TILE_H

#include "mlir/Bytecode/BytecodeOpInterface.h"
#include "mlir/IR/Builders.h"
#include "mlir/IR/SymbolTable.h"
#include "mlir/Interfaces/InferTypeOpInterface.h"
#include "mlir/Interfaces/SideEffectInterfaces.h"

#include "dialects/tile/dialect.h.inc"
#include "dialects/tile/enums.h.inc"
#define GET_ATTRDEF_CLASSES
#include "dialects/tile/attributes.h.inc"
#define GET_OP_CLASSES
#include "dialects/tile/ops.h.inc"

namespace mlir::plait::tile {

/// Strips are packed from vectors of this many rows. No strip is higher.
constexpr int64_t kStripVector = 8;

/// Whether the op is part of an index expression.
inline bool isIndexOp(Operation *op) {
  return isa<IndexOp, LanesOp, QuotientOp, AssumeOp, ClampOp>(op);
}

/// Whether the op computes a block of a tensor. Vectorization leaves none of these.
inline bool isBlockOp(Operation *op) { return isa<ComputeOp, MapOp, GemmOp, PackOp>(op); }

} // namespace mlir::plait::tile

#endif
