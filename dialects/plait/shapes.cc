#include "dialects/plait/shapes.h"

#include "mlir/IR/Operation.h"

namespace mlir::plait {

bool isGraphElement(Type type) {
  if (auto integer = dyn_cast<IntegerType>(type)) {
    unsigned width = integer.getWidth();
    return llvm::isPowerOf2_32(width) && width <= 64 &&
           (integer.isSignless() || (integer.isUnsigned() && width > 1));
  }
  return isa<FloatType>(type) && type.getIntOrFloatBitWidth() <= 64 && !type.isTF32();
}

bool isGraphTensor(Type type) {
  auto tensor = dyn_cast<RankedTensorType>(type);
  if (!tensor || tensor.getEncoding() || tensor.getRank() > kMaxRank)
    return false;
  int64_t room = kMaxElements;
  for (int64_t size : tensor.getShape()) {
    if (size < 0 || size > room)
      return false;
    room /= std::max<int64_t>(size, 1);
  }
  return isGraphElement(tensor.getElementType());
}

int64_t elementBytes(Type element) { return (element.getIntOrFloatBitWidth() + 7) / 8; }

int64_t bytesOf(Type tensor) {
  auto shaped = cast<ShapedType>(tensor);
  return shaped.getNumElements() * elementBytes(shaped.getElementType());
}

Type booleansLike(Type tensor) {
  auto shaped = dyn_cast<RankedTensorType>(tensor);
  return shaped ? shaped.clone(IntegerType::get(tensor.getContext(), 1)) : tensor;
}

Dims otherDims(int64_t rank, ArrayRef<int64_t> taken, ArrayRef<int64_t> alsoTaken) {
  Dims others;
  for (int64_t dim : llvm::seq(rank))
    if (!llvm::is_contained(taken, dim) && !llvm::is_contained(alsoTaken, dim))
      others.push_back(dim);
  return others;
}

Dims dimRange(size_t first, size_t count) {
  return llvm::to_vector(
      llvm::seq(static_cast<int64_t>(first), static_cast<int64_t>(first + count)));
}

Dims concat(ArrayRef<int64_t> first, ArrayRef<int64_t> second, ArrayRef<int64_t> third) {
  return llvm::to_vector(llvm::concat<const int64_t>(first, second, third));
}

Dims invertPermutation(ArrayRef<int64_t> permutation) {
  Dims inverse(permutation.size());
  for (int64_t i : llvm::seq(std::ssize(permutation)))
    inverse[permutation[i]] = i;
  return inverse;
}

std::string describeShape(ArrayRef<int64_t> shape) {
  std::string text;
  llvm::raw_string_ostream os(text);
  llvm::interleave(shape, os, "x");
  return shape.empty() ? "scalar" : text;
}

int64_t WindowDim::resultSize(int64_t inputSize) const {
  int64_t padded = (inputSize == 0 ? 0 : (inputSize - 1) * inputDilation + 1) + low + high;
  int64_t extent = size == 0 ? 0 : (size - 1) * windowDilation + 1;
  return padded <= 0 || extent > padded ? 0 : (padded - extent) / stride + 1;
}

ShapeRule::ShapeRule(Operation *op) : ShapeRule(op->getLoc(), op->getName().stripDialect()) {}

bool ShapeRule::tensors(ValueRange operands) const {
  return llvm::all_of(operands.getTypes(), [&](Type type) {
    return require(isGraphTensor(type), type, " is not a supported tensor type");
  });
}

bool ShapeRule::sameShapes(StringRef role, ValueRange tensors) const {
  if (!require(!tensors.empty(), "there are no ", role))
    return false;
  for (Value tensor : tensors)
    if (shapeOf(tensor) != shapeOf(tensors[0]))
      return require(false, "the ", role, " differ in shape: ", describeShape(shapeOf(tensors[0])),
                     " and ", describeShape(shapeOf(tensor)));
  return true;
}

bool ShapeRule::dims(StringRef role, ArrayRef<int64_t> dims, int64_t rank) const {
  for (auto [i, dim] : llvm::enumerate(dims))
    if (!require(dim >= 0 && dim < rank, role, ": a tensor of rank ", rank, " has no dim ", dim) ||
        !require(!llvm::is_contained(dims.take_front(i), dim), role, ": dim ", dim, " is repeated"))
      return false;
  return true;
}

bool ShapeRule::list(StringRef role, ArrayRef<int64_t> values, int64_t count, int64_t least) const {
  return require(std::ssize(values) == count, role, ": expected ", count, " entries, got ",
                 values.size()) &&
         llvm::all_of(values, [&](int64_t value) {
           return require(value >= least && value <= kMaxElements, role, ": ", value,
                          " is not between ", least, " and ", kMaxElements);
         });
}

bool ShapeRule::scalar(StringRef role, Value value, Type element) const {
  return require(value.getType() == scalarType(element), role, " must be a scalar of type ",
                 element, ", not ", value.getType());
}

bool ShapeRule::span(int64_t size, int64_t step) const {
  return require(size <= kMaxElements / step, size, " elements ", step,
                 " apart span more than the limit of ", kMaxElements);
}

} // namespace mlir::plait
