plait_mlir_library(plait_simd angles.cc cpu.cc exponentials.cc floats.cc index.cc index_space.cc
                   lanes.cc logarithms.cc memory.cc microkernels.cc narrow.cc pointers.cc
                   register_tile.cc LINKS plait_tile_dialect DEPENDS plait_tile_generated)
