// DEFINE: %{cpu} = cpu=avx2
// DEFINE: %{tile} = plait-opt %s --split-input-file --plait-fuse --plait-plan-buffers --plait-tile-products=%{cpu} --plait-tile-kernels=%{cpu}
// RUN: %{tile} | plait-opt --split-input-file --plait-pack-operands=%{cpu} | FileCheck %s
// RUN: %{tile} | sed 's/"avx2"/"abacus"/' | not plait-opt --split-input-file --plait-pack-operands 2>&1 | FileCheck %s --check-prefix=UNKNOWN

// UNKNOWN: error: there is no microkernel named 'abacus'

// rhs is packed ahead of the loop over the strips, and a row-major lhs is read where it lies. Ragged
// rows and columns get microkernels of their own.
// CHECK-LABEL: tile.kernel
// CHECK:         %[[PANELS:.*]] = tile.alloc
// CHECK:         tile.pack panels {{.*}} into %[[PANELS]] {{.*}}width = 16
// CHECK:         scf.for
// CHECK-NOT:       tile.pack
// CHECK:           tile.microkernel "avx2" %arg{{.*}}, %[[PANELS]]{{.*}} {columns = 16 {{.*}} rows = 6
// CHECK:           tile.microkernel {{.*}} {columns = 5 {{.*}} rows = 6
// CHECK:           tile.microkernel {{.*}} {columns = 16 {{.*}} rows = 2
// CHECK:           tile.microkernel {{.*}} {columns = 5 {{.*}} rows = 2
// CHECK-NOT:     tile.gemm
func.func @ragged(%a: tensor<200x64xf32>, %b: tensor<64x37xf32>) -> tensor<200x37xf32> {
  %c = plait.dot %a, %b batch [] x [] contract [1] x [0] : (tensor<200x64xf32>, tensor<64x37xf32>) -> tensor<200x37xf32>
  return %c : tensor<200x37xf32>
}

// -----

// Each operand is read in the direction in which it is contiguous.
// CHECK-LABEL: tile.kernel
// CHECK:         tile.pack panels {{.*}} {along_depth,
// CHECK:         scf.for
// CHECK:           tile.pack strips {{.*}}width = 6
// CHECK:           tile.microkernel {{.*}} lhs_step = 6
func.func @transposed(%a: tensor<96x96xf32>, %b: tensor<96x96xf32>) -> tensor<96x96xf32> {
  %c = plait.dot %a, %b batch [] x [] contract [0] x [1] : (tensor<96x96xf32>, tensor<96x96xf32>) -> tensor<96x96xf32>
  return %c : tensor<96x96xf32>
}

// -----

// Narrow integers are packed in pairs.
// CHECK-LABEL: tile.kernel
// CHECK:         tile.pack panels {{.*}}group = 2
// CHECK:         tile.pack rows {{.*}}group = 2
// CHECK:         tile.microkernel "avx2_i16"
func.func @pairs(%x: tensor<96x96xi8>) -> tensor<96x96xi32> {
  %c = plait.dot %x, %x batch [] x [] contract [1] x [0] : (tensor<96x96xi8>, tensor<96x96xi8>) -> tensor<96x96xi32>
  return %c : tensor<96x96xi32>
}

// -----

// A skinny product packs nothing.
// CHECK-LABEL: tile.kernel
// CHECK-NOT:     tile.pack
// CHECK:         tile.gemm
func.func @skinny(%a: tensor<2x64xf32>, %b: tensor<64x64xf32>) -> tensor<2x64xf32> {
  %c = plait.dot %a, %b batch [] x [] contract [1] x [0] : (tensor<2x64xf32>, tensor<64x64xf32>) -> tensor<2x64xf32>
  return %c : tensor<2x64xf32>
}
