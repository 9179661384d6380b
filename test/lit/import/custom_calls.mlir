// The custom calls and attributes that JAX uses for this platform. test/python/test_jax.py has their values.
// RUN: plait-opt %s --plait-import --split-input-file --verify-diagnostics | FileCheck %s

// CHECK: @main(%{{.*}}: tensor<2xf32> {plait.donated}, %{{.*}}: tensor<2xf32> {plait.donated}, %{{.*}}: tensor<2xf32>)
func.func @main(%a: tensor<2xf32> {tf.aliasing_output = 0 : i32}, %b: tensor<2xf32> {jax.buffer_donor = true},
                %c: tensor<2xf32> {jax.buffer_donor = false}) -> tensor<2xf32> {
  return %a : tensor<2xf32>
}

// -----

// The routine takes a wide matrix transposed.
// CHECK: plait.routine "svd"{{.*}} : (tensor<3x2xf32>) -> (tensor<2xf32>, tensor<3x3xf32>, tensor<2x2xf32>)
func.func @main(%a: tensor<2x3xbf16>) -> tensor<3x3xbf16> {
  %s, %u, %v = stablehlo.custom_call @plait.svd(%a)
      : (tensor<2x3xbf16>) -> (tensor<2xbf16>, tensor<2x2xbf16>, tensor<3x3xbf16>)
  return %v : tensor<3x3xbf16>
}

// -----

// One device calls, and the others get its result.
// CHECK: plait.manual
// CHECK: plait.device_index
// CHECK: plait.routine "callback"
// CHECK: plait.all_reduce or
module attributes {mhlo.num_partitions = 2 : i32} {
  func.func @main(%a: tensor<4xf32>) -> tensor<4xf32> {
    %0 = stablehlo.custom_call @plait.callback(%a) {backend_config = "7,once"} : (tensor<4xf32>) -> tensor<4xf32>
    return %0 : tensor<4xf32>
  }
}

// -----

func.func @main() {
  // expected-error @+1 {{backend_config must be a key below 2^53, a comma, and 'once' or 'each'}}
  stablehlo.custom_call @plait.callback() {backend_config = "-1,once"} : () -> ()
  return
}

// -----

func.func @main(%a: tensor<3xf32>) {
  // expected-error @+1 {{does not hold matrices}}
  %0:2 = stablehlo.custom_call @Qr(%a) : (tensor<3xf32>) -> (tensor<3xf32>, tensor<3xf32>)
  return
}

// -----

func.func @main(%a: tensor<2x3xf32>, %tau: tensor<2xf32>) {
  // expected-error @+1 {{do not fit the tall matrices}}
  %0 = stablehlo.custom_call @ProductOfElementaryHouseholderReflectors(%a, %tau)
      : (tensor<2x3xf32>, tensor<2xf32>) -> tensor<2x3xf32>
  return
}

// -----

func.func @main(%a: tensor<2x2xf32>) {
  // expected-error @+1 {{there must be 1 or 3 results, not 2}}
  %0:2 = stablehlo.custom_call @plait.svd(%a) : (tensor<2x2xf32>) -> (tensor<2xf32>, tensor<2x2xf32>)
  return
}

// -----

func.func @main(%a: tensor<5x2x2xf32>) {
  // expected-error @+1 {{the batch}}
  %0:3 = stablehlo.custom_call @LuDecomposition(%a) : (tensor<5x2x2xf32>) -> (tensor<5x2x2xf32>, tensor<2xi32>, tensor<5x2xi32>)
  return
}

// -----

func.func @main(%a: tensor<4x2xf32>, %taus: tensor<3xf32>) {
  // expected-error @+1 {{do not fit the reflectors}}
  %0 = stablehlo.custom_call @plait.householder_multiply(%a, %taus, %a) {backend_config = "10"}
      : (tensor<4x2xf32>, tensor<3xf32>, tensor<4x2xf32>) -> tensor<4x2xf32>
  return
}
