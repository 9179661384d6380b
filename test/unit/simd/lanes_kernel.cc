#include "test/unit/simd/lanes_kernel.h"

#include "dialects/simd/pointers.h"

#include "mlir/Conversion/ArithToLLVM/ArithToLLVM.h"
#include "mlir/Conversion/ControlFlowToLLVM/ControlFlowToLLVM.h"
#include "mlir/Conversion/SCFToControlFlow/SCFToControlFlow.h"
#include "mlir/Dialect/LLVMIR/LLVMDialect.h"
#include "mlir/Dialect/SCF/IR/SCF.h"
#include "mlir/Pass/PassManager.h"
#include "mlir/Target/LLVMIR/Dialect/Builtin/BuiltinToLLVMIRTranslation.h"
#include "mlir/Target/LLVMIR/Dialect/LLVMIR/LLVMToLLVMIRTranslation.h"
#include "mlir/Target/LLVMIR/Export.h"
#include "llvm/ExecutionEngine/Orc/LLJIT.h"
#include "llvm/Object/ObjectFile.h"
#include "llvm/Support/TargetSelect.h"

namespace mlir::plait::simd {
namespace {

void writeLoop(ModuleOp module, const Cpu &cpu, Type element, int64_t width,
               function_ref<Lanes(Lanes, Lanes)> formula) {
  auto b = ImplicitLocOpBuilder::atBlockEnd(module.getLoc(), module.getBody());
  Type pointer = pointerType(b.getContext());
  auto function = LLVM::LLVMFuncOp::create(
      b, "kernel",
      LLVM::LLVMFunctionType::get(LLVM::LLVMVoidType::get(b.getContext()),
                                  {pointer, pointer, pointer, b.getI64Type()}));
  Writer w(function.addEntryBlock(b), b.getLoc(), cpu);
  auto stored = [&](Type type) { return type.getIntOrFloatBitWidth() < 8 ? w.getI8Type() : type; };
  w.loop(w.i64(0), w.wrap(function.getArgument(3)), width, [&](Lanes i) {
    auto address = [&](int argument, Type type) {
      return advance(w.wrap(function.getArgument(argument)), stored(type), i);
    };
    auto read = [&](int argument) {
      return convert(loadAt(address(argument, element), stored(element), width), element);
    };
    Lanes result = formula(read(0), read(1));
    storeAt(address(2, result.elementType()),
            convert(result, stored(result.elementType()), /*isUnsigned=*/true));
  });
  LLVM::ReturnOp::create(w, ValueRange());
}

} // namespace

MLIRContext &testContext() {
  static MLIRContext &context = []() -> MLIRContext & {
    static MLIRContext made(MLIRContext::Threading::DISABLED);
    made.loadDialect<LLVM::LLVMDialect, scf::SCFDialect>();
    registerBuiltinDialectTranslation(made);
    registerLLVMDialectTranslation(made);
    llvm::InitializeNativeTarget();
    llvm::InitializeNativeTargetAsmPrinter();
    return made;
  }();
  return context;
}

LanesKernel::LanesKernel(StringRef cpuName, Type element, int64_t width,
                         function_ref<Lanes(Lanes, Lanes)> formula) {
  llvm::ExitOnError check;
  Cpu cpu = check(Cpu::named(cpuName, 1));
  OwningOpRef<ModuleOp> module = ModuleOp::create(UnknownLoc::get(&testContext()));
  writeLoop(*module, cpu, element, width, formula);
  PassManager passes(&testContext());
  passes.addPass(createSCFToControlFlowPass());
  passes.addPass(createArithToLLVMConversionPass());
  passes.addPass(createConvertControlFlowToLLVMPass());
  if (failed(passes.run(*module)))
    check(llvm::createStringError("the formula is malformed"));

  llvm::orc::JITTargetMachineBuilder target{llvm::Triple(cpu.triple)};
  target.setCPU(cpu.model)
      .setFeatures(cpu.features)
      .setRelocationModel(llvm::Reloc::PIC_)
      .setCodeModel(llvm::CodeModel::Small);
  llvm::LLVMContext llvmContext;
  std::unique_ptr<llvm::Module> code = translateModuleToLLVMIR(*module, llvmContext);
  std::unique_ptr<llvm::TargetMachine> machine = check(target.createTargetMachine());
  code->setDataLayout(machine->createDataLayout());
  std::unique_ptr<llvm::MemoryBuffer> object = check(llvm::orc::SimpleCompiler(*machine)(*code));

  auto file = check(llvm::object::ObjectFile::createObjectFile(*object));
  for (const llvm::object::SymbolRef &symbol : file->symbols())
    if (check(symbol.getFlags()) & llvm::object::SymbolRef::SF_Undefined)
      callees.emplace_back(check(symbol.getName()));
  jit = check(llvm::orc::LLJITBuilder().create());
  check(jit->addObjectFile(std::move(object)));
  entry = check(jit->lookup("kernel")).toPtr<decltype(entry)>();
}

} // namespace mlir::plait::simd
