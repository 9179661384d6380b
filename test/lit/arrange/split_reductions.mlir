// RUN: plait-opt %s --plait-split-reductions | FileCheck %s

// A prime length is cut into whole parts and a rest, and the initial value counts once.
// CHECK-LABEL: func.func @prime
// CHECK:         plait.reduce {{.*}} (tensor<6x16384xf32>, tensor<f32>) -> tensor<6xf32>
// CHECK:         plait.reduce {{.*}} (tensor<6xf32>, tensor<f32>) -> tensor<f32>
// CHECK:         plait.slice %arg0 [98304] to [100003]
// CHECK:         plait.binary add %arg1,
// CHECK-NEXT:    return
func.func @prime(%x: tensor<100003xf32>, %init: tensor<f32>) -> tensor<f32> {
  %sum = plait.reduce %x init %init dims = [0] : (tensor<100003xf32>, tensor<f32>) -> tensor<f32> {
  ^bb0(%a: tensor<f32>, %b: tensor<f32>):
    %c = plait.binary add %a, %b : tensor<f32>
    plait.yield %c : tensor<f32>
  }
  return %sum : tensor<f32>
}

// CHECK-LABEL: func.func @many_rows
// CHECK-NEXT:    plait.reduce %arg0 init %arg1
func.func @many_rows(%x: tensor<64x100000xf32>, %init: tensor<f32>) -> tensor<64xf32> {
  %sum = plait.reduce %x init %init dims = [1] : (tensor<64x100000xf32>, tensor<f32>) -> tensor<64xf32> {
  ^bb0(%a: tensor<f32>, %b: tensor<f32>):
    %c = plait.binary add %a, %b : tensor<f32>
    plait.yield %c : tensor<f32>
  }
  return %sum : tensor<64xf32>
}

// Each run starts from the total of those before it.
// CHECK-LABEL: func.func @running_sum
// CHECK:         plait.reduce {{.*}} (tensor<61x16384xf64>, tensor<f64>) -> tensor<61xf64>
// CHECK:         %[[STARTS:.*]] = plait.scan {{.*}} -> tensor<62xf64>
// CHECK:         plan.scan_runs %arg0 init %[[STARTS]] dim = 0 run = 16384
func.func @running_sum(%x: tensor<1000003xf32>, %init: tensor<f32>) -> tensor<1000003xf32> {
  %sums = plait.scan %x init %init dim = 0 : (tensor<1000003xf32>, tensor<f32>) -> tensor<1000003xf32> {
  ^bb0(%a: tensor<f32>, %b: tensor<f32>):
    %c = plait.binary add %a, %b : tensor<f32>
    plait.yield %c : tensor<f32>
  }
  return %sums : tensor<1000003xf32>
}

// CHECK-LABEL: func.func @histogram
// CHECK:         plait.scatter {{.*}} batch = [0, -1] {{.*}} -> tensor<4x50xi32>
// CHECK:         plait.reduce {{.*}} -> tensor<50xi32>
// CHECK:         plait.scatter {{.*}} (tensor<50xi32>, tensor<3xi32>, tensor<3x1xi32>)
func.func @histogram(%counts: tensor<50xi32>, %bins: tensor<100003xi32>, %ones: tensor<100003x1xi32>) -> tensor<50xi32> {
  %new = plait.scatter %counts[%bins], %ones dims = [0] batch = [-1]
      : (tensor<50xi32>, tensor<100003xi32>, tensor<100003x1xi32>) -> tensor<50xi32> {
  ^bb0(%a: tensor<i32>, %b: tensor<i32>):
    %c = plait.binary add %a, %b : tensor<i32>
    plait.yield %c : tensor<i32>
  }
  return %new : tensor<50xi32>
}
