// The ops of chlo.
// RUN: plait-run %s --no-fold --json | FileCheck %s
// RUN: plait-opt %s --plait-import --plait-interpret -o /dev/null
// CHECK: "checks_passed":{{ *}}39{{[^0-9]}}

func.func private @acos() {
  %a = stablehlo.constant dense<[-1.0, -1.0e-04, 0.5, 1.5, 0x7F800000,
      0x7FC00000]> : tensor<6xf32>
  %0 = chlo.acos %a : tensor<6xf32> -> tensor<6xf32>
  %expected = stablehlo.constant dense<[3.1415927, 1.5708963, 1.0471976, 0x7FC00000, 0x7FC00000,
      0x7FC00000]> : tensor<6xf32>
  stablehlo.custom_call @check.expect_close(%0, %expected) : (tensor<6xf32>, tensor<6xf32>) -> ()
  return
}

func.func private @acosh() {
  %a = stablehlo.constant dense<[-1.0, -1.0e-04, 0.5, 1.5, 0x7F800000,
      0x7FC00000]> : tensor<6xf32>
  %0 = chlo.acosh %a : tensor<6xf32> -> tensor<6xf32>
  %expected = stablehlo.constant dense<[0x7FC00000, 0x7FC00000, 0x7FC00000, 0.9624236, 0x7F800000,
      0x7FC00000]> : tensor<6xf32>
  stablehlo.custom_call @check.expect_close(%0, %expected) : (tensor<6xf32>, tensor<6xf32>) -> ()
  return
}

func.func private @asin() {
  %a = stablehlo.constant dense<[-1.0, -1.0e-04, 0.5, 1.5, 0x7F800000,
      0x7FC00000]> : tensor<6xf32>
  %0 = chlo.asin %a : tensor<6xf32> -> tensor<6xf32>
  %expected = stablehlo.constant dense<[-1.5707964, -1.0e-04, 0.5235988, 0x7FC00000, 0x7FC00000,
      0x7FC00000]> : tensor<6xf32>
  stablehlo.custom_call @check.expect_close(%0, %expected) : (tensor<6xf32>, tensor<6xf32>) -> ()
  return
}

func.func private @asinh() {
  %a = stablehlo.constant dense<[-1.0, -1.0e-04, 0.5, 1.5, 0x7F800000,
      0x7FC00000]> : tensor<6xf32>
  %0 = chlo.asinh %a : tensor<6xf32> -> tensor<6xf32>
  %expected = stablehlo.constant dense<[-0.8813736, -1.0e-04, 0.4812118, 1.1947632, 0x7F800000,
      0x7FC00000]> : tensor<6xf32>
  stablehlo.custom_call @check.expect_close(%0, %expected) : (tensor<6xf32>, tensor<6xf32>) -> ()
  return
}

func.func private @atan() {
  %a = stablehlo.constant dense<[-1.0, -1.0e-04, 0.5, 1.5, 0x7F800000,
      0x7FC00000]> : tensor<6xf32>
  %0 = chlo.atan %a : tensor<6xf32> -> tensor<6xf32>
  %expected = stablehlo.constant dense<[-0.7853982, -1.0e-04, 0.4636476, 0.98279375, 1.5707964,
      0x7FC00000]> : tensor<6xf32>
  stablehlo.custom_call @check.expect_close(%0, %expected) : (tensor<6xf32>, tensor<6xf32>) -> ()
  return
}

func.func private @atanh() {
  %a = stablehlo.constant dense<[-1.0, -1.0e-04, 0.5, 1.5, 0x7F800000,
      0x7FC00000]> : tensor<6xf32>
  %0 = chlo.atanh %a : tensor<6xf32> -> tensor<6xf32>
  %expected = stablehlo.constant dense<[0xFF800000, -1.0e-04, 0.54930615, 0x7FC00000, 0x7FC00000,
      0x7FC00000]> : tensor<6xf32>
  stablehlo.custom_call @check.expect_close(%0, %expected) : (tensor<6xf32>, tensor<6xf32>) -> ()
  return
}

func.func private @cosh() {
  %a = stablehlo.constant dense<[-1.0, -1.0e-04, 0.5, 1.5, 0x7F800000,
      0x7FC00000]> : tensor<6xf32>
  %0 = chlo.cosh %a : tensor<6xf32> -> tensor<6xf32>
  %expected = stablehlo.constant dense<[1.5430807, 1.0, 1.127626, 2.3524096, 0x7F800000,
      0x7FC00000]> : tensor<6xf32>
  stablehlo.custom_call @check.expect_close(%0, %expected) : (tensor<6xf32>, tensor<6xf32>) -> ()
  return
}

func.func private @sinh_and_cosh_of_large_numbers() {
  %a = stablehlo.constant dense<[20.25, 70.5, 89.25]> : tensor<3xf32>
  %0 = chlo.sinh %a : tensor<3xf32> -> tensor<3xf32>
  %1 = chlo.cosh %a : tensor<3xf32> -> tensor<3xf32>
  %expected = stablehlo.constant dense<[3.11482221e+08, 2.07362862e+30, 2.88238849e+38]> : tensor<3xf32>
  stablehlo.custom_call @check.expect_close(%0, %expected) : (tensor<3xf32>, tensor<3xf32>) -> ()
  stablehlo.custom_call @check.expect_close(%1, %expected) : (tensor<3xf32>, tensor<3xf32>) -> ()
  return
}

func.func private @sinh() {
  %a = stablehlo.constant dense<[-1.0, -1.0e-04, 0.5, 1.5, 0x7F800000,
      0x7FC00000]> : tensor<6xf32>
  %0 = chlo.sinh %a : tensor<6xf32> -> tensor<6xf32>
  %expected = stablehlo.constant dense<[-1.1752012, -1.0e-04, 0.5210953, 2.1292794, 0x7F800000,
      0x7FC00000]> : tensor<6xf32>
  stablehlo.custom_call @check.expect_close(%0, %expected) : (tensor<6xf32>, tensor<6xf32>) -> ()
  return
}

func.func private @tan() {
  %a = stablehlo.constant dense<[-1.0, -1.0e-04, 0.5, 1.5, 0x7F800000,
      0x7FC00000]> : tensor<6xf32>
  %0 = chlo.tan %a : tensor<6xf32> -> tensor<6xf32>
  %expected = stablehlo.constant dense<[-1.5574077, -1.0e-04, 0.5463025, 14.10142, 0x7FC00000,
      0x7FC00000]> : tensor<6xf32>
  stablehlo.custom_call @check.expect_close(%0, %expected) : (tensor<6xf32>, tensor<6xf32>) -> ()
  return
}

func.func private @erfc_f32() {
  %a = stablehlo.constant dense<[-3.0, 0.25, 0.75, 4.0, 9.0, 0x7F800000]> : tensor<6xf32>
  %0 = chlo.erfc %a : tensor<6xf32> -> tensor<6xf32>
  %expected = stablehlo.constant dense<[1.999978, 0.7236736, 0.28884438, 1.5417259e-08,
      4.1370317e-37, 0.0]> : tensor<6xf32>
  stablehlo.custom_call @check.expect_close(%0, %expected) : (tensor<6xf32>, tensor<6xf32>) -> ()
  return
}

func.func private @erf_inv_f32() {
  %a = stablehlo.constant dense<[-1.0, 1.0e-09, 0.5, -0.999, 0.9999999, 1.0]> : tensor<6xf32>
  %0 = chlo.erf_inv %a : tensor<6xf32> -> tensor<6xf32>
  %expected = stablehlo.constant dense<[0xFF800000, 8.862269e-10, 0.47693628, -2.3267562, 3.7439213,
      0x7F800000]> : tensor<6xf32>
  stablehlo.custom_call @check.expect_close(%0, %expected) : (tensor<6xf32>, tensor<6xf32>) -> ()
  return
}

func.func private @erfc_f64() {
  %a = stablehlo.constant dense<[-3.0, 0.25, 0.75, 4.0, 9.0, 0x7FF0000000000000]> : tensor<6xf64>
  %0 = chlo.erfc %a : tensor<6xf64> -> tensor<6xf64>
  %expected = stablehlo.constant dense<[1.9999779095030015, 0.7236736098317631, 0.28884436634648486,
      1.541725790028002e-08, 4.13703174651381e-37, 0.0]> : tensor<6xf64>
  stablehlo.custom_call @check.expect_close(%0, %expected) : (tensor<6xf64>, tensor<6xf64>) -> ()
  return
}

func.func private @erf_inv_f64() {
  %a = stablehlo.constant dense<[-1.0, 1.0e-09, 0.5, -0.999, 0.9999999, 1.0]> : tensor<6xf64>
  %0 = chlo.erf_inv %a : tensor<6xf64> -> tensor<6xf64>
  %expected = stablehlo.constant dense<[0xFFF0000000000000, 8.86226925452758e-10,
      0.4769362762044699, -2.3267537655135246, 3.7665625816384707,
      0x7FF0000000000000]> : tensor<6xf64>
  stablehlo.custom_call @check.expect_close(%0, %expected) : (tensor<6xf64>, tensor<6xf64>) -> ()
  return
}

func.func private @erf_inv_of_the_far_tail() {
  %a = stablehlo.constant dense<[0.9999999999990905, 0.9999999999999999]> : tensor<2xf64>
  %0 = chlo.erf_inv %a : tensor<2xf64> -> tensor<2xf64>
  %expected = stablehlo.constant dense<[5.05125408524939, 5.8635847487551676]> : tensor<2xf64>
  stablehlo.custom_call @check.expect_close(%0, %expected) : (tensor<2xf64>, tensor<2xf64>) -> ()
  return
}

func.func private @erf() {
  %a = stablehlo.constant dense<[-0.5, 0.001, 2.0]> : tensor<3xf32>
  %0 = chlo.erf %a : tensor<3xf32> -> tensor<3xf32>
  %expected = stablehlo.constant dense<[-0.5204999, 0.0011283788, 0.9953223]> : tensor<3xf32>
  stablehlo.custom_call @check.expect_close(%0, %expected) : (tensor<3xf32>, tensor<3xf32>) -> ()
  return
}

func.func private @lgamma() {
  %a = stablehlo.constant dense<[-3.0, -2.25, -0.25, 0.0, 1.0, 1.001, 2.0, 7.5,
      1.0e+06]> : tensor<9xf32>
  %0 = chlo.lgamma %a : tensor<9xf32> -> tensor<9xf32>
  %expected = stablehlo.constant dense<[0x7F800000, 0.5555015, 1.5895753, 0x7F800000, 0.0,
      -0.0005764205, 0.0, 7.534364, 1.2815505e+07]> : tensor<9xf32>
  stablehlo.custom_call @check.expect_close(%0, %expected) : (tensor<9xf32>, tensor<9xf32>) -> ()
  return
}

func.func private @lgamma_f64() {
  %a = stablehlo.constant dense<[0.25, 2.001, 9.75, 11.0]> : tensor<4xf64>
  %0 = chlo.lgamma %a : tensor<4xf64> -> tensor<4xf64>
  %expected = stablehlo.constant dense<[1.2880225246980774, 0.000423106734800117,
      12.242204940050762, 15.104412573075516]> : tensor<4xf64>
  stablehlo.custom_call @check.expect_close(%0, %expected) : (tensor<4xf64>, tensor<4xf64>) -> ()
  return
}

func.func private @digamma() {
  %a = stablehlo.constant dense<[-2.0, -0.25, 0.125, 1.5, 100.0]> : tensor<5xf32>
  %0 = chlo.digamma %a : tensor<5xf32> -> tensor<5xf32>
  %expected = stablehlo.constant dense<[0x7FC00000, 2.914139, -8.388493, 0.036489975,
      4.600162]> : tensor<5xf32>
  stablehlo.custom_call @check.expect_close(%0, %expected) : (tensor<5xf32>, tensor<5xf32>) -> ()
  return
}

func.func private @bessel_i1e() {
  %a = stablehlo.constant dense<[-3.0, 0.0, 19.0, 21.0, 1.0e+06]> : tensor<5xf32>
  %0 = chlo.bessel_i1e %a : tensor<5xf32> -> tensor<5xf32>
  %expected = stablehlo.constant dense<[-0.19682671, 0.0, 0.08968606, 0.0854776,
      0.00039894212]> : tensor<5xf32>
  stablehlo.custom_call @check.expect_close(%0, %expected) : (tensor<5xf32>, tensor<5xf32>) -> ()
  return
}

func.func private @zeta() {
  %a = stablehlo.constant dense<[2.0, 3.5, 1.0, 0.5, 2.0]> : tensor<5xf32>
  %b = stablehlo.constant dense<[1.0, 20.0, 1.0, 1.0, -1.0]> : tensor<5xf32>
  %0 = chlo.zeta %a, %b : tensor<5xf32>, tensor<5xf32> -> tensor<5xf32>
  %expected = stablehlo.constant dense<[1.644934, 0.00023798941, 0x7F800000, 0x7FC00000,
      0x7F800000]> : tensor<5xf32>
  stablehlo.custom_call @check.expect_close(%0, %expected) : (tensor<5xf32>, tensor<5xf32>) -> ()
  return
}

func.func private @polygamma() {
  %a = stablehlo.constant dense<[0.0, 1.0, 4.0]> : tensor<3xf32>
  %b = stablehlo.constant dense<[3.0, 0.5, 2.0]> : tensor<3xf32>
  %0 = chlo.polygamma %a, %b : tensor<3xf32>, tensor<3xf32> -> tensor<3xf32>
  %expected = stablehlo.constant dense<[0.9227843, 4.934802, -0.8862661]> : tensor<3xf32>
  stablehlo.custom_call @check.expect_close(%0, %expected) : (tensor<3xf32>, tensor<3xf32>) -> ()
  return
}

func.func private @next_after() {
  %a = stablehlo.constant dense<[1.0, -1.0, 0.0, 0x7F800000, 2.0]> : tensor<5xf32>
  %b = stablehlo.constant dense<[2.0, 0.0, -1.0, 0.0, 2.0]> : tensor<5xf32>
  %0 = chlo.next_after %a, %b : tensor<5xf32>, tensor<5xf32> -> tensor<5xf32>
  %bits = stablehlo.bitcast_convert %0 : (tensor<5xf32>) -> tensor<5xui32>
  %value = stablehlo.constant dense<[1.0000001, -0.99999994, -1.0e-45, 3.4028235e+38,
      2.0]> : tensor<5xf32>
  %expected = stablehlo.bitcast_convert %value : (tensor<5xf32>) -> tensor<5xui32>
  stablehlo.custom_call @check.expect_eq(%bits, %expected) : (tensor<5xui32>, tensor<5xui32>) -> ()
  return
}

func.func private @is_inf() {
  %a = stablehlo.constant dense<[1.0, 0x7F80, 0xFF80, 0x7FC0]> : tensor<4xbf16>
  %0 = chlo.is_inf %a : tensor<4xbf16> -> tensor<4xi1>
  %expected = stablehlo.constant dense<[false, true, true, false]> : tensor<4xi1>
  stablehlo.custom_call @check.expect_eq(%0, %expected) : (tensor<4xi1>, tensor<4xi1>) -> ()
  return
}

func.func private @is_neg_inf() {
  %a = stablehlo.constant dense<[1.0, 0x7F80, 0xFF80, 0x7FC0]> : tensor<4xbf16>
  %0 = chlo.is_neg_inf %a : tensor<4xbf16> -> tensor<4xi1>
  %expected = stablehlo.constant dense<[false, false, true, false]> : tensor<4xi1>
  stablehlo.custom_call @check.expect_eq(%0, %expected) : (tensor<4xi1>, tensor<4xi1>) -> ()
  return
}

func.func private @is_pos_inf() {
  %a = stablehlo.constant dense<[1.0, 0x7F80, 0xFF80, 0x7FC0]> : tensor<4xbf16>
  %0 = chlo.is_pos_inf %a : tensor<4xbf16> -> tensor<4xi1>
  %expected = stablehlo.constant dense<[false, true, false, false]> : tensor<4xi1>
  stablehlo.custom_call @check.expect_eq(%0, %expected) : (tensor<4xi1>, tensor<4xi1>) -> ()
  return
}

func.func private @mulhi_signed() {
  %a = stablehlo.constant dense<[-4611686018427387904, 9223372036854775807, -1]> : tensor<3xi64>
  %b = stablehlo.constant dense<[12, 9223372036854775807, 1]> : tensor<3xi64>
  %0 = chlo.mulhi %a, %b : tensor<3xi64>, tensor<3xi64> -> tensor<3xi64>
  %expected = stablehlo.constant dense<[-3, 4611686018427387903, -1]> : tensor<3xi64>
  stablehlo.custom_call @check.expect_eq(%0, %expected) : (tensor<3xi64>, tensor<3xi64>) -> ()
  return
}

func.func private @mulhi_unsigned() {
  %a = stablehlo.constant dense<[255, 16]> : tensor<2xui8>
  %b = stablehlo.constant dense<[255, 17]> : tensor<2xui8>
  %0 = chlo.mulhi %a, %b : tensor<2xui8>, tensor<2xui8> -> tensor<2xui8>
  %expected = stablehlo.constant dense<[254, 1]> : tensor<2xui8>
  stablehlo.custom_call @check.expect_eq(%0, %expected) : (tensor<2xui8>, tensor<2xui8>) -> ()
  return
}

func.func private @constant_like() {
  %a = stablehlo.constant dense<[1.0, 2.0]> : tensor<2xf32>
  %0 = "chlo.constant_like"(%a) <{value = 1.500000e+00 : f32}> : (tensor<2xf32>) -> tensor<2xf32>
  %expected = stablehlo.constant dense<[1.5, 1.5]> : tensor<2xf32>
  stablehlo.custom_call @check.expect_eq(%0, %expected) : (tensor<2xf32>, tensor<2xf32>) -> ()
  return
}

func.func private @top_k_keeps_ties_in_order() {
  %a = stablehlo.constant dense<[[1.0, 3.0, 3.0, -1.0], [-0.0, 0.0, 0xFF800000,
      5.0]]> : tensor<2x4xf32>
  %values, %indices = chlo.top_k(%a, k = 3) : tensor<2x4xf32> -> (tensor<2x3xf32>, tensor<2x3xi32>)
  %expected0 = stablehlo.constant dense<[[3.0, 3.0, 1.0], [5.0, 0.0, 0.0]]> : tensor<2x3xf32>
  stablehlo.custom_call @check.expect_eq(%values, %expected0)
      : (tensor<2x3xf32>, tensor<2x3xf32>) -> ()
  %expected1 = stablehlo.constant dense<[[1, 2, 0], [3, 1, 0]]> : tensor<2x3xi32>
  stablehlo.custom_call @check.expect_eq(%indices, %expected1)
      : (tensor<2x3xi32>, tensor<2x3xi32>) -> ()
  return
}

func.func private @broadcast_add() {
  %a = stablehlo.constant dense<[[1], [2]]> : tensor<2x1xi32>
  %b = stablehlo.constant dense<[0, 1, 2]> : tensor<3xi32>
  %0 = chlo.broadcast_add %a, %b : (tensor<2x1xi32>, tensor<3xi32>) -> tensor<2x3xi32>
  %expected = stablehlo.constant dense<[[1, 2, 3], [2, 3, 4]]> : tensor<2x3xi32>
  stablehlo.custom_call @check.expect_eq(%0, %expected) : (tensor<2x3xi32>, tensor<2x3xi32>) -> ()
  return
}

func.func private @broadcast_by_dimensions() {
  %a = stablehlo.constant dense<[2, 1]> : tensor<2xi32>
  %b = stablehlo.constant dense<[[3, 1, 2], [4, 0, -1]]> : tensor<2x3xi32>
  %0 = chlo.broadcast_subtract %a, %b {broadcast_dimensions = array<i64: 0>} : (tensor<2xi32>, tensor<2x3xi32>) -> tensor<2x3xi32>
  %expected = stablehlo.constant dense<[[-1, 1, 0], [-3, 1, 2]]> : tensor<2x3xi32>
  stablehlo.custom_call @check.expect_eq(%0, %expected) : (tensor<2x3xi32>, tensor<2x3xi32>) -> ()
  return
}

func.func private @broadcast_compare() {
  %a = stablehlo.constant dense<[0, 2, 1]> : tensor<3xi32>
  %b = stablehlo.constant dense<1> : tensor<i32>
  %0 = chlo.broadcast_compare %a, %b {comparison_direction = #chlo<comparison_direction GT>} : (tensor<3xi32>, tensor<i32>) -> tensor<3xi1>
  %expected = stablehlo.constant dense<[false, true, false]> : tensor<3xi1>
  stablehlo.custom_call @check.expect_eq(%0, %expected) : (tensor<3xi1>, tensor<3xi1>) -> ()
  return
}

func.func private @scan_in_reverse() {
  %a = stablehlo.constant dense<[[1, 2, 3], [4, 5, 6]]> : tensor<2x3xi32>
  %b = stablehlo.constant dense<[10, 20]> : tensor<2xi32>
  %0:2 = chlo.scan(%a) inits (%b) dimension=1  attributes {is_reverse = true} {
  ^bb0(%input: tensor<2xi32>, %carry: tensor<2xi32>):
    %1 = stablehlo.add %input, %carry : tensor<2xi32>
    stablehlo.return %carry, %1 : tensor<2xi32>, tensor<2xi32>
  } : (tensor<2x3xi32>, tensor<2xi32>) -> (tensor<2x3xi32>, tensor<2xi32>)
  %expected0 = stablehlo.constant dense<[[15, 13, 10], [31, 26, 20]]> : tensor<2x3xi32>
  stablehlo.custom_call @check.expect_eq(%0#0, %expected0)
      : (tensor<2x3xi32>, tensor<2x3xi32>) -> ()
  %expected1 = stablehlo.constant dense<[16, 35]> : tensor<2xi32>
  stablehlo.custom_call @check.expect_eq(%0#1, %expected1) : (tensor<2xi32>, tensor<2xi32>) -> ()
  return
}

func.func private @ragged_rows() {
  %a = stablehlo.constant dense<[[4.0, 1.0], [5.0, 6.0], [2.0, -1.0], [3.0,
      0.0]]> : tensor<4x2xf32>
  %b = stablehlo.constant dense<[[[0.0, 2.0], [-1.0, 6.0]], [[5.0, 1.0], [4.0,
      3.0]]]> : tensor<2x2x2xf32>
  %c = stablehlo.constant dense<[1, 2]> : tensor<2xi32>
  %0 = "chlo.ragged_dot"(%a, %b, %c) <{ragged_dot_dimension_numbers = #chlo.ragged_dot<lhs_contracting_dimensions = [1], rhs_contracting_dimensions = [1], lhs_ragged_dimensions = [0], rhs_group_dimensions = [0]>}> : (tensor<4x2xf32>, tensor<2x2x2xf32>, tensor<2xi32>) -> tensor<4x2xf32>
  %expected = stablehlo.constant dense<[[-1.0, 14.0], [49.0, 23.0], [6.0, -1.0], [0.0,
      0.0]]> : tensor<4x2xf32>
  stablehlo.custom_call @check.expect_close(%0, %expected)
      : (tensor<4x2xf32>, tensor<4x2xf32>) -> ()
  return
}

func.func private @ragged_contraction() {
  %a = stablehlo.constant dense<[[0.0, 4.0, 3.0], [-1.0, 2.0, 1.0]]> : tensor<2x3xf32>
  %b = stablehlo.constant dense<[[2.0], [1.0], [0.0]]> : tensor<3x1xf32>
  %c = stablehlo.constant dense<[1, 2]> : tensor<2xi32>
  %0 = "chlo.ragged_dot"(%a, %b, %c) <{ragged_dot_dimension_numbers = #chlo.ragged_dot<lhs_contracting_dimensions = [1], rhs_contracting_dimensions = [0], lhs_ragged_dimensions = [1]>}> : (tensor<2x3xf32>, tensor<3x1xf32>, tensor<2xi32>) -> tensor<2x2x1xf32>
  %expected = stablehlo.constant dense<[[[0.0], [-2.0]], [[4.0], [2.0]]]> : tensor<2x2x1xf32>
  stablehlo.custom_call @check.expect_close(%0, %expected)
      : (tensor<2x2x1xf32>, tensor<2x2x1xf32>) -> ()
  return
}

func.func @main() {
  call @acos() : () -> ()
  call @acosh() : () -> ()
  call @asin() : () -> ()
  call @asinh() : () -> ()
  call @atan() : () -> ()
  call @atanh() : () -> ()
  call @cosh() : () -> ()
  call @sinh() : () -> ()
  call @sinh_and_cosh_of_large_numbers() : () -> ()
  call @tan() : () -> ()
  call @erfc_f32() : () -> ()
  call @erf_inv_f32() : () -> ()
  call @erfc_f64() : () -> ()
  call @erf_inv_f64() : () -> ()
  call @erf_inv_of_the_far_tail() : () -> ()
  call @erf() : () -> ()
  call @lgamma() : () -> ()
  call @lgamma_f64() : () -> ()
  call @digamma() : () -> ()
  call @bessel_i1e() : () -> ()
  call @zeta() : () -> ()
  call @polygamma() : () -> ()
  call @next_after() : () -> ()
  call @is_inf() : () -> ()
  call @is_neg_inf() : () -> ()
  call @is_pos_inf() : () -> ()
  call @mulhi_signed() : () -> ()
  call @mulhi_unsigned() : () -> ()
  call @constant_like() : () -> ()
  call @top_k_keeps_ties_in_order() : () -> ()
  call @broadcast_add() : () -> ()
  call @broadcast_by_dimensions() : () -> ()
  call @broadcast_compare() : () -> ()
  call @scan_in_reverse() : () -> ()
  call @ragged_rows() : () -> ()
  call @ragged_contraction() : () -> ()
  return
}
