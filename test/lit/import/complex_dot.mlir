// A complex dot is one pass over its result where storing that is most of its work.
// RUN: plait-opt %s --split-input-file --plait-import | FileCheck %s

// CHECK-LABEL: func.func @main(
// CHECK-NOT: plait.dot
// CHECK: plait.reduce
// CHECK-NOT: plait.dot
func.func @main(%a: tensor<8x8xcomplex<f32>>, %b: tensor<8x1024xcomplex<f32>>) -> tensor<8x1024xcomplex<f32>> {
  %0 = stablehlo.dot_general %a, %b, contracting_dims = [1] x [0] : (tensor<8x8xcomplex<f32>>, tensor<8x1024xcomplex<f32>>) -> tensor<8x1024xcomplex<f32>>
  return %0 : tensor<8x1024xcomplex<f32>>
}

// -----

// As many terms, but each element of an operand is used often.
// CHECK-LABEL: func.func @main(
// CHECK: plait.dot {{.*}} (tensor<512x8x2xf32>, tensor<8x2x512x2xf32>) -> tensor<512x512x2xf32>
// CHECK-NOT: plait.dot
func.func @main(%a: tensor<512x8xcomplex<f32>>, %b: tensor<8x512xcomplex<f32>>) -> tensor<512x512xcomplex<f32>> {
  %0 = stablehlo.dot_general %a, %b, contracting_dims = [1] x [0] : (tensor<512x8xcomplex<f32>>, tensor<8x512xcomplex<f32>>) -> tensor<512x512xcomplex<f32>>
  return %0 : tensor<512x512xcomplex<f32>>
}

// -----

// The result is smaller than an operand.
// CHECK-LABEL: func.func @main(
// CHECK: plait.dot {{.*}} (tensor<512x512x2xf32>, tensor<2x512x2xf32>) -> tensor<512x2xf32>
// CHECK-NOT: plait.dot
func.func @main(%a: tensor<512x512xcomplex<f32>>, %b: tensor<512xcomplex<f32>>) -> tensor<512xcomplex<f32>> {
  %0 = stablehlo.dot_general %a, %b, contracting_dims = [1] x [0] : (tensor<512x512xcomplex<f32>>, tensor<512xcomplex<f32>>) -> tensor<512xcomplex<f32>>
  return %0 : tensor<512xcomplex<f32>>
}
