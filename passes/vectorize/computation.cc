#include "passes/cost/op_costs.h"
#include "passes/vectorize/vectorizers.h"

#include <map>

namespace mlir::plait {

Computation::Computation(KernelBuilder &k, tile::ComputeOp op)
    : k(k), ops(plan::collectStage(op.getValues()[0].getDefiningOp(),
                                   [](Value x) { return x.getDefiningOp<tile::TensorOp>(); })),
      span{k.space.read(op.getFirst()), op.getCountAttr().getInt()}, places(op.getPlaces()) {}

int64_t Computation::lanes() const {
  std::map<int64_t, double> work;
  for (Operation *op : ops) {
    int64_t lanes = k.cpu().vectorBytes / 2;
    for (Value tensor : llvm::concat<Value>(op->getOperands(), op->getResults()))
      if (rankOf(tensor) > 0)
        lanes = std::min(lanes, k.lanesFor(elementOf(tensor)));
    work[lanes] += elementCost(op) + (op == ops.back() ? 1 : 0);
  }
  // Wider types then take several registers, so they must be a small part.
  double total = llvm::sum_of(llvm::make_second_range(work)), wider = 0;
  return llvm::find_if(work, [&](auto entry) { return (wider += entry.second) >= total / 4; })
      ->first;
}

int64_t Computation::registers() const {
  double cost = 0;
  bool hasLoop = false;
  for (Operation *op : ops) {
    hasLoop |= elementCost(op) > 9 && (op->getNumRegions() > 0 || isa<IsProduct>(op));
    cost += op->getNumRegions() > 0 || isa<IsProduct>(op) ? 2 : elementCost(op);
  }
  // A loop carries a chain of dependent sums, so it needs independent ones beside it.
  if (hasLoop && cost <= 16)
    return 4;
  return cost <= 400 ? 2 : 1;
}

void Computation::store(Value result, const Coordinates &at, Lanes value) const {
  k.store(placeOf(result), at, value);
}

Lanes Computation::load(Value result, const Coordinates &at) const {
  // A new emitter knows nothing of what the place held before.
  return ElementEmitter(k.space, k.w).element(placeOf(result), {at});
}

} // namespace mlir::plait
