// The floating-point mode that Plait computes in, whatever its host has chosen for itself.
#ifndef PLAIT_RUNTIME_THREADS_FLOAT_MODE_H
#define PLAIT_RUNTIME_THREADS_FLOAT_MODE_H

#include <fenv.h> // NOLINT(modernize-deprecated-headers): <cfenv> lacks the modes.

namespace plait::runtime {

/// While this lives, its thread rounds to nearest, keeps subnormals and traps on nothing.
class DefaultFloatMode {
public:
  DefaultFloatMode() {
    fegetmode(&outer);
    fesetmode(FE_DFL_MODE);
  }
  DefaultFloatMode(const DefaultFloatMode &) = delete;
  ~DefaultFloatMode() { fesetmode(&outer); }

private:
  femode_t outer;
};

} // namespace plait::runtime

#endif
