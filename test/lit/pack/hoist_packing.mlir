// RUN: plait-opt %s --plait-hoist-packing=cpu=avx2 | FileCheck %s
// RUN: plait-opt %s --plait-kernel-pipeline=cpu=avx2 | FileCheck %s --check-prefix=CODE

// CHECK:     plait.pack {{.*}}{plan.stage}{{.*}} -> tensor<3x40x16xf32>
// CHECK:     plait.while
// CHECK-NOT: plan.stage
// CHECK:     plait.unpack

// The product reads the panels where they lie, and so needs no scratch memory.
// CODE: llvm.func @dot_{{.*}}plan.scratch_bytes = 0
!i = tensor<i32>
!x = tensor<24x40xf32>
!w = tensor<40x40xf32>
func.func @main(%x: !x, %w: !w, %n: !i) -> !x {
  %end:2 = plait.while(%n, %x) : (!i, !x) -> (!i, !x) {
  ^bb0(%i: !i, %h: !x):
    %zero = plait.constant dense<0> : !i
    %more = plait.compare gt %i, %zero : !i
    plait.yield %more : tensor<i1>
  } do {
  ^bb0(%i: !i, %h: !x):
    %one = plait.constant dense<1> : !i
    %j = plait.binary sub %i, %one : !i
    %next = plait.dot %h, %w batch [] x [] contract [1] x [1] : (!x, !w) -> !x
    plait.yield %j, %next : !i, !x
  }
  return %end#1 : !x
}
