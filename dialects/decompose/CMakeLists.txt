plait_mlir_library(plait_decompose
  einsum.cc
  elementary.cc
  normalization.cc
  random_bits.cc
  LINKS plait_dialect)
