// RUN: plait-opt %s --plait-arrange-sorts=threads=1 | FileCheck %s --check-prefixes=CHECK,ONE
// RUN: plait-opt %s --plait-arrange-sorts=threads=4 | FileCheck %s --check-prefixes=CHECK,FOUR

!x = tensor<100001xi32>
!i = tensor<i32>

// CHECK-LABEL: func.func @first
// CHECK-NOT:     plait.sort
// ONE:           plan.top_k %arg0 dim = 0 : (tensor<100001xi32>) -> tensor<5xi32>
// FOUR:          plan.top_k {{.*}} : (tensor<4x25000xi32>) -> tensor<4x5xi32>
// FOUR:          plan.top_k {{.*}} : (tensor<21xi32>) -> tensor<5xi32>
func.func @first(%x: !x) -> tensor<5xi32> {
  %sorted = plait.sort %x dim = 0 : (!x) -> !x {
  ^bb0(%a: !i, %b: !i):
    %less = plait.compare lt %a, %b : !i
    plait.yield %less : tensor<i1>
  }
  %best = plait.slice %sorted [0] to [5] step [1] : (!x) -> tensor<5xi32>
  return %best : tensor<5xi32>
}

// CHECK-LABEL: func.func @last
// CHECK:         plait.reverse %arg0
// CHECK:         plan.top_k
// CHECK:           plait.compare gt
func.func @last(%x: !x) -> tensor<1xi32> {
  %sorted = plait.sort %x dim = 0 : (!x) -> !x {
  ^bb0(%a: !i, %b: !i):
    %less = plait.compare lt %a, %b : !i
    plait.yield %less : tensor<i1>
  }
  %best = plait.slice %sorted [100000] to [100001] step [1] : (!x) -> tensor<1xi32>
  return %best : tensor<1xi32>
}

// CHECK-LABEL: func.func @whole
// ONE-NEXT:      plait.sort
// FOUR-NEXT:     plan.sort_runs %arg0 dim = 0 run = 25001
// FOUR:          plan.merge_runs {{.*}} run = 25001
// FOUR:          plan.merge_runs {{.*}} run = 50002
// FOUR-NOT:      plan.merge_runs
func.func @whole(%x: !x) -> !x {
  %sorted = plait.sort %x dim = 0 : (!x) -> !x {
  ^bb0(%a: !i, %b: !i):
    %less = plait.compare lt %a, %b : !i
    plait.yield %less : tensor<i1>
  }
  return %sorted : !x
}

// With NaN, this order is not total, and the method would show in the result.
// CHECK-LABEL: func.func @partial_order
// CHECK-NEXT:    plait.sort
func.func @partial_order(%x: tensor<100001xf32>) -> tensor<100001xf32> {
  %sorted = plait.sort %x dim = 0 : (tensor<100001xf32>) -> tensor<100001xf32> {
  ^bb0(%a: tensor<f32>, %b: tensor<f32>):
    %less = plait.compare lt %a, %b : tensor<f32>
    plait.yield %less : tensor<i1>
  }
  return %sorted : tensor<100001xf32>
}
