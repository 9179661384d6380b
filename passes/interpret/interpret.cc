// The pass that replaces a function's body by its results.
#include "dialects/plait/builder.h"
#include "passes/interpret/interpreter.h"
#include "passes/passes.h"

namespace mlir::plait {
#define GEN_PASS_DEF_INTERPRET
#include "passes/passes.h.inc"

namespace {

struct InterpretPass : impl::InterpretBase<InterpretPass> {
  using InterpretBase::InterpretBase;

  void runOnOperation() override {
    for (auto function : getOperation().getOps<func::FuncOp>())
      if (function.isPublic() && function.getNumArguments() == 0 && failed(substitute(function)))
        return signalPassFailure();
  }

  LogicalResult substitute(func::FuncOp function) {
    bool partitioned = false;
    for (unsigned i : llvm::seq(function.getNumResults()))
      partitioned |= function.getResultAttr(i, kWholeTypeAttr) != nullptr;
    // Results without a sharding do not show it, but what stands outside manual regions does.
    function.walk([&](Operation *op) {
      partitioned |= isa<IsCollective, DeviceIndexOp>(op) && !op->getParentOfType<ManualOp>() &&
                     getDeviceCount(getOperation()) > 1;
    });
    FailureOr<reference::Literals> results =
        (partitioned ? reference::runPartitioned
                     : reference::run)(function, {}, {.maxIterations = maxIterations});
    if (failed(results))
      return failure();

    function.eraseBody();
    auto b = GraphBuilder(function);
    b.createBlock(&function.getBody());
    SmallVector<Value> constants;
    for (const reference::Literal &result : *results)
      constants.push_back(ConstantOp::create(b, result.toAttribute()));
    func::ReturnOp::create(b, constants);
    function.setType(b.getFunctionType({}, ValueRange(constants).getTypes()));
    function.removeResAttrsAttr();
    return success();
  }
};

} // namespace
} // namespace mlir::plait
