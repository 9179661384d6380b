// From a planned module to a plan that can run.
#ifndef PLAIT_COMPILER_BACKEND_BUILD_PLAN_H
#define PLAIT_COMPILER_BACKEND_BUILD_PLAN_H

#include "compiler/pipeline.h"
#include "dialects/simd/cpu.h"

namespace plait {

/// From plan.kernel ops to functions in the LLVM dialect.
void addCodePasses(mlir::OpPassManager &manager, const PipelineOptions &options);

/// Tunes the kernels if the options say so, lowers them, and fills in `plan` but for its machine
/// code. Returns the names of the functions that the plan's kernels stand for.
mlir::FailureOr<std::vector<std::string>> lowerToPlan(mlir::ModuleOp module,
                                                      const PipelineOptions &options,
                                                      const mlir::plait::simd::Cpu &cpu,
                                                      runtime::Plan &plan);

/// Gets the code for the kernels of a module that holds a plan.program, from the cache or by
/// compiling, and loads it. Fills in `program`, but for its cost.
mlir::LogicalResult buildPlan(mlir::ModuleOp module, const PipelineOptions &options,
                              CompiledProgram &program);

} // namespace plait

#endif
