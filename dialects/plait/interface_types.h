// What the ops' interfaces return. Only formula.h completes the types that these refer to, so most
// passes never include the code generator's headers.
#ifndef PLAIT_DIALECTS_PLAIT_INTERFACE_TYPES_H
#define PLAIT_DIALECTS_PLAIT_INTERFACE_TYPES_H

#include "dialects/plait/shapes.h"

namespace mlir::plait {

namespace simd {
class Lanes;
} // namespace simd
class ElementEmitter;
class ReadVisitor;
struct Index;

/// One element of each result of an op.
struct Elements {
  Elements(simd::Lanes only);
  Elements(const SmallVectorImpl<simd::Lanes> &all);
  SmallVector<Value, 2> values;
};

// The defaults of HasFormula's methods.
Elements emitWhatIsRead(Operation *op, ElementEmitter &emitter, const Index &index);
void readAtSameIndex(Operation *op, ReadVisitor &visitor, const Index &index);

/// An op seen as result[b, m, n] = sum over k of lhs[b, m, k] * rhs[b, n, k], where each of the
/// four indices runs row-major over a shape.
struct Product {
  Dims batch, rows, columns, depth;
  Value lhs, rhs;
  /// Each tensor's dimensions, in the order of the indices above.
  Dims lhsOrder, rhsOrder, resultOrder;
  /// A convolution's. Its `lhsOrder` is of the windows of lhs, with the dimensions of plan.windows.
  SmallVector<WindowDim> window;
};

} // namespace mlir::plait

#endif
