#include "compiler/pjrt/inspection.h"

#include "compiler/backend/export_plan.h"
#include "compiler/diagnostics.h"
#include "compiler/pipeline.h"
#include "compiler/pjrt/messages.h"
#include "dialects/plait/ops/routine_rule.h"
#include "passes/propagate/annotations.h"
#include "runtime/routines/callback.h"
#include "runtime/status_macros.h"

namespace plait::pjrt {
namespace {

namespace ir = mlir::plait;

constexpr llvm::StringLiteral kInspect = "plait.inspect";

absl::StatusOr<mlir::OwningOpRef<mlir::ModuleOp>>
transformCopy(ModuleState &state, const CompileOptions &options,
              void (*addPasses)(mlir::OpPassManager &, const PipelineOptions &)) {
  ErrorCollector errors(state.context, state.name);
  mlir::OwningOpRef<mlir::ModuleOp> copy = state.op->clone();
  mlir::Builder b(*copy);
  copy.get()->setAttr(ir::kCustomCallsAttr,
                      b.getDictionaryAttr(b.getNamedAttr(kInspect, b.getStringAttr(""))));
  mlir::PassManager manager(&state.context);
  addPasses(manager, toPipelineOptions(options));
  if (failed(manager.run(*copy)))
    return errors.failure();
  copy.get()->removeAttr(ir::kCustomCallsAttr);
  return copy;
}

Placement placementOf(mlir::Value value, int64_t devices) {
  ir::sharding::SpecAttr spec;
  mlir::Operation *holder = value.getParentBlock()->getParentOp();
  if (auto result = dyn_cast<mlir::OpResult>(value))
    spec = ir::getStatedSharding(result);
  else if (unsigned number = cast<mlir::BlockArgument>(value).getArgNumber();
           isa<ir::WhileOp>(holder))
    spec = ir::getStatedSharding(holder->getResult(number));
  else
    spec = cast<mlir::func::FuncOp>(holder).getArgAttrOfType<ir::sharding::SpecAttr>(
        number, ir::kShardingAttr);
  return spec ? plait::placementOf(spec, devices)
              : Placement::replicated(ir::rankOf(value), devices);
}

} // namespace

absl::Status reportShardings(ModuleState &state, const CompileOptions &options) {
  llvm::SmallVector<mlir::Operation *> calls;
  state.op->walk([&](mlir::Operation *op) {
    if (auto target = op->getAttrOfType<mlir::StringAttr>("call_target_name");
        target && target == kInspect && op->getNumOperands() == 1 && op->getNumResults() == 0)
      calls.push_back(op);
  });
  if (calls.empty())
    return absl::OkStatus();
  PLAIT_ASSIGN_OR_RETURN(auto whole, transformCopy(state, options, addWholePasses));
  absl::Status status;
  whole->walk([&](ir::RoutineOp op) {
    int64_t key = 0;
    std::string digits(op.getParameters().begin(), op.getParameters().end());
    if (op.getCallee().drop_front() != kInspect || llvm::StringRef(digits).getAsInteger(10, key))
      return;
    std::string bytes =
        DeviceGrid(placementOf(op.getInputs()[0], ir::getDeviceCount(*whole))).encode();
    int64_t size = std::ssize(bytes);
    void *buffers[] = {&size, bytes.data()};
    status.Update(runtime::callHost(key, buffers));
  });
  for (mlir::Operation *call : calls)
    call->erase();
  return status;
}

absl::StatusOr<std::string> printPartitioned(ModuleState &state, const CompileOptions &options) {
  PLAIT_ASSIGN_OR_RETURN(auto graph, transformCopy(state, options, addGraphPasses));
  std::string text;
  llvm::raw_string_ostream out(text);
  graph->print(out, mlir::OpPrintingFlags().elideLargeElementsAttrs());
  return text;
}

} // namespace plait::pjrt
