// RUN: plait-opt %s --plait-separate-reductions | FileCheck %s

!f = tensor<f32>
!i = tensor<i32>

// CHECK-LABEL: func.func @argmax
// CHECK:         plait.reduce %arg0 init {{.*}} -> tensor<f32> {
// CHECK:           plait.binary max
// CHECK:         plait.reduce {{.*}} -> tensor<i32> {
// CHECK:           plait.binary min
func.func @argmax(%x: tensor<5000xf32>) -> !i {
  %places = plait.iota dim = 0 : tensor<5000xi32>
  %least = plait.constant dense<0xFF800000> : !f
  %zero = plait.constant dense<0> : !i
  %best:2 = plait.reduce %x, %places init %least, %zero dims = [0] : (tensor<5000xf32>, tensor<5000xi32>, !f, !i) -> (!f, !i) {
  ^bb0(%a: !f, %i: !i, %b: !f, %j: !i):
    %above = plait.compare gt %a, %b : !f
    %nan = plait.compare ne %a, %a : !f
    %wins = plait.binary or %above, %nan : tensor<i1>
    %equal = plait.compare eq %a, %b : !f
    %earlier = plait.compare lt %i, %j : !i
    %tie = plait.binary and %equal, %earlier : tensor<i1>
    %stays = plait.binary or %wins, %tie : tensor<i1>
    %value = plait.select %wins, %a, %b : !f
    %place = plait.select %stays, %i, %j : !i
    plait.yield %value, %place : !f, !i
  }
  return %best#1 : !i
}

// CHECK-LABEL: func.func @independent
// CHECK:         plait.reduce %arg0 init
// CHECK:         plait.reduce %arg1 init
func.func @independent(%x: tensor<5000xf32>, %y: tensor<5000xf32>, %init: !f) -> (!f, !f) {
  %sums:2 = plait.reduce %x, %y init %init, %init dims = [0] : (tensor<5000xf32>, tensor<5000xf32>, !f, !f) -> (!f, !f) {
  ^bb0(%a: !f, %b: !f, %c: !f, %d: !f):
    %first = plait.binary add %a, %c : !f
    %second = plait.binary add %b, %d : !f
    plait.yield %first, %second : !f, !f
  }
  return %sums#0, %sums#1 : !f, !f
}

// CHECK-LABEL: func.func @square
// CHECK-DAG:     plait.reduce_window {{.*}}sizes = array<i64: 1, 9>
// CHECK-DAG:     plait.reduce_window {{.*}}sizes = array<i64: 9, 1>
func.func @square(%x: tensor<108x108xf32>) -> tensor<100x100xf32> {
  %least = plait.constant dense<0xFF800000> : !f
  %y = plait.reduce_window %x init %least {sizes = array<i64: 9, 9>, strides = array<i64: 1, 1>, low = array<i64: 0, 0>,
      high = array<i64: 0, 0>, input_dilation = array<i64: 1, 1>, window_dilation = array<i64: 1, 1>}
      : (tensor<108x108xf32>, !f) -> tensor<100x100xf32> {
  ^bb0(%a: !f, %b: !f):
    %c = plait.binary max %a, %b : !f
    plait.yield %c : !f
  }
  return %y : tensor<100x100xf32>
}

// CHECK-LABEL: func.func @long
// CHECK-NOT:     plait.reduce_window
// CHECK-DAG:     plait.scan {{.*}} reverse
// CHECK-DAG:     plait.scan {{.*}} dim = {{[0-9]}} :
func.func @long(%x: tensor<10999xf32>) -> tensor<10000xf32> {
  %least = plait.constant dense<0xFF800000> : !f
  %y = plait.reduce_window %x init %least {sizes = array<i64: 1000>, strides = array<i64: 1>, low = array<i64: 0>,
      high = array<i64: 0>, input_dilation = array<i64: 1>, window_dilation = array<i64: 1>}
      : (tensor<10999xf32>, !f) -> tensor<10000xf32> {
  ^bb0(%a: !f, %b: !f):
    %c = plait.binary max %a, %b : !f
    plait.yield %c : !f
  }
  return %y : tensor<10000xf32>
}
