// RUN: plait-opt %s --split-input-file --plait-fuse --plait-plan-buffers | FileCheck %s
// RUN: not plait-opt %s --split-input-file --plait-plan-buffers 2>&1 | FileCheck %s --check-prefix=UNFUSED

// UNFUSED: error: cannot plan buffers for plait.dot; fuse the module first

// Three temporaries take the room of two, and the last product is computed in the result.
// CHECK:      plan.program {{.*}}arena_bytes = 32768
// CHECK-NEXT:   plan.launch {{.*}} -> [#plan.buffer<arena 0 :
// CHECK-NEXT:   plan.launch {{.*}} -> [#plan.buffer<arena 16384 :
// CHECK-NEXT:   plan.launch {{.*}} -> [#plan.buffer<arena 0 :
// CHECK-NEXT:   plan.launch {{.*}} -> [#plan.buffer<result 0 :
!m = tensor<64x64xf32>
func.func @powers(%x: !m) -> !m {
  %0 = plait.dot %x, %x batch [] x [] contract [1] x [0] : (!m, !m) -> !m
  %1 = plait.dot %0, %x batch [] x [] contract [1] x [0] : (!m, !m) -> !m
  %2 = plait.dot %1, %x batch [] x [] contract [1] x [0] : (!m, !m) -> !m
  %3 = plait.dot %2, %x batch [] x [] contract [1] x [0] : (!m, !m) -> !m
  return %3 : !m
}

// -----

// A donated argument is overwritten element by element, but not where it is also read transposed.
// CHECK:      plan.program {{.*}} donations = array<i64: 0, 1>
// CHECK-NEXT:   plan.launch @{{.*}} [#plan.buffer<result 0 : {{.*}}] -> [#plan.buffer<result 0 :
// CHECK-NEXT:   plan.launch @{{.*}} [#plan.buffer<result 1 : {{.*}}] -> [#plan.buffer<arena 0 :
// CHECK-NEXT:   plan.copy #plan.buffer<arena 0 : {{.*}} -> #plan.buffer<result 1 :
// CHECK:      plan.kernel @unary{{.*}} attributes {overwritten = array<i64: 0>}
!m = tensor<64x64xf32>
func.func @donated(%x: !m {plait.donated}, %y: !m {plait.donated}) -> (!m, !m) {
  %0 = plait.unary neg %x : !m
  %t = plait.transpose %y dims = [1, 0] : (!m) -> !m
  %1 = plait.binary add %y, %t : !m
  return %0, %1 : !m, !m
}

// -----

// Of carried values that change places, one is saved, and then the buffers trade places.
// CHECK:      plan.loop
// CHECK:      } while
// CHECK-NEXT:   plan.copy #plan.buffer<result 1 : {{.*}} -> #plan.buffer<arena [[SAVED:[0-9]+]] : {{.*}}>{{$}}
// CHECK-NEXT:   plan.copy #plan.buffer<result 0 : {{.*}} -> #plan.buffer<result 1 : {{.*}} {may_swap}
// CHECK-NEXT:   plan.copy #plan.buffer<arena [[SAVED]] : {{.*}} -> #plan.buffer<result 0 : {{.*}} {may_swap}
!v = tensor<512xf32>
func.func @swapped(%x: !v, %y: !v, %more: tensor<i1>) -> (!v, !v) {
  %end:2 = plait.while(%x, %y) : (!v, !v) -> (!v, !v) {
  ^bb0(%a: !v, %b: !v):
    plait.yield %more : tensor<i1>
  } do {
  ^bb0(%a: !v, %b: !v):
    plait.yield %b, %a : !v, !v
  }
  return %end#0, %end#1 : !v, !v
}

// -----

// One branch updates the tensor where it is, and the other does nothing.
// CHECK:      plan.program (tensor<1000xf32>, tensor<1xf32>, tensor<i32>)
// CHECK-NOT:    plan.copy
// CHECK:      plan.kernel
!x = tensor<1000xf32>
func.func @update_in_a_branch(%x: !x {plait.donated}, %v: tensor<1xf32>, %i: tensor<i32>) -> !x {
  %y = plait.case %i : (tensor<i32>) -> !x {
    plait.yield %x : !x
  }, {
    %new = plait.dynamic_update %x[%i], %v : (!x, tensor<1xf32>, tensor<i32>) -> !x
    plait.yield %new : !x
  }
  return %y : !x
}
