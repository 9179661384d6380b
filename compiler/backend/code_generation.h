// From functions in the LLVM dialect to machine code.
#ifndef PLAIT_COMPILER_BACKEND_CODE_GENERATION_H
#define PLAIT_COMPILER_BACKEND_CODE_GENERATION_H

#include "compiler/backend/llvm_backend.h"

#include "mlir/IR/BuiltinOps.h"

namespace plait {

/// The dialects of generated code, and their translation to LLVM.
void registerCodeDialects(mlir::DialectRegistry &registry);

/// Compiles the functions `entries` and what they need, on up to cpu.threads threads, taking them
/// out of the module. The files that result refer to each other's symbols. The last are one for
/// each of the `loners`.
mlir::FailureOr<std::vector<std::string>> generateCode(mlir::ModuleOp module,
                                                       llvm::ArrayRef<std::string> entries,
                                                       const mlir::plait::simd::Cpu &cpu,
                                                       CodeOptions options = {},
                                                       llvm::ArrayRef<std::string> loners = {});

/// Registers plait-print-assembly, which prints the machine code of a lowered module.
void registerPrintAssembly();

} // namespace plait

#endif
