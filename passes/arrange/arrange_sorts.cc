// Chooses how each sort by one key is computed. Its order is total, so the result is the same
// whatever is chosen, and the choice may depend on the number of threads.
#include "dialects/plan/plan.h"
#include "passes/arrange/rewrites.h"
#include "passes/passes.h"

namespace mlir::plait {
#define GEN_PASS_DEF_ARRANGESORTS
#include "passes/passes.h.inc"

namespace {

using Values = SmallVector<Value>;

/// A heap beats a radix sort if it keeps at most one element in this many.
constexpr int64_t kLeastSelectivity = 16;
/// A shorter part of a row is not worth a task of its own and a merge.
constexpr int64_t kLeastRun = 16384;

/// Widens [first, limit) to the positions along `dim` that are ever read of `x`.
void findUsedRange(Value x, int64_t dim, int64_t &first, int64_t &limit) {
  for (Operation *user : x.getUsers()) {
    if (user->hasTrait<Pointwise>() && user->getNumOperands() == 1) {
      findUsedRange(user->getResult(0), dim, first, limit);
      continue;
    }
    auto slice = dyn_cast<SliceOp>(user);
    first = std::min(first, slice ? slice.getStarts()[dim] : 0);
    limit = std::max(limit, slice ? slice.getLimits()[dim] : shapeOf(x)[dim]);
  }
}

class SortArranger {
public:
  SortArranger(SortOp op, int64_t threads)
      : op(op), b(op), dim(op.getDimAttr().getInt()), length(shapeOf(op.getResult(0))[dim]),
        parts(std::min(threads / (countOf(op.getResult(0)) / length), length / kLeastRun)) {}

  /// Nothing if the sort is best as it is.
  Values arrange() {
    int64_t first = length, limit = 0;
    for (Value result : op.getResults())
      findUsedRange(result, dim, first, limit);
    if (first < limit && kLeastSelectivity * limit <= length)
      return padAll(selectFirst(op.getInputs(), limit), 0, length - limit);
    if (first < limit && kLeastSelectivity * (length - first) <= length)
      return padAll(selectLast(length - first), first, 0);
    return parts > 1 ? sortByRuns() : Values();
  }

private:
  /// The padding is never read.
  Values padAll(ValueRange tensors, int64_t low, int64_t high) {
    return llvm::map_to_vector(
        tensors, [&](Value x) { return b.padDim(x, b.constant(elementOf(x), 1), dim, low, high); });
  }

  Values topK(ValueRange inputs, int64_t along, int64_t k) {
    auto types = llvm::map_to_vector(
        inputs, [&](Value x) -> Type { return typeOf(x).clone(withDim(shapeOf(x), along, k)); });
    return copyBody(op, plan::TopKOp::create(b, types, inputs, along));
  }

  /// The first k of a long row are among the first k of its parts.
  Values selectFirst(ValueRange inputs, int64_t k) {
    int64_t run = length / std::max<int64_t>(parts, 1);
    if (parts < 2 || kLeastSelectivity * k > run)
      return topK(inputs, dim, k);
    Values best = llvm::map_to_vector(inputs, [&](Value x) {
      return b.reshape(b.sliceDim(x, dim, 0, parts * run), withDim(shapeOf(x), dim, {parts, run}));
    });
    best = topK(best, dim + 1, k);
    for (auto [x, input] : llvm::zip_equal(best, inputs)) {
      x = b.reshape(x, withDim(shapeOf(input), dim, parts * k));
      if (parts * run < length)
        x = b.concatenate({x, b.sliceDim(input, dim, parts * run, length)}, dim);
    }
    return topK(best, dim, k);
  }

  /// These come first if both the row and the order are reversed.
  Values selectLast(int64_t k) {
    auto compare = op.getBody().front().back().getOperand(0).getDefiningOp<CompareOp>();
    compare.setKind(compare.getKind() == Comparison::Lt ? Comparison::Gt : Comparison::Lt);
    auto reverseAll = [&](ValueRange tensors) {
      return llvm::map_to_vector(tensors, [&](Value x) { return b.reverse(x, dim); });
    };
    return reverseAll(selectFirst(reverseAll(op.getInputs()), k));
  }

  Values sortByRuns() {
    int64_t run = llvm::divideCeilSigned(length, parts);
    Values sorted =
        copyBody(op, plan::SortRunsOp::create(b, op.getResultTypes(), op.getInputs(), dim, run));
    for (; run < length; run *= 2)
      sorted = copyBody(op, plan::MergeRunsOp::create(b, op.getResultTypes(), sorted, dim, run));
    return sorted;
  }

  SortOp op;
  GraphBuilder b;
  /// `parts` is how many threads there are for each row, if it is long enough for them.
  int64_t dim, length, parts;
};

struct ArrangeSorts : impl::ArrangeSortsBase<ArrangeSorts> {
  using ArrangeSortsBase::ArrangeSortsBase;

  void getDependentDialects(DialectRegistry &registry) const override {
    registry.insert<plan::PlanDialect>();
  }

  void runOnOperation() override {
    getOperation().walk([&](SortOp op) {
      if (countOf(op.getResult(0)) == 0 || !plan::KeyOrder::match(op.getBody()))
        return;
      if (Values results = SortArranger(op, std::max<int64_t>(threads, 1)).arrange();
          !results.empty()) {
        op.replaceAllUsesWith(results);
        op.erase();
      }
    });
  }
};

} // namespace
} // namespace mlir::plait
