// The environment variables that Plait reads. docs/runtime.md lists them.
#ifndef PLAIT_ENVIRONMENT_H
#define PLAIT_ENVIRONMENT_H

#include <absl/status/status.h>

namespace plait {

/// Fails if one of Plait's variables, or of a launcher's, has a value that Plait cannot read. So do
/// compiling, loading a program, creating a mesh and barrier(). The functions that return no
/// status, such as devices() and processIndex(), then give their defaults.
absl::Status checkEnvironment();

} // namespace plait

#endif
