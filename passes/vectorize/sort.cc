// Stable sorting, row by row. Both methods order the positions of a row, and the inputs are then
// read in that order.
#include "passes/vectorize/vectorizers.h"

namespace mlir::plait {
namespace {

/// Below this length, clearing and summing the histograms of a radix sort costs more than merging.
constexpr int64_t kLeastRadixLength = 96;
constexpr int64_t kDigitBits = 8, kDigits = 1 << kDigitBits;

/// Whether `first` is the same function of the body's first elements as `second` is of its second.
bool areTwins(Value first, Value second, int64_t &budget) {
  if (auto argument = dyn_cast<BlockArgument>(first)) {
    unsigned inputs = argument.getOwner()->getNumArguments() / 2, number = argument.getArgNumber();
    return number < inputs && second == argument.getOwner()->getArgument(number + inputs);
  }
  Operation *a = first.getDefiningOp(), *b = second.getDefiningOp();
  return --budget > 0 && b && a->getName() == b->getName() && a->getNumRegions() == 0 &&
         first.getType() == second.getType() && a->getAttrDictionary() == b->getAttrDictionary() &&
         llvm::all_of_zip(a->getOperands(), b->getOperands(),
                          [&](Value x, Value y) { return areTwins(x, y, budget); });
}

/// A body that only compares one integer key of each side.
struct KeyOrder {
  Value key;
  bool isDescending;
};

std::optional<KeyOrder> matchKeyOrder(Region &body) {
  auto compare = body.front().getTerminator()->getOperand(0).getDefiningOp<CompareOp>();
  if (!compare || (compare.getKind() != Comparison::Lt && compare.getKind() != Comparison::Gt) ||
      !elementOf(compare.getLhs()).isInteger())
    return std::nullopt;
  for (bool isSwapped : {false, true}) {
    int64_t budget = 4096;
    Value key = compare.getOperand(isSwapped ? 1 : 0);
    if (areTwins(key, compare.getOperand(isSwapped ? 0 : 1), budget))
      return KeyOrder{key, (compare.getKind() == Comparison::Gt) != isSwapped};
  }
  return std::nullopt;
}

class SortWriter {
public:
  SortWriter(const Computation &stage, SortOp op)
      : stage(stage), k(stage.k), w(k.w), op(op), others(shapeOf(op.getResult(0))),
        length(std::exchange(others[op.getDim()], 1)),
        positionType(w.getIntegerType(llvm::isInt<32>(length) ? 32 : 64)) {}

  void write() {
    for (Value input : op.getInputs())
      rows.push_back(k.scratch(registerType(elementOf(input)), length));
    std::optional<KeyOrder> order = matchKeyOrder(op.getBody());
    k.forUnits(llvm::product_of(others), [&](const IndexExpr &row) {
      Index index{simd::unflatten(row, others)};
      forPositions([&](const IndexExpr &i) {
        index.coordinates[op.getDim()] = i;
        for (auto [input, memory] : llvm::zip_equal(op.getInputs(), rows))
          simd::store(k.space, memory, i, k.emitter.element(input, index));
      });
      Memory sorted = order && length >= kLeastRadixLength ? sortByRadix(*order) : sortByMerging();
      k.space.loop(length, [&](const IndexExpr &i) {
        index.coordinates[op.getDim()] = i;
        LanesList values = elementsAt(at(simd::load(k.space, sorted, i)));
        for (auto [result, value] : llvm::zip_equal(op.getResults(), values))
          stage.store(result, index.coordinates, value);
      });
    });
  }

private:
  IndexExpr at(Lanes position, int64_t limit = 0) {
    return k.space.variable(convert(position, w.getI64Type(), true), 0,
                            (limit > 0 ? limit : length) - 1);
  }

  /// Vectors of positions, of which some may come twice.
  void forPositions(function_ref<void(const IndexExpr &)> body) {
    int64_t width = std::min(length, k.cpu().vectorBytes / 4);
    w.loop(w.i64(0), w.i64(length), width, [&](Lanes i) {
      body(at(simd::min(i, w.i64(length - width)), length - width + 1) + k.space.lanes(width));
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
          (next[1] < high) & ((next[0] >= middle) | k.emitter.apply(op.getBody(), arguments)[0]);
      simd::store(k.space, to, at(out), select(takesRight, right, left));
      Lanes step = convert(takesRight, w.getI64Type(), true);
      return {next[0] + (step ^ 1), next[1] + step};
    });
  }

  Memory sortByMerging() {
    Memory positions = numbered(), spare = k.scratch(positionType, length);
    return Memory(w.loopWhile(
        {positions.buffer, spare.buffer, w.i64(1)},
        [&](ArrayRef<Lanes> state) { return state[2] < length; },
        [&](ArrayRef<Lanes> state) -> LanesList {
          w.loopWhile(
              w.i64(0), [&](ArrayRef<Lanes> low) { return low[0] < length; },
              [&](ArrayRef<Lanes> low) -> LanesList {
                Lanes high = simd::min(low[0] + state[2] * 2, w.i64(length));
                merge(Memory(state[0]), Memory(state[1]), low[0],
                      simd::min(low[0] + state[2], high), high);
                return {high};
              });
          return {state[1], state[0], state[2] * 2};
        })[0]);
  }

  /// Keys that sort as unsigned integers of whole bytes.
  Memory writeKeys(const KeyOrder &order) {
    Type element = elementOf(order.key), type = w.getIntegerType(8 * elementBytes(element));
    bool isUnsigned = element.isUnsignedInteger() || element.isInteger(1);
    Memory keys = k.scratch(type, length);
    forPositions([&](const IndexExpr &i) {
      LanesList arguments = elementsAt(i);
      arguments.append(LanesList(arguments));
      Lanes key = convert(k.emitter.apply(op.getBody(), arguments, order.key)[0], type, isUnsigned);
      key = isUnsigned ? key : key ^ (key.constant(1) << (key.bits() - 1));
      simd::store(k.space, keys, i, order.isDescending ? ~key : key);
    });
    return keys;
  }

  /// Least significant byte first, with all the histograms from one pass.
  Memory sortByRadix(const KeyOrder &order) {
    Memory keys = writeKeys(order), positions = numbered();
    Memory spareKeys = k.scratch(keys.element, length),
           sparePositions = k.scratch(positionType, length);
    int64_t passes = elementBytes(keys.element);
    Memory counts = k.scratch(positionType, passes * kDigits);
    auto slotOf = [&](Lanes key, int64_t pass) {
      Lanes digit =
          convert(shiftRightUnsigned(key, key.constant(pass * kDigitBits)), w.getI8Type());
      return at(digit, kDigits) + pass * kDigits;
    };
    auto takeNext = [&](const IndexExpr &slot) {
      Lanes count = simd::load(k.space, counts, slot);
      simd::store(k.space, counts, slot, count + 1);
      return count;
    };
    Lanes zero = w.integer(positionType, 0);
    k.space.loop(passes * kDigits / 8, [&](const IndexExpr &i) {
      simd::store(k.space, counts, i * 8 + k.space.lanes(8), zero);
    });
    k.space.loop(length, [&](const IndexExpr &i) {
      Lanes key = simd::load(k.space, keys, i);
      for (int64_t pass : llvm::seq(passes))
        takeNext(slotOf(key, pass));
    });
    for (int64_t pass : llvm::seq(passes)) {
      k.space.loop(kDigits, zero, [&](const IndexExpr &digit, ArrayRef<Lanes> before) -> LanesList {
        Lanes count = simd::load(k.space, counts, digit + pass * kDigits);
        simd::store(k.space, counts, digit + pass * kDigits, before[0]);
        return {before[0] + count};
      });
      k.space.loop(length, [&](const IndexExpr &i) {
        Lanes key = simd::load(k.space, keys, i);
        IndexExpr place = at(takeNext(slotOf(key, pass)));
        if (pass + 1 < passes)
          simd::store(k.space, spareKeys, place, key);
        simd::store(k.space, sparePositions, place, simd::load(k.space, positions, i));
      });
      std::swap(keys, spareKeys);
      std::swap(positions, sparePositions);
    }
    return positions;
  }

  const Computation &stage;
  KernelBuilder &k;
  simd::Writer &w;
  SortOp op;
  Dims others;
  int64_t length;
  Type positionType;
  SmallVector<Memory> rows;
};

} // namespace

void vectorizeSort(const Computation &stage, SortOp op) { SortWriter(stage, op).write(); }

} // namespace mlir::plait
