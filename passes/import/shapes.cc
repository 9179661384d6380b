// What jax.export adds to a program whose shapes are symbolic.
#include "passes/import/importer.h"

namespace mlir::plait::importer {
namespace {

/// It takes a predicate, and the integers that {0}, {1}... in its message stand for.
Tensors importShapeAssertion(SourceOp &op) {
  std::string message = op.string("error_message").str();
  if (!op.require(!op.operands.empty(), "there are no operands") ||
      !op.requireType("the predicate", op[0], scalarType(op.b.getI1Type())))
    return {};
  SmallVector<Value> operands{op[0].re};
  for (Tensor x : ArrayRef(op.operands).drop_front())
    if (op.requireKind("a number", x.element(), kInt) && op.requireShape("a number", x.shape(), {}))
      operands.push_back(op.b.convert(x.re, op.b.getI64Type()));
  DenseElementsAttr holds = op.importer.constants.evaluate(op[0].re);
  if (op.ok() && (!holds || op.importer.keepsAssertions))
    RoutineOp::create(op.b, TypeRange(), "check.assertion", operands,
                      llvm::to_vector_of<double>(StringRef(message).bytes()), 0);
  if (!holds || holds.getSplatValue<bool>())
    return {};
  for (auto [i, x] : llvm::enumerate(ArrayRef(operands).drop_front())) {
    DenseElementsAttr number = op.importer.constants.evaluate(x);
    std::string place = "{" + std::to_string(i) + "}";
    for (size_t at; number && (at = message.find(place)) != std::string::npos;)
      message.replace(at, place.size(), std::to_string(number.getSplatValue<int64_t>()));
  }
  op.require(false, message);
  return {};
}

} // namespace

size_t takeResultShapes(SourceOp &op) {
  Dims indices = op.integers("indices_of_shape_operands");
  size_t count = indices.size();
  if (count == 0 || !op.require(count == op.results.size() && count <= op.operands.size() &&
                                    indices == dimRange(op.operands.size() - count, count),
                                "the last operands must be the shapes of the results"))
    return 0;
  for (size_t i : llvm::reverse(llvm::seq(count))) {
    op.takeConstantOperand("shape");
    op.requireResultShape(op.integers("shape"), i);
  }
  return count;
}

void addShapeRules(Rules &rules) {
  rules["@shape_assertion"] = {importShapeAssertion, kAnyCount, 0};
}

} // namespace mlir::plait::importer
