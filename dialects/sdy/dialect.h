// The input-only dialect sdy, of Shardy's annotations. Like stablehlo, it has no classes.
//
// A mesh is read into a #sharding.mesh. A sharding may name a mesh that comes later in the file, so
// it cannot be a #sharding.spec yet, and is read into a dictionary that the importer resolves:
//
//   <@m, [{"x", "y":(1)2, ?}p1], unreduced={"z"}>
//
//   {mesh = @m, at = loc(...), unreduced = [{name = "z"}], combiner = 0,
//    dims = [{axes = [{name = "x"}, {name = "y", sub_axis_info = [1, 2]}], open, priority = 1}]}
//
// Lists of shardings and of manual axes are arrays.
#ifndef PLAIT_DIALECTS_SDY_DIALECT_H
#define PLAIT_DIALECTS_SDY_DIALECT_H

#include "mlir/IR/DialectRegistry.h"

namespace mlir::plait::sdy {

void registerDialect(DialectRegistry &registry);

/// Lets the dialect read the same from bytecode.
void addBytecodeReader(Dialect &dialect);

} // namespace mlir::plait::sdy

#endif
