#include "compiler/backend/llvm_backend.h"

#include "llvm/CodeGen/MachineModuleInfo.h"
#include "llvm/CodeGen/Passes.h"
#include "llvm/CodeGen/TargetPassConfig.h"
#include "llvm/IR/LegacyPassManager.h"
#include "llvm/MC/TargetRegistry.h"
#include "llvm/Passes/PassBuilder.h"
#include "llvm/Support/TargetSelect.h"
#include "llvm/Target/TargetMachine.h"

#include <map>
#include <mutex>
#include <pthread.h>

namespace plait {
namespace {

using mlir::plait::simd::Cpu;

// Kernels arrive vectorized and unrolled, so a clean-up is all that they need. It takes a fraction
// of the time of -O2, for code of the same speed.
constexpr llvm::StringLiteral kKernelPasses =
    "function(sroa,early-cse,instcombine<no-verify-fixpoint>,simplifycfg,loop-mssa(licm))";
// A native loop passes buffers in lists on the stack. Once those are gone, so can the buffers go.
constexpr llvm::StringLiteral kInliningPasses =
    "always-inline,function(sroa,early-cse,simplifycfg,sroa),";

llvm::Expected<std::unique_ptr<llvm::TargetMachine>> createMachine(const Cpu &cpu, Effort effort) {
  static std::once_flag once;
  std::call_once(once, [] {
    // Only those that a Cpu can name, since the PJRT plugin holds a copy of each.
    llvm::InitializeNativeTarget();
    llvm::InitializeNativeTargetAsmPrinter();
    for (auto initialize :
         {LLVMInitializeX86TargetInfo, LLVMInitializeX86Target, LLVMInitializeX86TargetMC,
          LLVMInitializeX86AsmPrinter, LLVMInitializeAArch64TargetInfo, LLVMInitializeAArch64Target,
          LLVMInitializeAArch64TargetMC, LLVMInitializeAArch64AsmPrinter})
      initialize();
  });
  std::string error;
  llvm::Triple triple(cpu.triple);
  const llvm::Target *target = llvm::TargetRegistry::lookupTarget(triple, error);
  if (!target)
    return llvm::createStringError(error);
  return std::unique_ptr<llvm::TargetMachine>(target->createTargetMachine(
      triple, cpu.model, cpu.features, {}, llvm::Reloc::PIC_, llvm::CodeModel::Small,
      effort == Effort::Least ? llvm::CodeGenOptLevel::None : llvm::CodeGenOptLevel::Default));
}

/// LLVM's passes for what kernels do not have, each of which would compute its analyses first. The
/// last turns selects into branches, which the data of a sort never predicts.
constexpr llvm::StringLiteral kNeedlessPasses[] = {"Constant Hoisting",
                                                   "Expand memcmp() to load/stores",
                                                   "Merge contiguous icmps into a memcmp",
                                                   "ObjC ARC contraction",
                                                   "Partially inline calls to library functions",
                                                   "Safe Stack instrumentation pass",
                                                   "Shrink Wrapping analysis",
                                                   "Early If-Conversion",
                                                   "Machine InstCombiner",
                                                   "X86 Load Value Injection (LVI) Load Hardening",
                                                   "X86 cmov Conversion"};

/// LLVM can disable only some of its passes by itself, and others only for the whole process.
class MachinePasses : public llvm::legacy::PassManager {
public:
  void add(llvm::Pass *pass) override {
    if (llvm::is_contained(kNeedlessPasses, pass->getPassName()))
      delete pass;
    else
      PassManager::add(pass);
  }
};

/// As TargetMachine::addPassesToEmitFile, but without the passes that do kernels no good.
bool addMachinePasses(llvm::legacy::PassManager &passes, llvm::TargetMachine &machine,
                      llvm::raw_pwrite_stream &stream, llvm::CodeGenFileType type) {
  llvm::TargetPassConfig *config = machine.createPassConfig(passes);
  config->setDisableVerify(true);
  // Register tiles are written in an order that fits the registers. The scheduler would hoist their
  // loads until the sums spill, and cores that run out of order gain nothing by it.
  config->disablePass(&llvm::MachineSchedulerID);
  config->disablePass(&llvm::PostMachineSchedulerID);
  config->disablePass(&llvm::PostRASchedulerID);
  auto *info = new llvm::MachineModuleInfoWrapperPass(&machine);
  passes.add(config);
  passes.add(info);
  if (config->addISelPasses())
    return false;
  config->addMachinePasses();
  config->setInitialized();
  if (machine.addAsmPrinter(passes, stream, nullptr, type, info->getMMI().getContext()))
    return false;
  passes.add(llvm::createFreeMachineFunctionPass());
  return true;
}

/// A target machine with its passes. Making one takes longer than compiling a small kernel.
class Backend {
public:
  static llvm::Expected<std::unique_ptr<Backend>> create(const Cpu &cpu, CodeOptions options) {
    auto backend = std::make_unique<Backend>();
    if (llvm::Error error = createMachine(cpu, options.effort).moveInto(backend->machine))
      return error;
    auto type = options.format == CodeFormat::Object ? llvm::CodeGenFileType::ObjectFile
                                                     : llvm::CodeGenFileType::AssemblyFile;
    if (!addMachinePasses(backend->machinePasses, *backend->machine, backend->stream, type))
      return llvm::createStringError("LLVM cannot write code for " + cpu.triple);
    return backend;
  }

  llvm::Expected<std::string> compile(llvm::Module &module, bool inlines) {
    module.setTargetTriple(machine->getTargetTriple());
    module.setDataLayout(machine->createDataLayout());
    if (llvm::Error error = optimize(module, inlines))
      return error;
    code.clear();
    machinePasses.run(module);
    return std::string(code);
  }

private:
  llvm::Error optimize(llvm::Module &module, bool inlines) {
    llvm::LoopAnalysisManager loops;
    llvm::FunctionAnalysisManager functions;
    llvm::CGSCCAnalysisManager components;
    llvm::ModuleAnalysisManager modules;
    llvm::PassBuilder builder(machine.get());
    builder.registerModuleAnalyses(modules);
    builder.registerCGSCCAnalyses(components);
    builder.registerFunctionAnalyses(functions);
    builder.registerLoopAnalyses(loops);
    builder.crossRegisterProxies(loops, functions, components, modules);
    llvm::ModulePassManager passes;
    if (llvm::Error error = builder.parsePassPipeline(
            passes, (inlines ? kInliningPasses.str() : "") + kKernelPasses.str()))
      return error;
    passes.run(module, modules);
    return llvm::Error::success();
  }

  std::unique_ptr<llvm::TargetMachine> machine;
  llvm::SmallString<0> code;
  llvm::raw_svector_ostream stream{code};
  MachinePasses machinePasses;
};

/// The backends that no thread is using, by what they compile for.
struct IdleBackends {
  std::mutex mutex;
  std::multimap<std::string, std::unique_ptr<Backend>> backends;
};

/// A forked child starts anew, since a thread that it lacks may hold the lock.
IdleBackends *idle = [] {
  pthread_atfork(nullptr, nullptr, [] { idle = new IdleBackends; });
  return new IdleBackends;
}();

std::unique_ptr<Backend> takeIdle(const std::string &kind) {
  const std::scoped_lock lock(idle->mutex);
  auto entry = idle->backends.extract(kind);
  return entry ? std::move(entry.mapped()) : nullptr;
}

} // namespace

// A fatal error jumps out of this, and so its backend is never used again.
llvm::Expected<std::string> compileModule(llvm::Module &module, bool inlines, const Cpu &cpu,
                                          CodeOptions options) {
  std::string kind =
      llvm::formatv("{0} {1} {2} {3} {4}", static_cast<int>(options.format),
                    static_cast<int>(options.effort), cpu.triple, cpu.model, cpu.features);
  std::unique_ptr<Backend> backend = takeIdle(kind);
  if (!backend)
    if (llvm::Error error = Backend::create(cpu, options).moveInto(backend))
      return error;
  llvm::Expected<std::string> code = backend->compile(module, inlines);
  const std::scoped_lock lock(idle->mutex);
  idle->backends.emplace(kind, std::move(backend));
  return code;
}

} // namespace plait
