// What microkernels fetch between their multiplications. A name ends in the number of regions.
// RUN: plait-opt %s --split-input-file --plait-fuse --plait-plan-buffers --plait-tile-products=cpu=avx512 \
// RUN:   --plait-emit-kernels=cpu=avx512 | FileCheck %s

// A short depth: the result, and the residual beside it.
// CHECK: llvm.func @microkernel_f32_6x64_64_1_1_2(
func.func @residual(%a: tensor<6000x64xf32>, %b: tensor<64x256xf32>, %r: tensor<6000x256xf32>) -> tensor<6000x256xf32> {
  %c = plait.dot %a, %b batch [] x [] contract [1] x [0] : (tensor<6000x64xf32>, tensor<64x256xf32>) -> tensor<6000x256xf32>
  %s = plait.binary add %c, %r : tensor<6000x256xf32>
  return %s : tensor<6000x256xf32>
}

// -----

// Few columns: lhs.
// CHECK: llvm.func @microkernel_f32_6x64_64_1_1_1(
func.func @narrow(%a: tensor<6000x256xf32>, %b: tensor<256x64xf32>) -> tensor<6000x64xf32> {
  %c = plait.dot %a, %b batch [] x [] contract [1] x [0] : (tensor<6000x256xf32>, tensor<256x64xf32>) -> tensor<6000x64xf32>
  return %c : tensor<6000x64xf32>
}

// -----

// Much work on each element: nothing.
// CHECK: llvm.func @microkernel_f32_6x64_64_1_1_0(
func.func @square(%a: tensor<1536x1536xf32>) -> tensor<1536x1536xf32> {
  %c = plait.dot %a, %a batch [] x [] contract [1] x [0] : (tensor<1536x1536xf32>, tensor<1536x1536xf32>) -> tensor<1536x1536xf32>
  return %c : tensor<1536x1536xf32>
}
