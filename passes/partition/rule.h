// How each op computes its shards of the results from shards of the operands.
#ifndef PLAIT_PASSES_PARTITION_RULE_H
#define PLAIT_PASSES_PARTITION_RULE_H

#include "passes/cost/mesh_model.h"
#include "passes/partition/halo.h"
#include "passes/partition/placement.h"

namespace mlir::plait::partition {

/// An op in one placement.
struct Split {
  Operation *op;
  Placement placement;
  /// The whole tensors that the op reads. See `Rule::lookThrough`.
  ValueRange inputs;

  Strip operandStrip(unsigned i, int64_t dim) const {
    return placement.operands[i].strip(shapeOf(inputs[i]), dim);
  }
  Strip resultStrip(int64_t dim) const {
    return placement.results[0].strip(shapeOf(op->getResult(0)), dim);
  }
  /// Those of `dims` that are split.
  SmallVector<Strip> operandStrips(unsigned i, ArrayRef<int64_t> dims) const;
  RankedTensorType operandType(unsigned i) const {
    return placement.operands[i].localType(inputs[i].getType());
  }
  RankedTensorType resultType(unsigned i = 0) const {
    return placement.results[i].localType(op->getResult(i).getType());
  }
};

/// What a placement would cost, worked out without building anything. A rule also changes the
/// layouts of the results to those that it produces.
struct Quote : Split {
  const MeshModel &model;
  /// Of the op's own collectives.
  double seconds = 0;

  /// Notes that each device along the axes of `strips` has only a term of the results.
  void leavePartial(ArrayRef<Strip> strips, BinaryKind combiner = BinaryKind::Add);
  void send(double bytes, ArrayRef<Axis> axes) {
    seconds += model.collectiveSeconds(bytes, placement.mesh, axes);
  }
  /// Pays for what the function of this name does to a shard of type `x`, and gives the new type.
  RankedTensorType fetch(RankedTensorType x, const Strip &source, const Request &request);
  void fetchHalos(RankedTensorType x, ArrayRef<Halo> halos);
  /// Pays to gather `length` elements along the strip from each device, of each of the first
  /// `count` operands.
  void gather(const Strip &strip, int64_t length, size_t count);
};

/// An op being built for one device, in a placement that its rule has quoted.
struct Site : Split {
  DeviceBuilder &b;
  /// The shards of `inputs`.
  SmallVector<Value> operands;
  bool isWidened = false;

  /// Makes narrow floats f32 where `combiner` rounds, as the op does inside, so that splitting it
  /// adds no rounding or overflow. The results are then f32 too, until they are fully combined.
  void widen(BinaryKind combiner);

  /// The op itself, on `operands`.
  Operation *clone() const;
  /// Prepares to combine operand `elements`, split along `strips`, into operand `initial`: padding
  /// becomes the identity, and the initial value counts once.
  void reduceOver(ArrayRef<Strip> strips, BinaryKind combiner, unsigned elements, unsigned initial);
};

/// The shards of an op's results.
using Shares = SmallVector<Value>;

inline Shares resultsOf(Operation *op) { return op->getResults(); }

struct Rule {
  /// Returns false if the op cannot be computed in the placement. If this is null, only the op's
  /// Parallel factors can be split, at no cost.
  bool (*quote)(Quote &) = nullptr;
  /// Null if the op is the same on shards.
  Shares (*emit)(Site &) = nullptr;
  /// The op of partial sums in all operands for which this holds is a partial sum of the op.
  bool (*isLinearIn)(OpOperand &) = nullptr;
  /// `emit` also takes an operand that is whole along a split Crossing factor.
  bool takesWhole = false;
  /// The tensor that `emit` would rather read than the operand, if the result is split as given.
  Value (*lookThrough)(OpOperand &, const Layout &) = nullptr;
};

const Rule &ruleFor(Operation *op);

/// The operands of `op`, or what its rule reads in their place if its result is to be `target`.
SmallVector<Value> inputsOf(Operation *op, const Layout *target);

bool hasEmptyTensor(Operation *op);

Shares applyRule(Site &site);

/// Whether `x`, combined with itself, is still `x`, so that every device may start from it.
bool isRepeatable(Value x, BinaryKind combiner);

/// Builds a copy of `body` on other scalars, and returns what it yields.
SmallVector<Value> inlineBody(OpBuilder &b, Region &body, ValueRange first, ValueRange second);

using RuleTable = DenseMap<TypeID, Rule>;

template <typename Op>
void addRule(RuleTable &table, Rule rule) {
  table[TypeID::get<Op>()] = rule;
}

/// For `Rule::isLinearIn`.
inline bool firstOperand(OpOperand &operand) { return operand.getOperandNumber() == 0; }

// One for each file of rules/.
void addIndexingRules(RuleTable &table);
void addJoinRules(RuleTable &table);
void addProductRules(RuleTable &table);
void addReductionRules(RuleTable &table);
void addSortRules(RuleTable &table);
void addSourceRules(RuleTable &table);
void addViewRules(RuleTable &table);

} // namespace mlir::plait::partition

#endif
