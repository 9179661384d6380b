// The process's one team of threads, which serves runs and compilations alike.
#ifndef PLAIT_THREADS_H
#define PLAIT_THREADS_H

namespace plait {

/// How many threads may work at once: the least of the cores in the affinity mask, the container's
/// CPU quota and PLAIT_NUM_THREADS. It is settled at first use, and again in a forked child.
int usableThreads();

} // namespace plait

#endif
