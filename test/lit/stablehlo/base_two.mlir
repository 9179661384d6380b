// RUN: plait-run %s --no-fold --json | FileCheck %s
// CHECK: "checks_passed":{{ *}}4

!v = tensor<4xf32>
!z = tensor<complex<f32>>
func.func @main() {
  %exponents = stablehlo.constant dense<[-3.0, 0.0, 10.0, 0xFF800000]> : !v
  %powers = stablehlo.constant dense<[0.125, 1.0, 1024.0, 0.0]> : !v
  %raised = stablehlo.exp2 %exponents : !v
  %lowered = stablehlo.log2 %powers : !v
  stablehlo.custom_call @check.expect_eq(%raised, %powers) {has_side_effect = true} : (!v, !v) -> ()
  stablehlo.custom_call @check.expect_eq(%lowered, %exponents) {has_side_effect = true} : (!v, !v) -> ()

  %exponent = stablehlo.constant dense<(2.0, 2.26618007)> : !z
  %power = stablehlo.constant dense<(0.0, 4.0)> : !z
  %up = stablehlo.exp2 %exponent : !z
  %down = stablehlo.log2 %power : !z
  stablehlo.custom_call @check.expect_almost_eq(%up, %power) {has_side_effect = true} : (!z, !z) -> ()
  stablehlo.custom_call @check.expect_almost_eq(%down, %exponent) {has_side_effect = true} : (!z, !z) -> ()
  return
}
