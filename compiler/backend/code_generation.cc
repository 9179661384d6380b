#include "compiler/backend/code_generation.h"

#include "compiler/backend/fatal_errors.h"
#include "runtime/threads/crew.h"

#include "mlir/Dialect/LLVMIR/LLVMDialect.h"
#include "mlir/Dialect/SCF/IR/SCF.h"
#include "mlir/Pass/Pass.h"
#include "mlir/Target/LLVMIR/Dialect/Builtin/BuiltinToLLVMIRTranslation.h"
#include "mlir/Target/LLVMIR/Dialect/LLVMIR/LLVMToLLVMIRTranslation.h"
#include "mlir/Target/LLVMIR/Export.h"
#include "llvm/IR/DiagnosticInfo.h"
#include "llvm/IR/DiagnosticPrinter.h"
#include "llvm/IR/Module.h"
#include "llvm/Support/BuryPointer.h"

#include <deque>
#include <mutex>

namespace plait {
namespace {

using mlir::LLVM::LLVMFuncOp;
using mlir::plait::simd::Cpu;

/// Functions that are compiled together.
struct Unit {
  mlir::OwningOpRef<mlir::ModuleOp> module;
  int64_t size = 0;
  bool inlines = false;
};

struct Function {
  LLVMFuncOp op;
  /// In ops, with what it inlines.
  int64_t size = 0;
  llvm::SetVector<LLVMFuncOp> inlined, referenced;
};

int64_t scan(LLVMFuncOp op, const mlir::SymbolTable &symbols, Function &function) {
  int64_t size = 0;
  op.walk([&](mlir::Operation *inner) {
    ++size;
    auto call = mlir::dyn_cast<mlir::LLVM::CallOp>(inner);
    if (auto address = mlir::dyn_cast<mlir::LLVM::AddressOfOp>(inner))
      function.referenced.insert(symbols.lookup<LLVMFuncOp>(address.getGlobalName()));
    if (!call || !call.getCallee())
      return;
    auto callee = symbols.lookup<LLVMFuncOp>(*call.getCallee());
    (call.getAlwaysInline() ? function.inlined : function.referenced).insert(callee);
    size += call.getAlwaysInline() ? scan(callee, symbols, function) : 0;
  });
  return size;
}

/// Deals the functions that `entries` need into units of about equal size, largest first. The
/// `loners` follow, each in a unit of its own.
std::vector<Unit> dealFunctions(mlir::ModuleOp module, llvm::ArrayRef<std::string> entries,
                                llvm::ArrayRef<std::string> loners, int64_t threads) {
  mlir::SymbolTable symbols(module);
  llvm::SetVector<LLVMFuncOp> needed;
  for (const std::string &name : entries)
    needed.insert(symbols.lookup<LLVMFuncOp>(name));
  std::vector<Function> functions;
  for (size_t i = 0; i < needed.size(); ++i) {
    if (LLVMFuncOp op = needed[i]; op.isExternal() || llvm::is_contained(loners, op.getName()))
      continue;
    Function &function = functions.emplace_back(needed[i]);
    function.size = scan(function.op, symbols, function);
    needed.insert_range(function.referenced);
  }
  llvm::sort(functions, [](const Function &a, const Function &b) { return a.size > b.size; });

  // Sizes predict times poorly, so there are more units than threads once that is worth their
  // set-up.
  auto count = std::ssize(functions);
  std::vector<Unit> units(
      std::min(count, threads == 1 ? 1 : threads * std::clamp<int64_t>(count / threads / 4, 1, 4)));
  std::vector<llvm::SmallVector<const Function *>> members(units.size());
  for (const Function &function : functions) {
    auto unit =
        llvm::min_element(units, [](const Unit &a, const Unit &b) { return a.size < b.size; });
    unit->size += function.size;
    unit->inlines |= !function.inlined.empty();
    members[unit - units.begin()].push_back(&function);
  }
  std::deque<Function> apart;
  for (const std::string &name : loners) {
    Function &function = apart.emplace_back(symbols.lookup<LLVMFuncOp>(name));
    units.push_back({.size = scan(function.op, symbols, function)});
    members.push_back({&function});
  }
  for (auto [unit, own] : llvm::zip_equal(units, members)) {
    unit.module = mlir::ModuleOp::create(module.getLoc());
    llvm::DenseSet<LLVMFuncOp> present;
    for (const Function *function : own)
      present.insert(function->op);
    for (const Function *function : own)
      for (LLVMFuncOp other : function->inlined)
        if (present.insert(other).second) {
          LLVMFuncOp copy = other.clone();
          copy.setLinkage(mlir::LLVM::Linkage::Internal);
          unit.module->push_back(copy);
        }
    for (const Function *function : own)
      for (LLVMFuncOp other : function->referenced)
        if (present.insert(other).second)
          unit.module->push_back(other.cloneWithoutRegions());
  }
  for (auto [unit, own] : llvm::zip_equal(units, members))
    for (const Function *function : own)
      function->op->moveBefore(unit.module->getBody(), unit.module->end());
  return units;
}

/// Keeps an error's text in `message`. Without a handler, LLVM prints it and exits.
void keepError(const llvm::DiagnosticInfo *diagnostic, void *message) {
  if (diagnostic->getSeverity() != llvm::DS_Error)
    return;
  llvm::raw_string_ostream stream(*static_cast<std::string *>(message));
  llvm::DiagnosticPrinterRawOStream printer(stream);
  diagnostic->print(printer);
}

llvm::Expected<std::string> compileUnit(Unit &unit, const Cpu &cpu, CodeOptions options,
                                        std::mutex &mlirLock) {
  auto context = std::make_unique<llvm::LLVMContext>();
  context->setDiscardValueNames(true);
  std::string reported, code;
  context->setDiagnosticHandlerCallBack(keepError, &reported);
  std::unique_ptr<llvm::Module> module;
  {
    const std::scoped_lock lock(mlirLock);
    module = mlir::translateModuleToLLVMIR(*unit.module, *context, "kernels",
                                           /*disableVerification=*/true);
    unit.module = nullptr;
  }
  if (!module)
    return llvm::createStringError("the kernels could not be translated to LLVM");
  std::optional<std::string> fatal = catchFatalError([&] {
    if (llvm::Error error = compileModule(*module, unit.inlines, cpu, options).moveInto(code))
      reported = llvm::toString(std::move(error));
  });
  if (fatal) {
    llvm::BuryPointer(std::move(module));
    llvm::BuryPointer(std::move(context));
  }
  if (fatal || !reported.empty())
    return llvm::createStringError("LLVM could not compile the kernels: " +
                                   fatal.value_or(reported));
  return code;
}

struct PrintAssembly : mlir::PassWrapper<PrintAssembly, mlir::OperationPass<mlir::ModuleOp>> {
  MLIR_DEFINE_EXPLICIT_INTERNAL_INLINE_TYPE_ID(PrintAssembly)
  PrintAssembly() = default;
  PrintAssembly(const PrintAssembly &other) : PassWrapper(other) {}
  llvm::StringRef getArgument() const override { return "plait-print-assembly"; }
  llvm::StringRef getDescription() const override {
    return "Prints the machine code of a lowered module";
  }

  void runOnOperation() override {
    llvm::Expected<Cpu> target = Cpu::named(cpu, 1);
    if (!target) {
      mlir::emitError(getOperation().getLoc(), llvm::toString(target.takeError()));
      return signalPassFailure();
    }
    mlir::OwningOpRef<mlir::ModuleOp> copy = getOperation().clone();
    std::vector<std::string> names;
    for (auto function : copy->getOps<LLVMFuncOp>())
      names.push_back(function.getName().str());
    auto files = generateCode(*copy, names, *target, {CodeFormat::Assembly});
    if (mlir::failed(files))
      return signalPassFailure();
    llvm::interleave(*files, llvm::outs(), "");
  }

  Option<std::string> cpu{*this, "cpu", llvm::cl::desc("The CPU that the kernels were written for"),
                          llvm::cl::init("host")};
};

} // namespace

void registerCodeDialects(mlir::DialectRegistry &registry) {
  registry.insert<mlir::scf::SCFDialect>();
  mlir::registerBuiltinDialectTranslation(registry);
  mlir::registerLLVMDialectTranslation(registry);
}

mlir::FailureOr<std::vector<std::string>> generateCode(mlir::ModuleOp module,
                                                       llvm::ArrayRef<std::string> entries,
                                                       const Cpu &cpu, CodeOptions options,
                                                       llvm::ArrayRef<std::string> loners) {
  std::vector<Unit> units = dealFunctions(module, entries, loners, cpu.threads);
  std::vector<std::string> files(units.size()), errors(units.size());
  std::mutex mlirLock;
  runtime::parallelFor(
      std::ssize(units),
      [&](int64_t turn) {
        // The loners come last, and take longest.
        int64_t i = (turn + std::ssize(units) - std::ssize(loners)) % std::ssize(units);
        if (llvm::Error error = compileUnit(units[i], cpu, options, mlirLock).moveInto(files[i]))
          errors[i] = llvm::toString(std::move(error));
      },
      static_cast<int>(cpu.threads));
  for (const std::string &error : errors)
    if (!error.empty())
      return mlir::emitError(module.getLoc(), error);
  return files;
}

void registerPrintAssembly() { mlir::PassRegistration<PrintAssembly>(); }

} // namespace plait
