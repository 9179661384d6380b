// RUN: plait-opt %s --plait-expand-small-matrices=cpu=avx2 | FileCheck %s

!batch = tensor<1001x6x6xf32>
!rows = tensor<1001x6xi32>

// CHECK-LABEL: func.func @factors
// CHECK:         plan.cholesky {{.*}} : tensor<126x6x6x8xf32>
// CHECK:         plan.lu {{.*}} -> tensor<126x8x6x8xf32>
// CHECK-NOT:     plait.routine
func.func @factors(%a: !batch) -> (!batch, !rows, !rows) {
  %l = plait.routine "cholesky"(%a) [] batch_rank = 1 : (!batch) -> !batch
  %lu:3 = plait.routine "lu"(%l) [] batch_rank = 1 : (!batch) -> (!batch, !rows, !rows)
  return %lu#0, %lu#1, %lu#2 : !batch, !rows, !rows
}

// Vectors run across the right-hand sides. Transposed, the lower triangle is an upper one.
// CHECK-LABEL: func.func @many_sides
// CHECK:         plan.triangular_solve %{{[0-9]+}}, %{{[0-9]+}} : tensor<1x6x6x50xf64>, tensor<1x6x1x50xf64>
func.func @many_sides(%a: tensor<6x6xf64>, %b: tensor<6x50xf64>) -> tensor<6x50xf64> {
  %x = plait.routine "triangular_solve"(%a, %b) [1.0, 0.0, 1.0] batch_rank = 0 : (tensor<6x6xf64>, tensor<6x50xf64>) -> tensor<6x50xf64>
  return %x : tensor<6x50xf64>
}

// CHECK-LABEL: func.func @large
// CHECK-NEXT:    plait.routine "cholesky"
func.func @large(%a: tensor<100x100xf32>) -> tensor<100x100xf32> {
  %l = plait.routine "cholesky"(%a) [] batch_rank = 0 : (tensor<100x100xf32>) -> tensor<100x100xf32>
  return %l : tensor<100x100xf32>
}
