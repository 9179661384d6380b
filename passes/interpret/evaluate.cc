// Sends an op to its family.
#include "passes/interpret/families.h"
#include "passes/interpret/interpreter.h"
#include "passes/interpret/scalars.h"

namespace mlir::plait::reference {
namespace {

Literal computePointwise(Operation *op, Operands operands) {
  ScalarFunction function = getScalarFunction(op);
  const Literal &x = operands[0], &y = operands[operands.size() > 1], &z = operands.back();
  Literal result(op->getResult(0).getType());
  for (int64_t i : llvm::seq(result.size()))
    result.set(i, function(x.get(i), y.get(i), z.get(i)));
  return result;
}

} // namespace

bool canEvaluate(Operation *op) { return isa<HasFormula, ScanOp, SortOp, ScatterOp>(op); }

Literals evaluate(Operation *op, ArrayRef<Literal> operands) {
  if (countOf(op->getResult(0)) == 0)
    return llvm::map_to_vector<1>(op->getResultTypes(), [](Type type) { return Literal(type); });
  if (op->hasTrait<Pointwise>())
    return {computePointwise(op, operands)};
  if (auto constant = dyn_cast<ConstantOp>(op))
    return {Literal(constant.getElements())};
  for (auto family : {computeLayout, computeProduct, computeReduction})
    if (std::optional<Literals> results = family(op, operands))
      return *std::move(results);
  llvm_unreachable("the op has no case in the interpreter");
}

} // namespace mlir::plait::reference
