plait_pass_library(plait_lower compile_loops.cc lower_control_flow.cc merge_kernels.cc LINKS plait_tile)
