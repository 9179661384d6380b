plait_pass_library(plait_simplify
  constants.cc
  control.cc
  dead_code.cc
  joins.cc
  pointwise.cc
  reductions.cc
  simplify.cc
  unroll_loops.cc
  views.cc
  LINKS plait_cost plait_interpret)
