#include "plait/compile.h"

#include "compiler/diagnostics.h"
#include "compiler/module_state.h"
#include "compiler/pipeline.h"
#include "dialects/sharding/sharding.h"
#include "plait/cluster.h"
#include "plait/memory.h"
#include "plait/threads.h"
#include "runtime/errors.h"
#include "runtime/ranks.h"
#include "runtime/status_macros.h"
#include "runtime/threads/float_mode.h"

#include "mlir/Dialect/Func/IR/FuncOps.h"
#include "llvm/Support/xxhash.h"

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

/// A plan that was fitted to one host's memory may have more collectives than another host's.
uint64_t addCollectives(uint64_t fingerprint, const runtime::Plan &plan) {
  std::vector<uint64_t> words{fingerprint};
  for (const runtime::Step &step : plan.steps)
    if (const auto *collective = std::get_if<runtime::Collective>(&step.action))
      words.push_back(8 * collective->parts[0].operandType.byteSize() + uint64_t(collective->kind));
  return llvm::xxh3_64bits(
      llvm::ArrayRef(reinterpret_cast<const uint8_t *>(words.data()), 8 * words.size()));
}

/// `planned` gets the bytes that a device needs, but for scratch memory.
absl::StatusOr<Compilation> compileCopy(ModuleState &state, const CompileOptions &options,
                                        int64_t &planned) {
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
  program->plan.fingerprint = fingerprint == 0 ? 0 : addCollectives(fingerprint, program->plan);
  planned = program->plan.arenaBytes;
  for (const Port &port : llvm::concat<Port>(program->plan.arguments, program->plan.results))
    planned +=
        std::min(ArrayType{port.type.dtype, port.placement.shardShape(port.type.shape)}.byteSize(),
                 INT64_MAX - planned);
  program->plan.hasMemoryLimit = options.planning.memoryLimit > 0;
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

/// The scratch memory of kernels is known only once they are compiled. If it breaks the limit, the
/// rest is planned again in what it leaves.
absl::StatusOr<Compilation> compileWithinLimit(ModuleState &state, CompileOptions options) {
  constexpr int kMostAttempts = 4;
  int64_t limit = options.planning.memoryLimit;
  for (int attempt = 1;; ++attempt) {
    int64_t planned = 0;
    absl::StatusOr<Compilation> compilation = compileCopy(state, options, planned);
    if (!compilation.ok() && attempt > 1)
      return invalid(compilation.status().message(),
                     ". That limit is what the scratch memory of kernels leaves of ", limit,
                     " bytes");
    int64_t peak = compilation.ok() ? compilation->executable.peakBytes(options.threads) : 0;
    if (limit == 0 || peak <= limit)
      return compilation;
    int64_t scratch = peak - planned;
    if (attempt == kMostAttempts || scratch >= limit)
      return invalid(state.name, ": error: the program needs ", peak,
                     " bytes on a device, of which ", scratch,
                     " are scratch memory of kernels, and so does not fit the memory limit of ",
                     limit, " bytes");
    options.planning.memoryLimit = limit - scratch;
  }
}

} // namespace

PipelineOptions toPipelineOptions(const CompileOptions &options) {
  int usable = usableThreads(), processes = options.local ? 1 : processCount();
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
          .profileLoops = options.profileLoops,
          .planning = options.planning,
          .deviceOrder = options.deviceOrder,
          .processes = processes,
          .processMemory = memoryStatistics().limitBytes / runtime::Ranks::ofProcess().onHost,
          .overlaps = processes > 1};
}

absl::StatusOr<Compilation> compile(const Module &module, const CompileOptions &options) {
  PLAIT_RETURN_IF_ERROR(options.planning.check());
  runtime::DefaultFloatMode floatMode;
  std::lock_guard lock(module.state().mutex);
  auto start = std::chrono::steady_clock::now();
  try {
    PLAIT_ASSIGN_OR_RETURN(Compilation compilation, compileWithinLimit(module.state(), options));
    compilation.statistics.milliseconds =
        std::chrono::duration<double, std::milli>(std::chrono::steady_clock::now() - start).count();
    return compilation;
  } catch (const std::bad_alloc &) {
    return absl::ResourceExhaustedError(module.name() + ": out of memory while compiling");
  }
}

absl::StatusOr<Module> annotate(const Module &module, const CompileOptions &options) {
  PLAIT_RETURN_IF_ERROR(options.planning.check());
  runtime::DefaultFloatMode floatMode;
  ModuleState &state = module.state();
  return state.transformCopy<Module>(
      [&](mlir::OpPassManager &manager) { addWholePasses(manager, toPipelineOptions(options)); },
      [&](mlir::ModuleOp graph) { return state.detach(graph); });
}

} // namespace plait
