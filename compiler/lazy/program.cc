#include "compiler/lazy/program.h"

#include "compiler/diagnostics.h"
#include "compiler/large_stack.h"
#include "compiler/lazy/emit.h"
#include "compiler/module_state.h"
#include "compiler/pipeline.h"
#include "dialects/plait/ops.h"
#include "passes/passes.h"
#include "plait/explain.h"

#include "mlir/AsmParser/AsmParser.h"
#include "mlir/IR/Verifier.h"

#include <pthread.h>

#include <shared_mutex>

namespace plait::lazy {
namespace {

using mlir::plait::sharding::SpecAttr;

/// Compilations share it. A forked child has none of them, and gets a new one.
std::shared_mutex *compilerInUse = [] {
  pthread_atfork(nullptr, nullptr, [] { compilerInUse = new std::shared_mutex; });
  return new std::shared_mutex;
}();

void runPasses(ModuleState &state, llvm::function_ref<void(mlir::PassManager &)> addPasses) {
  ErrorCollector errors(state.context, state.name);
  mlir::PassManager manager(&state.context);
  addPasses(manager);
  if (failed(mlir::verify(*state.op)) || failed(manager.run(*state.op)))
    throw Error(errors.failure());
}

/// Gives `use` the module of `source`, with its gradients expanded.
template <typename Use>
auto withModule(const ProgramSource &source, Use use) {
  std::optional<std::invoke_result_t<Use, const Module &>> result;
  std::shared_lock lock(*compilerInUse);
  throwIfError(onLargeStack([&, line = currentLine()] {
    auto state = std::make_shared<ModuleState>(line.file ? line.toString() : "<traced>");
    state->op = emitModule(source, state->context);
    runPasses(*state, [](mlir::PassManager &passes) {
      passes.addPass(mlir::plait::createDifferentiate());
    });
    result = use(Module(state));
  }));
  return *std::move(result);
}

Sharding::Dimensions dimensionsOf(SpecAttr spec, size_t rank) {
  Sharding::Dimensions dimensions(rank);
  if (spec)
    for (auto [axes, dim] : llvm::zip_equal(dimensions, spec.getDims()))
      for (auto axis : dim.axes)
        axes.push_back({axis.index, axis.preSize, axis.size});
  return dimensions;
}

std::vector<Sharding::Dimensions> shardingsOf(const std::vector<Port> &ports, const Mesh &mesh,
                                              mlir::MLIRContext &context) {
  std::vector<Sharding::Dimensions> shardings;
  for (const Port &port : ports) {
    SpecAttr spec;
    if (!port.sharding.empty())
      spec = cast<SpecAttr>(mlir::parseAttribute(
          llvm::formatv("#sharding.spec<{0}, {1}>", emitMesh(mesh, context), port.sharding).str(),
          &context));
    shardings.push_back(dimensionsOf(spec, port.type.shape.size()));
  }
  return shardings;
}

} // namespace

void closeCompiler() { compilerInUse->lock(); }

Program compileProgram(const ProgramSource &source) {
  return withModule(source, [&](const Module &module) {
    Compilation compilation =
        valueOrThrow(compile(module, {.maxAutotune = source.maxAutotune,
                                      .local = source.mesh && source.mesh->isLocal()}));
    const Executable &executable = compilation.executable;
    Program program{source, executable};
    program.flops = compilation.statistics.flopsPerDevice * executable.deviceCount();
    program.warnings = compilation.warnings;
    if (source.mesh) {
      mlir::MLIRContext &context = module.state().context;
      program.argumentShardings = shardingsOf(executable.arguments(), *source.mesh, context);
      program.resultShardings = shardingsOf(executable.results(), *source.mesh, context);
    }
    return program;
  });
}

std::vector<Sharding::Dimensions> inferShardings(const ProgramSource &source) {
  return withModule(source, [&](const Module &module) {
    runPasses(module.state(), [](mlir::PassManager &passes) { addGraphPasses(passes, {}); });
    auto function = module.state().op->lookupSymbol<mlir::func::FuncOp>("main");
    std::vector<Sharding::Dimensions> shardings;
    for (auto [i, output] : llvm::enumerate(source.graph->outputs))
      shardings.push_back(
          dimensionsOf(function.getResultAttrOfType<SpecAttr>(i, mlir::plait::kShardingAttr),
                       source.graph->typeOf(output).shape.size()));
    return shardings;
  });
}

std::string explainProgram(const ProgramSource &source) {
  return withModule(source, [](const Module &module) { return valueOrThrow(explain(module)); });
}

std::string printProgram(const ProgramSource &source) {
  return withModule(source, [](const Module &module) {
    std::string text;
    llvm::raw_string_ostream out(text);
    module.state().op->print(out, mlir::OpPrintingFlags().enableDebugInfo());
    return text;
  });
}

} // namespace plait::lazy
