// RUN: plait-opt %s --plait-arrange-convolutions=cpu=avx2 | FileCheck %s --check-prefixes=CHECK,WINOGRAD
// RUN: plait-opt %s --plait-arrange-convolutions='cpu=avx2 winograd=false' | FileCheck %s --check-prefixes=CHECK,DIRECT
// RUN: not plait-opt %s --plait-arrange-convolutions=cpu=abacus 2>&1 | FileCheck %s --check-prefix=UNKNOWN

// UNKNOWN: error: {{.*}}abacus

// Each of the two phases has half of the taps.
// CHECK-LABEL: func.func @transposed
// CHECK:         plait.convolution {{.*}}input_dilation = array<i64: 1>{{.*}} tensor<2x16x1x16xf32>) ->
// CHECK-NOT:     plait.convolution
func.func @transposed(%x: tensor<2x100x1x16xf32>, %w: tensor<4x16x1x8xf32>) -> tensor<2x202x1x8xf32> {
  %y = plait.convolution %x, %w {low = array<i64: 3>, high = array<i64: 3>, strides = array<i64: 1>,
      input_dilation = array<i64: 2>, window_dilation = array<i64: 1>}
      : (tensor<2x100x1x16xf32>, tensor<4x16x1x8xf32>) -> tensor<2x202x1x8xf32>
  return %y : tensor<2x202x1x8xf32>
}

// CHECK-LABEL: func.func @many_features
// WINOGRAD-COUNT-2: plan.winograd_transform
// WINOGRAD:      plait.dot
// WINOGRAD:      plan.winograd_transform
// DIRECT-NOT:    plan.winograd_transform
// DIRECT:        plait.convolution
!image = tensor<8x28x28x1x128xf32>
func.func @many_features(%x: !image, %w: tensor<3x3x128x1x128xf32>) -> !image {
  %y = plait.convolution %x, %w {low = array<i64: 1, 1>, high = array<i64: 1, 1>, strides = array<i64: 1, 1>,
      input_dilation = array<i64: 1, 1>, window_dilation = array<i64: 1, 1>} : (!image, tensor<3x3x128x1x128xf32>) -> !image
  return %y : !image
}

// The transforms would cost more than they save.
// CHECK-LABEL: func.func @few_features
// CHECK-NOT:     plan.winograd_transform
// CHECK:         plait.convolution
func.func @few_features(%x: tensor<8x28x28x1x3xf32>, %w: tensor<3x3x3x1x128xf32>) -> !image {
  %y = plait.convolution %x, %w {low = array<i64: 1, 1>, high = array<i64: 1, 1>, strides = array<i64: 1, 1>,
      input_dilation = array<i64: 1, 1>, window_dilation = array<i64: 1, 1>}
      : (tensor<8x28x28x1x3xf32>, tensor<3x3x3x1x128xf32>) -> !image
  return %y : !image
}
