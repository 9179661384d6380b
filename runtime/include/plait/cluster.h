// The processes of a job that a launcher such as mpirun started. docs/cluster.md has the rules that
// they follow.
#ifndef PLAIT_CLUSTER_H
#define PLAIT_CLUSTER_H

#include <absl/status/status.h>

namespace plait {

/// This process's MPI rank, and the number of ranks: 0 and 1 without a launcher. Neither loads MPI.
int processIndex();
int processCount();

/// Waits until every process has called it.
absl::Status barrier();

} // namespace plait

#endif
