#include "runtime/execution/step_timer.h"

#include <chrono>
#include <utility>

namespace plait::runtime {

int64_t StepTimer::now() {
  return std::chrono::nanoseconds(std::chrono::steady_clock::now().time_since_epoch()).count();
}

void StepTimer::lap() {
  int64_t before = std::exchange(lastMark, now());
  if (current >= 0)
    totals[current].nanoseconds += lastMark - before;
}

void StepTimer::mark(int64_t routine) {
  lap();
  totals.resize(plan.routines.size());
  current = routine;
  ++totals[routine].calls;
}

void StepTimer::finish(const Step &step, int64_t device, Profile &profile) {
  lap();
  if (totals.empty() && !step.name.empty())
    profile.record({step.name, step.location, step.flops, step.bytes, device, start, lastMark});
  for (size_t i = 0; i < totals.size(); ++i) {
    const Routine &mark = plan.routines[i];
    if (totals[i].calls == 0)
      continue;
    int64_t begin = std::exchange(start, start + totals[i].nanoseconds);
    profile.record({mark.name.substr(sizeof PLAIT_MARK_PREFIX - 1), mark.location,
                    mark.parameters[0], mark.parameters[1], device, begin, start, totals[i].calls});
  }
}

} // namespace plait::runtime
