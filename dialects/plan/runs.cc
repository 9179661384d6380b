// Sorts and scans that do less than, or a part of, what the graph's own do.
#include "dialects/plan/plan.h"

namespace mlir::plait::plan {
namespace {

/// Whether `first` is the same function of the body's first elements as `second` is of its second.
bool areTwins(Value first, Value second, int64_t &budget) {
  if (auto argument = dyn_cast<BlockArgument>(first)) {
    unsigned inputs = argument.getOwner()->getNumArguments() / 2, number = argument.getArgNumber();
    return number < inputs && second == argument.getOwner()->getArgument(number + inputs);
  }
  Operation *a = first.getDefiningOp(), *b = second.getDefiningOp();
  return --budget > 0 && b && a->getName() == b->getName() && a->getNumRegions() == 0 &&
         first.getType() == second.getType() && a->getAttrDictionary() == b->getAttrDictionary() &&
         llvm::all_of_zip(a->getOperands(), b->getOperands(),
                          [&](Value x, Value y) { return areTwins(x, y, budget); });
}

/// `others` are like `inputs`, but for their size along `dim`.
bool checkAlong(const ShapeRule &rule, ValueRange inputs, int64_t dim, StringRef role,
                ValueRange others, function_ref<bool(int64_t own, int64_t input)> fits) {
  if (!rule.sameShapes("inputs", inputs) || !rule.sameShapes(role, others) ||
      !rule.dims("dim", dim, rankOf(inputs[0])))
    return false;
  Dims shape(shapeOf(others[0]));
  bool isAlike = others.size() == inputs.size() && std::ssize(shape) == rankOf(inputs[0]) &&
                 fits(shape[dim], shapeOf(inputs[0])[dim]);
  if (isAlike)
    shape[dim] = shapeOf(inputs[0])[dim];
  return rule.require(isAlike && shape == shapeOf(inputs[0]), "the ", role, ", of ",
                      describeShape(shapeOf(others[0])), ", do not fit inputs of ",
                      describeShape(shapeOf(inputs[0])));
}

template <typename Op>
LogicalResult verifyOrdering(Op op, function_ref<bool(int64_t, int64_t)> fits, bool needsKey) {
  ShapeRule rule(op);
  Type verdict = scalarType(IntegerType::get(op.getContext(), 1));
  return success(checkAlong(rule, op.getInputs(), op.getDimAttr().getInt(), "results",
                            op.getResults(), fits) &&
                 succeeded(verifyScalarBody(op, op.getInputs(), verdict)) &&
                 rule.require(!needsKey || KeyOrder::match(op.getBody()),
                              "the body must compare one integer key"));
}

} // namespace

std::optional<KeyOrder> KeyOrder::match(Region &body) {
  auto compare = body.front().getTerminator()->getOperand(0).getDefiningOp<CompareOp>();
  if (!compare || (compare.getKind() != Comparison::Lt && compare.getKind() != Comparison::Gt) ||
      !elementOf(compare.getLhs()).isInteger())
    return std::nullopt;
  for (bool isSwapped : {false, true}) {
    int64_t budget = 4096;
    Value key = compare.getOperand(isSwapped ? 1 : 0);
    if (areTwins(key, compare.getOperand(isSwapped ? 0 : 1), budget))
      return KeyOrder{key, (compare.getKind() == Comparison::Gt) != isSwapped};
  }
  return std::nullopt;
}

LogicalResult TopKOp::verify() {
  return verifyOrdering(*this, [](int64_t k, int64_t size) { return k > 0 && k <= size; }, true);
}

// Most elements are only tested, a vector at a time.
double TopKOp::countInstructions() {
  auto k = static_cast<double>(shapeOf(getResult(0))[getDim()]),
       size = static_cast<double>(shapeOf(getInputs()[0])[getDim()]);
  return 8 * size / k + kMergeInstructions * std::log2(1 + k) * (1 + std::log2(size / k));
}

LogicalResult SortRunsOp::verify() { return verifyOrdering(*this, std::equal_to(), false); }

double SortRunsOp::countInstructions() { return kMergeInstructions * std::log2(2 + getRun()); }

LogicalResult MergeRunsOp::verify() { return verifyOrdering(*this, std::equal_to(), true); }

double MergeRunsOp::countInstructions() { return kMergeInstructions; }

LogicalResult ScanRunsOp::verify() {
  ShapeRule rule(*this);
  int64_t dim = getDimAttr().getInt();
  auto countsRuns = [&](int64_t runs, int64_t size) {
    return runs == llvm::divideCeilSigned(size, getRunAttr().getInt());
  };
  return success(checkAlong(rule, getInputs(), dim, "results", getResults(), std::equal_to()) &&
                 checkAlong(rule, getInputs(), dim, "initial values", getInits(), countsRuns) &&
                 succeeded(verifyScalarBody(*this, getInputs())));
}

double ScanRunsOp::countInstructions() { return kScanInstructions; }

} // namespace mlir::plait::plan
