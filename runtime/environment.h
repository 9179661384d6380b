// Reading environment variables.
#ifndef PLAIT_RUNTIME_ENVIRONMENT_H
#define PLAIT_RUNTIME_ENVIRONMENT_H

#include "plait/environment.h"

#include <optional>

namespace plait::runtime {

/// A variable that is empty counts as unset. So does one with a bad value, which is also noted.
class VariableReader {
public:
  std::optional<int64_t> integer(const char *name, int64_t least, int64_t most = INT32_MAX);
  bool flag(const char *name);

  /// The error for the first bad value.
  absl::Status status;
};

/// Plait's own variables, as they are now.
struct Settings {
  static Settings read();

  std::optional<int64_t> threads;
  int64_t devices, rankTimeoutSeconds;
  bool worksAlone, poisonsMemory, namesForPerf;
  absl::Status status;
};

} // namespace plait::runtime

#endif
