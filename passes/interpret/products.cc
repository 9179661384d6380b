// Products, accumulated in a type that is wider than their elements.
#include "passes/interpret/boxes.h"
#include "passes/interpret/families.h"
#include "passes/interpret/windows.h"

namespace mlir::plait::reference {
namespace {

template <typename Number>
std::vector<Number> widen(const Literal &x) {
  std::vector<Number> numbers(x.size());
  for (int64_t i : llvm::seq(x.size()))
    if constexpr (std::is_integral_v<Number>)
      numbers[i] = x.get(i);
    else
      numbers[i] = x.getDouble(i);
  return numbers;
}

template <typename Number>
Literal narrow(const std::vector<Number> &sums, Type type) {
  Literal result(type);
  const Encoding &encoding = result.getEncoding();
  for (int64_t i : llvm::seq(result.size()))
    if constexpr (std::is_integral_v<Number>)
      result.set(i, encoding.isBool() ? sums[i] != 0 : encoding.wrap(sums[i]));
    else
      result.set(i, encoding.round(static_cast<double>(sums[i])));
  return result;
}

/// Calls `body` with a zero of the type that products of `element` accumulate in.
template <typename Body>
Literal withAccumulator(Type element, Body body) {
  if (element.isF64())
    return body(0.0L);
  return isa<FloatType>(element) ? body(0.0) : body(uint64_t{0});
}

template <typename Number>
void addScaledRow(Number *__restrict sums, Number scale, const Number *row, int64_t length) {
  for (int64_t i = 0; i < length; ++i)
    sums[i] += scale * row[i];
}

Literal arrange(const Literal &x, Dims first, ArrayRef<int64_t> second, ArrayRef<int64_t> third) {
  llvm::append_range(first, second);
  llvm::append_range(first, third);
  return transposed(x, first);
}

Literal converted(const Literal &x, Type element) {
  if (x.getType().getElementType() == element)
    return x;
  Literal result(x.getType().clone(element));
  for (int64_t i : llvm::seq(x.size()))
    result.set(i, result.getEncoding().convert(x.getEncoding(), x.get(i)));
  return result;
}

/// Visits the position of each element of the matrices, with its position among the panels.
void forEachPacked(const Literal &matrices, const Literal &panels,
                   function_ref<void(int64_t, int64_t)> visit) {
  ArrayRef<int64_t> packed = panels.getShape().take_back(3);
  int64_t count = packed[0], depth = packed[1], width = packed[2];
  int64_t columns = matrices.getShape().back();
  for (int64_t i : llvm::seq(matrices.size())) {
    int64_t column = i % columns, step = i / columns % depth, matrix = i / columns / depth;
    visit(i, ((matrix * count + column / width) * depth + step) * width + column % width);
  }
}

Literal compute(DotOp op, Operands operands) {
  const Literal &lhs = operands[0], &rhs = operands[1];
  Dims lhsFree = otherDims(lhs.getRank(), op.getLhsBatch(), op.getLhsContracted());
  Dims rhsFree = otherDims(rhs.getRank(), op.getRhsBatch(), op.getRhsContracted());
  auto count = [](const Literal &x, ArrayRef<int64_t> dims) {
    return ShapedType::getNumElements(pick(x.getShape(), dims));
  };
  int64_t batches = count(lhs, op.getLhsBatch()), rows = count(lhs, lhsFree);
  int64_t depth = count(lhs, op.getLhsContracted()), columns = count(rhs, rhsFree);
  return withAccumulator(elementOf(op), [&]<typename Number>(Number zero) {
    auto a = widen<Number>(arrange(lhs, Dims(op.getLhsBatch()), lhsFree, op.getLhsContracted()));
    auto b = widen<Number>(arrange(rhs, Dims(op.getRhsBatch()), op.getRhsContracted(), rhsFree));
    // With nothing contracted there is no sum, and so a product of -0 keeps its sign.
    std::vector<Number> sums(countOf(op), op.getLhsContracted().empty() ? -zero : zero);
    for (int64_t row : llvm::seq(batches * rows))
      for (int64_t k : llvm::seq(depth))
        addScaledRow(&sums[row * columns], a[row * depth + k],
                     &b[(row / rows * depth + k) * columns], columns);
    return narrow(sums, op.getType());
  });
}

Literal compute(ConvolutionOp op, Operands operands) {
  ArrayRef<int64_t> input = operands[0].getShape().drop_back(2);
  ArrayRef<int64_t> filter = operands[1].getShape(), taps = filter.drop_back(3);
  int64_t ins = filter.end()[-3], groups = filter.end()[-2], outs = filter.back();
  int64_t pixels = ShapedType::getNumElements(input.drop_front());
  SmallVector<WindowDim> window = windowOf(op, taps);
  return withAccumulator(elementOf(op), [&]<typename Number>(Number zero) {
    auto image = widen<Number>(operands[0]), weights = widen<Number>(operands[1]);
    std::vector<Number> sums(countOf(op), zero);
    forEachIndex(shapeOf(op).drop_back(2), [&](ArrayRef<int64_t> place, int64_t target) {
      forEachIndex(taps, [&](ArrayRef<int64_t> tap, int64_t t) {
        std::optional<int64_t> pixel =
            locateTap(window, input.drop_front(), place.drop_front(), tap);
        for (int64_t g : llvm::seq(groups))
          for (int64_t in : llvm::seq(ins))
            addScaledRow(&sums[(target * groups + g) * outs],
                         pixel ? image[((place[0] * pixels + *pixel) * groups + g) * ins + in]
                               : zero,
                         &weights[((t * ins + in) * groups + g) * outs], outs);
      });
    });
    return narrow(sums, op.getType());
  });
}

} // namespace

std::optional<Literals> computeProduct(Operation *op, Operands operands) {
  return TypeSwitch<Operation *, std::optional<Literals>>(op)
      .Case<DotOp, ConvolutionOp>([&](auto typed) {
        Type element = elementOf(typed);
        return Literals{
            compute(typed, {converted(operands[0], element), converted(operands[1], element)})};
      })
      .Case([&](PackOp) {
        Literal panels(op->getResultTypes()[0]);
        forEachPacked(operands[0], panels,
                      [&](int64_t i, int64_t packed) { panels.set(packed, operands[0].get(i)); });
        return Literals{panels};
      })
      .Case([&](UnpackOp) {
        Literal matrices(op->getResultTypes()[0]);
        forEachPacked(matrices, operands[0],
                      [&](int64_t i, int64_t packed) { matrices.set(i, operands[0].get(packed)); });
        return Literals{matrices};
      })
      .Default(std::nullopt);
}

} // namespace mlir::plait::reference
