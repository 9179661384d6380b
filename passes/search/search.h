// A local search for the assignment that takes the fewest seconds within a memory limit.
#ifndef PLAIT_PASSES_SEARCH_SEARCH_H
#define PLAIT_PASSES_SEARCH_SEARCH_H

#include "passes/search/space.h"

#include <map>

namespace mlir::plait::search {

/// What is known about an assignment.
struct Trial {
  Estimate estimate;
  /// From its real schedule, if that has been made: the least memory that it reached, and the time
  /// that this added.
  std::optional<double> measuredBytes;
  double addedSeconds = 0;
};

struct Outlook {
  double seconds, bytes;
};

class Search {
public:
  /// It visits about `effort` ops, however large the program is, and an eighth of that more for
  /// each further run.
  Search(Space &space, double effort);

  /// Returns the best assignment that it can find by the present settings. It may be called again
  /// with others, and starts from what it has learned.
  Assignment run();

  Trial &trialOf(const Assignment &assignment);
  /// What `trial` is expected to take under the limit.
  Outlook outlookOf(const Trial &trial) const;

  double limit = std::numeric_limits<double>::infinity();
  /// Real temporaries over estimated ones: as they are, and after all that can be done to fit.
  struct Scales {
    double kept = 1, lean = 1;
  };
  /// For the outlines that have been measured, and for all others.
  std::map<Dims, Scales> knownScales;
  Scales usualScales;
  /// How heavily a plan over the limit is charged: by this power of the excess. A mild charge lets
  /// the search cross such plans.
  double severity = 4;
  /// The most that a plan may spend on products.
  double mostProductSeconds = std::numeric_limits<double>::infinity();
  std::map<Assignment, Trial> trials;

private:
  double scoreOf(const Trial &trial) const;
  /// Infinite for a new assignment, once the effort is spent.
  double score(const Assignment &assignment);
  /// Replaces `best` if `other` is better.
  bool offer(Assignment &best, const Assignment &other);
  Assignment bestSoFar() const;

  /// What all of these parts may split.
  Role picksFor(const Assignment &assignment, ArrayRef<size_t> parts) const;
  Assignment grow(Assignment assignment, ArrayRef<size_t> parts, Pick seed);
  bool editRoles(Assignment &assignment);
  bool tradeRoles(Assignment &assignment);
  bool rebuildRoles(Assignment &assignment);
  bool splitParts(Assignment &assignment);
  void startAfresh(Assignment &best);
  void descend(Assignment &assignment);

  Space &space;
  /// What is left, and what each run gets at least.
  double effort, leastEffort;
  /// For each axis of the mesh.
  std::vector<Role> picks;
  /// Roles that have done well somewhere.
  std::vector<Role> library;
};

} // namespace mlir::plait::search

#endif
