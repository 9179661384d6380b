// What a product prefetches between its multiplications.
// DEFINE: %{cpu} = cpu=avx512
// RUN: plait-opt %s --split-input-file --plait-fuse --plait-plan-buffers --plait-tile-products=%{cpu} --plait-tile-kernels=%{cpu} | FileCheck %s

// A short depth: the result, and the residual beside it.
// CHECK-LABEL: tile.kernel
// CHECK:         tile.stream %arg3, %arg2[
func.func @residual(%a: tensor<6000x64xf32>, %b: tensor<64x256xf32>, %r: tensor<6000x256xf32>) -> tensor<6000x256xf32> {
  %c = plait.dot %a, %b batch [] x [] contract [1] x [0] : (tensor<6000x64xf32>, tensor<64x256xf32>) -> tensor<6000x256xf32>
  %s = plait.binary add %c, %r : tensor<6000x256xf32>
  return %s : tensor<6000x256xf32>
}

// -----

// Few columns: lhs.
// CHECK-LABEL: tile.kernel
// CHECK:         tile.stream {{.*}} : memref<1536000xf32>{{$}}
func.func @narrow(%a: tensor<6000x256xf32>, %b: tensor<256x64xf32>) -> tensor<6000x64xf32> {
  %c = plait.dot %a, %b batch [] x [] contract [1] x [0] : (tensor<6000x256xf32>, tensor<256x64xf32>) -> tensor<6000x64xf32>
  return %c : tensor<6000x64xf32>
}

// -----

// Few rows: rhs.
// CHECK-LABEL: tile.kernel
// CHECK:         tile.stream {{.*}} : memref<4194304xf32>{{$}}
func.func @short(%a: tensor<96x2048xf32>, %b: tensor<2048x2048xf32>) -> tensor<96x2048xf32> {
  %c = plait.dot %a, %b batch [] x [] contract [1] x [0] : (tensor<96x2048xf32>, tensor<2048x2048xf32>) -> tensor<96x2048xf32>
  return %c : tensor<96x2048xf32>
}

// -----

// Much work on each element: nothing.
// CHECK-LABEL: tile.kernel
// CHECK-NOT:     tile.stream
func.func @square(%a: tensor<1536x1536xf32>, %b: tensor<1536x1536xf32>) -> tensor<1536x1536xf32> {
  %c = plait.dot %a, %b batch [] x [] contract [1] x [0] : (tensor<1536x1536xf32>, tensor<1536x1536xf32>) -> tensor<1536x1536xf32>
  return %c : tensor<1536x1536xf32>
}
