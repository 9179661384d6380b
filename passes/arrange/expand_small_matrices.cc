// Replaces library calls on small real matrices by generated code.
#include "dialects/plait/library_calls.h"
#include "dialects/plan/plan.h"
#include "passes/arrange/panels.h"
#include "passes/arrange/rewrites.h"
#include "passes/kernel/kernel_builder.h"
#include "passes/passes.h"

namespace mlir::plait {
#define GEN_PASS_DEF_EXPANDSMALLMATRICES
#include "passes/passes.h.inc"

namespace {

/// The largest matrices on which generated code beats a call of LAPACK: in vectors, and as scalars.
constexpr int64_t kMostInVectors = 24, kMostAsScalars = 10;

using Values = SmallVector<Value>;

Value swapLastTwo(GraphBuilder &b, Value x) {
  Dims order = dimRange(0, rankOf(x));
  std::swap(order.back(), order.end()[-2]);
  return b.transpose(x, order);
}

class Expander {
public:
  /// The first operand holds square matrices.
  Expander(RoutineOp op, int64_t lanes)
      : op(op), b(op), a(op.getInputs()[0]), n(shapeOf(a).back()), batch(countOf(a) / (n * n)),
        lanes(lanes), panels(b, batch, 1, lanes) {}

  /// Nothing if the call is better as it is, or has a form that the runtime must judge.
  Values expand() {
    Type vectors = RankedTensorType::get(shapeOf(a).drop_back(), b.getI32Type());
    if (op.getCallee() == "triangular_solve" && op.getNumOperands() == 2 && op.getNumResults() == 1)
      return solve();
    if (op.getNumOperands() > 1 || n > (batch > 1 ? kMostInVectors : kMostAsScalars))
      return {};
    if (op.getCallee() == "cholesky" && op.getResultTypes() == TypeRange(a.getType()))
      return {panels.unpack(plan::CholeskyOp::create(b, pack(a)), shapeOf(a))};
    if (op.getCallee() != "lu" || op.getResultTypes() != TypeRange({a.getType(), vectors, vectors}))
      return {};
    Value packed = pack(a);
    Value all =
        plan::LuOp::create(b, typeOf(packed).clone(withDim(shapeOf(packed), 1, n + 2)), packed);
    auto indicesIn = [&](int64_t row) {
      return b.convert(panels.unpack(b.sliceDim(all, 1, row, row + 1), shapeOf(a).drop_back()),
                       b.getI32Type());
    };
    return {panels.unpack(b.sliceDim(all, 1, 0, n), shapeOf(a)), indicesIn(n), indicesIn(n + 1)};
  }

private:
  Value pack(Value matrices) {
    Value packed = panels.pack(matrices);
    return b.reshape(packed, withDim(shapeOf(packed), 1, shapeOf(matrices).take_back(2)));
  }

  Values solve() {
    Value right = op.getInputs()[1];
    auto form = TriangularSolve::read(op.getParameters());
    bool isOnRight = form.isOnRight, isTransposed = form.isTransposed != isOnRight;
    if (right.getType() != op.getResultTypes()[0] || rankOf(right) != rankOf(a) ||
        elementOf(right) != elementOf(a) || countOf(right) == 0 ||
        shapeOf(right).drop_back(2) != shapeOf(a).drop_back(2) ||
        shapeOf(right).end()[isOnRight ? -1 : -2] != n)
      return {};
    int64_t columns = countOf(right) / (batch * n);
    if (n > (batch * columns > 1 ? kMostInVectors : kMostAsScalars))
      return {};
    right = isOnRight ? swapLastTwo(b, right) : right;
    auto solveFor = [&](Value matrices, Value sides) -> Value {
      return plan::TriangularSolveOp::create(
          b, isTransposed ? b.transpose(matrices, {0, 2, 1, 3}) : matrices, sides,
          form.isLower != isTransposed, form.hasUnitDiagonal);
    };
    Value x;
    if (batch > 1 && columns < lanes) {
      x = panels.unpack(solveFor(pack(a), pack(right)), shapeOf(right));
    } else {
      Value matrices = b.broadcast(b.reshape(a, {batch, n, n}), {batch, n, n, columns}, {0, 1, 2});
      x = b.reshape(solveFor(matrices, b.reshape(right, {batch, n, 1, columns})), shapeOf(right));
    }
    return {isOnRight ? swapLastTwo(b, x) : x};
  }

  RoutineOp op;
  GraphBuilder b;
  Value a;
  int64_t n, batch, lanes;
  Panels panels;
};

struct ExpandSmallMatrices : impl::ExpandSmallMatricesBase<ExpandSmallMatrices> {
  using ExpandSmallMatricesBase::ExpandSmallMatricesBase;

  void getDependentDialects(DialectRegistry &registry) const override {
    registry.insert<plan::PlanDialect>();
  }

  void runOnOperation() override {
    FailureOr<simd::Cpu> target = describeCpu(getOperation(), cpu, /*threads=*/1);
    if (failed(target))
      return signalPassFailure();
    expandLibraryCalls(getOperation(), [&](RoutineOp op) {
      Value a = op.getInputs().empty() ? Value() : op.getInputs()[0];
      if (!a || !isa<Float32Type, Float64Type>(elementOf(a)) || rankOf(a) < 2 || countOf(a) == 0 ||
          shapeOf(a).back() != shapeOf(a).end()[-2])
        return Values();
      return Expander(op, target->vectorBytes / elementBytes(elementOf(a))).expand();
    });
  }
};

} // namespace
} // namespace mlir::plait
