// RUN: plait-opt %s --plait-expand-ffts=cpu=avx2 | FileCheck %s

// CHECK-LABEL: func.func @lines
// CHECK-COUNT-2: plan.butterfly {{.*}} dim = 1 : tensor<125x8x8x8xf32>
// CHECK-NOT:     plan.butterfly
!lines = tensor<1000x64xf32>
func.func @lines(%re: !lines, %im: !lines) -> (!lines, !lines) {
  %y:2 = plait.routine "fft"(%re, %im) [0.0, 64.0] batch_rank = 1 : (!lines, !lines) -> (!lines, !lines)
  return %y#0, %y#1 : !lines, !lines
}

// A real transform is a complex one of half its length.
// CHECK-LABEL: func.func @real
// CHECK:         plan.butterfly {{.*}} : tensor<2x13x8xf32>
// CHECK-NOT:     plan.butterfly
func.func @real(%x: tensor<16x26xf32>) -> (tensor<16x14xf32>, tensor<16x14xf32>) {
  %y:2 = plait.routine "fft"(%x) [2.0, 26.0] batch_rank = 1 : (tensor<16x26xf32>) -> (tensor<16x14xf32>, tensor<16x14xf32>)
  return %y#0, %y#1 : tensor<16x14xf32>, tensor<16x14xf32>
}

// A large prime takes two transforms of 80 points.
// CHECK-LABEL: func.func @prime
// CHECK:         plait.pad {{.*}} -> tensor<1x80x4xf64>
// CHECK-COUNT-4: plan.butterfly
!prime = tensor<4x37xf64>
func.func @prime(%re: !prime, %im: !prime) -> (!prime, !prime) {
  %y:2 = plait.routine "fft"(%re, %im) [1.0, 37.0] batch_rank = 1 : (!prime, !prime) -> (!prime, !prime)
  return %y#0, %y#1 : !prime, !prime
}

// The runtime says what is wrong with this call.
// CHECK-LABEL: func.func @wrong_length
// CHECK-NEXT:    plait.routine "fft"
func.func @wrong_length(%re: !lines, %im: !lines) -> (!lines, !lines) {
  %y:2 = plait.routine "fft"(%re, %im) [0.0, 63.0] batch_rank = 1 : (!lines, !lines) -> (!lines, !lines)
  return %y#0, %y#1 : !lines, !lines
}
