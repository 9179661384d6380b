// Unrolls short counted loops of pointwise work, such as the rounds of a random number generator.
// Fusion then keeps in registers what each iteration would have written to memory.
#include "dialects/plait/ops.h"
#include "passes/cost/cost_model.h"
#include "passes/cost/op_costs.h"
#include "passes/passes.h"

#include "mlir/IR/IRMapping.h"

namespace mlir::plait {
#define GEN_PASS_DEF_UNROLLLOOPS
#include "passes/passes.h.inc"

namespace {

/// Bounds the code to compile.
constexpr int64_t kMaxUnrolledOps = 512;
/// A core overlaps the work on neighbouring vectors while each takes fewer instructions than this.
constexpr double kOverlappedInstructions = 64;

/// Unrolling saves storing and loading the carries in each trip. It costs where it makes a long
/// chain of float operations, each of which waits for the one before, at about twice their usual
/// time.
bool gainsFromUnrolling(WhileOp loop, int64_t trips) {
  double chain = 0, work = 0;
  for (Operation &op : loop.getBody().front().without_terminator())
    if (isa<FloatType>(elementOf(op.getResult(0)))) {
      chain += elementCost(&op);
      work += elementCost(&op) * static_cast<double>(countOf(op.getResult(0)));
    }
  int64_t bytes = llvm::sum_of(llvm::map_range(loop.getResultTypes(), bytesOf));
  const CostModel &model = CostModel::generic();
  return chain * static_cast<double>(trips) <= kOverlappedInstructions ||
         model.transferSeconds(2 * static_cast<double>(bytes), bytes) > model.computeSeconds(work);
}

void unroll(WhileOp loop) {
  Block &body = loop.getBody().front();
  auto isLight = [](Operation &op) {
    return op.hasTrait<Pointwise>() || op.hasTrait<View>() || isa<ConstantOp, IotaOp, YieldOp>(op);
  };
  std::optional<int64_t> trips = countTrips(loop);
  if (!trips || *trips * std::ssize(body.getOperations()) > kMaxUnrolledOps ||
      !llvm::all_of(body, isLight) || !llvm::all_of(loop.getCondition().front(), isLight) ||
      !gainsFromUnrolling(loop, *trips))
    return;
  OpBuilder builder(loop);
  SmallVector<Value> carried(loop.getInits());
  for (int64_t trip = 0; trip < *trips; ++trip) {
    IRMapping mapping;
    mapping.map(body.getArguments(), carried);
    for (Operation &op : body.without_terminator())
      builder.clone(op, mapping);
    carried = llvm::map_to_vector(body.getTerminator()->getOperands(),
                                  [&](Value v) { return mapping.lookupOrDefault(v); });
  }
  loop.replaceAllUsesWith(carried);
  loop.erase();
}

struct UnrollLoops : impl::UnrollLoopsBase<UnrollLoops> {
  void runOnOperation() override { getOperation().walk(unroll); }
};

} // namespace
} // namespace mlir::plait
