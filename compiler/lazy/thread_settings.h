// How the calling thread has its programs compiled and run.
#ifndef PLAIT_COMPILER_LAZY_THREAD_SETTINGS_H
#define PLAIT_COMPILER_LAZY_THREAD_SETTINGS_H

#include "plait/planning.h"
#include "plait/profile.h"

#include <absl/functional/function_ref.h>

#include <memory>
#include <stop_token>

namespace plait::lazy {

struct ThreadSettings {
  bool maxAutotune = false;
  /// What programs are planned for, or null.
  std::shared_ptr<const Planning> planning;
  /// Where the runs that the thread waits for are recorded, or null.
  Profile *profile = nullptr;
  /// What ends its runs.
  std::stop_token stop;
};

ThreadSettings &threadSettings();

/// For bindings to other languages: `wrapper` is given all work that may take long, to run it
/// without the language's lock. Set it before any tensor is used.
using WaitWrapper = void (*)(absl::FunctionRef<void()> work);
void setWaitWrapper(WaitWrapper wrapper);
void runWaiting(absl::FunctionRef<void()> work);

} // namespace plait::lazy

#endif
