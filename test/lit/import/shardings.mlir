// Shardy's annotations.
// RUN: plait-opt %s --plait-import --split-input-file --mlir-print-local-scope | FileCheck %s

// CHECK: plait.devices = 8
// CHECK: %arg0: {{.*}} {plait.sharding = #sharding.spec<#sharding.mesh<["x"=2, "y"=4]>, [{"y":(1)2, ?}p1], replicated={"x"}>}
// CHECK-SAME: -> (tensor<8x2xf32> {plait.complex, plait.sharding = {{.*}}, [{"x"}, {}]>})
// CHECK: %[[A:.*]] = plait.shard %arg0 {{.*}}, [{"x", "y"}]>
// CHECK: %[[B:.*]] = plait.unary neg %[[A]]
// CHECK: %[[C:.*]] = plait.shard %[[B]] {{.*}}, [{}], unreduced={"y"}>
// CHECK: %[[D:.*]] = plait.shard %[[C]] {{.*}}, [{}]>
// CHECK: plait.sharding_group %[[D]] group = 5
func.func @main(%x: tensor<8xf32> {sdy.sharding = #sdy.sharding<@late, [{"y":(1)2, ?}p1], replicated={"x"}>})
    -> (tensor<8xcomplex<f32>> {sdy.sharding = #sdy.sharding<@late, [{"x"}]>}) {
  %0 = sdy.sharding_constraint %x <@late, [{"x", "y"}]> : tensor<8xf32>
  %1 = stablehlo.negate %0 {sdy.sharding = #sdy.sharding_per_value<[<@late, [{}], unreduced={"y"}>]>} : tensor<8xf32>
  %2 = sdy.all_reduce {"y"} %1 out_sharding=<@late, [{}]> : tensor<8xf32>
  sdy.sharding_group %2 group_id=5 : tensor<8xf32>
  %3 = stablehlo.complex %2, %2 : tensor<8xcomplex<f32>>
  return %3 : tensor<8xcomplex<f32>>
}
sdy.mesh @late = <["x"=2, "y"=4]>

// -----

// Meshes without axes stand for the whole tensor on the program's mesh, which here is inline.
// CHECK: plait.devices = 2
// CHECK: plait.shard %arg0 <#sharding.mesh<["x"=2], device_ids=[1, 0]>, [{"x"}]>
// CHECK: plait.shard {{.*}}device_ids=[1, 0]>, [{?}]>
// CHECK: plait.shard {{.*}}device_ids=[1, 0]>, [{}]>
sdy.mesh @empty = <[]>
sdy.mesh @maximal = <[], device_ids=[1]>
func.func @main(%x: tensor<8xf32>) -> tensor<8xf32> {
  %0 = sdy.reshard %x <mesh<["x"=2], device_ids=[1, 0]>, [{"x"}]> : tensor<8xf32>
  %1 = sdy.sharding_constraint %0 <@empty, [{?}]> : tensor<8xf32>
  %2 = "sdy.reshard"(%1) <{sharding = #sdy.sharding<@maximal, []>}> : (tensor<8xf32>) -> tensor<8xf32>
  return %2 : tensor<8xf32>
}

// -----

// A named computation is inlined. A constraint that nothing uses is kept.
// CHECK: %[[IN:.*]] = plait.shard %arg0 {{.*}}[{"x"}]>
// CHECK: %[[ABS:.*]] = plait.unary abs %[[IN]]
// CHECK: plait.shard %[[ABS]] {{.*}}[{}]>
sdy.mesh @mesh = <["x"=2]>
func.func @main(%x: tensor<8xf32>) -> tensor<8xf32> {
  %0 = sdy.named_computation<"layer">(%x) in_shardings=[<@mesh, [{"x"}]>] (%y: tensor<8xf32>) {
    %1 = stablehlo.abs %y : tensor<8xf32>
    sdy.return %1 : tensor<8xf32>
  } : (tensor<8xf32>) -> tensor<8xf32>
  %unused = sdy.sharding_constraint %0 <@mesh, [{}]> : tensor<8xf32>
  return %0 : tensor<8xf32>
}

// -----

// CHECK: plait.manual(%arg0) in [{{.*}}[{"x", "y"}]>] out [{{.*}}[{}]>] axes ["x"]
// CHECK: plait.all_reduce add %arg1 over(dense<{{\[\[}}0, 2], [1, 3]]>
sdy.mesh @mesh = <["x"=2, "y"=2]>
func.func @main(%x: tensor<8xf32>) -> tensor<4xf32> {
  %0 = sdy.manual_computation(%x) in_shardings=[<@mesh, [{"x", "y"}]>] out_shardings=[<@mesh, [{}]>]
      manual_axes={"x"} (%y: tensor<4xf32>) {
    %1 = "stablehlo.all_reduce"(%y) ({
    ^bb0(%a: tensor<f32>, %b: tensor<f32>):
      %sum = stablehlo.add %a, %b : tensor<f32>
      stablehlo.return %sum : tensor<f32>
    }) {channel_handle = #stablehlo.channel_handle<handle = 1, type = 1>, use_global_device_ids,
        replica_groups = dense<[[0, 2], [1, 3]]> : tensor<2x2xi64>} : (tensor<4xf32>) -> tensor<4xf32>
    sdy.return %1 : tensor<4xf32>
  } : (tensor<8xf32>) -> tensor<4xf32>
  return %0 : tensor<4xf32>
}
