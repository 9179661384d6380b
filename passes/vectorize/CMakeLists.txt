plait_pass_library(plait_vectorize
  computation.cc
  gemm.cc
  loop_nest.cc
  pack.cc
  reduce.cc
  scan.cc
  scatter.cc
  sort.cc
  vectorize.cc
  LINKS plait_kernel)
