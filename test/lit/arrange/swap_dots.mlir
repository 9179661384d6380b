// RUN: plait-opt %s --plait-swap-dots | FileCheck %s

// CHECK-LABEL: func.func @scaled
// CHECK:         %[[DOT:.*]] = plait.dot %arg1, %arg0 batch [] x [] contract [0] x [1] {{.*}} -> tensor<5x3xf32>
// CHECK:         plait.binary mul %[[DOT]], {{.*}} : tensor<5x3xf32>
// CHECK-NOT:     plait.transpose
func.func @scaled(%a: tensor<3x4xf32>, %b: tensor<4x5xf32>) -> tensor<5x3xf32> {
  %rate = plait.constant dense<0.1> : tensor<3x5xf32>
  %d = plait.dot %a, %b batch [] x [] contract [1] x [0] : (tensor<3x4xf32>, tensor<4x5xf32>) -> tensor<3x5xf32>
  %s = plait.binary mul %d, %rate : tensor<3x5xf32>
  %t = plait.transpose %s dims = [1, 0] : (tensor<3x5xf32>) -> tensor<5x3xf32>
  return %t : tensor<5x3xf32>
}

// CHECK-LABEL: func.func @also_raw
// CHECK-NEXT:    plait.dot %arg0, %arg1
// CHECK-NEXT:    plait.transpose
func.func @also_raw(%a: tensor<3x4xf32>, %b: tensor<4x5xf32>) -> (tensor<3x5xf32>, tensor<5x3xf32>) {
  %d = plait.dot %a, %b batch [] x [] contract [1] x [0] : (tensor<3x4xf32>, tensor<4x5xf32>) -> tensor<3x5xf32>
  %t = plait.transpose %d dims = [1, 0] : (tensor<3x5xf32>) -> tensor<5x3xf32>
  return %d, %t : tensor<3x5xf32>, tensor<5x3xf32>
}
