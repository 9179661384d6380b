plait_pass_library(plait_pack hoist_packing.cc pack_operands.cc LINKS plait_kernel)
