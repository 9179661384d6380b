plait_pass_library(plait_propagate
  annotations.cc graph.cc record.cc rewrite_for_sharding.cc shifts.cc solve.cc transforms.cc
  LINKS plait_decompose)
