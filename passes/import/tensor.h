// What a value of the source program is made of, once it is imported. A tuple is the list of its
// tensors, and a token is the empty list.
#ifndef PLAIT_PASSES_IMPORT_TENSOR_H
#define PLAIT_PASSES_IMPORT_TENSOR_H

#include "dialects/decompose/complex_tensor.h"

namespace mlir::plait::importer {

using namespace decompose;

/// The tensor types inside `types`, in order.
TensorTypes leavesOf(TypeRange types);

/// Whether static types are what was declared, perhaps with sizes left open.
bool conform(ArrayRef<RankedTensorType> types, ArrayRef<RankedTensorType> declared);

/// Whether `block` is in a function, and not in a scalar body that may yet be dropped.
bool isInFunction(Block *block);

} // namespace mlir::plait::importer

#endif
