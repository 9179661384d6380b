// What other families of ops share with the elementwise ones.
#ifndef PLAIT_PASSES_IMPORT_ELEMENTWISE_H
#define PLAIT_PASSES_IMPORT_ELEMENTWISE_H

#include "dialects/decompose/expression.h"
#include "passes/import/source_op.h"

namespace mlir::plait::importer {

using namespace decompose;

/// Integers that compare as `x` does in the total order: -NaN, -inf, ..., -0, +0, ..., inf, NaN.
Expr getOrderKey(Expr x);

/// The rule for an op that first broadcasts its operands, as NumPy does or by its attribute.
Rule withBroadcast(Rule rule);

} // namespace mlir::plait::importer

#endif
