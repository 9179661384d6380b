// Times a step for a profile, or the steps inside it if it is a native loop with marks.
#ifndef PLAIT_RUNTIME_EXECUTION_STEP_TIMER_H
#define PLAIT_RUNTIME_EXECUTION_STEP_TIMER_H

#include "plait/profile.h"

namespace plait::runtime {

class StepTimer {
public:
  explicit StepTimer(const Plan &plan) : plan(plan) {}

  /// The time from now to the next mark belongs to this one, which is one of the plan's routines.
  void mark(int64_t routine);
  void finish(const Step &step, int64_t device, Profile &profile);

private:
  struct Total {
    int64_t calls = 0, nanoseconds = 0;
  };

  static int64_t now();
  void lap();

  const Plan &plan;
  int64_t start = now(), lastMark = start, current = -1;
  /// By routine. Empty until the first mark.
  std::vector<Total> totals;
};

} // namespace plait::runtime

#endif
