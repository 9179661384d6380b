// The input-only dialect vhlo: StableHLO as its portable artifacts hold it, in bytecode.
//
// Types and attributes are decoded to the builtin ones that dialects/stablehlo/dialect.h describes,
// so that a vhlo op differs from its stablehlo op by its name alone.
#ifndef PLAIT_DIALECTS_VHLO_DIALECT_H
#define PLAIT_DIALECTS_VHLO_DIALECT_H

#include "mlir/Bytecode/BytecodeImplementation.h"
#include "mlir/IR/BuiltinOps.h"
#include "mlir/IR/DialectRegistry.h"

namespace mlir::plait::vhlo {

/// Ends an error about something that this reader does not know.
constexpr StringLiteral kTooNew = " is unknown to this version of Plait";

void registerDialect(DialectRegistry &registry);

/// Replaces each vhlo op by its stablehlo or func op, and verifies the result.
LogicalResult convertToStablehlo(ModuleOp module);

// These return null after an error.
Attribute readAttribute(DialectBytecodeReader &reader);
Type readType(DialectBytecodeReader &reader);
// The builtin ones that artifacts hold too: locations, and what sdy's ops and the module carry.
Attribute readBuiltinAttribute(DialectBytecodeReader &reader);
Type readBuiltinType(DialectBytecodeReader &reader);

} // namespace mlir::plait::vhlo

#endif
