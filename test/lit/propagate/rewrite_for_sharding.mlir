// RUN: plait-opt %s --plait-rewrite-for-sharding | FileCheck %s

#mesh = #sharding.mesh<["x"=4]>
#rows = #sharding.spec<#mesh, [{"x"}, {}]>
#columns = #sharding.spec<#mesh, [{}, {"x"}]>
#line = #sharding.spec<#mesh, [{"x"}]>
!t = tensor<64x64xf32>
!l = tensor<64xf32>
module attributes {plait.devices = 4} {
  // CHECK-LABEL: @shift
  // CHECK: plait.pad %arg0, %arg1 low [1, 0] high [-1, 0]
  // CHECK: plait.pad %arg0, %arg1 low [-1, 0] high [1, 0]
  // CHECK-NOT: plait.slice
  func.func @shift(%u: !t {plait.sharding = #rows}, %fill: tensor<f32>) -> (!t, !t) {
    %p = plait.pad %u, %fill low [1, 0] high [1, 0] interior [0, 0] : (!t, tensor<f32>) -> tensor<66x64xf32>
    %up = plait.slice %p [0, 0] to [64, 64] step [1, 1] : (tensor<66x64xf32>) -> !t
    %down = plait.slice %p [2, 0] to [66, 64] step [1, 1] : (tensor<66x64xf32>) -> !t
    return %up, %down : !t, !t
  }

  // CHECK-LABEL: @shift_along_a_whole_dimension
  // CHECK: plait.slice
  func.func @shift_along_a_whole_dimension(%u: !t {plait.sharding = #columns}, %fill: tensor<f32>) -> !t {
    %p = plait.pad %u, %fill low [1, 0] high [1, 0] interior [0, 0] : (!t, tensor<f32>) -> tensor<66x64xf32>
    %up = plait.slice %p [0, 0] to [64, 64] step [1, 1] : (tensor<66x64xf32>) -> !t
    return %up : !t
  }

  // CHECK-LABEL: @plane
  // CHECK: plait.routine "fft"({{.*}}) [0.000000e+00, 6.400000e+01] batch_rank = 1
  // CHECK: plait.transpose
  // CHECK: plait.routine "fft"({{.*}}) [0.000000e+00, 6.400000e+01] batch_rank = 1
  func.func @plane(%re: !t {plait.sharding = #rows}, %im: !t) -> (!t, !t) {
    %0:2 = plait.routine "fft"(%re, %im) [0.0, 64.0, 64.0] batch_rank = 0 : (!t, !t) -> (!t, !t)
    return %0#0, %0#1 : !t, !t
  }

  // CHECK-LABEL: @line
  // CHECK: plait.routine "fft"({{.*}}) [0.000000e+00, 8.000000e+00] batch_rank = 1
  // CHECK: plait.unary cos
  // CHECK: plait.routine "fft"({{.*}}) [0.000000e+00, 8.000000e+00] batch_rank = 1
  func.func @line(%re: !l {plait.sharding = #line}, %im: !l) -> (!l, !l) {
    %0:2 = plait.routine "fft"(%re, %im) [0.0, 64.0] batch_rank = 0 : (!l, !l) -> (!l, !l)
    return %0#0, %0#1 : !l, !l
  }
}
