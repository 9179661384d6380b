// LLVM ends the process on an error that it cannot recover from. Plait lives in other programs'
// processes, so it turns such an error into a value.
#ifndef PLAIT_COMPILER_BACKEND_FATAL_ERRORS_H
#define PLAIT_COMPILER_BACKEND_FATAL_ERRORS_H

#include "llvm/ADT/STLFunctionalExtras.h"

#include <optional>
#include <string>

namespace plait {

/// Runs `body`, and returns the reason if LLVM reports a fatal error on this thread. `body` is then
/// abandoned without unwinding: it must hold no lock, and the LLVM objects that it was changing
/// must never be used or destroyed.
std::optional<std::string> catchFatalError(llvm::function_ref<void()> body);

} // namespace plait

#endif
