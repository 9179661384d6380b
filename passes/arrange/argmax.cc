// An argmax as two plain reductions, which vectorize and which threads can share. StableHLO has no
// op for it, so it is recognized by what its body does.
#include "passes/arrange/rewrites.h"
#include "passes/interpret/interpreter.h"

namespace mlir::plait {
namespace {

using reference::Literal;

/// Whether the body only compares like arguments and chooses between things. What it does then
/// depends on their order alone, so a few cases show all of it.
bool dependsOnOrderAlone(Block &body) {
  return llvm::all_of(body.without_terminator(), [](Operation &op) {
    if (!isa<CompareOp>(op))
      return isa<SelectOp>(op) ||
             (isa<UnaryOp, BinaryOp>(op) && elementOf(op.getResult(0)).isInteger(1));
    auto x = dyn_cast<BlockArgument>(op.getOperand(0)),
         y = dyn_cast<BlockArgument>(op.getOperand(1));
    return x && y && x.getArgNumber() % 2 == y.getArgNumber() % 2;
  });
}

/// Whether the body, given these values at rising positions, yields number `winner` of the two.
bool picks(Block &body, std::array<double, 2> values, int winner) {
  constexpr double kPositions[] = {2, 3};
  DenseMap<Value, Literal> known;
  for (BlockArgument argument : body.getArguments()) {
    unsigned side = argument.getArgNumber() / 2;
    Literal scalar(argument.getType());
    scalar.setDouble(0, argument.getArgNumber() % 2 == 0 ? values[side] : kPositions[side]);
    known.try_emplace(argument, scalar);
  }
  for (Operation &op : body.without_terminator()) {
    auto operands = llvm::map_to_vector(op.getOperands(), [&](Value x) { return known.at(x); });
    known.try_emplace(op.getResult(0), reference::evaluate(&op, operands)[0]);
  }
  return llvm::all_of(llvm::seq(2), [&](int i) {
    return known.at(body.back().getOperand(i)).get(0) ==
           known.at(body.getArgument(2 * winner + i)).get(0);
  });
}

/// Max or Min, if the body keeps the first such extreme, and takes a NaN for one.
std::optional<BinaryKind> matchExtreme(Block &body) {
  Type values = elementOf(body.getArgument(0)), positions = elementOf(body.getArgument(1));
  if (!positions.isInteger() || positions.getIntOrFloatBitWidth() < 8 ||
      (isa<FloatType>(values) && values.getIntOrFloatBitWidth() < 16) ||
      !dependsOnOrderAlone(body) || !picks(body, {1, 1}, 0))
    return std::nullopt;
  if (isa<FloatType>(values) &&
      !(picks(body, {NAN, 1}, 0) && picks(body, {1, NAN}, 1) && picks(body, {NAN, NAN}, 0)))
    return std::nullopt;
  if (picks(body, {0, 1}, 1) && picks(body, {1, 0}, 0))
    return BinaryKind::Max;
  if (picks(body, {0, 1}, 0) && picks(body, {1, 0}, 1))
    return BinaryKind::Min;
  return std::nullopt;
}

bool countsAlong(Value x, int64_t dim) {
  if (auto broadcast = x.getDefiningOp<BroadcastOp>()) {
    int64_t source = llvm::find(broadcast.getDims(), dim) - broadcast.getDims().begin();
    return source < rankOf(broadcast.getOperand()) &&
           shapeOf(broadcast.getOperand())[source] == shapeOf(x)[dim] &&
           countsAlong(broadcast.getOperand(), source);
  }
  auto iota = x.getDefiningOp<IotaOp>();
  return iota && iota.getDimAttr().getInt() == dim &&
         llvm::isIntN(elementOf(x).getIntOrFloatBitWidth(), shapeOf(x)[dim]);
}

} // namespace

Value separateArgmax(ReduceOp op) {
  if (op.getNumResults() != 2 || op.getDims().size() != 1 || !op.getResult(0).use_empty() ||
      !countsAlong(op.getInputs()[1], op.getDims()[0]))
    return {};
  std::optional<BinaryKind> extreme = matchExtreme(op.getBody().front());
  if (!extreme)
    return {};
  GraphBuilder b(op);
  Value x = op.getInputs()[0], positions = op.getInputs()[1];
  int64_t dim = op.getDims()[0];
  Value best = b.reduce(*extreme, x, dim);
  Value isBest =
      b.compare(Comparison::Eq, x, b.broadcast(best, shapeOf(x), otherDims(rankOf(x), dim)));
  if (isa<FloatType>(elementOf(x)))
    isBest = b.binary(BinaryKind::Or, isBest, b.compare(Comparison::Ne, x, x));
  positions = b.select(isBest, positions, b.integerLike(positions, shapeOf(x)[dim]));
  Value first = b.reduce(BinaryKind::Min, positions, dim);
  // The initial values still have their say.
  Dims single = withDim(shapeOf(x), dim, 1);
  SmallVector<Value> winners{b.reshape(best, single), b.reshape(first, single)};
  return copyBody(op, ReduceOp::create(b, winners, op.getInits(), op.getDims()))[1];
}

} // namespace mlir::plait
