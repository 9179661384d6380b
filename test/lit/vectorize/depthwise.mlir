// RUN: plait-opt %s --plait-kernel-pipeline=cpu=avx2 --plait-print-assembly=cpu=avx2 -o /dev/null | FileCheck %s
// RUN: plait-run %s --random-inputs --verify

// A strip of 7 pixels takes a line of 5 taps at once. What follows is written for one pixel only.
// CHECK-COUNT-35: vfmadd
// CHECK-NOT:      vfmadd
// CHECK:          vsqrtps
// CHECK-NOT:      vsqrtps
!image = tensor<1x9x14x24x1xf32>
!filter = tensor<5x5x1x24x1xf32>
func.func @main(%x: !image, %w: !filter) -> !image {
  %0 = plait.convolution %x, %w {low = array<i64: 2, 2>, high = array<i64: 2, 2>, strides = array<i64: 1, 1>,
      input_dilation = array<i64: 1, 1>, window_dilation = array<i64: 1, 1>} : (!image, !filter) -> !image
  %1 = plait.unary abs %0 : !image
  %2 = plait.unary sqrt %1 : !image
  return %2 : !image
}
