plait_pass_library(plait_arrange
  arrange_convolutions.cc
  arrange_sorts.cc
  arrange_updates.cc
  argmax.cc
  expand_ffts.cc
  expand_filter_gradients.cc
  expand_small_matrices.cc
  images.cc
  narrow_factors.cc
  panels.cc
  phases.cc
  pools.cc
  separate_reductions.cc
  split_reductions.cc
  swap_dots.cc
  winograd.cc
  LINKS plait_fuse plait_interpret plait_kernel Eigen3::Eigen)
