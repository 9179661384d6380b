// Turns reductions and pools into ones with a single combiner and little overlap.
#include "passes/arrange/rewrites.h"
#include "passes/cost/cost_model.h"
#include "passes/passes.h"

namespace mlir::plait {
#define GEN_PASS_DEF_SEPARATEREDUCTIONS
#include "passes/passes.h.inc"

namespace {

/// Whether vectors must run along what the op reduces, which takes a body of one combiner.
bool wantsCombiner(ReduceOp op) {
  int64_t lanes = CostModel::generic().lanes();
  return op.countTerms() >= static_cast<double>(4 * lanes) &&
         llvm::product_of(shapeOf(op.getInputs()[0]).drop_front(op.getDims().back() + 1)) < lanes;
}

/// As in a complex sum, each result combines its own input alone.
void separateResults(ReduceOp op) {
  Block &body = op.getBody().front();
  SmallVector<BinaryKind> combiners;
  for (auto [i, yielded] : llvm::enumerate(body.back().getOperands())) {
    auto binary = yielded.getDefiningOp<BinaryOp>();
    if (!binary || !isCombiner(binary.getKind()) || binary.getLhs() != body.getArgument(i) ||
        binary.getRhs() != body.getArgument(i + op.getNumResults()) ||
        isNarrowFloat(elementOf(yielded)))
      return;
    combiners.push_back(binary.getKind());
  }
  GraphBuilder b(op);
  for (auto [result, input, init, combiner] :
       llvm::zip_equal(op.getResults(), op.getInputs(), op.getInits(), combiners))
    result.replaceAllUsesWith(b.binary(combiner, init, b.reduce(combiner, input, op.getDims())));
  op.erase();
}

struct SeparateReductions : impl::SeparateReductionsBase<SeparateReductions> {
  void runOnOperation() override {
    getOperation().walk([](ReduceWindowOp op) { replaceIfAny(op, separatePool(op)); });
    getOperation().walk([](ReduceOp op) {
      if (op.getNumResults() == 1 || !wantsCombiner(op))
        return;
      if (Value positions = separateArgmax(op))
        replaceIfAny(op, positions);
      else
        separateResults(op);
    });
  }
};

} // namespace
} // namespace mlir::plait
