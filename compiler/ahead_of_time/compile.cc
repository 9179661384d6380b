#include "compiler/ahead_of_time/parts.h"
#include "compiler/backend/build_plan.h"
#include "compiler/backend/code_generation.h"
#include "compiler/diagnostics.h"
#include "compiler/module_state.h"
#include "plait/ahead_of_time.h"
#include "runtime/artifact/cpu_features.h"
#include "runtime/artifact/format.h"
#include "runtime/errors.h"
#include "runtime/status_macros.h"
#include "runtime/threads/float_mode.h"

#include "llvm/ADT/StringExtras.h"

namespace plait {
namespace {

using mlir::plait::simd::Cpu;

constexpr const char *kExtensions[] = {"avx512bf16", "avx512vnni"};

/// The nearest named CPU, since a loader can check only what those use.
std::string nameHost() {
  if (runtime::hostArchitecture() != "x86_64")
    return "neon";
  if (!runtime::hostHas("x86-64-v4"))
    return runtime::hostHas("x86-64-v3") ? "avx2" : "portable";
  std::string name = "avx512";
  for (const char *extension : kExtensions)
    if (runtime::hostHas(extension))
      absl::StrAppend(&name, "+", extension);
  return name;
}

/// Records in `artifact` what it will need of a CPU.
absl::StatusOr<Cpu> chooseCpu(const PipelineOptions &options, runtime::Artifact &artifact) {
  llvm::Expected<Cpu> cpu = Cpu::named(options.cpu, options.threads);
  if (!cpu)
    return invalid(llvm::toString(cpu.takeError()));
  artifact.architecture = llvm::StringRef(cpu->triple).split('-').first;
  if (cpu->model.starts_with("x86-64-v"))
    artifact.features.push_back(cpu->model);
  for (llvm::StringRef extension : llvm::drop_begin(llvm::split(options.cpu, '+'))) {
    if (!options.cpu.starts_with("avx512+") || !llvm::is_contained(kExtensions, extension))
      return invalid("in the CPU '", options.cpu,
                     "', only avx512 may be extended, by avx512bf16 and avx512vnni");
    artifact.features.push_back(extension.str());
  }
  if (options.maxAutotune && !cpu->runsOnHost())
    return invalid("cannot tune for ", options.cpu, ", which this machine cannot run");
  return *cpu;
}

mlir::FailureOr<std::vector<std::string>>
compileObjects(const ModuleState &state, mlir::ModuleOp module, const PipelineOptions &options,
               const Cpu &cpu, runtime::Artifact &artifact) {
  mlir::PassManager partitioning(module.getContext()), planning(module.getContext());
  addGraphPasses(partitioning, options);
  addPlanningPasses(planning, options);
  if (failed(partitioning.run(module)))
    return mlir::failure();
  artifact.plan.fingerprint = fingerprintOf(module);
  std::vector<std::string> names = state.argumentNamesOf(module);
  if (failed(planning.run(module)))
    return mlir::failure();
  mlir::FailureOr<std::vector<std::string>> kernels =
      lowerToPlan(module, options, cpu, artifact.plan);
  if (failed(kernels))
    return mlir::failure();
  for (auto [port, name] : llvm::zip_equal(artifact.plan.arguments, names))
    port.name = name;
  artifact.kernels = *std::move(kernels);
  return generateCode(module, artifact.kernels, cpu);
}

} // namespace

absl::StatusOr<ArtifactFiles> compileAheadOfTime(const Module &module,
                                                 const ArtifactOptions &options) {
  runtime::DefaultFloatMode floatMode;
  const std::string &name = options.name;
  if (name.empty() || llvm::isDigit(name[0]) ||
      !llvm::all_of(name, [](char c) { return llvm::isAlnum(c) || c == '_'; }))
    return invalid("the name '", name, "' is not a C identifier");
  PipelineOptions pipeline = toPipelineOptions(options.compile);
  pipeline.cpu = options.cpu == "host" ? nameHost() : options.cpu;
  pipeline.threads = std::max<int64_t>(pipeline.threads, options.compile.threads);
  pipeline.useCache = false;
  // An artifact may run on any machine, and under mpirun.
  pipeline.processes = 1;
  pipeline.processMemory = 0;
  pipeline.overlaps = true;
  PLAIT_RETURN_IF_ERROR(pipeline.planning.check());
  runtime::Artifact artifact;
  PLAIT_ASSIGN_OR_RETURN(Cpu cpu, chooseCpu(pipeline, artifact));

  ModuleState &state = module.state();
  std::lock_guard lock(state.mutex);
  ErrorCollector errors(state.context, state.name);
  try {
    mlir::OwningOpRef<mlir::ModuleOp> copy = state.op->clone();
    mlir::FailureOr<std::vector<std::string>> objects =
        compileObjects(state, *copy, pipeline, cpu, artifact);
    if (failed(objects))
      return errors.failure();
    if (!objects->empty()) {
      PLAIT_ASSIGN_OR_RETURN(artifact.library, linkLibrary(*objects, artifact.architecture));
    }
    return ArtifactFiles{runtime::encodeArtifact(artifact), writeHeader(name, artifact.plan),
                         errors.warnings()};
  } catch (const std::bad_alloc &) {
    return absl::ResourceExhaustedError(module.name() + ": out of memory while compiling");
  }
}

} // namespace plait
