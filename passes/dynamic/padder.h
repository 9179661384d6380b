// Rebuilds a program, op by op, on padded tensors.
#ifndef PLAIT_PASSES_DYNAMIC_PADDER_H
#define PLAIT_PASSES_DYNAMIC_PADDER_H

#include "passes/dynamic/instances.h"
#include "passes/dynamic/padded.h"

namespace mlir::plait::dynamic {

/// The ops and values that the methods take are those of the reference instance.
class Padder {
public:
  using Operands = SmallVector<Padded, 2>;

  Padder(const Instances &instances, Sizes &sizes, PaddedBuilder &b)
      : instances(instances), sizes(sizes), b(b) {}

  /// Finds the formula of every size in `function`.
  LogicalResult fitShapes(func::FuncOp function);
  ArrayRef<AffineExpr> trueShapeOf(Value tensor) const { return shapes.at(tensor); }
  /// Fills `target`, which has no arguments yet but those for sizes.
  LogicalResult padBlock(Block &source, Block &target);

private:
  // In padder.cc.
  LogicalResult fitShape(Value tensor, bool isNeeded);
  void proposeSizes(Operation *op);
  RankedTensorType paddedTypeOf(Value tensor) const;
  void defineDense(Value tensor, Value padded);
  LogicalResult padOp(Operation *op);
  /// Gives the dimensions that correspond in `op` the same digits, and makes the others dense.
  /// Returns the extents of the results.
  SmallVector<Padded, 1> matchLayouts(Operation *op, Operands &operands);
  /// Copies `op` with these operands, which must have been matched.
  Operation *rebuild(Operation *op, const Operands &operands, SmallVector<Padded, 1> results);
  Operation *matchAndRebuild(Operation *op, Operands operands);
  LogicalResult padRegions(Operation *op, Operands &operands);
  /// Entry `index` of an attribute that lists integers, which is 0 where an instance lacks the op.
  AffineExpr attributeOf(Operation *op, StringRef name, size_t index);
  bool isDynamic(Value tensor, int64_t dim) const {
    return !sizes.isStatic(trueShapeOf(tensor)[dim]);
  }
  /// The numbers of the dimensions in `dims` that are dynamic.
  Dims dynamicAmong(Value tensor, ArrayRef<int64_t> dims) const;

  // In rules.cc: the ops for which padding, or the position of an element, matters.
  LogicalResult pad(ConstantOp op, Operands &x);
  LogicalResult pad(SliceOp op, Operands &x);
  LogicalResult pad(PadOp op, Operands &x);
  LogicalResult pad(ConcatenateOp op, Operands &x);
  LogicalResult pad(ReverseOp op, Operands &x);
  LogicalResult pad(DynamicSliceOp op, Operands &x);
  LogicalResult pad(DynamicUpdateOp op, Operands &x);
  LogicalResult pad(GatherOp op, Operands &x);
  LogicalResult pad(ScatterOp op, Operands &x);
  LogicalResult pad(DotOp op, Operands &x);
  LogicalResult pad(ConvolutionOp op, Operands &x);
  LogicalResult pad(ReduceOp op, Operands &x);
  LogicalResult pad(ReduceWindowOp op, Operands &x);
  LogicalResult pad(ScanOp op, Operands &x);
  LogicalResult pad(SortOp op, Operands &x);
  LogicalResult pad(RoutineOp op, Operands &x);
  void followFill(Operation *op, const Operands &x);
  /// Defines the result of `op`, which has the extents of `like` but for the dense `dims`.
  void defineLike(Operation *op, Value padded, const Padded &like, ArrayRef<int64_t> dims);
  /// An index as i64, brought to where a block of this size fits in `whole`.
  Value clampStart(Value start, AffineExpr whole, AffineExpr block);
  /// Masks with the identity of the body of `op`, if it has one.
  bool maskWithIdentity(Operation *op, Padded &x, ArrayRef<int64_t> dims);

  const Instances &instances;
  Sizes &sizes;
  PaddedBuilder &b;
  DenseMap<Value, SmallVector<AffineExpr, 4>> shapes;
  DenseMap<Value, Padded> values;
};

} // namespace mlir::plait::dynamic

#endif
