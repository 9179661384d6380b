plait_pass_library(plait_lower
  compile_loops.cc
  function_writer.cc
  lower_accesses.cc
  lower_control_flow.cc
  lower_microkernels.cc
  lower_to_llvm.cc
  merge_kernels.cc
  LINKS plait_kernel plait_abi)
