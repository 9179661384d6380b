// How each op computes its shards of the results from shards of the operands.
#ifndef PLAIT_PASSES_PARTITION_RULE_H
#define PLAIT_PASSES_PARTITION_RULE_H

#include "passes/partition/device_builder.h"
#include "passes/partition/placement.h"

namespace mlir::plait::partition {

/// An op being built for one device.
struct Site {
  Operation *op;
  DeviceBuilder &b;
  /// A rule may change the layouts of the results to those that it produces.
  Placement &placement;
  /// The whole tensors that the op reads. See `Rule::lookThrough`.
  ValueRange inputs;
  /// Their shards.
  SmallVector<Value> operands;
  bool isWidened = false;

  Strip operandStrip(unsigned i, int64_t dim) const {
    return placement.operands[i].strip(shapeOf(inputs[i]), dim);
  }
  Strip resultStrip(int64_t dim) const {
    return placement.results[0].strip(shapeOf(op->getResult(0)), dim);
  }
  SmallVector<Strip> operandStrips(unsigned i, ArrayRef<int64_t> dims) const;
  RankedTensorType resultType(unsigned i = 0) const {
    return placement.results[i].localType(op->getResult(i).getType());
  }

  /// Makes narrow floats f32 where `combiner` rounds, as the op does inside, so that splitting it
  /// adds no rounding or overflow. The results are then f32 too, until they are fully combined.
  void widen(BinaryKind combiner);

  /// The op itself, on `operands`.
  Operation *clone() const;
  /// Notes that each device along the axes of `strips` has only a term of the results.
  void leavePartial(ArrayRef<Strip> strips, BinaryKind combiner = BinaryKind::Add) const;
  /// Prepares to combine operand `elements`, split along `strips`, into operand `initial`: padding
  /// becomes the identity, the initial value counts once, and the results are left partial.
  void reduceOver(ArrayRef<Strip> strips, BinaryKind combiner, unsigned elements, unsigned initial);
};

/// The shards of an op's results, or nothing if its rule cannot do the placement.
using Shares = std::optional<SmallVector<Value>>;

inline Shares resultsOf(Operation *op) { return SmallVector<Value>(op->getResults()); }
inline Shares only(Value result) { return SmallVector<Value>{result}; }

struct Rule {
  /// Null if the op is the same on shards. Then only its Parallel factors can be split.
  Shares (*emit)(Site &) = nullptr;
  /// The op of partial sums in all operands for which this holds is a partial sum of the op.
  bool (*isLinearIn)(OpOperand &) = nullptr;
  /// `emit` also takes an operand that is whole along a split Crossing factor.
  bool takesWhole = false;
  /// The tensor that `emit` would rather read than the operand, if the result is split as given.
  Value (*lookThrough)(OpOperand &, const Layout &) = nullptr;
};

const Rule &ruleFor(Operation *op);

Shares applyRule(Site &site);

/// Whether `x`, combined with itself, is still `x`, so that every device may start from it.
bool isRepeatable(Value x, BinaryKind combiner);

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
void addSourceRules(RuleTable &table);
void addViewRules(RuleTable &table);

} // namespace mlir::plait::partition

#endif
