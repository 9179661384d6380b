// The compiler recurses along chains of fused ops, and a host's threads may have small stacks.
#ifndef PLAIT_COMPILER_LARGE_STACK_H
#define PLAIT_COMPILER_LARGE_STACK_H

#include <absl/functional/function_ref.h>
#include <absl/status/status.h>

namespace plait {

/// Runs `body` on a thread of its own, waits for it, and throws what it throws. Fails only if the
/// thread cannot be started.
absl::Status onLargeStack(absl::FunctionRef<void()> body);

} // namespace plait

#endif
