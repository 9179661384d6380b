// How the routine "callback" reaches the program that hosts Plait.
#ifndef PLAIT_RUNTIME_ROUTINES_CALLBACK_H
#define PLAIT_RUNTIME_ROUTINES_CALLBACK_H

#include <absl/status/status.h>

#include <cstdint>

namespace plait::runtime {

/// Calls the host's function number `key` on its operands, followed by its results, all dense and
/// row-major. Returns null, or a message that stays valid until the thread's next call. Several
/// threads may call it at once.
using CallbackHandler = const char *(*)(int64_t key, void *const *buffers);

void setCallbackHandler(CallbackHandler handler);
absl::Status callHost(int64_t key, void *const *buffers);

} // namespace plait::runtime

#endif
