// Stable sorting, row by row. Each method orders the positions of a row, and the inputs are then
// read in that order.
#include "passes/vectorize/loop_nest.h"

namespace mlir::plait {
namespace {

/// Up to this many vectors, comparing each key with all others costs less than a radix sort.
constexpr int64_t kMostRankedVectors = 16;
/// Longer rows would take too much code, and too many registers, to sort side by side.
constexpr int64_t kMostExchanged = 9;
constexpr int64_t kDigitBits = 8, kDigits = 1 << kDigitBits;

class SortWriter {
public:
  /// Sorts each `run` elements along `dim`.
  SortWriter(const Computation &stage, Operation *op, int64_t dim, int64_t run)
      : stage(stage), k(stage.k), w(k.w), op(op), body(op->getRegion(0)), dim(dim),
        size(shapeOf(op->getResult(0))[dim]), length(std::min(run, size)),
        positionType(w.getIntegerType(llvm::isInt<32>(length) ? 32 : 64)) {}

  void write() {
    for (Value input : op->getOperands())
      rows.push_back(k.scratch(registerType(elementOf(input)), length));
    Dims runs(shapeOf(op->getResult(0)));
    runs[dim] = llvm::divideCeilSigned(size, length);
    k.forUnits(llvm::product_of(runs), [&](const IndexExpr &unit) {
      Index index{simd::unflatten(unit, runs)};
      IndexExpr first = index[dim] * length;
      count =
          size % length == 0 ? w.i64(length) : simd::min(size - k.space.emit(first), w.i64(length));
      forPositions([&](const IndexExpr &i) {
        index.coordinates[dim] = first + i;
        for (auto [input, memory] : llvm::zip_equal(op->getOperands(), rows))
          simd::store(k.space, memory, i, k.emitter.element(input, index));
      });
      Memory sorted = !plan::KeyOrder::match(body)                ? sortByMerging()
                      : length <= kMostRankedVectors * keyLanes() ? sortByRanking()
                                                                  : sortByRadix();
      forEachPosition([&](const IndexExpr &i) {
        index.coordinates[dim] = first + i;
        LanesList values = elementsAt(at(simd::load(k.space, sorted, i)));
        for (auto [result, value] : llvm::zip_equal(op->getResults(), values))
          stage.store(result, index.coordinates, value);
      });
    });
  }

private:
  IndexExpr at(Lanes position, int64_t limit = 0) {
    return k.space.variable(convert(position, w.getI64Type(), true), 0,
                            (limit > 0 ? limit : length) - 1);
  }

  void forEachPosition(function_ref<void(const IndexExpr &)> visit) {
    w.loop(w.i64(0), count, 1, [&](Lanes i) { visit(at(i)); });
  }

  /// A load may have to wait for the addresses of all earlier stores, so it pays to load a few
  /// elements before any is stored.
  void forGroups(function_ref<void(ArrayRef<IndexExpr>)> visit) {
    constexpr int64_t kGroup = 4;
    Lanes whole = count & -kGroup;
    w.loop(w.i64(0), whole, kGroup, [&](Lanes first) {
      visit(llvm::map_to_vector(llvm::seq(kGroup), [&](int64_t i) { return at(first + i); }));
    });
    w.loop(whole, count, 1, [&](Lanes i) { visit(at(i)); });
  }

  LanesList loadAll(const Memory &memory, ArrayRef<IndexExpr> positions) {
    return llvm::map_to_vector<2>(
        positions, [&](const IndexExpr &i) { return simd::load(k.space, memory, i); });
  }

  /// Vectors of positions, of which some may come twice.
  void forPositions(function_ref<void(const IndexExpr &)> visit) {
    int64_t width = std::min((size - 1) % length + 1, k.cpu().vectorBytes / 4);
    w.loop(w.i64(0), count, width, [&](Lanes i) {
      visit(at(simd::min(i, count - width), length - width + 1) + k.space.lanes(width));
    });
  }

  LanesList elementsAt(const IndexExpr &position) {
    return llvm::map_to_vector<2>(
        rows, [&](const Memory &row) { return simd::load(k.space, row, position); });
  }

  Memory numbered() {
    Memory positions = k.scratch(positionType, length);
    forPositions([&](const IndexExpr &i) {
      simd::store(k.space, positions, i, convert(k.space.emit(i), positionType));
    });
    return positions;
  }

  /// Merges from[low, middle) with from[middle, high), without a branch that depends on the data.
  void merge(const Memory &from, const Memory &to, Lanes low, Lanes middle, Lanes high) {
    w.loop(low, high, 1, {low, middle}, [&](Lanes out, ArrayRef<Lanes> next) -> LanesList {
      Lanes left = simd::load(k.space, from, at(simd::min(next[0], high - 1)));
      Lanes right = simd::load(k.space, from, at(simd::min(next[1], high - 1)));
      LanesList arguments = elementsAt(at(right));
      arguments.append(elementsAt(at(left)));
      Lanes takesRight =
          (next[1] < high) & ((next[0] >= middle) | k.emitter.apply(body, arguments)[0]);
      simd::store(k.space, to, at(out), select(takesRight, right, left));
      Lanes step = convert(takesRight, w.getI64Type(), true);
      return {next[0] + (step ^ 1), next[1] + step};
    });
  }

  Memory sortByMerging() {
    Memory positions = numbered(), spare = k.scratch(positionType, length);
    return Memory(w.loopWhile(
        {positions.buffer, spare.buffer, w.i64(1)},
        [&](ArrayRef<Lanes> state) { return state[2] < count; },
        [&](ArrayRef<Lanes> state) -> LanesList {
          w.loopWhile(
              w.i64(0), [&](ArrayRef<Lanes> low) { return low[0] < count; },
              [&](ArrayRef<Lanes> low) -> LanesList {
                Lanes high = simd::min(low[0] + state[2] * 2, count);
                merge(Memory(state[0]), Memory(state[1]), low[0],
                      simd::min(low[0] + state[2], high), high);
                return {high};
              });
          return {state[1], state[0], state[2] * 2};
        })[0]);
  }

  int64_t keyLanes() const {
    return std::min(k.lanesFor(sortKeyType(body)), k.lanesFor(positionType));
  }

  /// There is room for whole vectors.
  Memory writeKeys() {
    Memory keys = k.scratch(sortKeyType(body), llvm::alignTo(length, keyLanes()));
    forPositions([&](const IndexExpr &i) {
      simd::store(k.space, keys, i, emitSortKey(k, body, elementsAt(i)));
    });
    return keys;
  }

  /// An element's place is the number of those that come before it.
  Memory sortByRanking() {
    Memory keys = writeKeys(), positions = k.scratch(positionType, length);
    int64_t width = keyLanes();
    Memory ranks = k.scratch(positionType, llvm::alignTo(length, width));
    Lanes lanes = convert(k.space.emit(k.space.lanes(width)), positionType);
    // Few CPUs compare unsigned vectors.
    auto keysAt = [&](Lanes first, int64_t n) {
      Lanes key = simd::loadAt({keys, first}, n);
      return key ^ (key.constant(1) << (key.bits() - 1));
    };
    w.loop(w.i64(0), count, width, [&](Lanes first) {
      Lanes own = keysAt(first, width), rank = lanes.constant(0).widenTo(width);
      auto countOthers = [&](Lanes begin, Lanes end, function_ref<Lanes(Lanes, Lanes)> isBefore) {
        rank = w.loop(begin, end, 1, rank, [&](Lanes other, ArrayRef<Lanes> sum) -> LanesList {
          return {sum[0] - convert(isBefore(keysAt(other, 1), other), positionType)};
        })[0];
      };
      Lanes limit = simd::min(first + width, count);
      countOthers(w.i64(0), first, [&](Lanes key, Lanes) { return key <= own; });
      countOthers(first, limit, [&](Lanes key, Lanes other) {
        return (key < own) | ((key == own) & (convert(other - first, positionType) < lanes));
      });
      countOthers(limit, count, [&](Lanes key, Lanes) { return key < own; });
      simd::storeAt({ranks, first}, rank);
    });
    forEachPosition([&](const IndexExpr &i) {
      simd::store(k.space, positions, at(simd::load(k.space, ranks, i)),
                  convert(k.space.emit(i), positionType));
    });
    return positions;
  }

  /// The least key, and how far the greatest lies above it.
  std::pair<Lanes, Lanes> findRange(const Memory &keys) {
    int64_t width = std::min((size - 1) % length + 1, keyLanes());
    auto least = [](Lanes x, Lanes y) { return simd::apply("llvm.umin", {x, y}); };
    auto greatest = [](Lanes x, Lanes y) { return simd::apply("llvm.umax", {x, y}); };
    LanesList ends(2, simd::loadAt({keys, w.i64(0)}, width));
    ends = w.loop(w.i64(0), count, width, ends, [&](Lanes i, ArrayRef<Lanes> known) -> LanesList {
      Lanes key = simd::loadAt({keys, simd::min(i, count - width)}, width);
      return {least(known[0], key), greatest(known[1], key)};
    });
    Lanes lowest = foldLanes(ends[0], least);
    return {lowest, foldLanes(ends[1], greatest) - lowest};
  }

  /// Least significant byte first, for as many bytes as the keys' range has.
  Memory sortByRadix() {
    Memory firstKeys = writeKeys();
    // One reading counts several digits, so that the waits for their counters overlap.
    int64_t counted = std::min<int64_t>(elementBytes(firstKeys.element), 4),
            slots = counted * kDigits;
    Memory counts = k.scratch(positionType, slots);
    std::pair<Lanes, Lanes> range = findRange(firstKeys);
    w.loop(w.i64(0), count, keyLanes(), [&](Lanes i) {
      simd::storeAt({firstKeys, i}, simd::loadAt({firstKeys, i}, keyLanes()) - range.first);
    });
    Lanes zero = w.integer(positionType, 0);
    auto takeNext = [&](const IndexExpr &table, Lanes key) {
      IndexExpr slot = table * kDigits + at(convert(key, w.getI8Type()), kDigits);
      Lanes taken = simd::load(k.space, counts, slot);
      simd::store(k.space, counts, slot, taken + 1);
      return taken;
    };
    auto dropDigit = [&](Lanes key) {
      return key.bits() == kDigitBits ? key.constant(0)
                                      : shiftRightUnsigned(key, key.constant(kDigitBits));
    };
    auto countDigits = [&](const Memory &keys) {
      k.space.loop(slots / keyLanes(), [&](const IndexExpr &i) {
        simd::store(k.space, counts, i * keyLanes() + k.space.lanes(keyLanes()), zero);
      });
      forGroups([&](ArrayRef<IndexExpr> group) {
        for (Lanes key : loadAll(keys, group))
          for (int64_t table = 0; table < counted; ++table, key = dropDigit(key))
            takeNext(table, key);
      });
    };
    auto pass = [&](ArrayRef<Lanes> state) -> LanesList {
      Memory keys(state[0]), positions(state[1]), nextKeys(state[2]), nextPositions(state[3]);
      w.when(state[5] == 0, [&] { countDigits(keys); });
      IndexExpr table = at(state[5], counted);
      k.space.loop(kDigits, zero, [&](const IndexExpr &digit, ArrayRef<Lanes> before) -> LanesList {
        Lanes own = simd::load(k.space, counts, table * kDigits + digit);
        simd::store(k.space, counts, table * kDigits + digit, before[0]);
        return {before[0] + own};
      });
      forGroups([&](ArrayRef<IndexExpr> group) {
        LanesList own = loadAll(keys, group), from = loadAll(positions, group);
        auto places = llvm::map_to_vector(own, [&](Lanes key) { return at(takeNext(table, key)); });
        for (auto [place, key, position] : llvm::zip_equal(places, own, from)) {
          simd::store(k.space, nextKeys, place, dropDigit(key));
          simd::store(k.space, nextPositions, place, position);
        }
      });
      return {state[2],
              state[3],
              state[0],
              state[1],
              dropDigit(state[4]),
              (state[5] + 1) & (counted - 1)};
    };
    return Memory(w.loopWhile(
        {firstKeys.buffer, numbered().buffer, k.scratch(firstKeys.element, firstKeys.size).buffer,
         k.scratch(positionType, length).buffer, range.second, w.i64(0)},
        [&](ArrayRef<Lanes> state) { return state[4] != 0; }, pass)[1]);
  }

  const Computation &stage;
  KernelBuilder &k;
  simd::Writer &w;
  Operation *op;
  Region &body;
  /// The elements of a row, and of a whole run.
  int64_t dim, size, length;
  /// Those of the present run.
  Lanes count;
  Type positionType;
  SmallVector<Memory> rows;
};

/// Each lane sorts a row in registers. Only neighbours are exchanged, which keeps the sort stable.
void sortByExchanges(const Computation &stage, SortOp op) {
  KernelBuilder &k = stage.k;
  Dims rows(shapeOf(op.getResult(0)));
  int64_t dim = op.getDimAttr().getInt(), size = std::exchange(rows[dim], 1),
          count = llvm::product_of(rows), slab = llvm::product_of(ArrayRef(rows).drop_front(dim));
  int64_t run = slab > 1 ? slab : count, width = std::min(run, stage.lanes());
  forEachVector(k, {0, count}, {run, width}, /*mayRepeat=*/true, [&](const IndexExpr &position) {
    Coordinates at = simd::unflatten(position, rows);
    // An element of each input, and then their key.
    SmallVector<LanesList> row(size);
    for (auto [i, entry] : llvm::enumerate(row)) {
      at[dim] = static_cast<int64_t>(i);
      for (Value input : op.getInputs())
        entry.push_back(k.emitter.element(input, {at}));
      entry.push_back(emitSortKey(k, op.getBody(), entry));
    }
    for (int64_t round : llvm::seq(size))
      for (int64_t i = round % 2; i + 1 < size; i += 2) {
        Lanes swaps = lessUnsigned(row[i + 1].back(), row[i].back());
        for (auto [low, high] : llvm::zip_equal(row[i], row[i + 1]))
          std::tie(low, high) = std::pair(select(swaps, high, low), select(swaps, low, high));
      }
    for (auto [i, entry] : llvm::enumerate(row)) {
      at[dim] = static_cast<int64_t>(i);
      for (auto [result, value] : llvm::zip(op.getResults(), entry))
        stage.store(result, at, value);
    }
  });
}

} // namespace

Type sortKeyType(Region &body) {
  return IntegerType::get(body.getContext(),
                          8 * elementBytes(elementOf(plan::KeyOrder::match(body)->key)));
}

Lanes emitSortKey(KernelBuilder &k, Region &body, LanesList elements) {
  plan::KeyOrder order = *plan::KeyOrder::match(body);
  bool isUnsigned = elementOf(order.key).isUnsignedInteger() || elementOf(order.key).isInteger(1);
  elements.append(LanesList(elements));
  Lanes key = convert(k.emitter.apply(body, elements, order.key)[0], sortKeyType(body), isUnsigned);
  key = isUnsigned ? key : key ^ (key.constant(1) << (key.bits() - 1));
  return order.isDescending ? ~key : key;
}

void vectorizeSort(const Computation &stage, SortOp op) {
  int64_t dim = op.getDimAttr().getInt();
  if (shapeOf(op.getResult(0))[dim] <= kMostExchanged && plan::KeyOrder::match(op.getBody()))
    return sortByExchanges(stage, op);
  SortWriter(stage, op, dim, kMaxElements).write();
}

void vectorizeSort(const Computation &stage, plan::SortRunsOp op) {
  SortWriter(stage, op, op.getDimAttr().getInt(), op.getRunAttr().getInt()).write();
}

} // namespace mlir::plait
