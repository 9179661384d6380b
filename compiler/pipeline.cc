#include "compiler/pipeline.h"

#include "compiler/backend/build_plan.h"
#include "compiler/backend/code_generation.h"
#include "compiler/custom_calls.h"
#include "compiler/machine.h"
#include "dialects/autodiff/ops.h"
#include "dialects/plait/ops.h"
#include "dialects/plan/plan.h"
#include "dialects/sdy/dialect.h"
#include "dialects/stablehlo/dialect.h"
#include "dialects/tile/tile.h"
#include "dialects/vhlo/dialect.h"
#include "passes/passes.h"
#include "passes/search/auto_shard.h"

#include "mlir/Dialect/Arith/IR/Arith.h"
#include "mlir/Transforms/Passes.h"
#include "llvm/Support/xxhash.h"

namespace plait {

namespace passes = mlir::plait;

namespace {

ProgramCost measureCost(mlir::ModuleOp module) {
  double bytesSent = 0;
  module.walk([&](passes::IsCollective op) { bytesSent += op.getBytesSent(); });
  return {std::llround(passes::plan::countFlops(module)), std::llround(bytesSent)};
}

struct PipelineFlags : mlir::PassPipelineOptions<PipelineFlags> {
  Option<std::string> function{*this, "function", llvm::cl::desc("The entry function"),
                               llvm::cl::init("main")};
  Option<bool> fold{*this, "fold", llvm::cl::desc("Evaluate small constant subgraphs"),
                    llvm::cl::init(true)};
  Option<std::string> cpu{*this, "cpu", llvm::cl::desc("host, avx2, avx512, neon or portable"),
                          llvm::cl::init("host")};
  Option<int64_t> threads{*this, "threads", llvm::cl::desc("How many threads to cut work for"),
                          llvm::cl::init(1)};
};

using AddPasses = void (*)(mlir::OpPassManager &, const PipelineOptions &);

void registerPipeline(llvm::StringRef name, llvm::StringRef summary,
                      const std::vector<AddPasses> &parts) {
  const mlir::PassPipelineRegistration<PipelineFlags> registration(
      name, summary, [=](mlir::OpPassManager &manager, const PipelineFlags &flags) {
        for (AddPasses add : parts)
          add(manager, {.function = flags.function,
                        .fold = flags.fold,
                        .cpu = flags.cpu,
                        .threads = flags.threads});
      });
}

} // namespace

void registerDialects(mlir::DialectRegistry &registry) {
  registry
      .insert<mlir::func::FuncDialect, passes::PlaitDialect, passes::sharding::ShardingDialect>();
  registry.insert<mlir::arith::ArithDialect, passes::autodiff::AutodiffDialect>();
  passes::stablehlo::registerDialects(registry);
  passes::sdy::registerDialect(registry);
  passes::vhlo::registerDialect(registry);
  registry.insert<passes::plan::PlanDialect, passes::tile::TileDialect>();
  registerCodeDialects(registry);
}

void registerPasses() {
  passes::registerPlaitPasses();
  mlir::registerTransformsPasses();
  registerPrintAssembly();
  registerPipeline("plait-graph-pipeline", "From StableHLO or plait to each device's graph",
                   {addGraphPasses});
  registerPipeline("plait-fusion-pipeline", "From a graph with its shardings to calls of kernels",
                   {addPartitionPasses, addFusionPasses});
  registerPipeline("plait-kernel-pipeline", "From a device's graph to a program and its kernels",
                   {addKernelPasses});
  registerPipeline("plait-pipeline", "The graph pipeline, then the kernel pipeline",
                   {addGraphPasses, addKernelPasses});
}

void addWholePasses(mlir::OpPassManager &manager, const PipelineOptions &options) {
  addCustomCallDeclarations(manager);
  manager.addPass(passes::createImport({options.function}));
  manager.addPass(passes::createSimplify({options.fold}));
  addMachineDescription(manager, options);
  if (const std::optional<Mesh> &mesh = options.planning.autoShard;
      mesh && mesh->deviceCount() > 1) {
    PipelineOptions trial = options;
    trial.strict = trial.explain = false;
    manager.addPass(passes::createAutoShard({spellMesh(*mesh), options.planning.memoryLimit,
                                             options.processMemory, options.evenBoundary},
                                            [trial](mlir::OpPassManager &passes) {
                                              addPartitionPasses(passes, trial);
                                              addFusionPasses(passes, trial);
                                            }));
    return;
  }
  manager.addPass(passes::createRewriteForSharding());
  manager.addPass(
      passes::createPropagateShardings({options.evenBoundary, options.explain, /*weigh=*/true}));
}

void addPlacementPasses(mlir::OpPassManager &manager, const PipelineOptions &options) {
  manager.addPass(passes::createChoosePlacements({options.strict}));
}

void addShardPasses(mlir::OpPassManager &manager, const PipelineOptions &options) {
  manager.addPass(passes::createInsertReshards({options.explain}));
  manager.addPass(passes::createLowerShards());
  if (!options.deviceOrder.empty())
    manager.addPass(passes::createRenumberDevices({llvm::to_vector(options.deviceOrder)}));
  manager.addPass(passes::createUnrollLoops());
  manager.addPass(passes::createSimplify({options.fold}));
  manager.addPass(passes::createStartReductions());
  manager.addPass(passes::createCombineCollectives());
  if (options.overlaps)
    manager.addPass(passes::createChunkProducts());
}

void addPartitionPasses(mlir::OpPassManager &manager, const PipelineOptions &options) {
  addPlacementPasses(manager, options);
  addShardPasses(manager, options);
}

void addGraphPasses(mlir::OpPassManager &manager, const PipelineOptions &options) {
  addWholePasses(manager, options);
  addPartitionPasses(manager, options);
}

void addFusionPasses(mlir::OpPassManager &manager, const PipelineOptions &options) {
  manager.addPass(passes::createSwapDots());
  manager.addPass(passes::createExpandFfts({options.cpu}));
  manager.addPass(passes::createExpandSmallMatrices({options.cpu}));
  manager.addPass(passes::createArrangeAttention({options.skipMasked}));
  manager.addPass(passes::createArrangeUpdates());
  manager.addPass(passes::createArrangeSorts({options.threads}));
  manager.addPass(passes::createSeparateReductions());
  manager.addPass(passes::createExpandFilterGradients());
  manager.addPass(passes::createSplitReductions());
  manager.addPass(passes::createNarrowFactors());
  manager.addPass(passes::createArrangeConvolutions({options.cpu, options.winograd}));
  manager.addPass(passes::createHoistPacking({options.cpu, options.threads}));
  manager.addPass(passes::createFuse());
  manager.addPass(passes::createOrderCalls());
  if (options.overlaps)
    manager.addPass(passes::createOverlapCollectives());
}

void addSchedulingPasses(mlir::OpPassManager &manager, const PipelineOptions &options) {
  addFusionPasses(manager, options);
  manager.addPass(passes::createFitMemory({options.planning.memoryLimit, options.processMemory}));
}

void addPlanningPasses(mlir::OpPassManager &manager, const PipelineOptions &options) {
  addSchedulingPasses(manager, options);
  manager.addPass(passes::createPlanBuffers());
  if (options.profileLoops)
    manager.addPass(passes::createMarkSteps());
}

void addKernelPasses(mlir::OpPassManager &manager, const PipelineOptions &options) {
  addPlanningPasses(manager, options);
  addCodePasses(manager, options);
}

uint64_t fingerprintOf(mlir::ModuleOp graph) {
  std::string text;
  llvm::raw_string_ostream out(text);
  graph.print(out, mlir::OpPrintingFlags().assumeVerified());
  return llvm::xxh3_64bits(text);
}

mlir::FailureOr<CompiledProgram> compileGraph(mlir::ModuleOp module,
                                              const PipelineOptions &options) {
  CompiledProgram program{.cost = measureCost(module)};
  mlir::PassManager manager(module.getContext());
  manager.enableVerifier(options.verify);
  addPlanningPasses(manager, options);
  if (mlir::failed(manager.run(module)) || mlir::failed(buildPlan(module, options, program)))
    return mlir::failure();
  return program;
}

} // namespace plait
