#include "runtime/ranks.h"

#include "runtime/errors.h"
#include "runtime/machine_limits.h"

namespace plait::runtime {
namespace {

Ranks readEnvironment() {
  int64_t count = positiveVariable("OMPI_COMM_WORLD_SIZE").value_or(1),
          own = positiveVariable("OMPI_COMM_WORLD_RANK").value_or(0),
          onHost = positiveVariable("OMPI_COMM_WORLD_LOCAL_SIZE").value_or(1);
  if (own >= count || count > INT32_MAX || onHost > count)
    return {};
  if (positiveVariable("PLAIT_NO_MPI"))
    return {.onHost = int(onHost)};
  return {int(own), int(count), int(onHost)};
}

} // namespace

const Ranks &Ranks::ofProcess() {
  static const Ranks ranks = readEnvironment();
  return ranks;
}

absl::Status Ranks::checkSpread(int64_t devices) const {
  if (spread(devices) && devices < count)
    return invalid("a mesh of ", devices, " devices cannot be spread over ", count,
                   " ranks: use at most as many ranks as devices");
  return absl::OkStatus();
}

} // namespace plait::runtime
