// Reading a large buffer for the last time, without holding it and its copy at once.
#ifndef PLAIT_RUNTIME_MEMORY_PAGES_H
#define PLAIT_RUNTIME_MEMORY_PAGES_H

#include <absl/functional/function_ref.h>

#include <span>

namespace plait::runtime {

/// Passes `bytes` to `read` in pieces of even size but for the last, and gives the pages of each
/// back to the system. They must be ordinary private memory, and their contents are lost.
void consume(std::span<std::byte> bytes, absl::FunctionRef<void(std::span<const std::byte>)> read);

/// Copies `from` to `to`, and consumes it.
void moveBytes(std::span<std::byte> from, void *to);

} // namespace plait::runtime

#endif
