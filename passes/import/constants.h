// Values that must be known at compile time, such as the shape operands of the dynamic_* ops.
#ifndef PLAIT_PASSES_IMPORT_CONSTANTS_H
#define PLAIT_PASSES_IMPORT_CONSTANTS_H

#include "passes/interpret/literal.h"

namespace mlir::plait::importer {

/// The operand that `value` stands for if it is a barrier's result, and otherwise `value`. It is
/// for the places that can take nothing but a constant.
Value skipBarrier(Value value);

/// Evaluates small tensors that follow from constants alone, and remembers them.
class ConstantEvaluator {
public:
  /// Null if `value` is none such.
  DenseElementsAttr evaluate(Value value);

private:
  DenseMap<Value, reference::Literal> lasting;
};

} // namespace mlir::plait::importer

#endif
