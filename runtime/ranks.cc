#include "runtime/ranks.h"

#include "runtime/environment.h"
#include "runtime/errors.h"

#include <algorithm>
#include <cstdlib>

namespace plait::runtime {
namespace {

/// The variables in which a launcher describes a job.
struct Convention {
  const char *launcher, *rank, *count, *countOnHost;
  bool isOpenMpi = false;
};

// A launcher that runs inside a Slurm allocation passes Slurm's variables on, so those come last.
constexpr Convention kConventions[] = {
    {"Open MPI's mpirun", "OMPI_COMM_WORLD_RANK", "OMPI_COMM_WORLD_SIZE",
     "OMPI_COMM_WORLD_LOCAL_SIZE", true},
    {"MVAPICH's launcher", "MV2_COMM_WORLD_RANK", "MV2_COMM_WORLD_SIZE",
     "MV2_COMM_WORLD_LOCAL_SIZE"},
    {"a PMI launcher, such as MPICH's mpiexec", "PMI_RANK", "PMI_SIZE", "MPI_LOCALNRANKS"},
    {"srun", "SLURM_PROCID", "SLURM_STEP_NUM_TASKS", nullptr},
    {"srun", "SLURM_PROCID", "SLURM_NTASKS", nullptr},
};

bool isSet(const char *name) {
  const char *text = std::getenv(name);
  return text && *text;
}

bool applies(const Convention &convention) {
  if (!isSet(convention.rank) || !isSet(convention.count))
    return false;
  // A batch script is one process, but is called task 0 of all that it may start.
  return convention.count != std::string_view("SLURM_NTASKS") || isSet("SLURM_STEP_ID") ||
         std::getenv(convention.rank) != std::string_view("0");
}

} // namespace

Launcher Launcher::read() {
  const Convention *convention = std::ranges::find_if(kConventions, applies);
  bool worksAlone = Settings::read().worksAlone;
  if (convention == std::end(kConventions)) {
    for (const char *rank : {"OMPI_COMM_WORLD_RANK", "PMI_RANK", "PMIX_RANK"})
      if (isSet(rank) && !worksAlone)
        return {.status = invalid("a launcher has set ", rank,
                                  ", but not the number of ranks. Use Open MPI's mpirun, or set "
                                  "PLAIT_NO_MPI=1 to have each process work alone")};
    return {};
  }
  VariableReader reader;
  Ranks ranks;
  ranks.count = int(reader.integer(convention->count, 1).value_or(1));
  ranks.own = int(reader.integer(convention->rank, 0, ranks.count - 1).value_or(0));
  if (convention->countOnHost)
    ranks.onHost = int(reader.integer(convention->countOnHost, 1, ranks.count).value_or(1));
  if (!reader.status.ok())
    return {.status = reader.status};
  if (worksAlone)
    return {.ranks = {.onHost = ranks.onHost}};
  return {ranks, convention->launcher, convention->isOpenMpi || isSet("PMIX_RANK")};
}

const Launcher &Launcher::ofProcess() {
  static const Launcher &launcher = *new Launcher(read()); // Other threads may outlive main.
  return launcher;
}

const Ranks &Ranks::ofProcess() { return Launcher::ofProcess().ranks; }

const Ranks &Ranks::holding(const Placement &placement) {
  static constexpr Ranks kAlone;
  return placement.isLocal ? kAlone : ofProcess();
}

absl::Status Ranks::checkSpread(int64_t devices) const {
  if (spread(devices) && devices < count)
    return invalid("a mesh of ", devices, " devices cannot be spread over ", count,
                   " ranks: use at most as many ranks as devices");
  return absl::OkStatus();
}

} // namespace plait::runtime
