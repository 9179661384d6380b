// RUN: plait-opt %s --plait-narrow-factors | FileCheck %s

!x = tensor<8x64xf32>

// CHECK-LABEL: func.func @through_a_view
// CHECK:         %[[W:.*]] = plait.transpose %arg1 {{.*}} -> tensor<64x64xi8>
// CHECK-NEXT:    plait.dot %arg0, %[[W]] {{.*}} -> tensor<8x64xf32>
func.func @through_a_view(%x: !x, %w: tensor<64x64xi8>) -> !x {
  %wide = plait.convert %w : tensor<64x64xi8> -> tensor<64x64xf32>
  %turned = plait.transpose %wide dims = [1, 0] : (tensor<64x64xf32>) -> tensor<64x64xf32>
  %y = plait.dot %x, %turned batch [] x [] contract [1] x [0] : (!x, tensor<64x64xf32>) -> !x
  return %y : !x
}

// CHECK-LABEL: func.func @wider
// CHECK-NEXT:    %[[W:.*]] = plait.convert %arg1
// CHECK-NEXT:    plait.dot %arg0, %[[W]]
func.func @wider(%x: !x, %w: tensor<64x64xf64>) -> !x {
  %narrow = plait.convert %w : tensor<64x64xf64> -> tensor<64x64xf32>
  %y = plait.dot %x, %narrow batch [] x [] contract [1] x [0] : (!x, tensor<64x64xf32>) -> !x
  return %y : !x
}
