// A short way to write graphs, for importers and passes.
#ifndef PLAIT_DIALECTS_PLAIT_BUILDER_H
#define PLAIT_DIALECTS_PLAIT_BUILDER_H

#include "dialects/plait/ops.h"

#include "mlir/IR/Builders.h"

namespace mlir::plait {

/// Builds ops at one location, leaving out views and conversions that change nothing.
/// The arguments must satisfy the ops' shape rules: check what comes from a user first.
class GraphBuilder : public ImplicitLocOpBuilder {
public:
  using ImplicitLocOpBuilder::ImplicitLocOpBuilder;
  /// Inserts before `op`, with its location.
  explicit GraphBuilder(Operation *op) : ImplicitLocOpBuilder(op->getLoc(), op) {}

  /// Fills in a body, given its scalar arguments; returns what it yields.
  using BodyBuilder = function_ref<SmallVector<Value>(GraphBuilder &, ValueRange)>;

  Value splat(TypedAttr element, ArrayRef<int64_t> shape = {});
  /// `value` is rounded to a float type, and wrapped or truncated to an integer type.
  Value constant(Type element, double value, ArrayRef<int64_t> shape = {});
  Value integer(Type element, int64_t value, ArrayRef<int64_t> shape = {});
  Value constantLike(Value like, double value);
  Value integerLike(Value like, int64_t value);
  Value iota(Type element, ArrayRef<int64_t> shape, int64_t dim);

  // In these, a scalar operand is broadcast to the shape of the others.
  Value unary(UnaryKind kind, Value x);
  Value binary(BinaryKind kind, Value x, Value y);
  Value compare(Comparison kind, Value x, Value y);
  Value select(Value condition, Value onTrue, Value onFalse);
  Value add(Value x, Value y) { return binary(BinaryKind::Add, x, y); }
  Value sub(Value x, Value y) { return binary(BinaryKind::Sub, x, y); }
  Value mul(Value x, Value y) { return binary(BinaryKind::Mul, x, y); }
  Value div(Value x, Value y) { return binary(BinaryKind::Div, x, y); }
  Value convert(Value x, Type element);
  Value bitcast(Value x, Type element);

  Value broadcast(Value x, ArrayRef<int64_t> shape, ArrayRef<int64_t> dims = {});
  Value transpose(Value x, ArrayRef<int64_t> dims);
  Value reshape(Value x, ArrayRef<int64_t> shape);
  Value reverse(Value x, ArrayRef<int64_t> dims);
  Value slice(Value x, ArrayRef<int64_t> starts, ArrayRef<int64_t> limits,
              ArrayRef<int64_t> strides);
  Value sliceDim(Value x, int64_t dim, int64_t start, int64_t limit, int64_t stride = 1);
  Value pad(Value x, Value fill, ArrayRef<int64_t> low, ArrayRef<int64_t> high,
            ArrayRef<int64_t> interior);
  Value padDim(Value x, Value fill, int64_t dim, int64_t low, int64_t high, int64_t interior = 0);
  Value concatenate(ValueRange inputs, int64_t dim);

  /// Reduces with a combiner, from its identity. `dims` may be in any order.
  Value reduce(BinaryKind combiner, Value x, ArrayRef<int64_t> dims);

  /// Gives `region` a block that takes a scalar for each of `tensors`, twice over.
  void buildBody(Region &region, ValueRange tensors, BodyBuilder body);
  void buildCombiner(Region &region, Value tensor, BinaryKind combiner);

private:
  SmallVector<Value, 3> matchShapes(ArrayRef<Value> operands);
};

/// Erases the ops without uses or effects, at any depth, except `kept`.
void eraseDeadOps(Block &block, ArrayRef<Operation *> kept = {});

} // namespace mlir::plait

#endif
