// PJRT's extension for profilers, through which jax.profiler shows Plait's kernels.
#ifndef PLAIT_COMPILER_PJRT_PROFILER_H
#define PLAIT_COMPILER_PJRT_PROFILER_H

#include "plait/profile.h"

namespace plait::pjrt {

/// The extension's table of functions.
const void *profilerFunctions();

/// The profile that runs should record in, or null if the framework is not profiling.
std::shared_ptr<Profile> activeProfile();

} // namespace plait::pjrt

#endif
