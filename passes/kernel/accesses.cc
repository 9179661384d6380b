#include "passes/kernel/accesses.h"

#include "dialects/plan/plan.h"
#include "passes/cost/op_costs.h"

#include "llvm/Support/SaveAndRestore.h"

namespace mlir::plait {
namespace {

/// Instructions for each register: to compare a coordinate with its bounds where that differs from
/// lane to lane, and to apply a mask that does not.
constexpr double kLaneTestCost = 5, kUniformTestCost = 1;

class Analyzer : public ReadVisitor {
public:
  /// With an emitter, indices that are known only at run time are loaded, so that positions can be
  /// emitted.
  Analyzer(simd::IndexSpace &space, int64_t lanes, ElementEmitter *emitter = nullptr)
      : space(space), lanes(lanes), emitter(emitter) {}

  void read(Value tensor, const Index &index) override {
    if (countOf(tensor) == 0 || !isNew(tensor, index))
      return;
    Index at = boundIndex(space, index, shapeOf(tensor));
    Operation *op = tensor.getDefiningOp();
    if (auto stored = simd::StridedTensor::match(space, tensor))
      return add(tensor, stored->positionOf(at.coordinates));
    if (!op || op->hasAttr(plan::kStageAttr))
      return add(tensor, simd::flatten(at.coordinates, shapeOf(tensor)));
    llvm::SaveAndRestore plain(isPlain, isPlain && op->hasTrait<View>());
    llvm::SaveAndRestore own(registers, registersFor(at.width()));
    result.cost += trips * registers * elementCost(op);
    cast<HasFormula>(op).visitReads(*this, at);
  }

  IndexExpr position(Value tensor, const Index &index, int64_t least, int64_t greatest) override {
    if (least == greatest)
      return least;
    if (emitter) {
      // No mask is at hand, so the index itself must be read from within bounds.
      Index inBounds = index;
      for (auto [coordinate, size] : llvm::zip_equal(inBounds.coordinates, shapeOf(tensor)))
        coordinate = space.clamp(coordinate, 0, size - 1);
      return emitter->position(tensor, inBounds, least, greatest);
    }
    llvm::SaveAndRestore plain(isPlain, false);
    read(tensor, index);
    return space.unknown(least, greatest, index.width());
  }

  void test(const IndexExpr &coordinate) override {
    result.cost += trips * registers * (coordinate.width() > 1 ? kLaneTestCost : kUniformTestCost);
    noteDivisors(coordinate);
  }

  void loop(ArrayRef<int64_t> shape, function_ref<void(const Coordinates &)> body) override {
    if (llvm::product_of(shape) == 0)
      return;
    llvm::SaveAndRestore repeated(trips, trips * static_cast<double>(llvm::product_of(shape)));
    body(llvm::map_to_vector<4>(
        shape, [&](int64_t size) { return space.unknown(0, emitter ? 0 : size - 1); }));
  }

  Accesses result;

private:
  double registersFor(int64_t width) const {
    return static_cast<double>(llvm::divideCeilSigned(width, lanes));
  }

  bool isNew(Value tensor, const Index &index) {
    auto &earlier = seen[{tensor, llvm::hash_combine_range(index.coordinates) >> 1}];
    if (llvm::is_contained(earlier, index.coordinates))
      return false;
    earlier.push_back(index.coordinates);
    return true;
  }

  void noteDivisors(const IndexExpr &x) {
    for (auto [atom, factor] : x.terms()) {
      if (atom->width == 1 || atom->divisor == 0 || !atom->laneValues.empty())
        continue;
      if (atom->dividend.laneOffsets())
        result.divisors.push_back(atom->divisor);
      else
        noteDivisors(atom->dividend);
    }
  }

  void add(Value tensor, const IndexExpr &position) {
    noteDivisors(position);
    auto cost = static_cast<double>(simd::accessCost(position, lanes));
    result.reads.push_back({tensor, position, isPlain});
    result.cost += trips * cost;
    result.isContiguous &= cost <= registersFor(position.width());
  }

  simd::IndexSpace &space;
  int64_t lanes;
  ElementEmitter *emitter;
  DenseMap<std::pair<Value, size_t>, SmallVector<Coordinates, 1>> seen;
  bool isPlain = true;
  double trips = 1, registers = 1;
};

} // namespace

const Access *Accesses::bulk() const {
  auto size = [](const Access &read) { return std::pair(countOf(read.tensor), read.isPlain); };
  auto largest =
      llvm::max_element(reads, [&](const Access &a, const Access &b) { return size(a) < size(b); });
  return reads.empty() ? nullptr : &*largest;
}

Accesses analyzeAccesses(simd::IndexSpace &space, ValueRange tensors, const Coordinates &at,
                         int64_t lanes) {
  Analyzer analyzer(space, lanes);
  for (Value tensor : tensors)
    analyzer.read(tensor, {at});
  return std::move(analyzer.result);
}

simd::Address emitAddress(ElementEmitter &emitter, Value tensor, const Coordinates &at) {
  Analyzer analyzer(emitter.space, /*lanes=*/1, &emitter);
  analyzer.read(tensor, {at});
  const Access &bulk = *analyzer.result.bulk();
  return {simd::Memory(emitter.w.wrap(bulk.tensor.getDefiningOp()->getOperand(0))),
          emitter.space.emit(bulk.position)};
}

} // namespace mlir::plait
