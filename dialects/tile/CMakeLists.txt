plait_tablegen(plait_tile_generated tile.td
  dialect.h.inc "-gen-dialect-decls -dialect=tile" dialect.cc.inc "-gen-dialect-defs -dialect=tile"
  enums.h.inc -gen-enum-decls enums.cc.inc -gen-enum-defs
  attributes.h.inc "-gen-attrdef-decls -attrdefs-dialect=tile"
  attributes.cc.inc "-gen-attrdef-defs -attrdefs-dialect=tile"
  ops.h.inc -gen-op-decls ops.cc.inc -gen-op-defs)
plait_mlir_library(plait_tile_dialect tile.cc DEPENDS plait_tile_generated)
