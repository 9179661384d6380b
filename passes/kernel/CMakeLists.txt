plait_pass_library(plait_kernel accesses.cc kernel_builder.cc matrices.cc ranges.cc
                   LINKS plait_fuse plait_tile_dialect)
