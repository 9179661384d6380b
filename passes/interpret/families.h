// The evaluation of each family of ops, behind interpreter.h.
#ifndef PLAIT_PASSES_INTERPRET_FAMILIES_H
#define PLAIT_PASSES_INTERPRET_FAMILIES_H

#include "dialects/plait/ops.h"
#include "passes/interpret/literal.h"

#include "llvm/ADT/TypeSwitch.h"

namespace mlir::plait::reference {

using Operands = ArrayRef<Literal>;

// Each is in the file of its family, and gives nothing for an op of another.
std::optional<Literals> computeLayout(Operation *op, Operands operands);
std::optional<Literals> computeProduct(Operation *op, Operands operands);
std::optional<Literals> computeReduction(Operation *op, Operands operands);

/// In routines.cc. Fails, with a diagnostic, if the routine is unknown or a check does not hold.
FailureOr<Literals> callRoutine(RoutineOp op, Operands operands);

/// In collectives.cc. Takes one operand of each member of a group, and gives each its result.
/// A permute is not handled here: it has no groups.
Literals exchange(IsCollective op, Operands members);

/// The members' elements, combined in their order.
Literal combine(BinaryKind combiner, Operands members);

} // namespace mlir::plait::reference

#endif
