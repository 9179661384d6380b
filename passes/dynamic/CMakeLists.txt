plait_pass_library(plait_dynamic
  instances.cc
  pad_dynamic_shapes.cc
  padded.cc
  padder.cc
  rules.cc
  sizes.cc
  LINKS plait_import)
