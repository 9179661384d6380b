// DEFINE: %{cpu} = 'cpu=avx2 threads=2'
// RUN: plait-opt %s --split-input-file --plait-fuse --plait-plan-buffers --plait-tile-products=%{cpu} --plait-tile-kernels=%{cpu} | plait-opt --split-input-file | FileCheck %s
// RUN: not plait-opt %s --split-input-file --plait-fuse --plait-tile-kernels 2>&1 | FileCheck %s --check-prefix=UNTILED

// UNTILED: error: this product has no tiling; run plait-tile-products first

// A prime number of rows is cut into blocks like any other, and the last one steps back. What lies
// between the stages takes one block of memory.
// CHECK-LABEL: tile.kernel @reduce_0
// CHECK:         tile.parallel
// CHECK-DAG:       tile.clamp %{{.*}} in [0, 1013]
// CHECK-DAG:       tile.alloc : memref<2048xf32>
// CHECK:           tile.compute {{.*}} count 2048
// CHECK:           tile.alloc : memref<8xf32>
// CHECK:           tile.compute {{.*}} count 8
// CHECK:           tile.compute {{.*}} count 2048
!rows = tensor<1021x256xf32>
func.func @prime_rows(%x: !rows) -> !rows {
  %zero = plait.constant dense<0.0> : tensor<f32>
  %e = plait.unary exp %x : !rows
  %sum = plait.reduce %e init %zero dims = [1] : (!rows, tensor<f32>) -> tensor<1021xf32> {
  ^bb0(%a: tensor<f32>, %b: tensor<f32>):
    %c = plait.binary add %a, %b : tensor<f32>
    plait.yield %c : tensor<f32>
  }
  %sums = plait.broadcast %sum dims = [0] : (tensor<1021xf32>) -> !rows
  %y = plait.binary div %e, %sums : !rows
  return %y : !rows
}

// -----

// Threads share blocks of the result. Each is summed K block by K block, a strip of rows at a time,
// and gets its epilogue after the last.
// CHECK-LABEL: tile.kernel @dot_0
// CHECK:         tile.parallel
// CHECK:           scf.for
// CHECK:             scf.for
// CHECK:               tile.gemm {{.*}} into %[[SUMS:[0-9]+]] accumulate {{.*}} microkernel = "avx2"
// CHECK:               scf.if
// CHECK:                 plait.unary tanh
// CHECK:                 tile.map {{.*}} into %[[SUMS]]
func.func @epilogue(%a: tensor<100x1000xf32>, %b: tensor<1000x64xf32>) -> tensor<100x64xf32> {
  %c = plait.dot %a, %b batch [] x [] contract [1] x [0] : (tensor<100x1000xf32>, tensor<1000x64xf32>) -> tensor<100x64xf32>
  %y = plait.unary tanh %c : tensor<100x64xf32>
  return %y : tensor<100x64xf32>
}

// -----

// A convolution's lhs is a view of the windows of its padded image.
// CHECK-LABEL: tile.kernel @convolution_0
// CHECK:         plait.pad
// CHECK:         plan.windows {{.*}} -> tensor<2x10x10x3x3x1x8xf32>
// CHECK:         tile.gemm {{.*}} : tensor<1x200x72xf32>, tensor<1x16x72xf32> -> tensor<1x200x16xf32>
!image = tensor<2x10x10x1x8xf32>
!filter = tensor<3x3x8x1x16xf32>
func.func @convolution(%x: !image, %w: !filter) -> tensor<2x10x10x1x16xf32> {
  %y = plait.convolution %x, %w {low = array<i64: 1, 1>, high = array<i64: 1, 1>, strides = array<i64: 1, 1>,
      input_dilation = array<i64: 1, 1>, window_dilation = array<i64: 1, 1>} : (!image, !filter) -> tensor<2x10x10x1x16xf32>
  return %y : tensor<2x10x10x1x16xf32>
}

// -----

// A deep, thin product adds up its K blocks in f64.
// CHECK-LABEL: tile.kernel @dot_0
// CHECK:         tile.alloc : memref<{{[0-9]+}}xf64>
// CHECK:         tile.gemm {{.*}}strategy = direct
// CHECK:         tile.map {{.*}} : tensor<1x4x32xf64>
func.func @deep(%a: tensor<4x100000xf32>, %b: tensor<100000x32xf32>) -> tensor<4x32xf32> {
  %c = plait.dot %a, %b batch [] x [] contract [1] x [0] : (tensor<4x100000xf32>, tensor<100000x32xf32>) -> tensor<4x32xf32>
  return %c : tensor<4x32xf32>
}

// -----

// Attention holds one block of scores, whatever the number of keys, and carries its softmax along.
// CHECK-LABEL: tile.kernel @attention_0
// CHECK-NOT:     tile.alloc : memref<{{([2-9]|[0-9][0-9]+)[0-9][0-9][0-9][0-9]}}x
// CHECK:         tile.parallel
// CHECK:           tile.pack panels
// CHECK:           scf.for
// CHECK:             tile.pack rows
// CHECK:             tile.microkernel
// CHECK:             scf.for {{.*}} iter_args
// CHECK:             tile.pack rows
// CHECK:             tile.microkernel
!x = tensor<4099x64xf32>
func.func @attention(%q: !x, %k: !x, %v: !x) -> !x {
  %max, %sum, %out = plan.attention queries(%q) keys(%k) captures() values(%v)
      : (!x, !x, !x) -> (tensor<4099xf32>, tensor<4099xf32>, !x) {
  ^bb0(%score: tensor<f32>):
    plait.yield %score : tensor<f32>
  }
  return %out : !x
}
