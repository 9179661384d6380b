// RUN: plait-opt %s --plait-unroll-loops | FileCheck %s
// RUN: sed 's/dense<5>/dense<500>/' %s | plait-opt --plait-unroll-loops | FileCheck %s --check-prefix=LONG
// RUN: sed 's/dense<5>/dense<40>/' %s | plait-opt --plait-unroll-loops | FileCheck %s --check-prefix=LONG
// RUN: sed 's/dense<5>/dense<40>/; s/tanh/abs/' %s | plait-opt --plait-unroll-loops | FileCheck %s --check-prefix=LIGHT

// Twenty trips are unrolled if they are bound by memory, and not if they are bound by arithmetic.
// LIGHT-NOT:     plait.while
// CHECK-NOT:     plait.while
// CHECK-COUNT-3: plait.unary tanh
// CHECK-NOT:     plait.unary tanh
// LONG:          plait.while
func.func @main(%x: tensor<64xf32>) -> tensor<64xf32> {
  %first = plait.constant dense<0> : tensor<i32>
  %step = plait.constant dense<2> : tensor<i32>
  %limit = plait.constant dense<5> : tensor<i32>
  %end:2 = plait.while(%first, %x) : (tensor<i32>, tensor<64xf32>) -> (tensor<i32>, tensor<64xf32>) {
  ^bb0(%i: tensor<i32>, %y: tensor<64xf32>):
    %more = plait.compare lt %i, %limit : tensor<i32>
    plait.yield %more : tensor<i1>
  } do {
  ^bb0(%i: tensor<i32>, %y: tensor<64xf32>):
    %next = plait.binary add %i, %step : tensor<i32>
    %z = plait.unary tanh %y : tensor<64xf32>
    plait.yield %next, %z : tensor<i32>, tensor<64xf32>
  }
  return %end#1 : tensor<64xf32>
}
