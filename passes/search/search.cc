#include "passes/search/search.h"

namespace mlir::plait::search {
namespace {

/// Scores are logarithms of seconds, so this is a ratio. Smaller gains are rounding.
constexpr double kLeastGain = 1e-9;
constexpr size_t kLongestRole = 5;
/// How many of the best first picks are grown into roles, and how many of those are then edited.
constexpr size_t kMostSeeds = 6, kMostRivals = 2;
constexpr size_t kMostFreshStarts = 3;

Assignment withRole(Assignment assignment, ArrayRef<size_t> parts, const Role &role) {
  for (size_t part : parts)
    assignment[part].role = role;
  return assignment;
}

/// Each part alone, and together those that have one role.
SmallVector<SmallVector<size_t>> listTeams(const Assignment &assignment) {
  SmallVector<SmallVector<size_t>> teams;
  for (auto [i, part] : llvm::enumerate(assignment)) {
    SmallVector<size_t> alike;
    for (auto [j, other] : llvm::enumerate(assignment))
      if (other.role == part.role)
        alike.push_back(j);
    if (alike.size() > 1 && alike[0] == i)
      teams.push_back(alike);
    teams.push_back({i});
  }
  return teams;
}

bool hasGroup(const Role &role, Pick pick) {
  return llvm::any_of(role, [&](Pick other) { return other.group == pick.group; });
}

} // namespace

Search::Search(Space &space, double effort)
    : space(space), effort(effort), leastEffort(effort / 8) {
  for (int64_t index : llvm::seq(std::ssize(space.mesh.getSizes())))
    picks.push_back(space.listPicks(space.mesh.getAxis(index)));
  trialOf({});
}

Trial &Search::trialOf(const Assignment &assignment) {
  auto [entry, isNew] = trials.try_emplace(assignment);
  if (isNew) {
    entry->second.estimate = space.estimate(assignment);
    effort -= static_cast<double>(space.size());
  }
  return entry->second;
}

Outlook Search::outlookOf(const Trial &trial) const {
  const Estimate &estimate = trial.estimate;
  if (trial.measuredBytes)
    return {estimate.seconds() + trial.addedSeconds, *trial.measuredBytes};
  auto known = knownScales.find(estimate.outline);
  const Scales &scales = known == knownScales.end() ? usualScales : known->second;
  double kept = estimate.portBytes + scales.kept * estimate.keptBytes;
  double lean = std::min(estimate.portBytes + scales.lean * estimate.leanBytes, kept);
  if (kept <= limit)
    return {estimate.seconds(), kept};
  double share = lean < limit ? (kept - limit) / (kept - lean) : 1;
  return {estimate.seconds() + share * estimate.regatherSeconds, std::max(lean, limit)};
}

double Search::scoreOf(const Trial &trial) const {
  auto [seconds, bytes] = outlookOf(trial);
  double excess = bytes > limit ? std::log(bytes / limit) : 0;
  if (trial.estimate.productSeconds > mostProductSeconds)
    excess += std::log(trial.estimate.productSeconds / mostProductSeconds);
  return std::log(seconds + MeshModel::kTick) + severity * excess;
}

double Search::score(const Assignment &assignment) {
  // The largest dimension is a last resort. As a first pick it would only repeat some group.
  bool isOdd = llvm::any_of(assignment, [](const Part &part) {
    return !part.role.empty() && part.role[0].group == Pick::kLargest;
  });
  return !isOdd && (effort > 0 || trials.contains(assignment))
             ? scoreOf(trialOf(assignment))
             : std::numeric_limits<double>::infinity();
}

bool Search::offer(Assignment &best, const Assignment &other) {
  if (score(other) >= score(best) - kLeastGain)
    return false;
  best = other;
  return true;
}

Assignment Search::bestSoFar() const {
  auto countPicks = [](const Assignment &assignment) {
    return assignment.size() + llvm::sum_of(llvm::map_range(
                                   assignment, [](const Part &part) { return part.role.size(); }));
  };
  const auto *best = &*trials.begin();
  for (const auto &trial : trials) {
    double gain = scoreOf(best->second) - scoreOf(trial.second);
    if (gain > kLeastGain ||
        (gain > -kLeastGain && countPicks(trial.first) < countPicks(best->first)))
      best = &trial;
  }
  return best->first;
}

Role Search::picksFor(const Assignment &assignment, ArrayRef<size_t> parts) const {
  Role common = picks[assignment[parts[0]].axis.index];
  for (size_t part : parts)
    std::erase_if(common, [&](Pick pick) {
      return !llvm::is_contained(picks[assignment[part].axis.index], pick);
    });
  return common;
}

/// Gives `parts` a new role, which starts with `seed` and takes the best next pick while one helps.
Assignment Search::grow(Assignment assignment, ArrayRef<size_t> parts, Pick seed) {
  assignment = withRole(assignment, parts, {seed});
  for (bool hasGrown = true; hasGrown && assignment[parts[0]].role.size() < kLongestRole;) {
    Role role = assignment[parts[0]].role;
    hasGrown = false;
    for (Pick pick : picksFor(assignment, parts)) {
      Role longer = role;
      longer.push_back(pick);
      hasGrown |= !hasGroup(role, pick) && offer(assignment, withRole(assignment, parts, longer));
    }
  }
  if (!llvm::is_contained(library, assignment[parts[0]].role))
    library.push_back(assignment[parts[0]].role);
  return assignment;
}

/// Drops a pick, or puts one first or last.
bool Search::editRoles(Assignment &assignment) {
  bool isBetter = false;
  for (const SmallVector<size_t> &team : listTeams(assignment)) {
    Role role = assignment[team[0]].role;
    for (Pick pick : picksFor(assignment, team)) {
      Role rest = role;
      std::erase_if(rest, [&](Pick other) { return other.group == pick.group; });
      isBetter |= offer(assignment, withRole(assignment, team, rest));
      for (size_t place : {size_t{0}, rest.size()}) {
        Role longer = rest;
        longer.insert(longer.begin() + static_cast<ptrdiff_t>(place), pick);
        isBetter |=
            longer.size() <= kLongestRole && offer(assignment, withRole(assignment, team, longer));
      }
    }
  }
  return isBetter;
}

/// Gives a part the role of another, or swaps the two.
bool Search::tradeRoles(Assignment &assignment) {
  bool isBetter = false;
  for (size_t i : llvm::seq(assignment.size()))
    for (size_t j : llvm::seq(assignment.size())) {
      Assignment copied = withRole(assignment, i, assignment[j].role);
      Assignment swapped = withRole(copied, j, assignment[i].role);
      isBetter |= offer(assignment, copied);
      isBetter |= offer(assignment, swapped);
    }
  return isBetter;
}

/// A role such as tensor parallelism pays only once it is complete, so no edit leads there.
bool Search::rebuildRoles(Assignment &assignment) {
  auto keepBest = [&](std::vector<Assignment> &list, size_t count) {
    std::ranges::sort(list, {}, [&](const Assignment &one) { return std::pair(score(one), one); });
    list.resize(std::min(list.size(), count));
  };
  std::vector<Assignment> rivals;
  for (const SmallVector<size_t> &team : listTeams(assignment)) {
    std::vector<Assignment> seeds;
    for (Pick pick : picksFor(assignment, team))
      seeds.push_back(withRole(assignment, team, {pick}));
    llvm::for_each(seeds, [&](const Assignment &seed) { score(seed); });
    keepBest(seeds, kMostSeeds);
    for (const Assignment &seed : seeds)
      if (Assignment grown = grow(seed, team, seed[team[0]].role[0]); grown != assignment)
        rivals.push_back(std::move(grown));
  }
  keepBest(rivals, kMostRivals);
  // Roles suit an axis of one size, and need a few edits before they suit another.
  for (size_t i : llvm::seq(space.options.followsPropagation ? 0 : assignment.size()))
    for (size_t j : llvm::seq(i))
      rivals.push_back(
          withRole(withRole(assignment, i, assignment[j].role), j, assignment[i].role));
  bool isBetter = false;
  for (Assignment &rival : rivals) {
    descend(rival);
    isBetter |= offer(assignment, rival);
  }
  return isBetter;
}

/// Cuts a part in two, and gives one half a role that has done well.
bool Search::splitParts(Assignment &assignment) {
  Assignment best = assignment;
  for (auto [i, part] : llvm::enumerate(assignment))
    for (int64_t major = 2; major < part.axis.size; ++major) {
      if (part.axis.size % major != 0)
        continue;
      Assignment halves = assignment;
      halves[i].axis = {part.axis.index, part.axis.preSize * major, part.axis.size / major};
      halves.insert(halves.begin() + static_cast<ptrdiff_t>(i),
                    {{part.axis.index, part.axis.preSize, major}, part.role});
      for (const Role &role : library)
        if (role != part.role)
          offer(best, withRole(halves, i + 1, role));
    }
  return offer(assignment, best);
}

void Search::descend(Assignment &assignment) {
  while (editRoles(assignment) || (!space.options.followsPropagation && tradeRoles(assignment))) {
  }
}

/// Gives one axis one of the heaviest groups, and fits the other axes to that.
void Search::startAfresh(Assignment &best) {
  Assignment blank = withRole(best, llvm::to_vector(llvm::seq(best.size())), {});
  for (size_t rank : llvm::seq(kMostFreshStarts))
    for (size_t part : llvm::seq(blank.size())) {
      Role own = picksFor(blank, part);
      if (rank >= own.size())
        continue;
      Assignment fresh = withRole(blank, part, {own[rank]});
      for (size_t other : llvm::seq(blank.size())) {
        Assignment start = fresh;
        for (Pick pick : other == part ? Role() : picksFor(blank, other))
          offer(fresh, grow(start, other, pick));
      }
      descend(fresh);
      offer(best, fresh);
    }
}

Assignment Search::run() {
  effort = std::max(effort, leastEffort);
  Assignment best;
  for (Axis axis : sharding::allAxes(space.mesh))
    best.push_back({axis});
  for (const auto &[assignment, trial] : trials)
    if (assignment.size() == best.size())
      offer(best, assignment);
  descend(best);
  while (rebuildRoles(best)) {
  }
  if (space.options.followsPropagation)
    return bestSoFar();
  auto refine = [&](Assignment finer) {
    while (!space.options.evenBoundary && splitParts(finer))
      descend(finer);
  };
  refine(best);
  startAfresh(best);
  refine(best);
  return bestSoFar();
}

} // namespace mlir::plait::search
