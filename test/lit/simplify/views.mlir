// RUN: plait-opt %s --plait-simplify | FileCheck %s

// CHECK-LABEL: @rearrangements
// CHECK-NEXT: plait.broadcast %arg0 dims = [0] : (tensor<3xf32>) -> tensor<3x5xf32>
// CHECK-NEXT: return
func.func @rearrangements(%x: tensor<3xf32>) -> tensor<3x5xf32> {
  %0 = plait.reshape %x : (tensor<3xf32>) -> tensor<1x3xf32>
  %1 = plait.broadcast %0 dims = [0, 1] : (tensor<1x3xf32>) -> tensor<5x3xf32>
  %2 = plait.transpose %1 dims = [1, 0] : (tensor<5x3xf32>) -> tensor<3x5xf32>
  return %2 : tensor<3x5xf32>
}

// CHECK-LABEL: @slices_and_reversals
// CHECK-NEXT: plait.slice %arg0 [12] to [17] step [2]
// CHECK-NEXT: return
func.func @slices_and_reversals(%x: tensor<20xf32>) -> tensor<3xf32> {
  %0 = plait.slice %x [2] to [20] step [2] : (tensor<20xf32>) -> tensor<9xf32>
  %1 = plait.reverse %0 dims = [0] : tensor<9xf32>
  %2 = plait.slice %1 [1] to [4] step [1] : (tensor<9xf32>) -> tensor<3xf32>
  %3 = plait.reverse %2 dims = [0] : tensor<3xf32>
  return %3 : tensor<3xf32>
}

// CHECK-LABEL: @splat
// CHECK-NEXT: plait.constant dense<2.000000e+00> : tensor<1000x1000xf32>
// CHECK-NEXT: return
func.func @splat() -> tensor<1000x1000xf32> {
  %0 = plait.constant dense<2.0> : tensor<f32>
  %1 = plait.broadcast %0 dims = [] : (tensor<f32>) -> tensor<1000x1000xf32>
  return %1 : tensor<1000x1000xf32>
}

// CHECK-LABEL: @sources
// CHECK-NEXT: %[[FILL:.*]] = plait.broadcast %arg2
// CHECK-NEXT: return %arg1, %[[FILL]]
func.func @sources(%x: tensor<2xf32>, %y: tensor<3xf32>, %fill: tensor<f32>) -> (tensor<3xf32>, tensor<2xf32>) {
  %0 = plait.concatenate %x, %y dim = 0 : (tensor<2xf32>, tensor<3xf32>) -> tensor<5xf32>
  %1 = plait.pad %0, %fill low [2] high [0] interior [1] : (tensor<5xf32>, tensor<f32>) -> tensor<11xf32>
  %2 = plait.slice %1 [6] to [11] step [2] : (tensor<11xf32>) -> tensor<3xf32>
  %3 = plait.slice %1 [0] to [2] step [1] : (tensor<11xf32>) -> tensor<2xf32>
  return %2, %3 : tensor<3xf32>, tensor<2xf32>
}

// CHECK-LABEL: @constant_start
// CHECK-NEXT: plait.slice %arg0 [5, 0] to [8, 4] step [1, 1]
func.func @constant_start(%x: tensor<8x4xf32>, %i: tensor<i32>) -> tensor<3x4xf32> {
  %far = plait.constant dense<100> : tensor<i32>
  %0 = plait.dynamic_slice %x[%far, %i] sizes = [3, 4] : (tensor<8x4xf32>, tensor<i32>, tensor<i32>) -> tensor<3x4xf32>
  return %0 : tensor<3x4xf32>
}

// CHECK-LABEL: @rejoined
// CHECK:      %[[SWAPPED:.*]] = plait.concatenate
// CHECK-NEXT: return %arg0, %[[SWAPPED]]
func.func @rejoined(%x: tensor<5xf32>) -> (tensor<5xf32>, tensor<5xf32>) {
  %0 = plait.slice %x [0] to [2] step [1] : (tensor<5xf32>) -> tensor<2xf32>
  %1 = plait.slice %x [2] to [5] step [1] : (tensor<5xf32>) -> tensor<3xf32>
  %2 = plait.concatenate %0, %1 dim = 0 : (tensor<2xf32>, tensor<3xf32>) -> tensor<5xf32>
  %3 = plait.concatenate %1, %0 dim = 0 : (tensor<3xf32>, tensor<2xf32>) -> tensor<5xf32>
  return %2, %3 : tensor<5xf32>, tensor<5xf32>
}
