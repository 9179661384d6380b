// RUN: plait-opt %s --split-input-file --verify-diagnostics

// expected-error @+1 {{takes only one-dimensional buffers}}
tile.kernel @k(%x: memref<2x4xf32>) attributes {read_only = array<i64>, tasks = 1} {}

// -----

// expected-error @+1 {{lists a buffer as read_only that it does not take}}
tile.kernel @k() attributes {read_only = array<i64: 0>, tasks = 1} {}

// -----

tile.kernel @k(%x: memref<8xf32>) attributes {read_only = array<i64>, tasks = 1} {
  %n = llvm.mlir.constant(1 : i64) : i64
  tile.parallel %i to %n {
  // expected-error @+1 {{must be in a tile.kernel, and not in another tile.parallel}}
  tile.parallel %j to %n {} }
}

// -----

tile.kernel @k(%x: memref<8xf32>) attributes {read_only = array<i64>, tasks = 1} {
  %n = llvm.mlir.constant(1 : i64) : i64
  // expected-error @+1 {{needs as many lanes as its terms have}}
  %i = tile.index 0 + 1 * %n : i64 -> vector<8xi32>
}

// -----

tile.kernel @k(%x: memref<8xf32>) attributes {read_only = array<i64>, tasks = 1} {
  %n = llvm.mlir.constant(1 : i64) : i64
  // expected-error @+1 {{has an empty range}}
  %i = tile.assume %n in [3, 2] : i64
}

// -----

tile.kernel @k(%x: memref<8xf32>) attributes {read_only = array<i64>, tasks = 1} {
  %n = llvm.mlir.constant(1 : i64) : i64
  // expected-error @+1 {{needs a stride for each dimension}}
  %t = tile.tensor %x[%n] strides [1] : memref<8xf32> -> tensor<2x4xf32>
}

// -----

tile.kernel @k(%x: memref<8xf32>) attributes {read_only = array<i64>, tasks = 1} {
  %n = llvm.mlir.constant(1 : i64) : i64
  // expected-error @+1 {{needs elements as wide as the buffer's}}
  %t = tile.tensor %x[%n] strides [1] : memref<8xf32> -> tensor<4xf64>
}

// -----

tile.kernel @k(%x: memref<8xf32>) attributes {read_only = array<i64>, tasks = 1} {
  %n = llvm.mlir.constant(1 : i64) : i64
  %t = tile.tensor %x[%n] strides [8, 4, 1] : memref<8xf32> -> tensor<1x2x4xf32>
  // expected-error @+1 {{needs all the results of one op}}
  tile.compute %t from %n count 1 into %t : tensor<1x2x4xf32> -> tensor<1x2x4xf32>
}

// -----

tile.kernel @k(%x: memref<8xf32>) attributes {read_only = array<i64>, tasks = 1} {
  %n = llvm.mlir.constant(1 : i64) : i64
  %t = tile.tensor %x[%n] strides [8, 4, 1] : memref<8xf32> -> tensor<1x2x4xf32>
  %y = plait.unary neg %t : tensor<1x2x4xf32>
  // expected-error @+1 {{needs a count from 1 to the number of elements}}
  tile.compute %y from %n count 9 into %t : tensor<1x2x4xf32> -> tensor<1x2x4xf32>
}

// -----

tile.kernel @k(%x: memref<8xf32>) attributes {read_only = array<i64>, tasks = 1} {
  %n = llvm.mlir.constant(1 : i64) : i64
  %t = tile.tensor %x[%n] strides [8, 4, 1] : memref<8xf32> -> tensor<1x2x4xf32>
  %y = plait.binary add %t, %t : tensor<1x2x4xf32>
  // expected-error @+1 {{can write only to a view of a tile.tensor}}
  tile.map %t[%n, %n : %n, %n : %n] into %y {step = 1} : tensor<1x2x4xf32>
}

// -----

tile.kernel @k(%x: memref<8xf32>) attributes {read_only = array<i64>, tasks = 1} {
  %n = llvm.mlir.constant(1 : i64) : i64
  %t = tile.tensor %x[%n] strides [8, 4, 1] : memref<8xf32> -> tensor<1x2x4xf32>
  %no = llvm.mlir.constant(false) : i1
  // expected-error @+1 {{needs operands of B x M x K and B x N x K}}
  tile.gemm %t, %t[%n, %n : %n, %n : %n, %n : %n] into %t accumulate %no {steps = array<i64: 1, 1, 1>, extents = array<i64: 1, 1, 1>, tiling = #tile.tiling<strategy = direct, rows = 1, columns = 1, depth = 1, row_blocks = 1, column_blocks = 1, pack_lhs = none, pack_rhs = none>} : tensor<1x2x4xf32>, tensor<1x2x4xf32> -> tensor<1x2x4xf32>
}

// -----

tile.kernel @k(%x: memref<8xf32>) attributes {read_only = array<i64>, tasks = 1} {
  %n = llvm.mlir.constant(1 : i64) : i64
  %t = tile.tensor %x[%n] strides [8, 4, 1] : memref<8xf32> -> tensor<1x2x4xf32>
  %s = tile.tensor %x[%n] strides [4, 2, 1] : memref<8xf32> -> tensor<1x2x2xf32>
  %no = llvm.mlir.constant(false) : i1
  // expected-error @+1 {{needs three positive steps}}
  tile.gemm %t, %t[%n, %n : %n, %n : %n, %n : %n] into %s accumulate %no {steps = array<i64: 1, 0, 1>, extents = array<i64: 1, 1, 1>, tiling = #tile.tiling<strategy = direct, rows = 1, columns = 1, depth = 1, row_blocks = 1, column_blocks = 1, pack_lhs = none, pack_rhs = none>} : tensor<1x2x4xf32>, tensor<1x2x4xf32> -> tensor<1x2x2xf32>
}

// -----

tile.kernel @k(%x: memref<8xf32>) attributes {read_only = array<i64>, tasks = 1} {
  %n = llvm.mlir.constant(1 : i64) : i64
  %t = tile.tensor %x[%n] strides [8, 4, 1] : memref<8xf32> -> tensor<1x2x4xf32>
  %s = tile.tensor %x[%n] strides [4, 2, 1] : memref<8xf32> -> tensor<1x2x2xf32>
  %no = llvm.mlir.constant(false) : i1
  // expected-error @+1 {{names a microkernel if, and only if, it is packed}}
  tile.gemm %t, %t[%n, %n : %n, %n : %n, %n : %n] into %s accumulate %no {steps = array<i64: 1, 1, 1>, extents = array<i64: 1, 1, 1>, tiling = #tile.tiling<strategy = packed, rows = 1, columns = 1, depth = 1, row_blocks = 1, column_blocks = 1, pack_lhs = none, pack_rhs = none>} : tensor<1x2x4xf32>, tensor<1x2x4xf32> -> tensor<1x2x2xf32>
}

// -----

tile.kernel @k(%x: memref<8xf32>) attributes {read_only = array<i64>, tasks = 1} {
  %n = llvm.mlir.constant(1 : i64) : i64
  %t = tile.tensor %x[%n] strides [8, 4, 1] : memref<8xf32> -> tensor<1x2x4xf32>
  %s = tile.tensor %x[%n] strides [4, 2, 1] : memref<8xf32> -> tensor<1x2x2xf32>
  %no = llvm.mlir.constant(false) : i1
  // expected-error @+1 {{the sizes of a tiling must be positive}}
  tile.gemm %t, %t[%n, %n : %n, %n : %n, %n : %n] into %s accumulate %no {steps = array<i64: 1, 1, 1>, extents = array<i64: 1, 1, 1>, tiling = #tile.tiling<strategy = direct, rows = 0, columns = 1, depth = 1, row_blocks = 1, column_blocks = 1, pack_lhs = none, pack_rhs = none>} : tensor<1x2x4xf32>, tensor<1x2x4xf32> -> tensor<1x2x2xf32>
}

// -----

tile.kernel @k(%x: memref<8xf32>) attributes {read_only = array<i64>, tasks = 1} {
  %n = llvm.mlir.constant(1 : i64) : i64
  %t = tile.tensor %x[%n] strides [8, 4, 1] : memref<8xf32> -> tensor<1x2x4xf32>
  %s = tile.tensor %x[%n] strides [4, 2, 1] : memref<8xf32> -> tensor<1x2x2xf32>
  %no = llvm.mlir.constant(false) : i1
  // expected-error @+1 {{only the packed strategy packs}}
  tile.gemm %t, %t[%n, %n : %n, %n : %n, %n : %n] into %s accumulate %no {steps = array<i64: 1, 1, 1>, extents = array<i64: 1, 1, 1>, tiling = #tile.tiling<strategy = direct, rows = 1, columns = 1, depth = 1, row_blocks = 1, column_blocks = 1, pack_lhs = along_depth, pack_rhs = none>} : tensor<1x2x4xf32>, tensor<1x2x4xf32> -> tensor<1x2x2xf32>
}

// -----

tile.kernel @k(%x: memref<8xf32>) attributes {read_only = array<i64>, tasks = 1} {
  %n = llvm.mlir.constant(1 : i64) : i64
  %t = tile.tensor %x[%n] strides [8, 4, 1] : memref<8xf32> -> tensor<1x2x4xf32>
  // expected-error @+1 {{a width that divides the first}}
  tile.pack panels %t[%n, %n : %n, %n : %n] into %x {stride = 0, steps = array<i64: 8, 1>, width = 3} : tensor<1x2x4xf32> -> memref<8xf32>
}

// -----

tile.kernel @k(%x: memref<8xf32>) attributes {read_only = array<i64>, tasks = 1} {
  %n = llvm.mlir.constant(1 : i64) : i64
  %t = tile.tensor %x[%n] strides [8, 4, 1] : memref<8xf32> -> tensor<1x2x4xf32>
  // expected-error @+1 {{needs a group of 1, 2 or 4 that divides the depth and its step}}
  tile.pack panels %t[%n, %n : %n, %n : %n] into %x {stride = 0, steps = array<i64: 8, 1>, width = 8, group = 2} : tensor<1x2x4xf32> -> memref<8xf32>
}

// -----

tile.kernel @k(%x: memref<8xf32>) attributes {read_only = array<i64>, tasks = 1} {
  %n = llvm.mlir.constant(1 : i64) : i64
  %no = llvm.mlir.constant(false) : i1
  // expected-error @+1 {{needs positive rows, columns and depth unit}}
  tile.microkernel "avx2" %x[%n by %n], %x[%n by %n] into %x[%n by %n] panels %n depth %n accumulate %no {rows = 0, columns = 8, lhs_step = 1, rhs_step = 8, depth_unit = 1} : memref<8xf32>, memref<8xf32> -> memref<8xf32>
}

// -----

tile.kernel @k(%x: memref<8xf32>) attributes {read_only = array<i64>, tasks = 1} {
  %n = llvm.mlir.constant(1 : i64) : i64
  %no = llvm.mlir.constant(false) : i1
  %y = tile.alloc : memref<8xf64>
  // expected-error @+1 {{needs buffers of one element type}}
  tile.microkernel "avx2" %y[%n by %n], %x[%n by %n] into %x[%n by %n] panels %n depth %n accumulate %no {rows = 1, columns = 8, lhs_step = 1, rhs_step = 8, depth_unit = 1} : memref<8xf64>, memref<8xf32> -> memref<8xf32>
}

// -----

tile.kernel @k(%x: memref<8xf32>) attributes {read_only = array<i64>, tasks = 1} {
  %n = llvm.mlir.constant(1 : i64) : i64
  // expected-error @+1 {{cannot move 'f64' in 'memref<8xf32>'}}
  %v = tile.load %x[%n : i64] : memref<8xf32> -> f64
}

// -----

tile.kernel @k(%x: memref<8xf32>) attributes {read_only = array<i64>, tasks = 1} {
  %n = llvm.mlir.constant(1 : i64) : i64
  %lanes = tile.lanes : vector<4xi32>
  // expected-error @+1 {{needs an i64 position, or a position for each lane}}
  %v = tile.load %x[%lanes : vector<4xi32>] : memref<8xf32> -> vector<8xf32>
}
