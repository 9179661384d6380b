#include "passes/import/tensor.h"

#include "mlir/IR/TypeUtilities.h"

namespace mlir::plait::importer {

TensorTypes leavesOf(TypeRange types) {
  TensorTypes leaves;
  for (Type type : types) {
    if (auto tuple = dyn_cast<TupleType>(type))
      leaves.append(leavesOf(tuple.getTypes()));
    else if (auto tensor = dyn_cast<RankedTensorType>(type))
      leaves.push_back(tensor);
  }
  return leaves;
}

bool conform(ArrayRef<RankedTensorType> types, ArrayRef<RankedTensorType> declared) {
  return llvm::all_of_zip(types, declared, [](RankedTensorType type, RankedTensorType open) {
    return type == open || (type.getElementType() == open.getElementType() &&
                            succeeded(verifyCompatibleShape(type.getShape(), open.getShape())));
  });
}

bool isInFunction(Block *block) {
  Operation *parent = block->getParentOp();
  return parent && (isa<func::FuncOp>(parent) || parent->getParentOfType<func::FuncOp>());
}

} // namespace mlir::plait::importer
