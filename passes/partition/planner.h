// Works out a whole plan for given shardings: each op's placement, and each reshard between them.
// It builds nothing and remembers its choices, so a search can ask it for thousands of plans.
#ifndef PLAIT_PASSES_PARTITION_PLANNER_H
#define PLAIT_PASSES_PARTITION_PLANNER_H

#include "passes/partition/holdings.h"

namespace mlir::plait::partition {

/// The shardings to plan for, as layouts from the planner's table.
struct Targets {
  virtual ~Targets() = default;
  /// For an argument of the function, or a result of an op.
  virtual const Layout *ofValue(Value value) = 0;
  /// For an operand of `func.return` or `plait.manual`.
  virtual const Layout *ofOperand(OpOperand &operand) = 0;
  /// The placement of `op`, or null to have the planner choose it.
  virtual const Choice *placementOf(Operation *op) { return nullptr; }
};

/// Those that are written in the function.
class StatedTargets : public Targets {
public:
  explicit StatedTargets(LayoutTable &layouts) : layouts(layouts) {}
  const Layout *ofValue(Value value) override;
  const Layout *ofOperand(OpOperand &operand) override;

protected:
  LayoutTable &layouts;
};

/// The layouts of one shard as seen from outside and from inside a manual region, where `inner` is
/// its tensor.
std::pair<Layout, Layout> crossBorder(ManualOp op, const Layout &stated, Value inner);

/// The axes along which the body of `op` is already partitioned, given those of the ops around it.
Axes addManualAxes(ManualOp op, const Axes &outer);

class Planner {
public:
  explicit Planner(func::FuncOp function);

  /// Replaces `versions()`, `uses` and `placements`.
  void plan(Targets &targets);

  LayoutTable &layouts() { return holdings.router.layouts; }
  const MeshModel &model() const { return holdings.router.model; }
  /// In an order in which they can be made.
  ArrayRef<Version> versions() const { return holdings.versions; }
  /// The sharding that the tensor should have which `op` reads for this operand.
  const Layout &targetOf(Operation *op, unsigned operand) const;

  /// The version that each operand reads. That is of another value where a rule looks through it.
  std::vector<std::pair<OpOperand *, unsigned>> uses;
  std::vector<std::pair<Operation *, const Choice *>> placements;

private:
  /// Returns the terminator, which is left to the caller.
  Operation *planBlock(Block &block);
  void planByRule(Operation *op);
  void planRegions(Operation *op);
  void planManual(ManualOp op);
  const Choice &choose(Operation *op, ArrayRef<Value> inputs);
  unsigned use(OpOperand &operand, const Layout *layout, Value input = {});
  void enterArgument(Value argument, const Layout *layout);

  func::FuncOp function;
  Holdings holdings;
  Targets *targets = nullptr;
  DenseMap<const void *, std::unique_ptr<Choice>> choices;
};

} // namespace mlir::plait::partition

#endif
