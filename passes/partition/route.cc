#include "passes/partition/route.h"

#include <numeric>

namespace mlir::plait::partition {
namespace {

using namespace sharding;
using Kind = Step::Kind;

/// The elements that cross borders when the tiles of `fine` are not nested in those of `coarse`.
int64_t misfit(const Strip &coarse, const Strip &fine) {
  int64_t excess = fine.tileSize() * (fine.tiles() / coarse.tiles()) - coarse.tileSize();
  return std::min(coarse.tileSize(), excess * (coarse.tiles() - 1));
}

double secondsOf(const Step &step, RankedTensorType type, const MeshModel &model) {
  RankedTensorType before = step.before.localType(type);
  auto bytes = static_cast<double>(bytesOf(before));
  auto members = static_cast<double>(sizeOf(step.axes));
  auto perElement = [&](int64_t dim) {
    return bytes / static_cast<double>(before.getDimSize(dim));
  };
  auto strips = [&](int64_t dim) {
    return std::pair(step.before.strip(type.getShape(), dim),
                     step.after.strip(type.getShape(), dim));
  };
  double borders = 0;
  if (step.from >= 0) {
    auto [fine, coarse] = strips(step.from);
    borders += perElement(step.from) * static_cast<double>(misfit(coarse, fine));
  }
  if (step.to >= 0) {
    auto [coarse, fine] = strips(step.to);
    borders += perElement(step.to) * static_cast<double>(misfit(coarse, fine));
    bytes = perElement(step.to) * static_cast<double>(fine.tileSize()) * members;
  }
  double moved = bytes * (1 - 1 / members);
  auto send = [&](double sent, ArrayRef<Axis> axes) {
    return model.collectiveSeconds(sent, step.before.mesh, axes);
  };
  switch (step.kind) {
  case Kind::Slice:
    return borders > 0 ? send(borders, step.before.dims[step.to]) : 0;
  case Kind::Unreduce:
    return kUnreduceSeconds;
  case Kind::Permute:
    return send(bytes, allAxes(step.before.mesh));
  case Kind::AllReduce:
    return send(2 * moved, step.axes);
  case Kind::AllGather:
    return send(borders + members * moved, step.axes);
  case Kind::ReduceScatter:
  case Kind::AllToAll:
    return send(borders + moved, step.axes);
  }
  llvm_unreachable("all kinds are handled");
}

bool sameDeviceOrder(MeshAttr a, MeshAttr b) {
  return a.getDeviceIds() == b.getDeviceIds() ||
         llvm::all_of(llvm::seq(a.getDeviceCount()),
                      [&](int64_t i) { return a.getDeviceAt(i) == b.getDeviceAt(i); });
}

/// A route so far, and where it has led.
struct Walk {
  Route route;
  Layout layout;
};

/// Takes every step that goes straight towards the target. Where none is left, it tries both ways
/// on: to gather an axis that is in the way, or to get the numbers of tiles right and permute.
class Search {
public:
  Search(const MeshModel &model, RankedTensorType type, Layout target, Axes manual)
      : model(model), type(type), target(std::move(target)), manual(std::move(manual)) {}

  Route run(const Layout &start) {
    Walk walk{{}, start};
    if (start.isWhole())
      walk.layout.mesh = target.mesh;
    else if (target.isWhole())
      target.mesh = start.mesh;
    else if (start.mesh != target.mesh)
      changeMesh(walk);
    explore(std::move(walk));
    return std::move(*best);
  }

private:
  auto dims() const { return llvm::seq(type.getRank()); }

  void take(Walk &walk, Kind kind, Axes axes, int64_t from = -1, int64_t to = -1) const {
    if (axes.empty())
      return;
    Step step{kind, axes, from, to, walk.layout, walk.layout};
    if (from >= 0)
      step.after.dims[from] = without(step.after.dims[from], axes);
    if (to >= 0)
      step.after.dims[to] = join(step.after.dims[to], axes);
    if (kind == Kind::Unreduce) {
      step.after.partial = target.partial;
      step.after.combiner = target.combiner;
    } else {
      step.after.partial = unite(without(step.after.partial, axes));
    }
    SmallVectorImpl<Step> &steps = walk.route.steps;
    if (!steps.empty() && kind != Kind::AllToAll && steps.back().kind == kind &&
        steps.back().from == from && steps.back().to == to) {
      Step last = steps.pop_back_val();
      walk.route.seconds -= last.seconds;
      step.axes = from >= 0 ? join(axes, last.axes) : join(last.axes, axes);
      step.before = last.before;
    }
    record(walk, std::move(step));
  }

  void record(Walk &walk, Step step) const {
    walk.layout = step.after;
    step.seconds = secondsOf(step, type, model);
    walk.route.seconds += step.seconds;
    walk.route.steps.push_back(std::move(step));
  }

  /// The partial axes that the target wants combined.
  Axes toReduce(const Layout &layout) const {
    Axes axes = layout.partial;
    if (layout.combiner == target.combiner && layout.mesh == target.mesh)
      llvm::erase_if(axes,
                     [&](Axis axis) { return prefixWithin(axis, target.partial) == Axes{axis}; });
    return axes;
  }

  Axes freeAxes(const Layout &layout) const {
    return without(allAxes(layout.mesh), join(layout.usedAxes(), manual));
  }

  /// The axes that `dim` has yet to gain, if it has nothing to lose first.
  Axes missing(const Layout &layout, int64_t dim) const {
    return isPrefix(layout.dims[dim], target.dims[dim])
               ? without(target.dims[dim], layout.dims[dim])
               : Axes();
  }

  Axes stale(const Layout &layout, int64_t dim) const {
    return without(layout.dims[dim], commonPrefix(layout.dims[dim], target.dims[dim]));
  }

  /// Slices come first, and then reductions, since they leave less for the other steps to move.
  bool stepStraight(Walk &walk) const {
    const Layout &layout = walk.layout;
    auto attempt = [&](Kind kind, const Axes &axes, int64_t from, int64_t to) {
      take(walk, kind, axes, from, to);
      return !axes.empty();
    };
    for (int64_t to : dims())
      if (attempt(Kind::Slice, prefixAvoiding(missing(layout, to), layout.usedAxes()), -1, to))
        return true;
    for (int64_t to : dims())
      if (attempt(Kind::ReduceScatter, prefixWithin(missing(layout, to), toReduce(layout)), -1, to))
        return true;
    for (int64_t to : dims()) {
      Axes wanted = missing(layout, to);
      for (int64_t from : wanted.empty() ? llvm::seq<int64_t>(0) : dims()) {
        Axes spare = stale(layout, from);
        Axes moved = prefixWithin(wanted, spare);
        while (!moved.empty() && takeMinor(spare, sizeOf(moved)) != moved)
          moved.pop_back();
        if (attempt(Kind::AllToAll, moved, from, to))
          return true;
      }
    }
    return false;
  }

  /// A layout with the numbers of tiles of `layout`, as much like the target as they allow.
  std::optional<Layout> resembleTarget(const Layout &layout) const {
    Layout result = layout;
    result.mesh = target.mesh;
    for (int64_t dim : dims())
      result.dims[dim] = takeMajor(target.dims[dim], sizeOf(layout.dims[dim]));
    for (int64_t dim : dims()) {
      int64_t tiles = sizeOf(layout.dims[dim]);
      Axes extra = takeAny(freeAxes(result), tiles / sizeOf(result.dims[dim]));
      result.dims[dim] = join(result.dims[dim], extra);
      if (sizeOf(result.dims[dim]) != tiles)
        return std::nullopt;
    }
    return result;
  }

  bool permute(Walk &walk) const {
    std::optional<Layout> next = resembleTarget(walk.layout);
    if (next && *next != walk.layout)
      record(walk, {Kind::Permute, {}, -1, -1, walk.layout, *next});
    return next.has_value();
  }

  void changeMesh(Walk &walk) const {
    take(walk, Kind::AllReduce, walk.layout.partial);
    Layout translated = walk.layout;
    translated.mesh = target.mesh;
    bool same = sameDeviceOrder(walk.layout.mesh, target.mesh);
    for (Axes &axes : translated.dims) {
      std::optional<Axes> equal = translate(axes, walk.layout.mesh, target.mesh);
      same &= equal.has_value();
      axes = equal.value_or(Axes());
    }
    if (same || walk.layout.isWhole())
      walk.layout = translated;
    else
      permute(walk); // It cannot fail, since all of the other mesh is free.
  }

  /// Gives each dimension a multiple of the target's number of tiles, with whichever axes.
  bool matchCounts(Walk &walk) const {
    auto ratio = [&](int64_t dim, bool surplus) {
      int64_t has = sizeOf(walk.layout.dims[dim]), wants = sizeOf(target.dims[dim]);
      return (surplus ? has : wants) / std::gcd(has, wants);
    };
    for (int64_t to : dims())
      take(walk, Kind::Slice, takeAny(freeAxes(walk.layout), ratio(to, false)), -1, to);
    for (int64_t to : dims())
      take(walk, Kind::ReduceScatter, takeAny(toReduce(walk.layout), ratio(to, false)), -1, to);
    take(walk, Kind::AllReduce, toReduce(walk.layout));
    for (int64_t to : dims())
      for (int64_t from : dims())
        take(walk, Kind::AllToAll,
             takeMinor(walk.layout.dims[from], std::gcd(ratio(from, true), ratio(to, false))), from,
             to);
    return llvm::all_of(dims(), [&](int64_t dim) { return ratio(dim, false) == 1; });
  }

  /// The minor part of `axis` up to the nearest point where the target cuts it.
  Axis lastPiece(Axis axis) const {
    int64_t end = axis.preSize * axis.size;
    for (Axis other : target.usedAxes())
      for (int64_t cut : {other.preSize, other.preSize * other.size})
        if (other.index == axis.index && cut < end && cut % axis.preSize == 0 && end % cut == 0)
          axis = {axis.index, cut, end / cut};
    return axis;
  }

  void finish(Walk walk) {
    take(walk, Kind::AllReduce, toReduce(walk.layout));
    for (int64_t dim : dims())
      take(walk, Kind::AllGather, stale(walk.layout, dim), dim);
    take(walk, Kind::Unreduce, without(target.partial, walk.layout.partial));
    if (!best || walk.route.seconds < best->seconds)
      best = std::move(walk.route);
  }

  void explore(Walk walk) {
    while (stepStraight(walk)) {
    }
    if (llvm::all_of(
            dims(), [&](int64_t dim) { return isPrefix(target.dims[dim], walk.layout.dims[dim]); }))
      return finish(std::move(walk));
    if (llvm::any_of(seen, [&](const auto &earlier) {
          return earlier.second <= walk.route.seconds && earlier.first == walk.layout;
        }))
      return;
    seen.emplace_back(walk.layout, walk.route.seconds);
    Walk permuted = walk;
    if (Axes partial = toReduce(walk.layout); !partial.empty()) {
      take(walk, Kind::AllReduce, partial);
      explore(std::move(walk));
    } else {
      for (int64_t dim : dims())
        if (Axes axes = stale(walk.layout, dim); !axes.empty()) {
          Walk gathered = walk;
          take(gathered, Kind::AllGather, {lastPiece(axes.back())}, dim);
          if (!best || gathered.route.seconds < best->seconds)
            explore(std::move(gathered));
        }
    }
    if (matchCounts(permuted) && permute(permuted))
      finish(std::move(permuted));
  }

  const MeshModel &model;
  RankedTensorType type;
  Layout target;
  Axes manual;
  std::optional<Route> best;
  std::vector<std::pair<Layout, double>> seen;
};

} // namespace

const Route &Router::find(RankedTensorType type, const Layout *from, const Layout *to) {
  const Route *&route = known[{type, from, to, manual}];
  if (route)
    return *route;
  Route &found =
      routes.emplace_back(from == to ? Route() : Search(model, type, *to, manualAxes()).run(*from));
  for (const Step &step : found.steps)
    found.stops.push_back(layouts.intern(step.after));
  return *(route = &found);
}

} // namespace mlir::plait::partition
