// The passes in their order, and the way from a module to a plan.
#ifndef PLAIT_COMPILER_PIPELINE_H
#define PLAIT_COMPILER_PIPELINE_H

#include "plait/mlir.h"
#include "plait/plan.h"
#include "plait/planning.h"

#include "mlir/IR/BuiltinOps.h"
#include "mlir/Pass/PassManager.h"

namespace plait {

struct PipelineOptions {
  std::string function = "main";
  /// Whether to evaluate constant subgraphs at compile time.
  bool fold = true;
  /// "host", "avx2", "avx512", "neon" or "portable".
  std::string cpu = "host";
  /// How many threads to cut kernels for, and to compile with.
  int64_t threads = 1;
  /// Whether keys that a mask hides from attention may be skipped, NaNs and all.
  bool skipMasked = true;
  /// Whether a convolution may use Winograd's algorithm, which rounds differently.
  bool winograd = true;
  /// Whether to keep machine code in the cache, in memory and on disk, and to look for it there.
  bool useCache = true;
  /// Whether to time several tilings of each product, for up to about `autotuneSeconds` in all.
  bool maxAutotune = false;
  double autotuneSeconds = 60;
  /// If set, it is told what a long compilation is doing, a line at a time.
  std::function<void(const std::string &)> progress;
  /// As in CompileOptions.
  bool strict = false, evenBoundary = false;
  /// Whether to record where shardings come from, and why collectives are needed.
  bool explain = false;
  /// Whether a profile is told of each step inside a native loop.
  bool profileLoops = false;
  /// Whether a program that does next to no work is compiled as quickly as can be.
  bool hurriesIfTiny = true;
  /// Whether to verify the IR after every pass.
  bool verify = false;
  /// As in CompileOptions.
  Planning planning;
  std::vector<int64_t> deviceOrder;
  /// How many processes share the devices, and the bytes of memory that each has, if known.
  int64_t processes = 1, processMemory = 0;
  /// Whether collectives may cross processes. Within one, they are work for the same cores, so
  /// nothing could hide them.
  bool overlaps = false;
};

struct CompileOptions;
PipelineOptions toPipelineOptions(const CompileOptions &options);

/// What one device's program costs, each op counted once.
struct ProgramCost {
  int64_t flops = 0;
  int64_t bytesSent = 0;
};

struct CompiledProgram {
  runtime::Plan plan;
  ProgramCost cost;
  /// How many of the plan's kernels were not in the cache.
  int64_t kernelsCompiled = 0;
};

/// From StableHLO or plait to a graph in which every value has its sharding.
void addWholePasses(mlir::OpPassManager &manager, const PipelineOptions &options);

/// From that graph to the one that each device runs: in two halves, between which each op states
/// its placement, and in one.
void addPlacementPasses(mlir::OpPassManager &manager, const PipelineOptions &options);
void addShardPasses(mlir::OpPassManager &manager, const PipelineOptions &options);
void addPartitionPasses(mlir::OpPassManager &manager, const PipelineOptions &options);

/// Both of these.
void addGraphPasses(mlir::OpPassManager &manager, const PipelineOptions &options);

/// From that graph to calls of kernels, in their order.
void addFusionPasses(mlir::OpPassManager &manager, const PipelineOptions &options);

/// Those, with the calls then fitted to the memory limit.
void addSchedulingPasses(mlir::OpPassManager &manager, const PipelineOptions &options);

/// Those, and then on to a program and its kernels, still as graphs.
void addPlanningPasses(mlir::OpPassManager &manager, const PipelineOptions &options);

/// From that graph to a plan whose kernels are in the LLVM dialect.
void addKernelPasses(mlir::OpPassManager &manager, const PipelineOptions &options);

/// A hash of what each device computes after addGraphPasses: without source positions, and
/// before any choice that suits a CPU.
uint64_t fingerprintOf(mlir::ModuleOp graph);

/// Compiles a module that has been through addGraphPasses, consuming its contents. The plan does
/// not depend on the MLIR context. Errors are reported as diagnostics.
mlir::FailureOr<CompiledProgram> compileGraph(mlir::ModuleOp module,
                                              const PipelineOptions &options);

} // namespace plait

#endif
