// Facts about tensor types, and the checks that the ops' shape rules share.
#ifndef PLAIT_DIALECTS_PLAIT_SHAPES_H
#define PLAIT_DIALECTS_PLAIT_SHAPES_H

#include "mlir/IR/BuiltinTypes.h"
#include "mlir/IR/Diagnostics.h"
#include "mlir/IR/Value.h"

namespace mlir::plait {

constexpr int64_t kMaxRank = 64;
/// Bounds the product of a tensor's nonzero sizes, and each size, offset and stride of an op, so
/// that arithmetic on them cannot overflow.
constexpr int64_t kMaxElements = int64_t{1} << 48;

using Dims = SmallVector<int64_t>;

bool isGraphElement(Type type);
bool isGraphTensor(Type type);

inline RankedTensorType typeOf(Value tensor) { return cast<RankedTensorType>(tensor.getType()); }
inline ArrayRef<int64_t> shapeOf(Value tensor) { return typeOf(tensor).getShape(); }
inline int64_t rankOf(Value tensor) { return typeOf(tensor).getRank(); }
inline int64_t countOf(Value tensor) { return typeOf(tensor).getNumElements(); }
inline Type elementOf(Value tensor) { return typeOf(tensor).getElementType(); }
inline RankedTensorType scalarType(Type element) { return RankedTensorType::get({}, element); }

/// Whether arithmetic on the element is done in f32, and then rounded.
inline bool isNarrowFloat(Type element) {
  return isa<FloatType>(element) && element.getIntOrFloatBitWidth() < 32;
}

/// An element takes a whole number of bytes in memory.
int64_t elementBytes(Type element);
int64_t bytesOf(Type tensor);

Type booleansLike(Type tensor);

/// The numbers from 0 to rank - 1 that are in none of `taken`.
Dims otherDims(int64_t rank, ArrayRef<int64_t> taken, ArrayRef<int64_t> alsoTaken = {});

/// first, first + 1, ..., first + count - 1.
Dims dimRange(size_t first, size_t count);

Dims concat(ArrayRef<int64_t> first, ArrayRef<int64_t> second, ArrayRef<int64_t> third = {});

/// values[dims[0]], values[dims[1]], ...
template <typename Range>
auto pick(const Range &values, ArrayRef<int64_t> dims) {
  return llvm::map_to_vector(dims, [&](int64_t dim) { return values[dim]; });
}

Dims invertPermutation(ArrayRef<int64_t> permutation);

/// As in "8x64", or "scalar".
std::string describeShape(ArrayRef<int64_t> shape);

/// How a window slides along one dimension. The input gets inputDilation - 1 holes between its
/// elements, then `low` and `high` padding (negative cuts). Element w of window i is then at
/// i * stride + w * windowDilation.
struct WindowDim {
  int64_t size = 1, stride = 1, low = 0, high = 0, inputDilation = 1, windowDilation = 1;

  int64_t resultSize(int64_t inputSize) const;
  /// Whether window i is exactly input element i.
  bool isTrivial() const { return size == 1 && stride == 1 && !low && !high && inputDilation == 1; }
};

/// The window of an op or adaptor whose attributes have passed ShapeRule::window.
template <typename Op>
SmallVector<WindowDim> windowOf(Op op, ArrayRef<int64_t> sizes) {
  SmallVector<WindowDim> window;
  for (auto [i, size] : llvm::enumerate(sizes))
    window.push_back({size, op.getStrides()[i], op.getLow()[i], op.getHigh()[i],
                      op.getInputDilation()[i], op.getWindowDilation()[i]});
  return window;
}

/// Checks for one op. Each reports, as "dot: ...", and returns false if its rule is broken.
class ShapeRule {
public:
  ShapeRule(std::optional<Location> location, StringRef op) : location(location), op(op) {}
  explicit ShapeRule(Operation *op);

  template <typename... Parts>
  LogicalResult error(Parts &&...parts) const {
    return emitOptionalError(location, op, ": ", std::forward<Parts>(parts)...);
  }
  template <typename... Parts>
  bool require(bool holds, Parts &&...parts) const {
    return holds || succeeded(error(std::forward<Parts>(parts)...));
  }

  /// Operands are not yet verified when a parser or builder infers types.
  bool tensors(ValueRange operands) const;
  /// There is at least one tensor, and all have one shape.
  bool sameShapes(StringRef role, ValueRange tensors) const;
  /// `dims` are distinct dimensions of a tensor of this rank.
  bool dims(StringRef role, ArrayRef<int64_t> dims, int64_t rank) const;
  /// There are `count` values, none below `least`.
  bool list(StringRef role, ArrayRef<int64_t> values, int64_t count,
            int64_t least = -kMaxElements) const;
  bool scalar(StringRef role, Value value, Type element) const;
  /// `size` elements, `step` apart, span no more than kMaxElements.
  bool span(int64_t size, int64_t step) const;

  template <typename Op>
  bool window(Op op, ArrayRef<int64_t> input, ArrayRef<int64_t> sizes) const {
    int64_t rank = std::ssize(input);
    return list("the window's sizes", sizes, rank, 0) &&
           list("strides", op.getStrides(), rank, 1) && list("low", op.getLow(), rank) &&
           list("high", op.getHigh(), rank) &&
           list("input_dilation", op.getInputDilation(), rank, 1) &&
           list("window_dilation", op.getWindowDilation(), rank, 1) &&
           llvm::all_of(llvm::seq(rank), [&](int64_t i) {
             return span(input[i], op.getInputDilation()[i]) &&
                    span(sizes[i], op.getWindowDilation()[i]);
           });
  }

private:
  std::optional<Location> location;
  StringRef op;
};

} // namespace mlir::plait

#endif
