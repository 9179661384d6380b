// RUN: split-file %s %t

// A reducer that uses a value from outside is no plain sum.
// RUN: plait-opt %t/captures.mlir --plait-import | FileCheck %s --check-prefix=CAPTURES
// CAPTURES: plait.all_gather
// CAPTURES: %[[OUTSIDE:.*]] = plait.broadcast
// CAPTURES: plait.binary add %{{.*}}, %[[OUTSIDE]]
//--- captures.mlir
module attributes {mhlo.num_replicas = 2 : i32} {
  func.func @main(%x: tensor<4xf32>, %s: tensor<f32>) -> tensor<4xf32> {
    %0 = "stablehlo.all_reduce"(%x) ({
    ^bb0(%a: tensor<f32>, %b: tensor<f32>):
      %c = stablehlo.add %a, %s : tensor<f32>
      stablehlo.return %c : tensor<f32>
    }) {replica_groups = dense<[[0, 1]]> : tensor<1x2xi64>} : (tensor<4xf32>) -> tensor<4xf32>
    return %0 : tensor<4xf32>
  }
}

// A label of one operand alone is summed in the result's type.
// RUN: plait-run %t/einsum.mlir --no-fold | FileCheck %s --check-prefix=EINSUM
// EINSUM: 400, 800
//--- einsum.mlir
func.func @main() -> tensor<2xi32> {
  %a = stablehlo.constant dense<100> : tensor<2x2xi8>
  %b = stablehlo.constant dense<[1, 2]> : tensor<2xi8>
  %0 = "stablehlo.einsum"(%a, %b) {einsum_config = "ab,c->c"} : (tensor<2x2xi8>, tensor<2xi8>) -> tensor<2xi32>
  return %0 : tensor<2xi32>
}

// Every replica makes its own call.
// RUN: plait-opt %t/replicas.mlir --plait-import | FileCheck %s --check-prefix=REPLICAS
// REPLICAS: %[[CALLS:.*]] = plait.constant dense<true>
// REPLICAS: plait.routine "callback"(%[[CALLS]],
//--- replicas.mlir
module attributes {mhlo.num_replicas = 2 : i32} {
  func.func @main(%a: tensor<4xf32>) -> tensor<4xf32> {
    %0 = stablehlo.custom_call @plait.callback(%a) {backend_config = "7,once"} : (tensor<4xf32>) -> tensor<4xf32>
    return %0 : tensor<4xf32>
  }
}

// RUN: not plait-opt %t/typed.mlir --plait-import 2>&1 | FileCheck %s --check-prefix=TYPED
// TYPED: @mine takes only a string as its backend_config
//--- typed.mlir
module attributes {plait.custom_calls = {mine = ""}} {
  func.func @main(%a: tensor<4xf32>) -> tensor<4xf32> {
    %0 = stablehlo.custom_call @mine(%a) {backend_config = "", mhlo.backend_config = {eps = 1.0 : f32}}
        : (tensor<4xf32>) -> tensor<4xf32>
    return %0 : tensor<4xf32>
  }
}

// RUN: plait-run %t/close.mlir
//--- close.mlir
func.func @main() {
  %a = stablehlo.constant dense<1.0> : tensor<f32>
  stablehlo.custom_call @check.expect_close(%a, %a) {has_side_effect = true, min_ulp_difference = 0 : i64}
      : (tensor<f32>, tensor<f32>) -> ()
  return
}
