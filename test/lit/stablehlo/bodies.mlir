// Ops with a scalar body.
// RUN: plait-run %s --no-fold --json | FileCheck %s
// RUN: plait-opt %s --plait-import --plait-interpret -o /dev/null
// CHECK: "checks_passed":{{ *}}18{{[^0-9]}}

func.func private @reduce_counts_the_initial_value_once() {
  %a = stablehlo.constant dense<[[[4, 6], [0, 1]], [[3, 5], [2, -1]]]> : tensor<2x2x2xi32>
  %b = stablehlo.constant dense<100> : tensor<i32>
  %0 = stablehlo.reduce(%a init: %b) applies stablehlo.add across dimensions = [2, 0] : (tensor<2x2x2xi32>, tensor<i32>) -> tensor<2xi32>
  %expected = stablehlo.constant dense<[118, 102]> : tensor<2xi32>
  stablehlo.custom_call @check.expect_eq(%0, %expected) : (tensor<2xi32>, tensor<2xi32>) -> ()
  return
}

func.func private @reduce_in_a_wider_type() {
  %a = stablehlo.constant dense<[100, 100, 100]> : tensor<3xi8>
  %b = stablehlo.constant dense<0> : tensor<i8>
  %0 = stablehlo.reduce(%a init: %b) across dimensions = [0] : (tensor<3xi8>, tensor<i8>) -> tensor<i32>
   reducer(%arg2: tensor<i32>, %arg3: tensor<i32>)  {
    %1 = stablehlo.add %arg2, %arg3 : tensor<i32>
    stablehlo.return %1 : tensor<i32>
  }
  %expected = stablehlo.constant dense<300> : tensor<i32>
  stablehlo.custom_call @check.expect_eq(%0, %expected) : (tensor<i32>, tensor<i32>) -> ()
  return
}

func.func private @reduce_nothing() {
  %a = stablehlo.constant dense<> : tensor<0x2xf32>
  %b = stablehlo.constant dense<0xFF800000> : tensor<f32>
  %0 = stablehlo.reduce(%a init: %b) applies stablehlo.maximum across dimensions = [0] : (tensor<0x2xf32>, tensor<f32>) -> tensor<2xf32>
  %expected = stablehlo.constant dense<[0xFF800000, 0xFF800000]> : tensor<2xf32>
  stablehlo.custom_call @check.expect_eq(%0, %expected) : (tensor<2xf32>, tensor<2xf32>) -> ()
  return
}

func.func private @reduce_two_tensors() {
  %a = stablehlo.constant dense<[1.0, 7.0, 3.0, 2.0]> : tensor<4xf32>
  %b = stablehlo.constant dense<[0, 1, 2, 3]> : tensor<4xi32>
  %c = stablehlo.constant dense<0xFF800000> : tensor<f32>
  %d = stablehlo.constant dense<0> : tensor<i32>
  %0:2 = stablehlo.reduce(%a init: %c), (%b init: %d) across dimensions = [0] : (tensor<4xf32>, tensor<4xi32>, tensor<f32>, tensor<i32>) -> (tensor<f32>, tensor<i32>)
   reducer(%arg4: tensor<f32>, %arg6: tensor<f32>) (%arg5: tensor<i32>, %arg7: tensor<i32>)  {
    %1 = stablehlo.compare GE, %arg4, %arg6 : (tensor<f32>, tensor<f32>) -> tensor<i1>
    %2 = stablehlo.select %1, %arg4, %arg6 : tensor<i1>, tensor<f32>
    %3 = stablehlo.select %1, %arg5, %arg7 : tensor<i1>, tensor<i32>
    stablehlo.return %2, %3 : tensor<f32>, tensor<i32>
  }
  %expected0 = stablehlo.constant dense<7.0> : tensor<f32>
  stablehlo.custom_call @check.expect_eq(%0#0, %expected0) : (tensor<f32>, tensor<f32>) -> ()
  %expected1 = stablehlo.constant dense<1> : tensor<i32>
  stablehlo.custom_call @check.expect_eq(%0#1, %expected1) : (tensor<i32>, tensor<i32>) -> ()
  return
}

func.func private @reduce_window() {
  %a = stablehlo.constant dense<[[-2, 5, -3, 7], [1, 0, -1, 4], [8, 6, 3, 2]]> : tensor<3x4xi32>
  %b = stablehlo.constant dense<-99> : tensor<i32>
  %0 = "stablehlo.reduce_window"(%a, %b) <{base_dilations = array<i64: 2, 1>, padding = dense<[[1, 0], [0, 1]]> : tensor<2x2xi64>, window_dilations = array<i64: 1, 2>, window_dimensions = array<i64: 2, 2>, window_strides = array<i64: 2, 1>}> ({
  ^bb0(%arg2: tensor<i32>, %arg3: tensor<i32>):
    %1 = stablehlo.maximum %arg2, %arg3 : tensor<i32>
    stablehlo.return %1 : tensor<i32>
  }) : (tensor<3x4xi32>, tensor<i32>) -> tensor<3x3xi32>
  %expected = stablehlo.constant dense<[[-2, 7, -3], [1, 4, -1], [8, 6, 3]]> : tensor<3x3xi32>
  stablehlo.custom_call @check.expect_eq(%0, %expected) : (tensor<3x3xi32>, tensor<3x3xi32>) -> ()
  return
}

func.func private @reduce_window_pads_with_the_initial_value() {
  %a = stablehlo.constant dense<[1, 2]> : tensor<2xi32>
  %b = stablehlo.constant dense<10> : tensor<i32>
  %0 = "stablehlo.reduce_window"(%a, %b) <{padding = dense<1> : tensor<1x2xi64>, window_dimensions = array<i64: 2>}> ({
  ^bb0(%arg2: tensor<i32>, %arg3: tensor<i32>):
    %1 = stablehlo.add %arg2, %arg3 : tensor<i32>
    stablehlo.return %1 : tensor<i32>
  }) : (tensor<2xi32>, tensor<i32>) -> tensor<3xi32>
  %expected = stablehlo.constant dense<[21, 13, 22]> : tensor<3xi32>
  stablehlo.custom_call @check.expect_eq(%0, %expected) : (tensor<3xi32>, tensor<3xi32>) -> ()
  return
}

func.func private @running_sum() {
  %a = stablehlo.constant dense<[[-1, 3, 4], [2, 1, 0]]> : tensor<2x3xi32>
  %b = stablehlo.constant dense<0> : tensor<i32>
  %0 = "stablehlo.reduce_window"(%a, %b) <{padding = dense<[[0, 0], [2, 0]]> : tensor<2x2xi64>, window_dimensions = array<i64: 1, 3>}> ({
  ^bb0(%arg2: tensor<i32>, %arg3: tensor<i32>):
    %1 = stablehlo.add %arg2, %arg3 : tensor<i32>
    stablehlo.return %1 : tensor<i32>
  }) : (tensor<2x3xi32>, tensor<i32>) -> tensor<2x3xi32>
  %expected = stablehlo.constant dense<[[-1, 2, 6], [2, 3, 3]]> : tensor<2x3xi32>
  stablehlo.custom_call @check.expect_eq(%0, %expected) : (tensor<2x3xi32>, tensor<2x3xi32>) -> ()
  return
}

// 256 + 1 is no bf16, so the ones count only where the sum is held wider.
func.func private @narrow_running_sums() {
  %zero = stablehlo.constant dense<0.0> : tensor<bf16>
  %long = stablehlo.constant dense<[256.0, 1.0, 1.0, 0.0, 0.0, 0.0, 0.0, 0.0, 0.0, 0.0, 0.0, 0.0, 0.0, 0.0, 0.0, 0.0, 0.0]> : tensor<17xbf16>
  %short = stablehlo.slice %long [0:3] : (tensor<17xbf16>) -> tensor<3xbf16>
  %0 = "stablehlo.reduce_window"(%short, %zero) <{padding = dense<[[2, 0]]> : tensor<1x2xi64>, window_dimensions = array<i64: 3>}> ({
  ^bb0(%x: tensor<bf16>, %y: tensor<bf16>):
    %z = stablehlo.add %x, %y : tensor<bf16>
    stablehlo.return %z : tensor<bf16>
  }) : (tensor<3xbf16>, tensor<bf16>) -> tensor<3xbf16>
  %wide = stablehlo.constant dense<[256.0, 256.0, 258.0]> : tensor<3xbf16>
  stablehlo.custom_call @check.expect_eq(%0, %wide) : (tensor<3xbf16>, tensor<3xbf16>) -> ()
  %1 = "stablehlo.reduce_window"(%long, %zero) <{padding = dense<[[16, 0]]> : tensor<1x2xi64>, window_dimensions = array<i64: 17>}> ({
  ^bb0(%x: tensor<bf16>, %y: tensor<bf16>):
    %z = stablehlo.add %x, %y : tensor<bf16>
    stablehlo.return %z : tensor<bf16>
  }) : (tensor<17xbf16>, tensor<bf16>) -> tensor<17xbf16>
  %first = stablehlo.slice %1 [0:3] : (tensor<17xbf16>) -> tensor<3xbf16>
  stablehlo.custom_call @check.expect_eq(%first, %wide) : (tensor<3xbf16>, tensor<3xbf16>) -> ()
  return
}

func.func private @reverse_running_keeps_the_operands_order() {
  %a = stablehlo.constant dense<[1, 2, 3, 0]> : tensor<4xi32>
  %b = stablehlo.constant dense<0> : tensor<i32>
  %0 = "stablehlo.reduce_window"(%a, %b) <{padding = dense<[[0, 3]]> : tensor<1x2xi64>, window_dimensions = array<i64: 4>}> ({
  ^bb0(%arg2: tensor<i32>, %arg3: tensor<i32>):
    %c = stablehlo.constant dense<0> : tensor<i32>
    %1 = stablehlo.compare EQ, %arg3, %c : (tensor<i32>, tensor<i32>) -> tensor<i1>
    %2 = stablehlo.select %1, %arg2, %arg3 : tensor<i1>, tensor<i32>
    stablehlo.return %2 : tensor<i32>
  }) : (tensor<4xi32>, tensor<i32>) -> tensor<4xi32>
  %expected = stablehlo.constant dense<[3, 3, 3, 0]> : tensor<4xi32>
  stablehlo.custom_call @check.expect_eq(%0, %expected) : (tensor<4xi32>, tensor<4xi32>) -> ()
  return
}

func.func private @select_and_scatter_overlapping() {
  %a = stablehlo.constant dense<[[3.0, 4.0, 1.0, 6.0], [2.0, 0.0, 7.0, -2.0], [-3.0, 5.0, 8.0,
      -1.0]]> : tensor<3x4xf32>
  %b = stablehlo.constant dense<[[3.0, -1.0], [1.0, 4.0], [2.0, 0.0]]> : tensor<3x2xf32>
  %c = stablehlo.constant dense<0.0> : tensor<f32>
  %0 = "stablehlo.select_and_scatter"(%a, %b, %c) <{padding = dense<[[0, 1], [1, 0]]> : tensor<2x2xi64>, window_dimensions = array<i64: 2, 3>, window_strides = array<i64: 1, 2>}> ({
  ^bb0(%arg3: tensor<f32>, %arg4: tensor<f32>):
    %1 = stablehlo.compare GE, %arg3, %arg4 : (tensor<f32>, tensor<f32>) -> tensor<i1>
    stablehlo.return %1 : tensor<i1>
  }, {
  ^bb0(%arg3: tensor<f32>, %arg4: tensor<f32>):
    %1 = stablehlo.add %arg3, %arg4 : tensor<f32>
    stablehlo.return %1 : tensor<f32>
  }) : (tensor<3x4xf32>, tensor<3x2xf32>, tensor<f32>) -> tensor<3x4xf32>
  %expected = stablehlo.constant dense<[[0.0, 3.0, 0.0, 0.0], [0.0, 0.0, -1.0, 0.0], [0.0, 3.0, 4.0,
      0.0]]> : tensor<3x4xf32>
  stablehlo.custom_call @check.expect_eq(%0, %expected) : (tensor<3x4xf32>, tensor<3x4xf32>) -> ()
  return
}

func.func private @select_and_scatter_by_any_body() {
  %a = stablehlo.constant dense<[1, 5, 5, 2]> : tensor<4xi32>
  %b = stablehlo.constant dense<[10, 20, 30, 40, 50]> : tensor<5xi32>
  %c = stablehlo.constant dense<-1> : tensor<i32>
  %0 = "stablehlo.select_and_scatter"(%a, %b, %c) <{padding = dense<[[2, 0]]> : tensor<1x2xi64>, window_dimensions = array<i64: 2>}> ({
  ^bb0(%arg3: tensor<i32>, %arg4: tensor<i32>):
    %1 = stablehlo.compare GE, %arg3, %arg4 : (tensor<i32>, tensor<i32>) -> tensor<i1>
    stablehlo.return %1 : tensor<i1>
  }, {
  ^bb0(%arg3: tensor<i32>, %arg4: tensor<i32>):
    stablehlo.return %arg4 : tensor<i32>
  }) : (tensor<4xi32>, tensor<5xi32>, tensor<i32>) -> tensor<4xi32>
  %expected = stablehlo.constant dense<[20, 40, 50, -1]> : tensor<4xi32>
  stablehlo.custom_call @check.expect_eq(%0, %expected) : (tensor<4xi32>, tensor<4xi32>) -> ()
  return
}

func.func private @sort_is_stable() {
  %a = stablehlo.constant dense<[[2, 1], [1, 1], [2, 0], [1, 0]]> : tensor<4x2xi32>
  %b = stablehlo.constant dense<[[4.0, 1.0], [5.0, 6.0], [2.0, -1.0], [3.0,
      0.0]]> : tensor<4x2xf32>
  %0:2 = "stablehlo.sort"(%a, %b) <{dimension = 0 : i64, is_stable = true}> ({
  ^bb0(%arg2: tensor<i32>, %arg3: tensor<i32>, %arg4: tensor<f32>, %arg5: tensor<f32>):
    %1 = stablehlo.compare LT, %arg2, %arg3 : (tensor<i32>, tensor<i32>) -> tensor<i1>
    stablehlo.return %1 : tensor<i1>
  }) : (tensor<4x2xi32>, tensor<4x2xf32>) -> (tensor<4x2xi32>, tensor<4x2xf32>)
  %expected0 = stablehlo.constant dense<[[1, 0], [1, 0], [2, 1], [2, 1]]> : tensor<4x2xi32>
  stablehlo.custom_call @check.expect_eq(%0#0, %expected0)
      : (tensor<4x2xi32>, tensor<4x2xi32>) -> ()
  %expected1 = stablehlo.constant dense<[[5.0, -1.0], [3.0, 0.0], [4.0, 1.0], [2.0,
      6.0]]> : tensor<4x2xf32>
  stablehlo.custom_call @check.expect_eq(%0#1, %expected1)
      : (tensor<4x2xf32>, tensor<4x2xf32>) -> ()
  return
}

func.func private @sort_last_dimension() {
  %a = stablehlo.constant dense<[[0.0, 4.0, 3.0], [-1.0, 2.0, 1.0]]> : tensor<2x3xf32>
  %0 = "stablehlo.sort"(%a) ({
  ^bb0(%arg1: tensor<f32>, %arg2: tensor<f32>):
    %1 = stablehlo.compare GT, %arg1, %arg2 : (tensor<f32>, tensor<f32>) -> tensor<i1>
    stablehlo.return %1 : tensor<i1>
  }) : (tensor<2x3xf32>) -> tensor<2x3xf32>
  %expected = stablehlo.constant dense<[[4.0, 3.0, 0.0], [2.0, 1.0, -1.0]]> : tensor<2x3xf32>
  stablehlo.custom_call @check.expect_eq(%0, %expected) : (tensor<2x3xf32>, tensor<2x3xf32>) -> ()
  return
}

func.func private @map() {
  %a = stablehlo.constant dense<[[2, 1], [3, 0]]> : tensor<2x2xi32>
  %b = stablehlo.constant dense<[[3, 0], [2, 1]]> : tensor<2x2xi32>
  %0 = "stablehlo.map"(%a, %b) <{dimensions = array<i64: 0, 1>}> ({
  ^bb0(%arg2: tensor<i32>, %arg3: tensor<i32>):
    %1 = stablehlo.subtract %arg2, %arg3 : tensor<i32>
    stablehlo.return %1 : tensor<i32>
  }) : (tensor<2x2xi32>, tensor<2x2xi32>) -> tensor<2x2xi32>
  %expected = stablehlo.constant dense<[[-1, 1], [1, -1]]> : tensor<2x2xi32>
  stablehlo.custom_call @check.expect_eq(%0, %expected) : (tensor<2x2xi32>, tensor<2x2xi32>) -> ()
  return
}

func.func private @map_by_a_lookup() {
  %a = stablehlo.constant dense<[2, 0, 1]> : tensor<3xi32>
  %0 = "stablehlo.map"(%a) <{dimensions = array<i64: 0>}> ({
  ^bb0(%arg1: tensor<i32>):
    %c = stablehlo.constant dense<[7, 8, 9]> : tensor<3xi32>
    %1 = stablehlo.dynamic_slice %c, %arg1, sizes = [1] : (tensor<3xi32>, tensor<i32>) -> tensor<1xi32>
    %2 = stablehlo.reshape %1 : (tensor<1xi32>) -> tensor<i32>
    stablehlo.return %2 : tensor<i32>
  }) : (tensor<3xi32>) -> tensor<3xi32>
  %expected = stablehlo.constant dense<[9, 7, 8]> : tensor<3xi32>
  stablehlo.custom_call @check.expect_eq(%0, %expected) : (tensor<3xi32>, tensor<3xi32>) -> ()
  return
}

func.func @main() {
  call @reduce_counts_the_initial_value_once() : () -> ()
  call @reduce_in_a_wider_type() : () -> ()
  call @reduce_nothing() : () -> ()
  call @reduce_two_tensors() : () -> ()
  call @reduce_window() : () -> ()
  call @reduce_window_pads_with_the_initial_value() : () -> ()
  call @running_sum() : () -> ()
  call @narrow_running_sums() : () -> ()
  call @reverse_running_keeps_the_operands_order() : () -> ()
  call @select_and_scatter_overlapping() : () -> ()
  call @select_and_scatter_by_any_body() : () -> ()
  call @sort_is_stable() : () -> ()
  call @sort_last_dimension() : () -> ()
  call @map() : () -> ()
  call @map_by_a_lookup() : () -> ()
  return
}
