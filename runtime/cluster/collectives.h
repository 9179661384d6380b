// Collectives whose groups lie on several ranks, as schedules of messages between pairs of them.
//
// Reductions and gathers go in levels: the devices of a rank, the ranks of a host, and then the
// hosts, a few at a time. A reduction cuts its data into a part for each peer of a level, and goes
// on with its own part alone; a gather does the same backwards. So a byte crosses the network as
// seldom as it would in a ring of hosts, but in a logarithmic number of rounds.
#ifndef PLAIT_RUNTIME_CLUSTER_COLLECTIVES_H
#define PLAIT_RUNTIME_CLUSTER_COLLECTIVES_H

#include "runtime/cluster/schedule.h"
#include "runtime/ranks.h"

namespace plait::runtime {

bool crossesRanks(const Collective &collective, int64_t devices, const Ranks &ranks);

/// After the scratch memory, the schedule's buffers are an operand and a result for each of the
/// rank's devices, part after part. With `releases`, no operand is read after the tasks of round 0.
/// `collective` must have passed Exchange::check.
Schedule scheduleCollective(const Collective &collective, int64_t devices, const Ranks &ranks,
                            std::span<const int> hostOfRank, bool releases = false);

} // namespace plait::runtime

#endif
