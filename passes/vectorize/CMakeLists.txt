plait_pass_library(plait_vectorize
  butterfly.cc
  computation.cc
  depthwise.cc
  gemm.cc
  loop_nest.cc
  merge.cc
  pack.cc
  reduce.cc
  scan.cc
  scatter.cc
  small_matrices.cc
  sort.cc
  top_k.cc
  vectorize.cc
  winograd.cc
  LINKS plait_kernel)
