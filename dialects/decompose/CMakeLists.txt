plait_mlir_library(plait_decompose
  complex_dot.cc
  complex_math.cc
  complex_tensor.cc
  einsum.cc
  elementary.cc
  matrices.cc
  normalization.cc
  random_bits.cc
  special_math.cc
  LINKS plait_dialect)
