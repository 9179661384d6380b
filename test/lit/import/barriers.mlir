// RUN: plait-opt %s --split-input-file --plait-graph-pipeline | FileCheck %s

// Equal work on the two sides of a barrier is not shared, and a constant is not seen through it.
// CHECK-LABEL: func.func @main
// CHECK: %[[FIRST:.*]] = plait.unary tanh %arg0
// CHECK: %[[HELD:.*]]:3 = plait.barrier(%arg0, %[[FIRST]], %{{.*}})
// CHECK: %[[SECOND:.*]] = plait.unary tanh %[[HELD]]#0
// CHECK: plait.binary mul %[[SECOND]], %[[HELD]]#2
!row = tensor<8xf32>
func.func @main(%x: !row) -> (!row, !row) {
  %one = stablehlo.constant dense<1.0> : !row
  %first = stablehlo.tanh %x : !row
  %held:3 = stablehlo.optimization_barrier %x, %first, %one : !row, !row, !row
  %second = stablehlo.tanh %held#0 : !row
  %scaled = stablehlo.multiply %second, %held#2 : !row
  return %held#1, %scaled : !row, !row
}

// -----

// Each tensor keeps its own sharding, though both use one axis.
// CHECK-LABEL: func.func @main
// CHECK-NEXT: plait.barrier(%arg0, %arg1) : (tensor<4x8xf32>, tensor<8x4xf32>)
// CHECK-NEXT: return
!square = tensor<8x8xf32>
sdy.mesh @mesh = <["x"=2]>
func.func @main(%a: !square {sdy.sharding = #sdy.sharding<@mesh, [{"x"}, {}]>},
                %b: !square {sdy.sharding = #sdy.sharding<@mesh, [{}, {"x"}]>}) -> (!square, !square) {
  %0:2 = stablehlo.optimization_barrier %a, %b : !square, !square
  return %0#0, %0#1 : !square, !square
}

// -----

// A shape is still found behind a barrier.
// CHECK-LABEL: func.func @main
// CHECK: plait.reshape %arg0
func.func @main(%x: tensor<2x3xf32>, %other: tensor<f32>) -> tensor<6xf32> {
  %shape = stablehlo.constant dense<6> : tensor<1xi64>
  %held:2 = stablehlo.optimization_barrier %other, %shape : tensor<f32>, tensor<1xi64>
  %0 = stablehlo.dynamic_reshape %x, %held#1 : (tensor<2x3xf32>, tensor<1xi64>) -> tensor<6xf32>
  return %0 : tensor<6xf32>
}
