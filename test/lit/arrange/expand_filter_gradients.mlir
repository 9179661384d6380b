// RUN: plait-opt %s --plait-expand-filter-gradients | FileCheck %s --implicit-check-not=plait.convolution
// RUN: plait-run %s --random-inputs --verify

// The three taps of a line are summed together, in blocks of 10 x 22 pixels and for each of the
// filter's four lines.
// CHECK: :3 = plait.reduce {{.*}} dims = [3, 4] : (tensor<18x1x4x10x22x20xf32>
// CHECK-COUNT-3: plait.reduce {{.*}} dims = [0]
// CHECK: plait.concatenate
!image = tensor<1x41x22x20x9xf32>
!cotangent = tensor<20x22x9x20x1xf32>
!filter = tensor<1x4x3x20x1xf32>
func.func @main(%x: !image, %dy: !cotangent) -> !filter {
  %0 = plait.convolution %x, %dy {low = array<i64: -1, 2>, high = array<i64: 2, 2>, strides = array<i64: 1, 2>,
      input_dilation = array<i64: 1, 1>, window_dilation = array<i64: 2, 1>} : (!image, !cotangent) -> !filter
  return %0 : !filter
}
