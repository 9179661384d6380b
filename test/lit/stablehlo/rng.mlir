// stablehlo.rng has the right moments, and draws anew at each op and in each iteration of a loop.
// RUN: plait-run %s --no-fold --json | FileCheck %s
// CHECK: "checks_passed":{{ *}}6

!real = tensor<f32>
!draws = tensor<40000xf32>

// The tolerance is ten standard errors of the widest of these means.
func.func private @expect_mean(%x: !draws, %expected: !real) {
  %zero = stablehlo.constant dense<0.0> : !real
  %count = stablehlo.constant dense<40000.0> : !real
  %sum = stablehlo.reduce(%x init: %zero) applies stablehlo.add across dimensions = [0]
      : (!draws, !real) -> !real
  %mean = stablehlo.divide %sum, %count : !real
  stablehlo.custom_call @check.expect_almost_eq(%mean, %expected) {tolerance = 0.07}
      : (!real, !real) -> ()
  return
}

func.func private @normal() -> !draws {
  %zero = stablehlo.constant dense<0.0> : !real
  %one = stablehlo.constant dense<1.0> : !real
  %shape = stablehlo.constant dense<40000> : tensor<1xi64>
  %x = stablehlo.rng %zero, %one, %shape, distribution = NORMAL
      : (!real, !real, tensor<1xi64>) -> !draws
  return %x : !draws
}

func.func @main() {
  %zero = stablehlo.constant dense<0.0> : !real
  %one = stablehlo.constant dense<1.0> : !real
  %two = stablehlo.constant dense<2.0> : !real
  %x = call @normal() : () -> !draws
  %y = call @normal() : () -> !draws
  %square = stablehlo.multiply %x, %x : !draws
  %mixed = stablehlo.multiply %x, %y : !draws
  call @expect_mean(%x, %zero) : (!draws, !real) -> ()
  call @expect_mean(%square, %one) : (!draws, !real) -> ()
  call @expect_mean(%mixed, %zero) : (!draws, !real) -> ()

  %loop:3 = stablehlo.while(%i = %zero, %older = %x, %newer = %x) : !real, !draws, !draws cond {
    %more = stablehlo.compare LT, %i, %two : (!real, !real) -> tensor<i1>
    stablehlo.return %more : tensor<i1>
  } do {
    %next = stablehlo.add %i, %one : !real
    %drawn = func.call @normal() : () -> !draws
    stablehlo.return %next, %newer, %drawn : !real, !draws, !draws
  }
  %successive = stablehlo.multiply %loop#1, %loop#2 : !draws
  call @expect_mean(%successive, %zero) : (!draws, !real) -> ()

  %shape = stablehlo.constant dense<40000> : tensor<1xi64>
  %uniform = stablehlo.rng %zero, %two, %shape, distribution = UNIFORM
      : (!real, !real, tensor<1xi64>) -> !draws
  call @expect_mean(%uniform, %one) : (!draws, !real) -> ()
  %low = stablehlo.constant dense<-1> : tensor<i8>
  %high = stablehlo.constant dense<4> : tensor<i8>
  %integers = stablehlo.rng %low, %high, %shape, distribution = UNIFORM
      : (tensor<i8>, tensor<i8>, tensor<1xi64>) -> tensor<40000xi8>
  %converted = stablehlo.convert %integers : (tensor<40000xi8>) -> !draws
  call @expect_mean(%converted, %one) : (!draws, !real) -> ()
  return
}
