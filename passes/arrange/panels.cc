#include "passes/arrange/panels.h"

#include "passes/arrange/rewrites.h"

namespace mlir::plait {
namespace {

Value padTo(GraphBuilder &b, Value x, int64_t dim, int64_t multiple) {
  return b.padDim(x, b.constant(elementOf(x), 0), dim, 0, -shapeOf(x)[dim] & (multiple - 1));
}

Value stored(Value x) {
  markAsStored(x);
  return x;
}

} // namespace

Panels::Panels(GraphBuilder &b, int64_t outer, int64_t inner, int64_t lanes)
    : b(b), isTransposed(inner < lanes), outer(outer), inner(inner), lanes(lanes),
      width(outer * inner == 1 ? 1 : lanes) {}

Value Panels::pack(Value x) const {
  int64_t size = countOf(x) / (outer * inner);
  if (width == 1)
    return stored(b.reshape(x, {1, size, 1}));
  x = b.reshape(x, {outer, size, inner});
  if (!isTransposed) {
    x = padTo(b, x, 2, width);
    int64_t count = shapeOf(x)[2] / width;
    x = b.transpose(b.reshape(x, {outer, size, count, width}), {0, 2, 1, 3});
    return b.reshape(stored(x), {outer * count, size, width});
  }
  x = padTo(b, b.reshape(b.transpose(x, {0, 2, 1}), {outer * inner, size}), 0, width);
  // Whole squares are transposed in registers. Their alignment then shows in any view that they
  // read.
  if (size > lanes)
    x = padTo(b, x, 1, lanes);
  x = b.transpose(b.reshape(x, {shapeOf(x)[0] / width, width, shapeOf(x)[1]}), {0, 2, 1});
  return b.sliceDim(stored(x), 1, 0, size);
}

Value Panels::unpack(Value panels, ArrayRef<int64_t> shape) const {
  int64_t count = shapeOf(panels)[0], size = countOf(panels) / (count * width);
  if (width == 1)
    return b.reshape(panels, shape);
  if (!isTransposed) {
    Value x =
        b.transpose(b.reshape(stored(panels), {outer, count / outer, size, width}), {0, 2, 1, 3});
    return b.reshape(b.sliceDim(b.reshape(x, {outer, size, count / outer * width}), 2, 0, inner),
                     shape);
  }
  Value x = stored(b.transpose(b.reshape(panels, {count, size, width}), {0, 2, 1}));
  x = b.sliceDim(b.reshape(x, {count * width, size}), 0, 0, outer * inner);
  return b.reshape(b.transpose(b.reshape(x, {outer, inner, size}), {0, 2, 1}), shape);
}

void expandLibraryCalls(ModuleOp module, function_ref<SmallVector<Value>(RoutineOp)> expand) {
  for (auto function : module.getOps<func::FuncOp>()) {
    bool hasChanged = false;
    function.walk([&](RoutineOp op) {
      if (SmallVector<Value> results = expand(op); !results.empty()) {
        op.replaceAllUsesWith(results);
        op.erase();
        hasChanged = true;
      }
    });
    if (hasChanged)
      eraseDeadOps(function.front());
  }
}

} // namespace mlir::plait
