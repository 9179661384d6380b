// RUN: plait-opt %s --plait-fuse --plait-order-calls | FileCheck %s

// Each large temporary is consumed before the next is made.
// CHECK-LABEL: func.func @main
// CHECK-NEXT:    %[[FIRST:.*]] = plan.call @sort
// CHECK-NEXT:    plan.call @slice{{.*}}(%[[FIRST]])
// CHECK-NEXT:    %[[SECOND:.*]] = plan.call @sort
// CHECK-NEXT:    plan.call @slice{{.*}}(%[[SECOND]])
func.func @main(%x: tensor<4096xi32>, %y: tensor<4096xi32>) -> (tensor<4xi32>, tensor<4xi32>) {
  %0 = plait.sort %x dim = 0 : (tensor<4096xi32>) -> tensor<4096xi32> {
  ^bb0(%a: tensor<i32>, %b: tensor<i32>):
    %c = plait.compare lt %a, %b : tensor<i32>
    plait.yield %c : tensor<i1>
  }
  %1 = plait.sort %y dim = 0 : (tensor<4096xi32>) -> tensor<4096xi32> {
  ^bb0(%a: tensor<i32>, %b: tensor<i32>):
    %c = plait.compare lt %a, %b : tensor<i32>
    plait.yield %c : tensor<i1>
  }
  %2 = plait.slice %0 [0] to [4] step [1] : (tensor<4096xi32>) -> tensor<4xi32>
  %3 = plait.slice %1 [0] to [4] step [1] : (tensor<4096xi32>) -> tensor<4xi32>
  return %2, %3 : tensor<4xi32>, tensor<4xi32>
}

// The update waits for the last reader of the weight, so that it can be written over that.
// CHECK-LABEL: func.func @donated
// CHECK-NEXT:    plan.call @dot
// CHECK-NEXT:    plan.call @binary
func.func @donated(%w: tensor<64x64xf32> {plait.donated}, %g: tensor<64x64xf32>, %x: tensor<8x64xf32>)
    -> (tensor<64x64xf32>, tensor<8x64xf32>) {
  %0 = plait.binary sub %w, %g : tensor<64x64xf32>
  %1 = plait.dot %x, %w batch [] x [] contract [1] x [0] : (tensor<8x64xf32>, tensor<64x64xf32>) -> tensor<8x64xf32>
  return %0, %1 : tensor<64x64xf32>, tensor<8x64xf32>
}
