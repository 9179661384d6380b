// RUN: split-file %s %t
// RUN: plait-opt %t/sum.mlir --plait-pad-dynamic-shapes=dimensions=n:8 -o %t/padded.mlir
// RUN: FileCheck %s < %t/padded.mlir
// RUN: plait-opt %t/padded.mlir | FileCheck %s

// CHECK: plait.version = 2
// CHECK: func.func @main(%{{.*}}: tensor<8x4xf32> {plait.sizes = {{.*}}, %{{.*}}: tensor<i64> {plait.dimension = {bound = 8
// CHECK: plait.iota
// CHECK: plait.compare lt
// CHECK: plait.select
// CHECK: plait.reduce

// RUN: plait-opt %t/sum.mlir --plait-pad-dynamic-shapes=dimensions=5 | FileCheck %s --check-prefix=FIXED
// FIXED-NOT: plait.version = 2
// FIXED: func.func @main(%{{.*}}: tensor<5x4xf32>) ->
// FIXED-NOT: plait.select

// Kernels leave out the rows that are only padding.
// RUN: plait-opt %t/product.mlir --plait-pad-dynamic-shapes=dimensions=n:512 --plait-graph-pipeline --plait-fuse \
// RUN:   | FileCheck %s --check-prefix=DEMAND
// DEMAND: plan.kernel
// DEMAND: plan.demand

// RUN: not plait-opt %t/sum.mlir --plait-pad-dynamic-shapes=dimensions=n:8,m:8 2>&1 | FileCheck %s --check-prefix=COUNT
// RUN: not plait-opt %t/sum.mlir --plait-pad-dynamic-shapes=dimensions=n:4:9 2>&1 | FileCheck %s --check-prefix=RANGE
// RUN: not plait-opt %t/sum.mlir --plait-pad-dynamic-shapes=dimensions=n 2>&1 | FileCheck %s --check-prefix=BOUND
// RUN: not plait-compile %t/sum.mlir -o %t/sum.so 2>&1 | FileCheck %s --check-prefix=OPEN
// RUN: not plait-opt %t/cholesky.mlir --plait-pad-dynamic-shapes=dimensions=n:8,n 2>&1 | FileCheck %s --check-prefix=REFUSED
// COUNT: there are 1 more sizes than the arguments of @main leave open
// RANGE: the dimension n needs at least two sizes
// BOUND: cannot understand the dimension "n"
// OPEN: sum.mlir:1:17: error: argument 0 is 'tensor<?x4xf32>', but nothing says what size or bound each ? has
// REFUSED: cholesky.mlir:2:8: error: routine cannot take a dynamic dimension: only the batch

//--- sum.mlir
func.func @main(%x: tensor<?x4xf32>) -> tensor<4xf32> {
  %zero = stablehlo.constant dense<0.0> : tensor<f32>
  %y = stablehlo.reduce(%x init: %zero) applies stablehlo.add across dimensions = [0]
      : (tensor<?x4xf32>, tensor<f32>) -> tensor<4xf32>
  return %y : tensor<4xf32>
}

//--- product.mlir
func.func @main(%x: tensor<?x64xf32>, %w: tensor<64x64xf32>) -> tensor<?x64xf32> {
  %y = stablehlo.dot_general %x, %w, contracting_dims = [1] x [0]
      : (tensor<?x64xf32>, tensor<64x64xf32>) -> tensor<?x64xf32>
  return %y : tensor<?x64xf32>
}

//--- cholesky.mlir
func.func @main(%x: tensor<?x?xf32>) -> tensor<?x?xf32> {
  %y = stablehlo.cholesky %x, lower = true : tensor<?x?xf32>
  return %y : tensor<?x?xf32>
}
