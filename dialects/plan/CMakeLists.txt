plait_tablegen(plait_plan_generated plan.td
  dialect.h.inc "-gen-dialect-decls -dialect=plan" dialect.cc.inc "-gen-dialect-defs -dialect=plan"
  enums.h.inc -gen-enum-decls enums.cc.inc -gen-enum-defs
  attributes.h.inc "-gen-attrdef-decls -attrdefs-dialect=plan"
  attributes.cc.inc "-gen-attrdef-defs -attrdefs-dialect=plan"
  ops.h.inc -gen-op-decls ops.cc.inc -gen-op-defs)
plait_mlir_library(plait_plan_dialect attention.cc demand.cc panels.cc plan.cc runs.cc windows.cc
                   winograd.cc
                   LINKS plait_dialect DEPENDS plait_plan_generated)
