// Trying code that may crash, hang or exhaust memory, where that does no harm.
#ifndef PLAIT_COMPILER_REHEARSAL_H
#define PLAIT_COMPILER_REHEARSAL_H

#include <absl/functional/function_ref.h>

#include <cstddef>
#include <optional>
#include <string>

namespace plait {

/// Runs `work` in a forked child, with ample time and memory for an input of `inputBytes`.
/// Gives what it returned there, or nothing if it did not return. It runs in this process only if
/// no child can be made.
std::optional<std::string> rehearse(absl::FunctionRef<std::string()> work, size_t inputBytes);

} // namespace plait

#endif
