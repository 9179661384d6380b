#include "runtime/environment.h"

#include "plait/mesh.h"
#include "runtime/errors.h"
#include "runtime/ranks.h"

#include <absl/strings/numbers.h>

#include <cstdlib>

namespace plait::runtime {

std::optional<int64_t> VariableReader::integer(const char *name, int64_t least, int64_t most) {
  const char *text = std::getenv(name);
  if (!text || !*text)
    return std::nullopt;
  if (int64_t value = 0; absl::SimpleAtoi(text, &value) && value >= least && value <= most)
    return value;
  status.Update(invalid("the environment variable ", name, " must be an integer from ", least,
                        " to ", most, ", not \"", text, "\""));
  return std::nullopt;
}

bool VariableReader::flag(const char *name) {
  const char *text = std::getenv(name);
  bool value = false;
  if (text && *text && !absl::SimpleAtob(text, &value))
    status.Update(invalid("the environment variable ", name, " must be 1, 0, true or false, not \"",
                          text, "\""));
  return value;
}

Settings Settings::read() {
  VariableReader reader;
  return {.threads = reader.integer("PLAIT_NUM_THREADS", 1),
          .devices = reader.integer("PLAIT_NUM_DEVICES", 1, Mesh::kMaxDevices).value_or(1),
          .rankTimeoutSeconds = reader.integer("PLAIT_RANK_TIMEOUT", 1).value_or(300),
          .worksAlone = reader.flag("PLAIT_NO_MPI"),
          .poisonsMemory = reader.flag("PLAIT_POISON_MEMORY"),
          .namesForPerf = reader.flag("PLAIT_PERF_MAP"),
          .status = reader.status};
}

} // namespace plait::runtime

namespace plait {

absl::Status checkEnvironment() {
  absl::Status status = runtime::Settings::read().status;
  status.Update(runtime::Launcher::ofProcess().status);
  return status;
}

} // namespace plait
