// Writes on each op the shardings in which it takes its operands and gives its results.
#include "passes/partition/planner.h"
#include "passes/partition/progress.h"
#include "passes/passes.h"
#include "passes/propagate/annotations.h"

namespace mlir::plait {
#define GEN_PASS_DEF_CHOOSEPLACEMENTS
#include "passes/passes.h.inc"

namespace {

using namespace partition;

struct ChoosePlacements : impl::ChoosePlacementsBase<ChoosePlacements> {
  using Base::Base;

  void reportFallback(Operation *op, unsigned operand, int64_t dim, const Layout &layout) {
    (strict ? emitError(op->getLoc()) : emitWarning(op->getLoc()))
        << nameOf(op) << ": cannot be split along dim " << dim << " of operand " << operand << " ("
        << describeShape(shapeOf(op->getOperand(operand))) << ", " << layout.describe()
        << "), so that is gathered over " << layout.mesh.describe(layout.dims[dim]);
  }

  LogicalResult choose(func::FuncOp function) {
    forEachTensorOp(function, [](Operation *op) { op->removeDiscardableAttr(kPlacementAttr); });
    Planner planner(function);
    StatedTargets targets(planner.layouts());
    planner.plan(targets);
    MeshAttr mesh = findMesh(function);
    bool gathers = false;
    for (auto [op, choice] : planner.placements) {
      writeChoice(op, *choice, mesh);
      if (!choice->fallback)
        continue;
      auto [operand, dim] = *choice->fallback;
      reportFallback(op, operand, dim, planner.targetOf(op, operand));
      gathers = true;
    }
    return failure(strict && gathers);
  }

  void runOnOperation() override {
    if (failed(advance(getOperation(), "", kChosen, [&](func::FuncOp f) { return choose(f); })))
      signalPassFailure();
  }
};

} // namespace
} // namespace mlir::plait
