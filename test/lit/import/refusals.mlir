// What Plait does not support is refused by name.
// RUN: plait-opt %s --plait-import --split-input-file --verify-diagnostics -o /dev/null

func.func @main(%t: !stablehlo.token) {
  // expected-error @+1 {{stablehlo.infeed: this op is not supported}}
  %0 = "stablehlo.infeed"(%t) : (!stablehlo.token) -> !stablehlo.token
  return
}

// -----

func.func @main(%t: !stablehlo.token) {
  // expected-error @+1 {{stablehlo.outfeed: this op is not supported}}
  %0 = "stablehlo.outfeed"(%t) : (!stablehlo.token) -> !stablehlo.token
  return
}

// -----

func.func @main(%t: !stablehlo.token) {
  // expected-error @+1 {{stablehlo.send: this op is not supported}}
  %0 = "stablehlo.send"(%t) : (!stablehlo.token) -> !stablehlo.token
  return
}

// -----

func.func @main(%t: !stablehlo.token) {
  // expected-error @+1 {{stablehlo.recv: this op is not supported}}
  %0 = "stablehlo.recv"(%t) : (!stablehlo.token) -> !stablehlo.token
  return
}

// -----

func.func @main(%x: tensor<2x3xf32>) {
  // expected-error @+1 {{the target @lapack_sgetrf is not supported}}
  %0 = stablehlo.custom_call @lapack_sgetrf(%x) : (tensor<2x3xf32>) -> tensor<2x3xf32>
  return
}

// -----

func.func @main(%x: tensor<2x3xf32>) {
  // expected-error @+1 {{quantized types are not supported: !quant.uniform<i8:f32, 0.5>}}
  %0 = stablehlo.uniform_quantize %x : (tensor<2x3xf32>) -> tensor<2x3x!quant.uniform<i8:f32, 0.5>>
  return
}

// -----

func.func @main(%x: tensor<2x3xf32>) {
  // expected-error @+1 {{nothing says what the sizes of the result 'tensor<?xf32>' are}}
  %0 = stablehlo.reshape %x : (tensor<2x3xf32>) -> tensor<?xf32>
  return
}

// -----

func.func @main(%shape: tensor<1xi32>) {
  // expected-error @+1 {{output_shape must follow from constants and shapes, and not from data}}
  %0 = stablehlo.dynamic_iota %shape, dim = 0 : (tensor<1xi32>) -> tensor<4xf32>
  return
}

// -----

func.func @main() {
  // expected-error @+1 {{the element type 'i3' is not supported}}
  %0 = stablehlo.iota dim = 0 : tensor<4xi3>
  return
}

// -----

func.func @main() {
  // expected-error @+1 {{is too large: the limit is 17592186044416 elements}}
  %0 = stablehlo.iota dim = 0 : tensor<4294967296x4294967296xf32>
  return
}

// -----

func.func @main() {
  // expected-error @+1 {{the file lacks the data of the resource __elided__}}
  %0 = stablehlo.constant dense_resource<__elided__> : tensor<4xf32>
  return
}

// -----

func.func @main() {
  // expected-error @+1 {{recursion is not supported: @main calls itself}}
  call @main() : () -> ()
  return
}

// -----

func.func private @external()
func.func @main() {
  // expected-error @+1 {{the function @external has no body}}
  call @external() : () -> ()
  return
}

// -----

// expected-error @+1 {{there is no function @main; the module has @other}}
module {
  func.func @other() {
    return
  }
}
