// From a plan.program to the runtime's plain data.
#ifndef PLAIT_COMPILER_BACKEND_EXPORT_PLAN_H
#define PLAIT_COMPILER_BACKEND_EXPORT_PLAN_H

#include "dialects/sharding/sharding.h"
#include "plait/plan.h"

#include "mlir/IR/BuiltinOps.h"

namespace plait {

Placement placementOf(mlir::plait::sharding::SpecAttr spec, int64_t devices);

/// Fills in all of `plan` but its code, from the one program of a lowered module. `kernels` gets
/// the names of the functions that its steps refer to by number.
mlir::LogicalResult exportPlan(mlir::ModuleOp module, runtime::Plan &plan,
                               std::vector<std::string> &kernels);

} // namespace plait

#endif
