#include "passes/partition/exchange.h"

namespace mlir::plait::partition {
namespace {

/// A guess at how many permutes take as long as one collective among all the devices.
constexpr size_t kMaxRounds = 16;

/// Elements that go from `from` in tile `source` to `to` in the run of device `target`.
struct Piece {
  int64_t source, target, from, to, length;
};

/// Pieces with distinct sources and distinct targets, which travel in buffers of one length.
struct Round {
  SmallVector<Piece> pieces;
  int64_t length = 0;
  DenseSet<int64_t> sources, targets;
};

/// The first round has the pieces that stay on their device. Fails if it takes too many rounds.
std::optional<SmallVector<Round>> schedule(const Request &request, int64_t size, int64_t tileSize) {
  SmallVector<Round> rounds(1);
  rounds[0].length = tileSize;
  SmallVector<Piece> remote;
  for (int64_t target : llvm::seq(sharding::sizeOf(request.axes))) {
    int64_t start = request.startOf(target), end = std::min(start + request.length, request.high);
    size_t count = 0;
    for (int64_t next = std::max(start, request.low); next < end;) {
      int64_t at = next % size;
      Piece piece{at / tileSize, target, at % tileSize, next - start,
                  std::min({end - next, tileSize - at % tileSize, size - at})};
      bool stays = piece.source == target && rounds[0].targets.insert(target).second;
      (stays ? rounds[0].pieces : remote).push_back(piece);
      next += piece.length;
      if (++count > kMaxRounds)
        return std::nullopt;
    }
  }
  std::ranges::sort(remote, {}, [](const Piece &piece) {
    return std::tuple(-piece.length, piece.source - piece.target, piece.target);
  });
  for (const Piece &piece : remote) {
    auto *round = std::find_if(rounds.begin() + 1, rounds.end(), [&](const Round &other) {
      return !other.sources.contains(piece.source) && !other.targets.contains(piece.target);
    });
    if (round == rounds.end() && rounds.size() > kMaxRounds)
      return std::nullopt;
    if (round == rounds.end())
      round = &rounds.emplace_back();
    round->pieces.push_back(piece);
    round->length = std::max(round->length, piece.length);
    round->sources.insert(piece.source);
    round->targets.insert(piece.target);
  }
  return rounds;
}

/// What a round delivers. For each device: where the buffer starts in its run, and which part of
/// the run it fills.
struct Delivery {
  Value buffer;
  Dims shifts, lows, highs;
};

Delivery deliver(DeviceBuilder &b, Value x, const Strip &source, const Round &round) {
  int64_t lastStart = shapeOf(x)[source.dim] - round.length;
  auto startOf = [&](const Piece &piece) { return std::min(piece.from, lastStart); };
  auto shiftOf = [&](const Piece &piece) { return piece.to - piece.from + startOf(piece); };
  // Devices that take no part follow the first, so that a regular exchange needs no table.
  Dims starts(source.tiles(), startOf(round.pieces[0])), none(source.tiles(), 0);
  Delivery delivery{x, Dims(source.tiles(), shiftOf(round.pieces[0])), none, none};
  for (const Piece &piece : round.pieces) {
    starts[piece.source] = startOf(piece);
    delivery.shifts[piece.target] = shiftOf(piece);
    delivery.lows[piece.target] = piece.to;
    delivery.highs[piece.target] = piece.to + piece.length;
  }
  if (round.sources.empty())
    return delivery;
  Dims pairs;
  for (const std::vector<int64_t> &group : b.groups(source.axes).listDevices())
    for (const Piece &piece : round.pieces)
      pairs.append({group[piece.source], group[piece.target]});
  delivery.buffer = b.permute(b.windowAt(x, source.dim, source.axes, starts, round.length), pairs);
  return delivery;
}

/// Joins the buffers, if they lie side by side, and alike on all devices. Otherwise returns null.
Value joinRegular(DeviceBuilder &b, SmallVector<Delivery> deliveries, int64_t dim, int64_t length) {
  std::ranges::sort(deliveries, {}, [](const Delivery &delivery) { return delivery.shifts[0]; });
  int64_t end = deliveries[0].shifts[0];
  SmallVector<Value> buffers;
  for (const Delivery &delivery : deliveries) {
    if (!llvm::all_equal(delivery.shifts) || delivery.shifts[0] != end)
      return {};
    end += shapeOf(delivery.buffer)[dim];
    buffers.push_back(delivery.buffer);
  }
  return b.windowAt(b.concatenate(buffers, dim), dim, {}, -deliveries[0].shifts[0], length);
}

Value joinAny(DeviceBuilder &b, ArrayRef<Delivery> deliveries, const Strip &source,
              int64_t length) {
  Value run;
  for (const Delivery &delivery : deliveries) {
    Dims starts = llvm::map_to_vector(delivery.shifts, std::negate());
    Value placed = b.windowAt(delivery.buffer, source.dim, source.axes, starts, length);
    if (run) {
      Value low = b.lookUp(source.axes, delivery.lows),
            high = b.lookUp(source.axes, delivery.highs);
      placed = b.select(b.within(shapeOf(run), source.dim, low, high), placed, run);
    }
    run = placed;
  }
  return run;
}

/// What `collect` sends, in elements along the dimension: by an all-gather, and by an all-reduce.
std::pair<int64_t, int64_t> collectCosts(int64_t tiles, int64_t tileSize, int64_t length) {
  return {(tiles - 1) * tileSize, 2 * length - 2 * length / tiles};
}

/// Gives every device all that any needs, from which each cuts its run.
Value collectAndCut(DeviceBuilder &b, Value x, const Strip &source, const Request &request,
                    Dims starts) {
  int64_t low = request.wraps ? 0 : request.low, high = request.wraps ? source.size : request.high;
  SmallVector<Value> copies(llvm::divideCeilSigned(request.high, source.size),
                            collect(b, x, source, low, high));
  for (int64_t &start : starts)
    start = std::clamp(start, low - request.length, request.high) - low;
  return b.windowAt(b.concatenate(copies, source.dim), source.dim, request.axes, starts,
                    request.length);
}

/// How a request is served.
struct Way {
  Dims starts;
  /// The request, cut down to the positions that exist.
  Request needed;
  /// None if it is better to collect.
  std::optional<SmallVector<Round>> rounds = SmallVector<Round>();
  /// For each collective, the elements along the dimension that a device sends.
  SmallVector<int64_t, 2> sent;
};

Way chooseWay(int64_t tileSize, const Strip &source, const Request &request) {
  Way way{llvm::map_to_vector(llvm::seq(sharding::sizeOf(request.axes)), request.startOf), request};
  way.needed.low = std::max({request.low, *llvm::min_element(way.starts), int64_t{0}});
  way.needed.high = std::min({request.high, *llvm::max_element(way.starts) + request.length,
                              request.wraps ? kMaxElements : source.size});
  int64_t count = way.needed.high - way.needed.low;
  if (count <= 0)
    return way;
  way.rounds = source.isSplit() ? schedule(way.needed, source.size, tileSize) : std::nullopt;
  if (way.rounds)
    for (const Round &round : llvm::drop_begin(*way.rounds))
      way.sent.push_back(round.length);
  auto [gathering, reducing] = collectCosts(source.tiles(), tileSize, count);
  if (int64_t collecting = std::min(gathering, reducing);
      !way.rounds || llvm::sum_of(way.sent) > collecting) {
    way.rounds.reset();
    way.sent.assign(source.isSplit() ? 1 : 0, collecting);
  }
  return way;
}

} // namespace

Value collect(DeviceBuilder &b, Value x, const Strip &source, int64_t low, int64_t high) {
  int64_t dim = source.dim, tileSize = shapeOf(x)[dim];
  auto [gathering, reducing] = collectCosts(source.tiles(), tileSize, high - low);
  if (!source.isSplit())
    return b.sliceDim(x, dim, low, high);
  if (gathering <= reducing)
    return b.sliceDim(b.allGather(x, source.axes, dim).front(), dim, low, high);
  // Adding zeros to a float's bits changes none of them, and works in a type that has no zero.
  Type element = elementOf(x);
  if (unsigned bits = element.getIntOrFloatBitWidth(); isa<FloatType>(element) && bits >= 8)
    return b.bitcast(collect(b, b.bitcast(x, b.getIntegerType(bits)), source, low, high), element);
  Value place = b.coordinate(source.axes);
  Value first = b.add(b.mul(place, b.position(tileSize)), b.position(-low));
  Value placed = b.windowAt(x, dim, b.unary(UnaryKind::Neg, first), high - low);
  Value mine = b.within(shapeOf(placed), dim, first, b.add(first, b.position(tileSize)));
  return b.allReduce(b.select(mine, placed, b.neutralLike(x)), source.axes, BinaryKind::Add);
}

SmallVector<int64_t, 2> countFetched(int64_t tileSize, const Strip &source,
                                     const Request &request) {
  return chooseWay(tileSize, source, request).sent;
}

Value fetch(DeviceBuilder &b, Value x, const Strip &source, const Request &request) {
  int64_t dim = source.dim;
  Way way = chooseWay(shapeOf(x)[dim], source, request);
  if (!way.rounds)
    return collectAndCut(b, x, source, way.needed, way.starts);
  SmallVector<Delivery> deliveries;
  for (const Round &round : *way.rounds)
    if (!round.pieces.empty())
      deliveries.push_back(deliver(b, x, source, round));
  if (deliveries.empty())
    return b.windowAt(x, dim, {}, 0, request.length);
  Value regular = joinRegular(b, deliveries, dim, request.length);
  return regular ? regular : joinAny(b, deliveries, source, request.length);
}

Value retile(DeviceBuilder &b, Value x, const Strip &strip, int64_t tileSize) {
  if (shapeOf(x)[strip.dim] == tileSize)
    return x;
  return fetch(b, x, strip, Request::evenly(strip.axes, tileSize));
}

} // namespace mlir::plait::partition
