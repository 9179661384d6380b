// RUN: plait-opt %s --split-input-file --plait-fuse --plait-tile-products='cpu=avx2 threads=2' | FileCheck %s
// RUN: plait-opt %s --split-input-file --plait-fuse --plait-tile-products=cpu=avx512 | FileCheck %s --check-prefix=AVX512
// RUN: plait-opt %s --split-input-file --plait-fuse --plait-tile-products=cpu=neon | FileCheck %s --check-prefix=NEON
// RUN: not plait-opt %s --split-input-file --plait-tile-products=cpu=z80 2>&1 | FileCheck %s --check-prefix=CPU
// RUN: not plait-opt %s --split-input-file --plait-tile-products=variant=99 2>&1 | FileCheck %s --check-prefix=VARIANT

// CPU:     error: unknown CPU 'z80'; the choices are host, avx2, avx512, neon and portable
// VARIANT: error: plait-tile-products: there is no variant 99

// CHECK-LABEL: @square
// CHECK:  strategy = packed, rows = 6, columns = 16, {{.*}} pack_lhs = none, pack_rhs = across_depth
// AVX512: strategy = packed, rows = 6, columns = 64,
// NEON:   strategy = packed, rows = 6, columns = 16,
func.func @square(%a: tensor<1024x1024xf32>, %b: tensor<1024x1024xf32>) -> tensor<1024x1024xf32> {
  %c = plait.dot %a, %b batch [] x [] contract [1] x [0] : (tensor<1024x1024xf32>, tensor<1024x1024xf32>) -> tensor<1024x1024xf32>
  return %c : tensor<1024x1024xf32>
}

// -----

// Transposed operands cost nothing but another direction of packing.
// CHECK-LABEL: @transposed
// CHECK-NEXT: plan.call
// CHECK-NEXT: return
// CHECK: strategy = packed, rows = 6, columns = 8, {{.*}} pack_lhs = across_depth, pack_rhs = along_depth
func.func @transposed(%a: tensor<512x512xf64>, %b: tensor<512x512xf64>) -> tensor<512x512xf64> {
  %t = plait.transpose %a dims = [1, 0] : (tensor<512x512xf64>) -> tensor<512x512xf64>
  %c = plait.dot %t, %b batch [] x [] contract [1] x [1] : (tensor<512x512xf64>, tensor<512x512xf64>) -> tensor<512x512xf64>
  return %c : tensor<512x512xf64>
}

// -----

// Where lhs is packed, runs of the depth are short, so that one block spans the columns.
// AVX512-LABEL: @weight_gradient
// AVX512: depth = 342, row_blocks = 1, column_blocks = 1, pack_lhs = across_depth,
func.func @weight_gradient(%x: tensor<1024x512xf32>, %d: tensor<1024x256xf32>) -> tensor<512x256xf32> {
  %c = plait.dot %x, %d batch [] x [] contract [0] x [0] : (tensor<1024x512xf32>, tensor<1024x256xf32>) -> tensor<512x256xf32>
  return %c : tensor<512x256xf32>
}

// -----

// Narrow weights stream past a few rows, and are widened in registers.
// CHECK-LABEL: @skinny
// CHECK: plait.convert
// CHECK-NEXT: strategy = direct, rows = 4, columns = 24, depth = 16,
func.func @skinny(%a: tensor<8x2048xf32>, %b: tensor<2048x2048xi8>) -> tensor<8x2048xf32> {
  %w = plait.convert %b : tensor<2048x2048xi8> -> tensor<2048x2048xf32>
  %c = plait.dot %a, %w batch [] x [] contract [1] x [0] : (tensor<8x2048xf32>, tensor<2048x2048xf32>) -> tensor<8x2048xf32>
  return %c : tensor<8x2048xf32>
}

// -----

// Rows that share a set of L1 are taken eight at a time.
// CHECK-LABEL: @colliding_rows
// CHECK: strategy = direct, rows = 4, columns = 24, depth = 8,
func.func @colliding_rows(%a: tensor<8x2048xf32>, %b: tensor<2048x2048xf32>) -> tensor<8x2048xf32> {
  %c = plait.dot %a, %b batch [] x [] contract [1] x [0] : (tensor<8x2048xf32>, tensor<2048x2048xf32>) -> tensor<8x2048xf32>
  return %c : tensor<8x2048xf32>
}

// -----

// CHECK-LABEL: @matrix_vector
// CHECK: strategy = dots, rows = 1, columns = 8,
func.func @matrix_vector(%a: tensor<2048x2048xf32>, %b: tensor<2048xf32>) -> tensor<2048xf32> {
  %c = plait.dot %a, %b batch [] x [] contract [1] x [0] : (tensor<2048x2048xf32>, tensor<2048xf32>) -> tensor<2048xf32>
  return %c : tensor<2048xf32>
}

// -----

// A tiny matrix is one register tile, and threads share the batch.
// CHECK-LABEL: @tiny
// CHECK: strategy = direct, rows = 3, columns = 8, depth = 3, row_blocks = 1, column_blocks = 1,
func.func @tiny(%a: tensor<9000x3x3xf32>) -> tensor<9000x3x3xf32> {
  %c = plait.dot %a, %a batch [0] x [0] contract [2] x [1] : (tensor<9000x3x3xf32>, tensor<9000x3x3xf32>) -> tensor<9000x3x3xf32>
  return %c : tensor<9000x3x3xf32>
}

// -----

// How many rows repay packing depends on the layout of rhs: 16 do if it must be read along its depth.
// CHECK-LABEL: @sixteen_rows
// CHECK: strategy = direct
// CHECK: strategy = packed
!x = tensor<16x1000xf32>
!w = tensor<1000x1000xf32>
func.func @sixteen_rows(%x: !x, %w: !w) -> (!x, !x) {
  %a = plait.dot %x, %w batch [] x [] contract [1] x [0] : (!x, !w) -> !x
  %b = plait.dot %x, %w batch [] x [] contract [1] x [1] : (!x, !w) -> !x
  return %a, %b : !x, !x
}
