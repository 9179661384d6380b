// Rewrites ops into forms that need less traffic, where propagation would split them.
#include "dialects/decompose/matrices.h"
#include "passes/passes.h"
#include "passes/propagate/annotations.h"
#include "passes/propagate/graph.h"
#include "passes/propagate/rewrites.h"

namespace mlir::plait {
#define GEN_PASS_DEF_REWRITEFORSHARDING
#include "passes/passes.h.inc"

namespace {

using namespace propagation;

struct RewriteForSharding : impl::RewriteForShardingBase<RewriteForSharding> {
  using Base::Base;

  LogicalResult rewrite(func::FuncOp function) {
    SmallVector<Operation *> candidates;
    forEachTensorOp(function, [&](Operation *op) {
      auto slice = dyn_cast<SliceOp>(op);
      auto routine = dyn_cast<RoutineOp>(op);
      if (!op->hasAttr(kShardingAttr) &&
          ((slice && isShift(slice)) || (routine && decompose::matchFft(routine))))
        candidates.push_back(op);
    });
    if (candidates.empty())
      return success();
    Graph graph;
    if (!everywhere) {
      FailureOr<bool> annotated = checkAnnotations(function);
      if (!annotated.value_or(false))
        return annotated;
      if (failed(buildGraph(function, graph)))
        return failure();
      solve(graph);
    }
    int64_t devices = getDeviceCount(getOperation());
    auto findSplit = [&](Value x, int64_t dim) -> Split {
      // Of a transform, one split dimension says as much as all would.
      if (everywhere &&
          (dim == rankOf(x) - 1 || llvm::none_of(x.getUsers(), llvm::IsaPred<RoutineOp>)))
        return {{}, {{.size = devices}}};
      Node *node = graph.ofValue.lookup(x);
      return node ? Split{node->mesh, node->dims[dim].axes} : Split();
    };
    // The graph knows only the old values, so none is replaced until all are rewritten.
    SmallVector<SmallVector<Value>> replacements;
    for (Operation *op : candidates) {
      auto slice = dyn_cast<SliceOp>(op);
      Value shifted = slice ? rewriteShift(slice, findSplit) : Value();
      replacements.push_back(!slice    ? rewriteTransform(cast<RoutineOp>(op), findSplit)
                             : shifted ? SmallVector<Value>{shifted}
                                       : SmallVector<Value>());
    }
    for (auto [op, values] : llvm::zip_equal(candidates, replacements))
      if (!values.empty())
        op->replaceAllUsesWith(values);
    eraseDeadOps(function.front());
    return success();
  }

  void runOnOperation() override {
    if (getDeviceCount(getOperation()) > 1)
      for (auto function : getOperation().getOps<func::FuncOp>())
        if (failed(rewrite(function)))
          return signalPassFailure();
  }
};

} // namespace
} // namespace mlir::plait
