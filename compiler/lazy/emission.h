// What a primitive builds its ops from.
#ifndef PLAIT_COMPILER_LAZY_EMISSION_H
#define PLAIT_COMPILER_LAZY_EMISSION_H

#include "compiler/lazy/node.h"
#include "dialects/decompose/complex_tensor.h"

namespace plait::lazy {

namespace ir = mlir::plait;

/// A complex type gets a last dimension for its parts.
mlir::RankedTensorType emitType(const ArrayType &type, mlir::MLIRContext &context);

struct Emission {
  ir::GraphBuilder &b;
  const Operation &operation;
  mlir::ValueRange operands;
  /// Of the result, if there is only one.
  mlir::RankedTensorType type;

  mlir::Value operator[](size_t i) const { return operands[i]; }
  /// An operand that is complex if the result is.
  ir::decompose::Tensor parts(size_t i) const {
    return isComplex(operation.type.dtype) ? ir::decompose::deinterleave(b, operands[i])
                                           : operands[i];
  }
  /// The operation's attribute number i.
  llvm::ArrayRef<int64_t> list(size_t i) const { return operation.attributes[i]; }
  int64_t number(size_t i) const { return list(i).front(); }
  /// The operation's function, as the kind of a binary op or as a combiner.
  ir::BinaryKind binaryKind() const { return *ir::symbolizeBinaryKind(operation.function); }

  /// Builds a reduction of the one operand by that combiner, from its identity.
  template <typename Reduction, typename... Attributes>
  mlir::Value reduction(Attributes... attributes) const {
    mlir::Value init = b.splat(ir::getIdentity(binaryKind(), type.getElementType()));
    auto op = Reduction::create(b, operands, mlir::ValueRange(init), attributes...);
    b.buildCombiner(op.getBody(), operands[0], binaryKind());
    return op.getResult(0);
  }
};

} // namespace plait::lazy

#endif
