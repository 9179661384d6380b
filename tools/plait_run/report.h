// What plait-run prints on standard output.
#ifndef PLAIT_TOOLS_PLAIT_RUN_REPORT_H
#define PLAIT_TOOLS_PLAIT_RUN_REPORT_H

#include "plait/compile.h"

namespace plait::tool {

/// What the runs of a program came to.
struct Outcome {
  std::vector<Array> results;
  int64_t checksPassed = 0;
  /// Of each timed run, in rising order.
  std::vector<double> milliseconds;
};

std::string formatJson(const Compilation &compilation, const Outcome &outcome, int threads);

/// A line for each result, with its type, sharding and first elements.
std::string formatResults(const Compilation &compilation, const Outcome &outcome);

/// A line for the checks and one for the timing, where there were any.
std::string formatFigures(const Compilation &compilation, const Outcome &outcome);

} // namespace plait::tool

#endif
