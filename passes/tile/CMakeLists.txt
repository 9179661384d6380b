plait_pass_library(plait_tile
  attention.cc
  attention_packing.cc
  attention_skipping.cc
  gemm.cc
  gemm_prefetching.cc
  gemm_view.cc
  intervals.cc
  limits.cc
  tile_kernels.cc
  tile_products.cc
  LINKS plait_kernel)
