// RUN: plait-opt %s --plait-fuse | FileCheck %s

// A depthwise convolution is a stage of its own ahead of a reduction, in blocks of whole lines.
// CHECK: plan.kernel @reduce_0 attributes {rows = 38 : i64}
// CHECK: plait.convolution {{.*}}plan.stage
// CHECK: plait.reduce
!image = tensor<2x19x19x200x1xf32>
!filter = tensor<7x7x1x200x1xf32>
func.func @main(%x: !image, %w: !filter, %zero: tensor<f32>) -> tensor<2x19x19xf32> {
  %0 = plait.convolution %x, %w {low = array<i64: 3, 3>, high = array<i64: 3, 3>, strides = array<i64: 1, 1>,
      input_dilation = array<i64: 1, 1>, window_dilation = array<i64: 1, 1>} : (!image, !filter) -> !image
  %1 = plait.reduce %0 init %zero dims = [3, 4] : (!image, tensor<f32>) -> tensor<2x19x19xf32> {
  ^bb0(%a: tensor<f32>, %b: tensor<f32>):
    %sum = plait.binary add %a, %b : tensor<f32>
    plait.yield %sum : tensor<f32>
  }
  return %1 : tensor<2x19x19xf32>
}
