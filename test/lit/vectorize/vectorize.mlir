// DEFINE: %{cpu} = 'cpu=avx2 threads=2'
// DEFINE: %{tile} = plait-opt %s --split-input-file --plait-fuse --plait-plan-buffers --plait-tile-products=%{cpu} --plait-tile-kernels=%{cpu}
// RUN: %{tile} | plait-opt --split-input-file --plait-pack-operands=cpu=avx2 --plait-vectorize=%{cpu} \
// RUN:   | plait-opt --split-input-file | FileCheck %s --implicit-check-not=tile.tensor
// RUN: %{tile} | not plait-opt --split-input-file --plait-vectorize 2>&1 | FileCheck %s --check-prefix=UNPACKED

// UNPACKED: error: this product is not packed yet; run plait-pack-operands first

// Short rows are run together, so loads are whole vectors. So much work is shared between threads.
// CHECK-LABEL: tile.kernel @unary_0
// CHECK:         tile.parallel
// CHECK:           tile.load %arg0[%{{.*}} : i64] {{.*}} -> vector<16xf32>
// CHECK:           llvm.fneg
// CHECK:           tile.store {{.*}} : vector<16xf32>
func.func @short_rows(%x: tensor<100000x3xf32>) -> tensor<100000x3xf32> {
  %y = plait.unary neg %x : tensor<100000x3xf32>
  return %y : tensor<100000x3xf32>
}

// -----

// A chain of views ends in one load of whole vectors. So little work stays on one thread.
// CHECK-LABEL: tile.kernel @slice_0
// CHECK-NOT:     tile.parallel
// CHECK:         %[[AT:.*]] = tile.index 32 + 16 * %{{.*}} + 64 * %
// CHECK-NEXT:    tile.load %arg0[%[[AT]] : i64] {{.*}} -> vector<16xf32>
// CHECK-NOT:     tile.load
func.func @views(%x: tensor<6x4x32xf32>) -> tensor<6x64xf32> {
  %r = plait.reshape %x : (tensor<6x4x32xf32>) -> tensor<6x128xf32>
  %s = plait.slice %r [0, 32] to [6, 96] step [1, 1] : (tensor<6x128xf32>) -> tensor<6x64xf32>
  return %s : tensor<6x64xf32>
}

// -----

// Padding masks the lanes that would be out of bounds.
// CHECK-LABEL: tile.kernel @pad_0
// CHECK:         tile.load %arg{{.*}} mask %{{.*}} : vector<16xi1>
func.func @padded(%x: tensor<1000xf32>, %fill: tensor<f32>) -> tensor<1008xf32> {
  %y = plait.pad %x, %fill low [3] high [5] interior [0] : (tensor<1000xf32>, tensor<f32>) -> tensor<1008xf32>
  return %y : tensor<1008xf32>
}

// -----

// A transpose reads squares along its source, and turns them in registers.
// CHECK-LABEL: tile.kernel @transpose_0
// CHECK-NOT:     tile.lanes
// CHECK-COUNT-24: llvm.shufflevector
func.func @transposed(%x: tensor<64x64xf32>) -> tensor<64x64xf32> {
  %y = plait.transpose %x dims = [1, 0] : (tensor<64x64xf32>) -> tensor<64x64xf32>
  return %y : tensor<64x64xf32>
}

// -----

// Packing becomes a loop of vectors, and the microkernel stays.
// CHECK-LABEL: tile.kernel @dot_0
// CHECK:         %[[PANELS:.*]] = tile.alloc
// CHECK:         tile.store %{{.*}}, %[[PANELS]]{{.*}} : vector<16xf32>
// CHECK:         tile.microkernel
func.func @product(%a: tensor<48x32xf32>, %b: tensor<32x32xf32>) -> tensor<48x32xf32> {
  %c = plait.dot %a, %b batch [] x [] contract [1] x [0] : (tensor<48x32xf32>, tensor<32x32xf32>) -> tensor<48x32xf32>
  return %c : tensor<48x32xf32>
}
