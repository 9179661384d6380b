// Puts independent problems side by side, so that each lane of a vector has its own.
#ifndef PLAIT_PASSES_ARRANGE_PANELS_H
#define PLAIT_PASSES_ARRANGE_PANELS_H

#include "dialects/plait/builder.h"

namespace mlir::plait {

/// Problems that lie along dimension 1 of a tensor of outer x size x inner.
class Panels {
public:
  /// `lanes` is the number of elements in a vector.
  Panels(GraphBuilder &b, int64_t outer, int64_t inner, int64_t lanes);

  /// Any shape with those three parts becomes panels x size x width. It is stored, with zeros in
  /// the lanes that are left over.
  Value pack(Value x) const;
  /// The inverse, for any size.
  Value unpack(Value panels, ArrayRef<int64_t> shape) const;

private:
  GraphBuilder &b;
  /// Where `inner` is too small for a vector, lanes run over both `outer` and `inner`.
  bool isTransposed;
  int64_t outer, inner, lanes, width;
};

/// Replaces each library call for which `expand` gives results. Stages that nothing uses go too.
void expandLibraryCalls(ModuleOp module, function_ref<SmallVector<Value>(RoutineOp)> expand);

} // namespace mlir::plait

#endif
