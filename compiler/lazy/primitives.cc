#include "compiler/lazy/primitives.h"

#include "compiler/lazy/complex.h"
#include "compiler/lazy/emission.h"
#include "compiler/lazy/index_bounds.h"
#include "compiler/lazy/trace.h"
#include "dialects/decompose/complex_dot.h"

#include <numeric>

namespace plait::lazy {
namespace {

/// As if nothing wrapped around.
std::optional<Bounds> boundsOfBinary(const Instruction &instruction, BoundsOf of) {
  std::string_view function = instruction.function;
  Bounds x = of(instruction.operands[0]), y = of(instruction.operands[1]);
  if (function == "add")
    return Bounds{x.least + y.least, x.greatest + y.greatest};
  if (function == "sub")
    return Bounds{x.least - y.greatest, x.greatest - y.least};
  if (function == "min")
    return Bounds{std::min(x.least, y.least), std::min(x.greatest, y.greatest)};
  if (function == "max")
    return Bounds{std::max(x.least, y.least), std::max(x.greatest, y.greatest)};
  if (function == "mul" && boundsOfType(DType::I64).contains(x.unite(y))) {
    auto [least, greatest] = std::minmax(
        {x.least * y.least, x.least * y.greatest, x.greatest * y.least, x.greatest * y.greatest});
    return Bounds{least, greatest};
  }
  if (function == "and" && (x.least >= 0 || y.least >= 0))
    return Bounds{0, x.least < 0   ? y.greatest
                     : y.least < 0 ? x.greatest
                                   : std::min(x.greatest, y.greatest)};
  if (function == "div" && x.least >= 0 && y.least > 0)
    return Bounds{x.least / y.greatest, x.greatest / y.least};
  if (function == "rem" && y.least > 0)
    return Bounds{x.least < 0 ? 1 - y.greatest : 0, y.greatest - 1};
  return std::nullopt;
}

std::optional<Bounds> boundsOfComparison(const Instruction &instruction, BoundsOf of) {
  std::string_view function = instruction.function;
  Bounds x = of(instruction.operands[0]), y = of(instruction.operands[1]);
  bool mayBeLess = x.least < y.greatest;
  bool mayBeGreater = x.greatest > y.least;
  bool mayBeEqual = x.least <= y.greatest && y.least <= x.greatest;
  bool isTrueIfLess = function == "lt" || function == "le" || function == "ne";
  bool isTrueIfGreater = function == "gt" || function == "ge" || function == "ne";
  bool isTrueIfEqual = function == "eq" || function == "le" || function == "ge";
  auto mayGive = [&](bool result) {
    return (mayBeLess && isTrueIfLess == result) || (mayBeEqual && isTrueIfEqual == result) ||
           (mayBeGreater && isTrueIfGreater == result);
  };
  return Bounds{mayGive(false) ? 0 : 1, mayGive(true) ? 1 : 0};
}

std::optional<Bounds> boundsOfSelect(const Instruction &instruction, BoundsOf of) {
  const auto &x = instruction.operands;
  Bounds condition = of(x[0]);
  return of(x[condition.greatest == 1 ? 1 : 2]).unite(of(x[condition.least == 0 ? 2 : 1]));
}

std::optional<Bounds> boundsOfIota(const Instruction &instruction, BoundsOf) {
  return Bounds{0, instruction.type.shape[instruction.attributes[0][0]] - 1};
}

constexpr Primitive kIota{.name = "iota",
                          .emit = [](const Emission &e) -> mlir::Value {
                            return e.b.iota(e.type.getElementType(), e.type.getShape(),
                                            e.number(0));
                          },
                          .cost = Cost::Free,
                          .bounds = boundsOfIota};

constexpr Primitive kUnary{.name = "unary", .emit = [](const Emission &e) -> mlir::Value {
                             return e.b.unary(*ir::symbolizeUnaryKind(e.operation.function), e[0]);
                           }};

constexpr Primitive kBinary{
    .name = "binary",
    .emit = [](const Emission &e) -> mlir::Value { return e.b.binary(e.binaryKind(), e[0], e[1]); },
    .bounds = boundsOfBinary};

constexpr Primitive kCompare{.name = "compare",
                             .emit = [](const Emission &e) -> mlir::Value {
                               return e.b.compare(*ir::symbolizeComparison(e.operation.function),
                                                  e[0], e[1]);
                             },
                             .bounds = boundsOfComparison};

constexpr Primitive kSelect{
    .name = "select",
    .emit = [](const Emission &e) -> mlir::Value { return e.b.select(e[0], e[1], e[2]); },
    .bounds = boundsOfSelect};

constexpr Primitive kConvert{.name = "convert",
                             .emit = [](const Emission &e) -> mlir::Value {
                               return e.b.convert(e[0], e.type.getElementType());
                             },
                             .bounds = uniteOperands};

constexpr Primitive kBroadcast{.name = "broadcast",
                               .emit = [](const Emission &e) -> mlir::Value {
                                 return e.b.broadcast(e[0], e.type.getShape(), e.list(0));
                               },
                               .cost = Cost::Free,
                               .isView = true};

constexpr Primitive kTranspose{
    .name = "transpose",
    .emit = [](const Emission &e) -> mlir::Value { return e.b.transpose(e[0], e.list(0)); },
    .isView = true};

constexpr Primitive kReshape{
    .name = "reshape",
    .emit = [](const Emission &e) -> mlir::Value { return e.b.reshape(e[0], e.type.getShape()); },
    .isView = true};

constexpr Primitive kSlice{.name = "slice",
                           .emit = [](const Emission &e) -> mlir::Value {
                             return e.b.slice(e[0], e.list(0), e.list(1), e.list(2));
                           },
                           .isView = true};

constexpr Primitive kPad{.name = "pad",
                         .emit = [](const Emission &e) -> mlir::Value {
                           return e.b.pad(e[0], e[1], e.list(0), e.list(1), e.list(2));
                         },
                         .bounds = uniteOperands};

constexpr Primitive kReduce{.name = "reduce",
                            .emit = [](const Emission &e) -> mlir::Value {
                              return e.b.reduce(e.binaryKind(), e[0], e.list(0));
                            },
                            .cost = Cost::Kernel,
                            .bounds = boundsOfExtreme};

mlir::Value emitDot(const Emission &e) {
  ir::decompose::Tensor lhs = e.parts(0), rhs = e.parts(1);
  return interleave(e.b, dot(e.b, lhs, rhs, {ir::Dims(e.list(0)), ir::Dims(e.list(1))},
                             {ir::Dims(e.list(2)), ir::Dims(e.list(3))}));
}

constexpr Primitive kDot{
    .name = "dot", .emit = emitDot, .cost = Cost::Kernel, .takesComplex = true};

} // namespace

Tensor pointwise(const Primitive &primitive, const char *function, DType dtype, Operands operands) {
  const Shape *shape = &operands[0]->type.shape;
  for (const NodePtr &operand : operands) {
    if (isComplex(operand->type.dtype) || isComplex(dtype))
      refuseComplex(*function ? function : primitive.name);
    shape = shape->empty() ? &operand->type.shape : shape;
  }
  Operation operation{Op::Primitive, &primitive, {dtype, *shape}, function};
  return Tensor(record(std::move(operation), std::move(operands)));
}

Tensor scalar(Op op, DType dtype, uint64_t bits) {
  return Tensor(record({.op = op, .type = {dtype}, .bits = bits}));
}

Op variableNumber() { return isRecordingReplay() ? Op::Constant : Op::Scalar; }

Tensor variableInteger(int64_t value) { return scalar(variableNumber(), DType::I64, value); }

Tensor iota(DType dtype, const Shape &shape, int64_t dim) {
  return Tensor(record(
      {.op = Op::Primitive, .primitive = &kIota, .type = {dtype, shape}, .attributes = {{dim}}}));
}

Tensor unary(const char *function, const Tensor &x) {
  if (isComplex(x.dtype()))
    return complexUnary(function, x);
  return pointwise(kUnary, function, x.dtype(), {x.node()});
}

Tensor binary(const char *function, const Tensor &x, const Tensor &y) {
  if (isComplex(x.dtype()))
    return complexBinary(function, x, y);
  return pointwise(kBinary, function, x.dtype(), {x.node(), y.node()});
}

Tensor compare(const char *function, const Tensor &x, const Tensor &y) {
  if (isComplex(x.dtype()))
    return complexCompare(function, x, y);
  return pointwise(kCompare, function, DType::Bool, {x.node(), y.node()});
}

Tensor select(const Tensor &condition, const Tensor &onTrue, const Tensor &onFalse) {
  if (isComplex(onTrue.dtype()))
    return applyToParts({onTrue.node(), onFalse.node()}, [&](const Operands &parts) {
      return select(condition, Tensor(parts[0]), Tensor(parts[1]));
    });
  return pointwise(kSelect, "", onTrue.dtype(), {condition.node(), onTrue.node(), onFalse.node()});
}

Tensor convert(const Tensor &x, DType dtype) {
  if (x.dtype() == dtype)
    return Tensor(x.node());
  if (isComplex(x.dtype()) || isComplex(dtype))
    return complexConvert(x, dtype);
  return pointwise(kConvert, "", dtype, {x.node()});
}

Tensor apply(const Primitive &primitive, Operands operands, Shape shape,
             std::vector<Shape> attributes, const char *function) {
  if (isComplex(operands[0]->type.dtype) && !primitive.takesComplex) {
    if (*function && std::string_view(function) != "add")
      refuseComplex(function);
    return applyToParts(operands, [&](Operands parts) {
      return apply(primitive, std::move(parts), shape, attributes, function);
    });
  }
  Operation operation{Op::Primitive,
                      &primitive,
                      {operands[0]->type.dtype, std::move(shape)},
                      function,
                      std::move(attributes)};
  return Tensor(record(std::move(operation), std::move(operands)));
}

Tensor broadcast(const Tensor &x, const Shape &shape, Shape dims) {
  return x.shape() == shape ? x : apply(kBroadcast, {x.node()}, shape, {std::move(dims)});
}

Tensor permute(const Tensor &x, Shape dims) {
  if (std::ranges::is_sorted(dims))
    return x;
  Shape shape = pick(x.shape(), dims);
  return apply(kTranspose, {x.node()}, std::move(shape), {std::move(dims)});
}

Tensor reshaped(const Tensor &x, Shape shape) {
  return x.shape() == shape ? x : apply(kReshape, {x.node()}, std::move(shape));
}

Tensor slice(const Tensor &x, Shape starts, Shape limits, Shape strides) {
  Shape shape;
  for (size_t d = 0; d < starts.size(); ++d)
    shape.push_back((limits[d] - starts[d] + strides[d] - 1) / strides[d]);
  if (shape == x.shape())
    return x;
  return apply(kSlice, {x.node()}, std::move(shape),
               {std::move(starts), std::move(limits), std::move(strides)});
}

Tensor sliceDim(const Tensor &x, int64_t dim, int64_t start, int64_t limit) {
  Shape starts(x.rank(), 0), limits = x.shape();
  starts[dim] = start;
  limits[dim] = limit;
  return slice(x, std::move(starts), std::move(limits), Shape(x.rank(), 1));
}

Tensor padded(const Tensor &x, const Tensor &fill, Shape low, Shape high, Shape interior) {
  Shape shape = x.shape();
  for (size_t d = 0; d < shape.size(); ++d)
    shape[d] += low[d] + high[d] + std::max<int64_t>(shape[d] - 1, 0) * interior[d];
  return apply(kPad, {x.node(), fill.node()}, std::move(shape),
               {std::move(low), std::move(high), std::move(interior)});
}

Tensor reduce(const char *combiner, const Tensor &x, Shape dims) {
  if (dims.empty())
    return x;
  Shape shape = pick(x.shape(), otherDims(x.rank(), dims));
  return apply(kReduce, {x.node()}, std::move(shape), {std::move(dims)}, combiner);
}

std::optional<Bounds> boundsOfExtreme(const Instruction &instruction, BoundsOf of) {
  std::string_view combiner = instruction.function;
  if (combiner != "min" && combiner != "max")
    return std::nullopt;
  return of(instruction.operands[0]);
}

Tensor dot(const Tensor &x, const Tensor &y, Shape xBatch, Shape yBatch, Shape xContracted,
           Shape yContracted) {
  Shape shape = pick(x.shape(), xBatch);
  shape.reserve(x.rank() + y.rank());
  auto addFree = [&](const Tensor &side, const Shape &batch, const Shape &contracted) {
    for (int64_t d = 0; d < side.rank(); ++d)
      if (std::ranges::count(batch, d) + std::ranges::count(contracted, d) == 0)
        shape.push_back(side.shape()[d]);
  };
  addFree(x, xBatch, xContracted);
  addFree(y, yBatch, yContracted);
  return apply(
      kDot, {x.node(), y.node()}, std::move(shape),
      {std::move(xBatch), std::move(yBatch), std::move(xContracted), std::move(yContracted)});
}

Shape sequence(int64_t count, int64_t first) {
  Shape numbers(count);
  std::iota(numbers.begin(), numbers.end(), first);
  return numbers;
}

Shape otherDims(int64_t rank, const Shape &taken) {
  Shape others = sequence(rank);
  std::erase_if(others, [&](int64_t dim) { return std::ranges::count(taken, dim) > 0; });
  return others;
}

Shape pick(const Shape &values, const Shape &dims) {
  Shape picked;
  picked.reserve(dims.size());
  for (int64_t dim : dims)
    picked.push_back(values[dim]);
  return picked;
}

Shape joined(Shape first, const Shape &second) {
  first.insert(first.end(), second.begin(), second.end());
  return first;
}

int64_t productOf(const Shape &sizes) {
  int64_t product = 1;
  for (int64_t size : sizes)
    if (__builtin_mul_overflow(product, size, &product))
      fail("the shape ", describe(sizes), " has too many elements");
  return product;
}

} // namespace plait::lazy
