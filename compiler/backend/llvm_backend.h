// From LLVM's IR to a file of machine code.
#ifndef PLAIT_COMPILER_BACKEND_LLVM_BACKEND_H
#define PLAIT_COMPILER_BACKEND_LLVM_BACKEND_H

#include "dialects/simd/cpu.h"

namespace llvm {
class Module;
} // namespace llvm

namespace plait {

enum class CodeFormat : uint8_t { Object, Assembly };

/// How hard LLVM tries. Results are the same for each.
enum class Effort : uint8_t {
  /// A fraction of the time, for code that is a few times slower.
  Least,
  Usual
};

struct CodeOptions {
  CodeFormat format = CodeFormat::Object;
  Effort effort = Effort::Usual;
};

/// `inlines` says whether any call is marked for inlining. Several threads may call this at once.
llvm::Expected<std::string> compileModule(llvm::Module &module, bool inlines,
                                          const mlir::plait::simd::Cpu &cpu, CodeOptions options);

} // namespace plait

#endif
