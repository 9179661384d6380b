// Constant weights are packed at compile time, so that the kernel packs nothing.
// RUN: %python -c "print(open('%s').read().replace('WEIGHTS', str([[float(8 * i + j) for j in range(20)] for i in range(8)])))" > %t.mlir
// RUN: plait-opt %t.mlir --plait-hoist-packing=cpu=avx2 | FileCheck %s
// RUN: plait-opt %t.mlir --plait-kernel-pipeline=cpu=avx2 | FileCheck %s --check-prefix=CODE
// RUN: plait-run %t.mlir --random-inputs --verify
// RUN: plait-opt %t.mlir --plait-hoist-packing=cpu=avx2 | sed 's/along 0/along 1/' | not plait-opt 2>&1 | FileCheck %s --check-prefix=WRONG

// CHECK-NOT: plait.constant {{.*}} : tensor<8x20xf32>
// CHECK:     plan.packed_constant along 0 {{.*}} -> tensor<2x8x16xf32>
// CODE:      llvm.func @dot_{{.*}}plan.scratch_bytes = 0
// CODE:      llvm.call @microkernel
// WRONG:     the result must be panels x depth x width of
func.func @main(%x: tensor<24x8xf32>) -> tensor<24x20xf32> {
  %w = plait.constant dense<WEIGHTS> : tensor<8x20xf32>
  %y = plait.dot %x, %w batch [] x [] contract [1] x [0] : (tensor<24x8xf32>, tensor<8x20xf32>) -> tensor<24x20xf32>
  return %y : tensor<24x20xf32>
}
