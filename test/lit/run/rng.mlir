// stablehlo.rng draws anew in each run, and such a program can still be verified.
// RUN: plait-run %s --outputs=%t.first.npy && plait-run %s --outputs=%t.second.npy --verify
// RUN: not cmp %t.first.npy %t.second.npy

sdy.mesh @mesh = <["x"=2]>
func.func @main() -> (tensor<16xf32> {sdy.sharding = #sdy.sharding<@mesh, [{"x"}]>}) {
  %zero = stablehlo.constant dense<0.0> : tensor<f32>
  %one = stablehlo.constant dense<1.0> : tensor<f32>
  %shape = stablehlo.constant dense<16> : tensor<1xi64>
  %x = stablehlo.rng %zero, %one, %shape, distribution = UNIFORM
      : (tensor<f32>, tensor<f32>, tensor<1xi64>) -> tensor<16xf32>
  return %x : tensor<16xf32>
}
