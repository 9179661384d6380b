plait_tablegen(plait_interfaces_generated base.td
  interfaces.h.inc -gen-op-interface-decls interfaces.cc.inc -gen-op-interface-defs)
plait_tablegen(plait_dialect_generated ops.td
  dialect.h.inc "-gen-dialect-decls -dialect=plait" dialect.cc.inc "-gen-dialect-defs -dialect=plait"
  enums.h.inc -gen-enum-decls enums.cc.inc -gen-enum-defs
  ops.h.inc -gen-op-decls ops.cc.inc -gen-op-defs)

plait_mlir_library(plait_dialect
  builder.cc
  dialect.cc
  dynamic.cc
  formula.cc
  shapes.cc wording.cc
  ops/annotations.cc
  ops/collectives.cc
  ops/control.cc
  ops/indexing.cc
  ops/joins.cc
  ops/pointwise.cc
  ops/products.cc
  ops/reductions.cc
  ops/routine_rule.cc
  ops/sources.cc
  ops/views.cc
  LINKS plait_sharding_dialect plait_simd
  DEPENDS plait_interfaces_generated plait_dialect_generated)
