// Ctrl-C, for a host that asks for it. The first cancels a run only if no result is lost by that.
#ifndef PLAIT_COMPILER_PJRT_INTERRUPTS_H
#define PLAIT_COMPILER_PJRT_INTERRUPTS_H

#include "compiler/pjrt/buffer.h"

#include <stop_token>

namespace plait::pjrt {

/// Asks the host whether SIGINT's present handler would abandon the main thread's work.
using InterruptQuery = bool (*)();

/// From now on, Plait's handler follows any that `abandons`.
void watchInterrupts(InterruptQuery abandons);
/// Looks whether the host has set another handler since. It may call the host.
void renewWatch();

/// A call of a program, for as long as it is queued or running.
class Interruptible {
public:
  enum class Policy : uint8_t {
    /// For a run that the main thread is doing, and that donates nothing.
    AtOnce,
    /// After one Ctrl-C, once only the run itself refers to its results; and otherwise at a second.
    WhenUnwanted
  };

  Interruptible(Policy policy, std::vector<std::weak_ptr<Contents>> results);
  ~Interruptible();

  const Policy policy;
  const std::vector<std::weak_ptr<Contents>> results;
  /// How many there had been when it was made.
  const int64_t earlierInterrupts;
  std::stop_source stop;
};

} // namespace plait::pjrt

#endif
