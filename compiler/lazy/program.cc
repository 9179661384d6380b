#include "compiler/lazy/program.h"

#include "compiler/diagnostics.h"
#include "compiler/large_stack.h"
#include "compiler/lazy/emit.h"
#include "compiler/module_state.h"
#include "compiler/pipeline.h"
#include "dialects/plait/ops.h"
#include "passes/dynamic/pad_to_bounds.h"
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

void runPasses(ModuleState &state, mlir::ModuleOp module,
               llvm::function_ref<void(mlir::PassManager &)> addPasses) {
  ErrorCollector errors(state.context, state.name);
  mlir::PassManager manager(&state.context);
  addPasses(manager);
  if (failed(mlir::verify(module)) || failed(manager.run(module)))
    throw Error(errors.failure());
}

llvm::SmallVector<mlir::plait::Dimension>
toDialect(const std::vector<DynamicDimension> &dimensions) {
  return llvm::map_to_vector(dimensions, [](const DynamicDimension &x) {
    return mlir::plait::Dimension{x.name, x.bound, x.least, x.multiple};
  });
}

mlir::OwningOpRef<mlir::ModuleOp> emitDifferentiated(ModuleState &state,
                                                     const ProgramSource &source) {
  mlir::OwningOpRef<mlir::ModuleOp> module = emitModule(source, state.context);
  runPasses(state, *module,
            [](mlir::PassManager &passes) { passes.addPass(mlir::plait::createDifferentiate()); });
  return module;
}

mlir::OwningOpRef<mlir::ModuleOp> emitPadded(ModuleState &state, ProgramSource source) {
  std::vector<mlir::OwningOpRef<mlir::ModuleOp>> modules;
  for (const std::shared_ptr<const Graph> &instance : source.instances) {
    source.graph = instance;
    modules.push_back(emitDifferentiated(state, source));
  }
  ErrorCollector errors(state.context, state.name);
  if (failed(mlir::plait::dynamic::padToBounds(
          toDialect(source.dimensions),
          llvm::map_to_vector(modules, [](auto &own) { return *own; }))) ||
      failed(mlir::verify(*modules.front())))
    throw Error(errors.failure());
  return std::move(modules.front());
}

/// Gives `use` the module of `source`, with its gradients expanded.
template <typename Use>
auto withModule(const ProgramSource &source, Use use) {
  std::optional<std::invoke_result_t<Use, const Module &>> result;
  std::shared_lock lock(*compilerInUse);
  throwIfError(onLargeStack([&, line = currentLine()] {
    auto state = std::make_shared<ModuleState>(line.file ? line.toString() : "<traced>");
    state->op =
        source.dimensions.empty() ? emitDifferentiated(*state, source) : emitPadded(*state, source);
    result.emplace(use(Module(state)));
  }));
  return *std::move(result);
}

Sharding::Dimensions dimensionsOf(SpecAttr spec, size_t rank) {
  Sharding::Dimensions dimensions(rank);
  if (spec)
    for (auto [axes, dim] : llvm::zip(dimensions, spec.getDims()))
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

CompileOptions optionsOf(const ProgramSource &source) {
  return {.maxAutotune = source.maxAutotune,
          .local = source.mesh && source.mesh->isLocal(),
          .planning = source.planning ? *source.planning : Planning()};
}

Program compileModule(const ProgramSource &source, const Module &module) {
  Compilation compilation = valueOrThrow(compile(module, optionsOf(source)));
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
}

} // namespace

void closeCompiler() { compilerInUse->lock(); }

std::vector<Shape> sampleSizes(const std::vector<DynamicDimension> &dimensions) {
  if (std::optional<std::string> fault = mlir::plait::dynamic::findFault(toDialect(dimensions)))
    fail(*fault);
  std::vector<Shape> points;
  for (const mlir::plait::Dims &point :
       mlir::plait::dynamic::chooseSamplePoints(toDialect(dimensions)))
    points.emplace_back(point.begin(), point.end());
  return points;
}

Program compileProgram(const ProgramSource &source) {
  return withModule(source, [&](const Module &module) { return compileModule(source, module); });
}

std::optional<Program> compileUnlessWasteful(const ProgramSource &source) {
  return withModule(source, [&](const Module &module) -> std::optional<Program> {
    if (mlir::plait::dynamic::computesPadding(*module.state().op))
      return std::nullopt;
    return compileModule(source, module);
  });
}

std::vector<Sharding::Dimensions> inferShardings(const ProgramSource &source) {
  return withModule(source, [&](const Module &module) {
    runPasses(module.state(), *module.state().op, [&](mlir::PassManager &passes) {
      addWholePasses(passes, toPipelineOptions(optionsOf(source)));
    });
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
  return withModule(source, [&](const Module &module) {
    return valueOrThrow(explain(module, ExplanationFormat::Text, optionsOf(source)));
  });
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
