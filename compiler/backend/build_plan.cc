#include "compiler/backend/build_plan.h"

#include "compiler/backend/autotune.h"
#include "compiler/backend/code_cache.h"
#include "compiler/backend/code_generation.h"
#include "compiler/backend/export_plan.h"
#include "dialects/plan/plan.h"
#include "passes/cost/cost_model.h"
#include "passes/cost/op_costs.h"
#include "passes/passes.h"

#include "mlir/Dialect/LLVMIR/LLVMDialect.h"
#include "llvm/ADT/StringSet.h"

namespace plait {
namespace {

namespace ir = mlir::plait;
using LibraryPtr = std::shared_ptr<const Library>;
using mlir::LLVM::LLVMFuncOp;

/// Whether the program does less work than it takes to call it, so that nobody could tell how good
/// its code is.
bool isTiny(mlir::ModuleOp module) {
  constexpr double kCallSeconds = 2e-6;
  mlir::SymbolTable kernels(module);
  double work = 0;
  mlir::WalkResult walked = module.walk([&](ir::plan::LaunchOp launch) {
    for (mlir::Operation *stage :
         kernels.lookup<ir::plan::KernelOp>(launch.getKernel()).getStages())
      work += ir::stageWork(ir::plan::collectStage(stage));
    bool isSmall = ir::CostModel::generic().computeSeconds(work) < kCallSeconds &&
                   !launch->getParentOfType<ir::plan::LoopOp>();
    return isSmall ? mlir::WalkResult::advance() : mlir::WalkResult::interrupt();
  });
  return !walked.wasInterrupted();
}

/// Finds the code of a module's functions in the cache, and compiles what is missing.
class CodeGatherer {
public:
  CodeGatherer(mlir::ModuleOp module, const PipelineOptions &options, const ir::simd::Cpu &cpu)
      : module(module), cpu(cpu), cache(cpu, options.useCache),
        codeOptions{.effort =
                        options.hurriesIfTiny && isTiny(module) ? Effort::Least : Effort::Usual} {
    if (options.useCache)
      lookUp(effortName() + (options.maxAutotune ? " tuned" : ""));
  }

  /// After lowering. Sets the plan's kernels to the functions `names`.
  mlir::LogicalResult complete(llvm::ArrayRef<std::string> names, CompiledProgram &program) {
    auto missing = llvm::filter_to_vector(names, [&](auto &name) { return !found.lookup(name); });
    program.kernelsCompiled = std::ssize(missing);
    if (!missing.empty() && mlir::failed(compile(missing)))
      return mlir::failure();
    auto libraries = std::make_shared<std::vector<LibraryPtr>>();
    for (const std::string &name : names) {
      void *address = libraries->emplace_back(found[name])->functions.at(keyOf(name)).address;
      program.plan.kernels.push_back(reinterpret_cast<PlaitKernel>(address));
    }
    program.plan.code = libraries;
    return mlir::success();
  }

private:
  std::string effortName() const { return std::to_string(static_cast<int>(codeOptions.effort)); }

  /// Without a cache, a name will do.
  std::string keyOf(llvm::StringRef name) const {
    auto known = keys.find(name);
    return known == keys.end() ? name.str() : known->second;
  }

  /// Replaces the kernels that need no code by declarations.
  void lookUp(const std::string &manner) {
    auto kernels = llvm::to_vector(module.getOps<ir::plan::KernelOp>());
    for (ir::plan::KernelOp kernel : kernels)
      keys[kernel.getSymName()] = cache.keyOf(manner + ir::plan::describeStructure(kernel));
    // A loop inlines its kernels, so if it is missing, they must all be lowered.
    llvm::StringMap<LibraryPtr> ofLoop;
    llvm::StringSet<> inMissingLoop;
    llvm::DenseSet<mlir::Operation *> inLoop;
    for (auto [name, loop] : ir::plan::findNativeLoops(module)) {
      std::string text = manner + ir::plan::describeStructure(loop);
      loop.walk([&](ir::plan::LaunchOp launch) { text += keys[launch.getKernel()]; });
      LibraryPtr library = found[name] = cache.find(keys[name] = cache.keyOf(text));
      loop.walk([&](ir::plan::LaunchOp launch) {
        inLoop.insert(launch);
        ofLoop[launch.getKernel()] = library;
        if (!library)
          inMissingLoop.insert(launch.getKernel());
      });
    }
    llvm::StringSet<> launched;
    module.walk([&](ir::plan::LaunchOp launch) {
      if (llvm::StringRef name = launch.getKernel();
          !inLoop.contains(launch) && launched.insert(name).second)
        found[name] = cache.find(keys[name]);
    });
    for (ir::plan::KernelOp kernel : kernels) {
      llvm::StringRef name = kernel.getSymName();
      // A later kernel may have led to a library that has this one too.
      if (launched.contains(name) && !found[name])
        found[name] = cache.findLoaded(keys[name]);
      LibraryPtr library = launched.contains(name) ? found[name] : ofLoop.lookup(name);
      if (library && !inMissingLoop.contains(name))
        declare(kernel, library->functions.at(keys[name]));
    }
  }

  void declare(ir::plan::KernelOp kernel, const CachedFunction &known) {
    module.getContext()->loadDialect<mlir::LLVM::LLVMDialect>();
    mlir::ImplicitLocOpBuilder b(kernel.getLoc(), kernel);
    mlir::Type pointer = b.getType<mlir::LLVM::LLVMPointerType>();
    auto type = mlir::LLVM::LLVMFunctionType::get(
        b.getType<mlir::LLVM::LLVMVoidType>(), {pointer, b.getI64Type(), b.getI64Type(), pointer});
    auto function = LLVMFuncOp::create(b, kernel.getSymName(), type);
    function->setAttr(ir::plan::kTasksAttr, b.getI64IntegerAttr(known.tasks));
    function->setAttr(ir::plan::kScratchAttr, b.getI64IntegerAttr(known.scratchBytes));
    kernel.erase();
  }

  mlir::LogicalResult compile(llvm::ArrayRef<std::string> missing) {
    llvm::StringSet<> exported(llvm::from_range, missing);
    std::vector<CachedFunction> functions;
    std::vector<LibraryPtr> dependencies;
    std::vector<std::string> microkernels;
    for (auto function : module.getOps<LLVMFuncOp>()) {
      std::string name = function.getName().str();
      auto number = [&](llvm::StringRef attribute) {
        auto value = function->getAttrOfType<mlir::IntegerAttr>(attribute);
        return value ? value.getInt() : 0;
      };
      if (function->hasAttr(ir::plan::kSharedAttr)) {
        keys[name] = cache.keyOf(effortName() + name);
        if (LibraryPtr library = cache.find(keys[name])) {
          dependencies.push_back(library);
          function.eraseBody();
        } else {
          microkernels.push_back(name);
        }
      } else if (function->hasAttr(ir::plan::kTasksAttr) && !function.isExternal()) {
        functions.push_back({keyOf(name),
                             exported.contains(name) ? name : CachedFunction::kInlined.str(),
                             number(ir::plan::kTasksAttr), number(ir::plan::kScratchAttr)});
      }
    }
    auto objects = generateCode(module, missing, cpu, codeOptions, microkernels);
    if (mlir::failed(objects))
      return mlir::failure();
    llvm::ArrayRef<std::string> files = *objects;
    for (auto [name, object] : llvm::zip_equal(microkernels, files.take_back(microkernels.size())))
      if (llvm::Error error = cache.add(object, CachedFunction{keys[name], name})
                                  .moveInto(dependencies.emplace_back()))
        return report(std::move(error));
    LibraryPtr library;
    if (llvm::Error error = cache.add(files.drop_back(microkernels.size()), functions, dependencies)
                                .moveInto(library))
      return report(std::move(error));
    for (const std::string &name : missing)
      found[name] = library;
    return mlir::success();
  }

  mlir::LogicalResult report(llvm::Error error) {
    return mlir::emitError(module.getLoc(), llvm::toString(std::move(error)));
  }

  mlir::ModuleOp module;
  const ir::simd::Cpu &cpu;
  CodeCache cache;
  CodeOptions codeOptions;
  // By the names of functions.
  llvm::StringMap<std::string> keys;
  llvm::StringMap<LibraryPtr> found;
};

} // namespace

void addCodePasses(mlir::OpPassManager &manager, const PipelineOptions &options) {
  manager.addPass(ir::createTileProducts({options.cpu, options.threads}));
  manager.addPass(ir::createTileKernels({options.cpu, options.threads}));
  manager.addPass(ir::createPackOperands({options.cpu}));
  manager.addPass(ir::createVectorize({options.cpu, options.threads}));
  manager.addPass(ir::createLowerToLLVM({options.cpu}));
  manager.addPass(ir::createMergeKernels());
  manager.addPass(ir::createCompileLoops());
  manager.addPass(ir::createLowerControlFlow());
}

mlir::FailureOr<std::vector<std::string>> lowerToPlan(mlir::ModuleOp module,
                                                      const PipelineOptions &options,
                                                      const ir::simd::Cpu &cpu,
                                                      runtime::Plan &plan) {
  mlir::PassManager manager(module.getContext());
  manager.enableVerifier(options.verify);
  addCodePasses(manager, options);
  std::vector<std::string> kernels;
  if ((options.maxAutotune && mlir::failed(autotune(module, options, cpu))) ||
      mlir::failed(manager.run(module)) || mlir::failed(exportPlan(module, plan, kernels)))
    return mlir::failure();
  return kernels;
}

mlir::LogicalResult buildPlan(mlir::ModuleOp module, const PipelineOptions &options,
                              CompiledProgram &program) {
  llvm::Expected<ir::simd::Cpu> cpu = ir::simd::Cpu::named(options.cpu, options.threads);
  if (!cpu)
    return mlir::emitError(module.getLoc(), llvm::toString(cpu.takeError()));
  if (!cpu->runsOnHost())
    return mlir::emitError(module.getLoc(), "this machine cannot run code for ") << options.cpu;
  CodeGatherer code(module, options, *cpu);
  mlir::FailureOr<std::vector<std::string>> names =
      lowerToPlan(module, options, *cpu, program.plan);
  return mlir::failed(names) ? mlir::failure() : code.complete(*names, program);
}

} // namespace plait
