// What frameworks say in the attributes of a StableHLO module.
#ifndef PLAIT_DIALECTS_STABLEHLO_CONVENTIONS_H
#define PLAIT_DIALECTS_STABLEHLO_CONVENTIONS_H

#include "mlir/Dialect/Func/IR/FuncOps.h"
#include "mlir/IR/BuiltinOps.h"

namespace mlir::plait::stablehlo {

/// Whether the caller gives up the argument that has these attributes.
inline bool isDonor(DictionaryAttr attributes) {
  auto flag = attributes.getAs<BoolAttr>("jax.buffer_donor");
  return (flag && flag.getValue()) || attributes.contains("tf.aliasing_output");
}

/// Marks a module that was written for XLA, as any that comes through PJRT is.
constexpr StringLiteral kForXlaAttr = "xla.semantics";

/// Whether the module means what XLA does where that differs from the specification. JAX's modules
/// do, and are known by the attributes that it gives to them or to their functions' results.
inline bool isWrittenForXla(ModuleOp module) {
  auto isFromJax = [](ArrayRef<NamedAttribute> attributes) {
    return llvm::any_of(attributes, [](NamedAttribute attribute) {
      return attribute.getName().strref().starts_with("jax.");
    });
  };
  for (auto function : module.getOps<func::FuncOp>())
    for (unsigned i : llvm::seq(function.getNumResults()))
      if (DictionaryAttr result = function.getResultAttrDict(i);
          result && isFromJax(result.getValue()))
        return true;
  return module->hasAttr(kForXlaAttr) || isFromJax(module->getAttrs());
}

} // namespace mlir::plait::stablehlo

#endif
