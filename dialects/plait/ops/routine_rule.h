// The sharding rules of users' routines, as plait/custom_call.h describes them.
#ifndef PLAIT_DIALECTS_PLAIT_OPS_ROUTINE_RULE_H
#define PLAIT_DIALECTS_PLAIT_OPS_ROUTINE_RULE_H

#include "dialects/plait/ops.h"

namespace mlir::plait {

/// On a module: a dictionary from the targets of users' custom calls to their rules.
constexpr StringLiteral kCustomCallsAttr = "plait.custom_calls";
/// On a routine: its rule, which takes the place of its batch rank.
constexpr StringLiteral kRuleAttr = "plait.sharding_rule";

/// Reports at `op` why `rule` does not fit it.
FailureOr<sharding::FactorMap> parseRoutineRule(Operation *op, StringRef rule);

} // namespace mlir::plait

#endif
