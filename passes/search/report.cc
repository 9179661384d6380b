#include "passes/search/report.h"

#include "dialects/plait/wording.h"

#include "llvm/Support/FormatVariadic.h"

namespace mlir::plait::search {
namespace {

void describe(SmallVectorImpl<std::string> &lines, StringRef title, const Space &space,
              Search &search, const Assignment &assignment) {
  const Trial &trial = search.trialOf(assignment);
  auto [seconds, bytes] = search.outlookOf(trial);
  lines.push_back(llvm::formatv(
      "{0}: {1} for a run, of which {2} in collectives, and {3}{4} on a device", title,
      describeSeconds(seconds), describeSeconds(trial.estimate.networkSeconds),
      trial.measuredBytes ? "" : "about ", describeBytes(std::llround(std::min(bytes, 1e18)))));
  if (assignment.empty())
    lines.push_back("  only what follows from the annotations is split");
  for (const auto &[axis, role] : assignment) {
    lines.push_back("  " + space.mesh.describe(axis) + " splits " +
                    (role.empty() ? "nothing" : space.describe(role[0])));
    for (Pick pick : ArrayRef(role).drop_front(role.empty() ? 0 : 1))
      lines.push_back("    or else " + space.describe(pick));
  }
}

} // namespace

SmallVector<std::string> report(const Space &space, Search &search, const Assignment &chosen) {
  SmallVector<std::string> lines;
  describe(lines, "chosen", space, search, chosen);
  const Assignment *rival = nullptr;
  double least = std::numeric_limits<double>::infinity();
  Dims outline = search.trialOf(chosen).estimate.outline;
  for (const auto &[assignment, trial] : search.trials)
    if (auto [seconds, bytes] = search.outlookOf(trial);
        bytes <= search.limit && seconds < least && trial.estimate.outline != outline)
      std::tie(rival, least) = std::pair(&assignment, seconds);
  if (rival)
    describe(lines, "runner-up", space, search, *rival);
  lines.push_back(llvm::formatv("{0} plans were priced", search.trials.size()));
  return lines;
}

} // namespace mlir::plait::search
