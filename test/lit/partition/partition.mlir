// RUN: plait-opt %s --plait-simplify --plait-propagate-shardings --plait-partition --verify-diagnostics \
// RUN:   | FileCheck %s --implicit-check-not=plait.all_ --implicit-check-not=plait.reduce_scatter \
// RUN:     --implicit-check-not=plait.collective_permute

#mesh = #sharding.mesh<["x"=4]>
#rows = #sharding.spec<#mesh, [{"x"}, {}]>
#columns = #sharding.spec<#mesh, [{}, {"x"}]>
#line = #sharding.spec<#mesh, [{"x"}]>
!t = tensor<16x16xf32>
!s = tensor<f32>

module attributes {plait.devices = 4} {

// CHECK-LABEL: @partial_sums_meet_before_they_are_reduced
// CHECK: binary sub
// CHECK-NEXT: plait.all_reduce add
// CHECK-NEXT: unary tanh
func.func @partial_sums_meet_before_they_are_reduced(%a: !t {plait.sharding = #rows}, %b: !t) -> !t {
  %0 = plait.dot %a, %a batch [] x [] contract [0] x [0] : (!t, !t) -> !t
  %1 = plait.dot %a, %b batch [] x [] contract [0] x [0] : (!t, !t) -> !t
  %2 = plait.transpose %1 dims = [1, 0] : (!t) -> !t
  %3 = plait.binary sub %0, %2 : !t
  %4 = plait.unary tanh %3 : !t
  return %4 : !t
}

// CHECK-LABEL: @narrow_partial_sums_are_wide
// CHECK: plait.all_reduce add {{.*}} -> tensor<2x2xf32>
// CHECK-NEXT: convert {{.*}} -> tensor<2x2xf16>
func.func @narrow_partial_sums_are_wide(%a: tensor<64x2xf16> {plait.sharding = #rows}) -> tensor<2x2xf16> {
  %0 = plait.dot %a, %a batch [] x [] contract [0] x [0] : (tensor<64x2xf16>, tensor<64x2xf16>) -> tensor<2x2xf16>
  return %0 : tensor<2x2xf16>
}

// CHECK-LABEL: @a_marked_result_stays_unreduced
// CHECK-NEXT: plait.dot
// CHECK-NEXT: return
func.func @a_marked_result_stays_unreduced(%a: !t {plait.sharding = #rows})
    -> (!t {plait.sharding = #sharding.spec<#mesh, [{}, {}], unreduced={"x"}>}) {
  %0 = plait.dot %a, %a batch [] x [] contract [0] x [0] : (!t, !t) -> !t
  return %0 : !t
}

// CHECK-LABEL: @a_loop_gathers_its_weights_once
// CHECK: plait.all_gather %arg1
// CHECK: plait.while
func.func @a_loop_gathers_its_weights_once(
    %a: tensor<64x16xf32> {plait.sharding = #rows}, %w: !t {plait.sharding = #rows}, %go: tensor<i1>) -> tensor<64x16xf32> {
  %0 = plait.while(%a) : (tensor<64x16xf32>) -> tensor<64x16xf32> {
  ^bb0(%x: tensor<64x16xf32>):
    plait.yield %go : tensor<i1>
  } do {
  ^bb0(%x: tensor<64x16xf32>):
    %1 = plait.dot %x, %w batch [] x [] contract [1] x [0] : (tensor<64x16xf32>, !t) -> tensor<64x16xf32>
    plait.yield %1 : tensor<64x16xf32>
  }
  return %0 : tensor<64x16xf32>
}

// CHECK-LABEL: @halo
// CHECK-COUNT-2: plait.collective_permute {{.*}} -> tensor<1x16xf32>
// CHECK: plait.concatenate {{.*}} -> tensor<6x16xf32>
func.func @halo(%a: !t {plait.sharding = #rows}, %init: !s) -> !t {
  %0 = plait.reduce_window %a init %init {sizes = array<i64: 3, 1>, strides = array<i64: 1, 1>,
      low = array<i64: 1, 0>, high = array<i64: 1, 0>, input_dilation = array<i64: 1, 1>,
      window_dilation = array<i64: 1, 1>} : (!t, !s) -> !t {
  ^bb0(%x: !s, %y: !s):
    %1 = plait.binary max %x, %y : !s
    plait.yield %1 : !s
  }
  return %0 : !t
}

// CHECK-LABEL: @roll
// CHECK: plait.collective_permute {{.*}}[3, 0]{{.*}} -> tensor<1x16xf32>
func.func @roll(%a: !t {plait.sharding = #rows}) -> !t {
  %0 = plait.slice %a [15, 0] to [16, 16] step [1, 1] : (!t) -> tensor<1x16xf32>
  %1 = plait.slice %a [0, 0] to [15, 16] step [1, 1] : (!t) -> tensor<15x16xf32>
  %2 = plait.concatenate %0, %1 dim = 0 : (tensor<1x16xf32>, tensor<15x16xf32>) -> !t
  return %2 : !t
}

// CHECK-LABEL: @assign_to_the_interior
// CHECK: plait.collective_permute {{.*}} -> tensor<1x16xf32>
// CHECK-NOT: scatter
func.func @assign_to_the_interior(%a: !t {plait.sharding = #rows}, %u: tensor<14x16xf32>) -> !t {
  %one = plait.constant dense<1> : tensor<i32>
  %0 = plait.scatter %a[%one], %u dims = [0] batch = [] : (!t, tensor<i32>, tensor<14x16xf32>) -> !t {
  ^bb0(%old: !s, %new: !s):
    plait.yield %new : !s
  }
  return %0 : !t
}

// CHECK-LABEL: @sort_moves_the_split_aside
// CHECK: plait.all_to_all
// CHECK: plait.sort {{.*}} -> tensor<16x4xf32>
// CHECK: plait.all_to_all
func.func @sort_moves_the_split_aside(%a: !t {plait.sharding = #rows}) -> !t {
  %0 = plait.sort %a dim = 0 : (!t) -> !t {
  ^bb0(%x: !s, %y: !s):
    %1 = plait.compare lt %x, %y : !s
    plait.yield %1 : tensor<i1>
  }
  return %0 : !t
}

// CHECK-LABEL: @top_k
// CHECK: plait.all_gather {{.*}}(tensor<3xf32>) -> tensor<12xf32>
func.func @top_k(%a: tensor<64xf32> {plait.sharding = #line}) -> tensor<3xf32> {
  %0 = plait.sort %a dim = 0 : (tensor<64xf32>) -> tensor<64xf32> {
  ^bb0(%x: !s, %y: !s):
    %1 = plait.compare gt %x, %y : !s
    plait.yield %1 : tensor<i1>
  }
  %2 = plait.slice %0 [0] to [3] step [1] : (tensor<64xf32>) -> tensor<3xf32>
  return %2 : tensor<3xf32>
}

// The values and their positions are each dealt out twice, and then shifted there and back.
// CHECK-LABEL: @sort_exchanges
// CHECK-COUNT-4: plait.all_to_all
// CHECK-COUNT-3: plait.collective_permute
func.func @sort_exchanges(%a: tensor<65536xf32> {plait.sharding = #line}) -> tensor<65536xf32> {
  %0 = plait.sort %a dim = 0 : (tensor<65536xf32>) -> tensor<65536xf32> {
  ^bb0(%x: !s, %y: !s):
    %1 = plait.compare lt %x, %y : !s
    plait.yield %1 : tensor<i1>
  }
  return %0 : tensor<65536xf32>
}

// CHECK-LABEL: @fallback
// CHECK: plait.all_gather {{.*}} -> tensor<16xf32>
func.func @fallback(%a: tensor<16xf32> {plait.sharding = #line}) -> tensor<16xf32> {
  // expected-warning @+1 {{sort: cannot be split along dim 0 of operand 0 (16, [{"x"}]), so that is gathered over {"x"}}}
  %0 = plait.sort %a dim = 0 : (tensor<16xf32>) -> tensor<16xf32> {
  ^bb0(%x: !s, %y: !s):
    %1 = plait.compare lt %x, %y : !s
    plait.yield %1 : tensor<i1>
  }
  return %0 : tensor<16xf32>
}

}
