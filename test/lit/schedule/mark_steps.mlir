// RUN: plait-opt %s --plait-fuse --plait-plan-buffers --plait-mark-steps | FileCheck %s

// Marks are numbered after the program's own library calls, and stand only inside the loop.
// CHECK:      plan.program
// CHECK-NOT:    plan.invoke
// CHECK:        } while
// CHECK-NEXT:     plan.invoke 1 [] -> []
// CHECK-NEXT:     plan.invoke 0
// CHECK-NEXT:     plan.invoke 2 [] -> []
// CHECK-NEXT:     plan.launch @dot_0
// CHECK:        plan.routine "mark:cholesky"
// CHECK-NEXT:   plan.routine "mark:dot_0" [5.242880e+05, 3.276800e+04]
!m = tensor<64x64xf32>
func.func @main(%x: !m, %more: tensor<i1>) -> !m {
  %end = plait.while(%x) : (!m) -> !m {
  ^bb0(%y: !m):
    plait.yield %more : tensor<i1>
  } do {
  ^bb0(%y: !m):
    %l = plait.routine "cholesky"(%y) [] batch_rank = 0 : (!m) -> !m
    %next = plait.dot %l, %l batch [] x [] contract [0] x [0] : (!m, !m) -> !m
    plait.yield %next : !m
  }
  return %end : !m
}
