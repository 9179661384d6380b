// Ops that make a tensor from no other.
#include "passes/import/source_op.h"

#include "mlir/IR/DialectResourceBlobManager.h"

namespace mlir::plait::importer {
namespace {

/// PyTorch's exports keep weights in the resources at the end of the file.
DenseElementsAttr readResource(SourceOp &op, DenseResourceElementsAttr resource) {
  const AsmResourceBlob *blob = resource.getRawHandle().getBlob();
  if (!op.require(blob, "the file lacks the data of the resource ",
                  resource.getRawHandle().getKey(),
                  ". Export it with its weights, or let plait-run --random-inputs make them up"))
    return {};
  ArrayRef<char> bytes = blob->getData();
  int64_t expected = llvm::sum_of(llvm::map_range(partTypesOf(op.result()), bytesOf));
  if (!op.require(std::ssize(bytes) == expected, "the resource has ", bytes.size(), " bytes, but ",
                  op.result(), " takes ", expected))
    return {};
  if (kindOf(op.result().getElementType()) == kBool)
    return DenseElementsAttr::get(op.result(),
                                  llvm::map_to_vector(bytes, [](char byte) { return byte != 0; }));
  return DenseElementsAttr::getFromRawBuffer(op.result(), bytes);
}

Tensor buildConstant(GraphBuilder &b, DenseElementsAttr value) {
  Type part = partOf(value.getElementType());
  if (part == value.getElementType())
    return {ConstantOp::create(b, value)};
  std::vector<char> parts[2];
  for (auto [i, byte] : llvm::enumerate(value.getRawData()))
    parts[i / elementBytes(part) % 2].push_back(byte);
  auto build = [&](ArrayRef<char> bytes) -> Value {
    return ConstantOp::create(
        b, DenseElementsAttr::getFromRawBuffer(value.getType().clone(part), bytes));
  };
  return {build(parts[0]), build(parts[1])};
}

Tensors importConstant(SourceOp &op) {
  auto value = op.get<ElementsAttr>("value", "a dense<...>");
  if (!op.ok() || !op.require(value.getType() == op.result(), "the value is ", value.getType(),
                              ", but the result is ", op.result()))
    return {};
  auto resource = dyn_cast<DenseResourceElementsAttr>(value);
  DenseElementsAttr dense =
      resource ? readResource(op, resource) : dyn_cast<DenseIntOrFPElementsAttr>(value);
  if (!op.require(static_cast<bool>(dense), "the value must be dense<...> or dense_resource<...>"))
    return {};
  return {buildConstant(op.b, dense)};
}

Tensors importConstantLike(SourceOp &op) {
  auto value = op.get<TypedAttr>("value", "a number");
  if (!op.require(isa_and_present<IntegerAttr, FloatAttr>(value) && isGraphElement(value.getType()),
                  "the value must be an integer or a float"))
    return {};
  return {convert(op.b, op.b.splat(value, op[0].shape()), op.result().getElementType())};
}

Tensors importIota(SourceOp &op) {
  if (!op.requireStaticResults())
    return {};
  Type element = op.result().getElementType();
  int64_t dim = op.dim("iota_dimension", op.result().getRank());
  if (!op.requireKind("the result", element, kNumber))
    return {};
  return {convert(op.b, op.b.iota(partOf(element), op.result().getShape(), dim), element)};
}

Tensors importDynamicIota(SourceOp &op) {
  op.takeConstantOperand("output_shape");
  op.requireResultShape(op.integers("output_shape"));
  return importIota(op);
}

Tensors importDimensionSize(SourceOp &op) {
  int64_t dim = op.dim("dimension", op[0].rank());
  if (!op.ok() || !op.require(op[0].shape()[dim] <= INT32_MAX, "the size does not fit in i32"))
    return {};
  return {op.b.integer(op.b.getI32Type(), op[0].shape()[dim])};
}

} // namespace

void addSourceRules(Rules &rules) {
  for (StringRef name : {"arith.constant", "stablehlo.constant", "chlo.constant", "sdy.constant"})
    rules[name] = {importConstant, 0};
  rules["chlo.constant_like"] = {importConstantLike, 1};
  rules["stablehlo.iota"] = {importIota, 0};
  rules["stablehlo.dynamic_iota"] = {importDynamicIota, 1};
  rules["stablehlo.get_dimension_size"] = {importDimensionSize, 1};
}

} // namespace mlir::plait::importer
