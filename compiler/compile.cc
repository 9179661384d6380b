#include "plait/compile.h"

#include "compiler/diagnostics.h"
#include "compiler/module_state.h"
#include "compiler/pipeline.h"
#include "dialects/sharding/sharding.h"
#include "plait/cluster.h"
#include "plait/threads.h"
#include "runtime/errors.h"
#include "runtime/status_macros.h"
#include "runtime/threads/float_mode.h"

#include "mlir/Dialect/Func/IR/FuncOps.h"

#include <chrono>

namespace plait {
namespace {

using mlir::plait::sharding::MeshAttr;

/// The mesh that the attributes of the module or its functions name first, if any.
MeshAttr findMesh(mlir::ModuleOp module) {
  MeshAttr found;
  auto search = [&](mlir::Operation *op) {
    op->getAttrDictionary().walk([&](MeshAttr mesh) { found = found ? found : mesh; });
  };
  search(module);
  for (mlir::Operation &op : module.getOps())
    search(&op);
  return found;
}

absl::StatusOr<Mesh> toMesh(MeshAttr mesh, int64_t deviceCount) {
  if (!mesh || mesh.getDeviceCount() != deviceCount)
    return deviceCount == 1 ? Mesh() : Mesh::create({deviceCount}, {"devices"});
  std::vector<std::string> names;
  for (mlir::StringAttr name : mesh.getNames())
    names.push_back(name.str());
  return Mesh::create(mesh.getSizes(), names);
}

absl::StatusOr<Compilation> compileCopy(ModuleState &state, const CompileOptions &options) {
  ErrorCollector errors(state.context, state.name);
  PipelineOptions pipelineOptions = toPipelineOptions(options);
  mlir::OwningOpRef<mlir::ModuleOp> graph = state.op->clone();
  mlir::PassManager manager(&state.context);
  addGraphPasses(manager, pipelineOptions);
  if (failed(manager.run(*graph)))
    return errors.failure();

  MeshAttr declared = findMesh(*graph);
  std::vector<std::string> names = state.argumentNamesOf(*graph);
  uint64_t fingerprint = processCount() > 1 && !options.local ? fingerprintOf(*graph) : 0;
  mlir::FailureOr<CompiledProgram> program = compileGraph(*graph, pipelineOptions);
  if (failed(program))
    return errors.failure();

  CompileStatistics statistics{.kernels = std::ssize(program->plan.kernels),
                               .flopsPerDevice = program->cost.flops,
                               .bytesSentPerDevice = program->cost.bytesSent,
                               .isCached = options.useCache && program->kernelsCompiled == 0,
                               .kernelsCompiled = program->kernelsCompiled};
  for (auto [port, name] : llvm::zip_equal(program->plan.arguments, names))
    port.name = name;
  names.resize(names.size() - program->plan.dimensions.size());
  program->plan.fingerprint = fingerprint;
  program->plan.isLocal = options.local;
  absl::StatusOr<Executable> executable = Executable::create(std::move(program->plan));
  PLAIT_RETURN_IF_ERROR(within(state.name, executable.status()));
  PLAIT_ASSIGN_OR_RETURN(Mesh mesh, toMesh(declared, executable->deviceCount()));
  if (options.local) {
    PLAIT_ASSIGN_OR_RETURN(mesh, mesh.local());
  }
  return Compilation{*std::move(executable), std::move(mesh), statistics, errors.warnings(),
                     std::move(names)};
}

} // namespace

PipelineOptions toPipelineOptions(const CompileOptions &options) {
  int usable = usableThreads();
  return {.function = options.function,
          .fold = options.fold,
          .threads = options.threads > 0 ? std::min(options.threads, usable) : usable,
          .skipMasked = options.skipMasked,
          .winograd = options.winograd,
          .useCache = options.useCache,
          .maxAutotune = options.maxAutotune,
          .autotuneSeconds = options.autotuneSeconds,
          .progress = options.progress,
          .strict = options.strict,
          .evenBoundary = options.evenBoundary,
          .profileLoops = options.profileLoops};
}

absl::StatusOr<Compilation> compile(const Module &module, const CompileOptions &options) {
  runtime::DefaultFloatMode floatMode;
  std::lock_guard lock(module.state().mutex);
  auto start = std::chrono::steady_clock::now();
  try {
    PLAIT_ASSIGN_OR_RETURN(Compilation compilation, compileCopy(module.state(), options));
    compilation.statistics.milliseconds =
        std::chrono::duration<double, std::milli>(std::chrono::steady_clock::now() - start).count();
    return compilation;
  } catch (const std::bad_alloc &) {
    return absl::ResourceExhaustedError(module.name() + ": out of memory while compiling");
  }
}

} // namespace plait
