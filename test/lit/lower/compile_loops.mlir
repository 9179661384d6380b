// RUN: plait-opt %s --plait-fuse --plait-plan-buffers --plait-tile-kernels --plait-vectorize --plait-lower-to-llvm --plait-compile-loops | FileCheck %s
// RUN: plait-opt %s --plait-kernel-pipeline | FileCheck %s --check-prefix=LOWERED --implicit-check-not=scf.
// RUN: not plait-opt %s --plait-fuse --plait-plan-buffers --plait-compile-loops 2>&1 | FileCheck %s --check-prefix=EARLY
// RUN: plait-run %s | FileCheck %s --check-prefix=RESULT

// The loop is one launch. It polls for cancellation, inlines its kernels, and swaps the two buffers
// of the reversed tensor instead of copying, which leaves one copy after an odd number of steps.
// CHECK:     llvm.func @loop_0
// CHECK:       scf.while
// CHECK:         llvm.load {{.*}} atomic monotonic
// CHECK:       } do {
// CHECK:         llvm.call {{.*}} {always_inline}
// CHECK-NOT:     memcpy
// CHECK:         scf.yield
// CHECK:       scf.while
// CHECK:         memcpy
// CHECK:     plan.program
// CHECK-NOT:   plan.loop
// CHECK:       plan.launch @loop_0

// LOWERED: llvm.func @loop_0
// LOWERED:   llvm.cond_br
// EARLY:   error: this kernel has no code; run plait-lower-to-llvm first
// RESULT:  999, 998, 997
!v = tensor<1000xi32>
func.func @main() -> !v {
  %zero = plait.constant dense<0> : tensor<i32>
  %one = plait.constant dense<1> : tensor<i32>
  %limit = plait.constant dense<101> : tensor<i32>
  %x = plait.iota dim = 0 : !v
  %end:2 = plait.while(%zero, %x) : (tensor<i32>, !v) -> (tensor<i32>, !v) {
  ^bb0(%i: tensor<i32>, %y: !v):
    %more = plait.compare lt %i, %limit : tensor<i32>
    plait.yield %more : tensor<i1>
  } do {
  ^bb0(%i: tensor<i32>, %y: !v):
    %next = plait.binary add %i, %one : tensor<i32>
    %z = plait.reverse %y dims = [0] : !v
    plait.yield %next, %z : tensor<i32>, !v
  }
  return %end#1 : !v
}
