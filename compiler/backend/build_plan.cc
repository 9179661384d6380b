#include "compiler/backend/build_plan.h"

#include "compiler/backend/autotune.h"
#include "compiler/backend/code_generation.h"
#include "compiler/backend/disk_cache.h"
#include "compiler/backend/export_plan.h"
#include "compiler/backend/jit.h"
#include "dialects/plan/plan.h"
#include "passes/passes.h"

#include "mlir/Dialect/LLVMIR/LLVMDialect.h"

#include <sstream>

namespace plait {
namespace {

namespace ir = mlir::plait;

/// All that the machine code depends on: the kernels, which of them are launched, and the steps of
/// loops. The program's constants are data, and are left out.
std::string describeCode(mlir::ModuleOp module, bool isTuned) {
  std::string text = isTuned ? "tuned\n" : "";
  llvm::raw_string_ostream os(text);
  module.walk<mlir::WalkOrder::PreOrder>([&](mlir::Operation *op) {
    if (auto launch = mlir::dyn_cast<ir::plan::LaunchOp>(op))
      os << launch.getKernel() << '\n';
    if (!mlir::isa<ir::plan::KernelOp, ir::plan::LoopOp>(op))
      return mlir::WalkResult::advance();
    os << ir::plan::describeStructure(op);
    return mlir::WalkResult::skip();
  });
  return text;
}

/// What the plan needs to know of each function besides its code: a line of name, tiles and
/// scratch.
std::string listFunctions(mlir::ModuleOp module) {
  std::ostringstream list;
  for (auto function : module.getOps<mlir::LLVM::LLVMFuncOp>())
    if (auto scratch = function->getAttrOfType<mlir::IntegerAttr>(ir::plan::kScratchAttr))
      list << function.getName().str() << ' '
           << function->getAttrOfType<mlir::IntegerAttr>(ir::plan::kTilesAttr).getInt() << ' '
           << scratch.getInt() << '\n';
  return list.str();
}

/// Replaces the kernels by declarations of the functions that listFunctions found.
void declareFunctions(mlir::ModuleOp module, const std::string &listed) {
  for (auto kernel : llvm::make_early_inc_range(module.getOps<ir::plan::KernelOp>()))
    kernel.erase();
  module.getContext()->loadDialect<mlir::LLVM::LLVMDialect>();
  auto b = mlir::ImplicitLocOpBuilder::atBlockEnd(module.getLoc(), module.getBody());
  mlir::Type pointer = b.getType<mlir::LLVM::LLVMPointerType>();
  auto type = mlir::LLVM::LLVMFunctionType::get(b.getType<mlir::LLVM::LLVMVoidType>(),
                                                {pointer, b.getI64Type(), b.getI64Type(), pointer});
  std::istringstream list(listed);
  std::string name;
  for (int64_t tiles = 0, scratch = 0; list >> name >> tiles >> scratch;) {
    auto function = mlir::LLVM::LLVMFuncOp::create(b, name, type);
    function->setAttr(ir::plan::kTilesAttr, b.getI64IntegerAttr(tiles));
    function->setAttr(ir::plan::kScratchAttr, b.getI64IntegerAttr(scratch));
  }
}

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
  auto report = [&](llvm::Error error) -> mlir::LogicalResult {
    return mlir::emitError(module.getLoc(), llvm::toString(std::move(error)));
  };
  llvm::Expected<ir::simd::Cpu> cpu = ir::simd::Cpu::named(options.cpu, options.threads);
  if (!cpu)
    return report(cpu.takeError());
  if (!cpu->runsOnHost())
    return report(llvm::createStringError("this machine cannot run code for " + options.cpu));

  // An entry is the object files, then the list of their functions.
  DiskCache cache =
      options.useCache ? DiskCache(describeCode(module, options.maxAutotune), *cpu) : DiskCache();
  std::optional<DiskCache::Entry> entry = cache.read();
  program.isCached = entry.has_value();

  if (entry)
    declareFunctions(module, entry->back());
  mlir::FailureOr<std::vector<std::string>> kernels =
      lowerToPlan(module, options, *cpu, program.plan);
  if (mlir::failed(kernels))
    return mlir::failure();
  if (!entry) {
    std::string functions = listFunctions(module);
    entry = generateCode(module, *kernels, *cpu, CodeFormat::Object);
    if (!entry)
      return mlir::failure();
    entry->push_back(functions);
    cache.write(*entry);
  }
  if (llvm::Error error = loadKernels(llvm::ArrayRef(*entry).drop_back(), *kernels, program.plan))
    return report(std::move(error));
  return mlir::success();
}

} // namespace plait
