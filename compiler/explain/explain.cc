#include "plait/explain.h"

#include "compiler/diagnostics.h"
#include "compiler/explain/facts.h"
#include "compiler/module_state.h"
#include "compiler/pipeline.h"
#include "runtime/status_macros.h"

namespace plait {

absl::StatusOr<std::string> explain(const Module &module, ExplanationFormat format,
                                    const CompileOptions &options) {
  PLAIT_RETURN_IF_ERROR(options.planning.check());
  ModuleState &state = module.state();
  std::lock_guard lock(state.mutex);
  ErrorCollector errors(state.context, state.name);
  PipelineOptions pipelineOptions = toPipelineOptions(options);
  pipelineOptions.explain = true;
  pipelineOptions.strict = false;
  mlir::OwningOpRef<mlir::ModuleOp> graph = state.op->clone();
  auto advance = [&](std::initializer_list<decltype(&addWholePasses)> parts) {
    mlir::PassManager manager(&state.context);
    for (auto addPasses : parts)
      addPasses(manager, pipelineOptions);
    return succeeded(manager.run(*graph))
               ? graph->lookupSymbol<mlir::func::FuncOp>(options.function)
               : nullptr;
  };
  explanation::Facts facts{.title = state.name};
  mlir::func::FuncOp function = advance({addWholePasses, addPlacementPasses});
  if (function) {
    facts.devices = mlir::plait::getDeviceCount(*graph);
    addValues(facts, function);
    function = advance({addShardPasses, addSchedulingPasses});
  }
  if (!function || failed(addCollectivesAndMemory(facts, function)))
    return errors.failure();
  return format == ExplanationFormat::Html ? toHtml(facts) : toText(facts);
}

} // namespace plait
