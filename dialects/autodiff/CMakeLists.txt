plait_tablegen(plait_autodiff_generated ops.td
  dialect.h.inc "-gen-dialect-decls -dialect=autodiff"
  dialect.cc.inc "-gen-dialect-defs -dialect=autodiff"
  interfaces.h.inc -gen-op-interface-decls interfaces.cc.inc -gen-op-interface-defs
  ops.h.inc -gen-op-decls ops.cc.inc -gen-op-defs)

plait_mlir_library(plait_autodiff_dialect
  backward.cc
  composites.cc
  dialect.cc
  function_composites.cc
  ../plait/ops/control_gradient.cc
  ../plait/ops/indexing_gradient.cc
  ../plait/ops/joins_gradient.cc
  ../plait/ops/library_gradient.cc
  ../plait/ops/pointwise_gradient.cc
  ../plait/ops/products_gradient.cc
  ../plait/ops/reductions_gradient.cc
  ../plait/ops/views_gradient.cc
  LINKS plait_decompose
  DEPENDS plait_autodiff_generated)
