// RUN: plait-opt %s --plait-propagate-shardings | FileCheck %s
// RUN: plait-opt %s --plait-propagate-shardings=even-boundary | FileCheck %s --check-prefix=EVEN

#mesh = #sharding.mesh<["x"=4, "y"=2]>
#rows = #sharding.spec<#mesh, [{"x"}, {}]>
#columns = #sharding.spec<#mesh, [{}, {"x"}]>
!square = tensor<8x8xf32>

module attributes {plait.devices = 8} {

// CHECK-LABEL: @forward_backward_and_sideways
// CHECK-SAME: %arg1: {{.*}}[{"x"}, {"y"}]>}) -> {{.*}}[{}, {"y"}]>
func.func @forward_backward_and_sideways(%a: !square {plait.sharding = #columns}, %b: !square)
    -> (!square {plait.sharding = #sharding.spec<#mesh, [{?}, {"y"}]>}) {
  %0 = plait.dot %a, %b batch [] x [] contract [1] x [0] : (!square, !square) -> !square
  return %0 : !square
}

// CHECK-LABEL: @closed_and_replicated
// CHECK-SAME: %arg1: {{[^%]*}}[{}, {"y"}]>}, %arg2: {{[^%]*}}[{"x"}, {}]>}) ->
func.func @closed_and_replicated(
    %a: !square {plait.sharding = #sharding.spec<#mesh, [{"x"}, {"y"}]>},
    %b: !square {plait.sharding = #sharding.spec<#mesh, [{}, {?}]>},
    %c: !square {plait.sharding = #sharding.spec<#mesh, [{?}, {?}], replicated={"y"}>}) -> !square {
  %0 = plait.binary add %a, %b : !square
  %1 = plait.binary add %0, %c : !square
  return %1 : !square
}

// CHECK-LABEL: @priorities
// CHECK: binary add {{.*}}[{}, {"x"}]
func.func @priorities(%a: !square {plait.sharding = #sharding.spec<#mesh, [{"x"}p1, {}]>},
                      %b: !square {plait.sharding = #columns}) -> !square {
  %0 = plait.binary add %a, %b : !square
  return %0 : !square
}

// CHECK-LABEL: @sub_axes
// CHECK-SAME: -> {{.*}}[{"x":(1)2}, {"x":(2)2}, {}]>
// EVEN-LABEL: @sub_axes
// EVEN-SAME: -> {{.*}}[{}, {}, {}]>
func.func @sub_axes(%a: !square {plait.sharding = #rows}) -> tensor<2x4x8xf32> {
  %0 = plait.reshape %a : (!square) -> tensor<2x4x8xf32>
  return %0 : tensor<2x4x8xf32>
}

// CHECK-LABEL: @uneven
// CHECK-SAME: -> {{.*}}[{"x"}, {}]>
// EVEN-LABEL: @uneven
// EVEN-SAME: -> {{.*}}[{}, {}]>
func.func @uneven(%a: !square {plait.sharding = #rows}) -> tensor<7x8xf32> {
  %0 = plait.slice %a [0, 0] to [7, 8] step [1, 1] : (!square) -> tensor<7x8xf32>
  return %0 : tensor<7x8xf32>
}

// CHECK-LABEL: @constants_couple_nothing
// CHECK-SAME: %arg1: tensor<8x8xf32>) ->
func.func @constants_couple_nothing(%a: !square {plait.sharding = #rows}, %b: !square) -> (!square, !square) {
  %c = plait.iota dim = 0 : !square
  %0 = plait.binary add %a, %c : !square
  %1 = plait.binary add %b, %c : !square
  return %0, %1 : !square, !square
}

// CHECK-LABEL: @groups
// CHECK-NOT: sharding_group
// CHECK: iota {{.*}}[{"x"}, {}]
// CHECK-NOT: sharding_group
func.func @groups(%a: !square {plait.sharding = #rows}) -> !square {
  %0 = plait.iota dim = 0 : !square
  plait.sharding_group %a group = 1 : !square
  plait.sharding_group %0 group = 1 : !square
  return %0 : !square
}

// CHECK-LABEL: @out_of_a_branch_in_a_loop
// CHECK-SAME: %arg0: {{[^%]*}}[{"x"}, {}]>}, %arg1
// CHECK: plait.while{{.*}}[{"x"}, {}]
func.func @out_of_a_branch_in_a_loop(%a: !square, %go: tensor<i1>, %which: tensor<i32>) -> !square {
  %0 = plait.while(%a) : (!square) -> !square {
  ^bb0(%x: !square):
    plait.yield %go : tensor<i1>
  } do {
  ^bb0(%x: !square):
    %1 = plait.case %which : (tensor<i32>) -> !square {
      plait.yield %x : !square
    }, {
      %2 = plait.iota dim = 0 : !square
      %3 = plait.shard %2 <#mesh, [{"x"}, {}]> : !square
      plait.yield %3 : !square
    }
    plait.yield %1 : !square
  }
  return %0 : !square
}

// CHECK-LABEL: @free_axes_pass_through_manual
// CHECK: plait.manual{{.*}} out [#sharding.spec<#mesh, [{"x", "y"}, {}]>]
// CHECK: unary neg {{.*}}[{"y"}, {}]
func.func @free_axes_pass_through_manual(
    %a: !square {plait.sharding = #sharding.spec<#mesh, [{"x", "y"}, {}]>}) -> !square {
  %0 = plait.manual(%a) in [#sharding.spec<#mesh, [{"x", ?}, {?}]>]
      out [#sharding.spec<#mesh, [{"x", ?}, {?}]>] axes ["x"] : (!square) -> !square {
  ^bb0(%x: tensor<2x8xf32>):
    %1 = plait.unary neg %x : tensor<2x8xf32>
    plait.yield %1 : tensor<2x8xf32>
  }
  return %0 : !square
}

}
