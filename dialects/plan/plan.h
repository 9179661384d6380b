// The plan dialect: kernels, and the steps that run them.
#ifndef PLAIT_DIALECTS_PLAN_PLAN_H
#define PLAIT_DIALECTS_PLAN_PLAN_H

#include "dialects/plait/ops.h"

#include <complex>

namespace mlir::plait::plan {

template <typename Op>
struct Blockwise : OpTrait::TraitBase<Op, Blockwise> {};

} // namespace mlir::plait::plan

#include "dialects/plan/dialect.h.inc"
#include "dialects/plan/enums.h.inc"
#define GET_ATTRDEF_CLASSES
#include "dialects/plan/attributes.h.inc"
#define GET_OP_CLASSES
#include "dialects/plan/ops.h.inc"

namespace mlir::plait::plan {

/// Marks an op of a kernel whose results are stored.
constexpr StringLiteral kStageAttr = "plan.stage";
/// Marks a product that is computed by register tasks, with the rest of its stage as epilogue.
/// A unit attribute until a tile::TilingAttr is chosen.
constexpr StringLiteral kTilingAttr = "plan.tiling";

// Attributes of the function that a kernel becomes.
constexpr StringLiteral kTasksAttr = "plan.tasks";
constexpr StringLiteral kScratchAttr = "plan.scratch_bytes";

/// Marks a function whose name says all that its code depends on, so that programs can share it.
constexpr StringLiteral kSharedAttr = "plan.shared";
/// On a launch, what countFlops gave for its kernel.
constexpr StringLiteral kFlopsAttr = "plan.flops";

/// Buffers up to this size never share their place, so a native loop may keep them in registers.
constexpr int64_t kSmallBufferBytes = 256;

/// The code of a butterfly of a prime size grows with its square.
constexpr int64_t kMaxButterfly = 31;

/// e^(-2 pi i k / n), exact where it is 1, i or their negatives.
std::complex<double> rootOfUnity(int64_t k, int64_t n);

/// The ops that are evaluated for `root`, producers first and `root` last. The walk stops at values
/// for which `isStored` holds.
SmallVector<Operation *> collectStage(Operation *root, function_ref<bool(Value)> isStored);

/// The same inside a kernel, where arguments and other stages are stored.
SmallVector<Operation *> collectStage(Operation *root);

/// The order of a sort whose body only compares one integer key of each side. Such an order is
/// total, so every method of sorting gives the same result.
struct KeyOrder {
  static std::optional<KeyOrder> match(Region &body);

  /// Of the body's first elements.
  Value key;
  bool isDescending;
};

/// The outermost loops without collectives, each of which becomes one function, by its name.
SmallVector<std::pair<std::string, LoopOp>> findNativeLoops(Operation *module);

/// Twice the multiply-adds of the products in `op`, each counted once.
double countFlops(Operation *op);

/// The op's text, without locations and its own name: equal only for ops that compile to the same
/// code.
std::string describeStructure(Operation *op);

} // namespace mlir::plait::plan

#endif
