// DEFINE: %{emit} = plait-opt %s --plait-fuse --plait-plan-buffers --plait-tile-kernels=cpu=avx2 --plait-vectorize=cpu=avx2 --plait-lower-to-llvm=cpu=avx2
// RUN: %{emit} --plait-merge-kernels=min-kernels=3 | FileCheck %s
// RUN: %{emit} --plait-merge-kernels=min-kernels=4 | FileCheck %s --check-prefix=FEW

// The two negations share their code. The absolute value has other code, and keeps it.
// CHECK:      llvm.func @[[SHARED:.*_any_size]]({{.*}}, %arg4: i64)
// CHECK:        llvm.fneg
// CHECK-NOT:    llvm.fneg
// CHECK:        llvm.mlir.constant(64 : i64)
// CHECK-NEXT:   llvm.call @[[SHARED]]
// CHECK-NOT:    llvm.fneg
// CHECK:        llvm.mlir.constant(128 : i64)
// CHECK-NEXT:   llvm.call @[[SHARED]]
// CHECK:        llvm.fabs
// FEW-NOT: any_size
// FEW-COUNT-2: llvm.fneg
!a = tensor<1024xf32>
!b = tensor<2048xf32>
func.func @main(%a: !a, %b: !b) -> (!a, !b, !a) {
  %0 = plait.unary neg %a : !a
  %1 = plait.unary neg %b : !b
  %2 = plait.unary abs %a : !a
  return %0, %1, %2 : !a, !b, !a
}
