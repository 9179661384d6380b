#include "compiler/backend/fatal_errors.h"

#include "llvm/Support/ErrorHandling.h"
#include "llvm/Support/PrettyStackTrace.h"
#include "llvm/Support/raw_ostream.h"

#include <csetjmp>
#include <mutex>

namespace plait {
namespace {

// LLVM is built without exceptions, and its CrashRecoveryContext takes over the host's signals.
thread_local std::jmp_buf *landing = nullptr;
thread_local std::string lastReason;

void onFatalError(void *, const char *reason, bool) {
  if (!landing) {
    llvm::errs() << "LLVM ERROR: " << reason << '\n';
    return;
  }
  lastReason = reason;
  std::longjmp(*landing, 1); // NOLINT(modernize-avoid-setjmp-longjmp)
}

} // namespace

std::optional<std::string> catchFatalError(llvm::function_ref<void()> body) {
  static std::once_flag once;
  std::call_once(once, [] { llvm::install_fatal_error_handler(onFatalError); });
  const void *frames = llvm::SavePrettyStackState();
  std::jmp_buf here;
  if (setjmp(here) != 0) { // NOLINT(modernize-avoid-setjmp-longjmp)
    landing = nullptr;
    llvm::RestorePrettyStackState(frames);
    return lastReason;
  }
  landing = &here;
  body();
  landing = nullptr;
  return std::nullopt;
}

} // namespace plait
