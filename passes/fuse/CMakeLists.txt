plait_pass_library(plait_fuse
  expand_filter_gradients.cc
  fuse.cc
  groups.cc
  split_reductions.cc
  stages.cc
  swap_dots.cc
  LINKS plait_cost)
