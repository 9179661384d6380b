// RUN: plait-opt %s --split-input-file --plait-interpret | FileCheck %s

#mesh = #sharding.mesh<["x"=2, "y"=2], device_ids=[3, 2, 1, 0]>
#x = #sharding.spec<#mesh, [{"x"}]>
#y = #sharding.spec<#mesh, [{"y"}]>

// CHECK-LABEL: @nested_manual
// CHECK-NEXT: dense<[33, 32, 71, 70]>
module attributes {plait.devices = 4} {
  func.func @nested_manual() -> tensor<4xi32> {
    %whole = plait.constant dense<[10, 20, 30, 40]> : tensor<4xi32>
    %0 = plait.manual (%whole) in [#x] out [#x] axes ["x"] : (tensor<4xi32>) -> tensor<4xi32> {
    ^bb0(%half: tensor<2xi32>):
      %1 = plait.manual (%half) in [#y] out [#y] axes ["y"] : (tensor<2xi32>) -> tensor<2xi32> {
      ^bb0(%own: tensor<1xi32>):
        %sum = plait.all_reduce add %own over (#sharding.groups<#mesh, {"y"}>) : (tensor<1xi32>) -> tensor<1xi32>
        %device = plait.device_index : tensor<i32>
        %2 = plait.reshape %device : (tensor<i32>) -> tensor<1xi32>
        %3 = plait.binary add %sum, %2 : tensor<1xi32>
        plait.yield %3 : tensor<1xi32>
      }
      plait.yield %1 : tensor<2xi32>
    }
    return %0 : tensor<4xi32>
  }
}

// -----

#mesh = #sharding.mesh<["x"=2]>
#x = #sharding.spec<#mesh, [{"x"}]>
#all = #sharding.groups<#mesh, {"x"}>

// The devices start with [0, 1] and [1, 2].
// CHECK-LABEL: @partitioned() -> (tensor<3xi32>, tensor<2xi32>, tensor<4xi32>)
// CHECK-NEXT: dense<[1, 2, 0]>
// CHECK-NEXT: dense<[1, 3]>
// CHECK-NEXT: dense<[0, 1, 1, 2]>
module attributes {plait.devices = 2} {
  func.func @partitioned() -> (tensor<2xi32> {plait.sharding = #x, plait.whole_type = tensor<3xi32>},
                               tensor<1xi32> {plait.sharding = #x, plait.whole_type = tensor<2xi32>},
                               tensor<4xi32>) {
    %device = plait.device_index : tensor<i32>
    %0 = plait.broadcast %device dims = [] : (tensor<i32>) -> tensor<2xi32>
    %1 = plait.iota dim = 0 : tensor<2xi32>
    %own = plait.binary add %0, %1 : tensor<2xi32>
    %2 = plait.collective_permute %own pairs (dense<[[1, 0]]> : tensor<1x2xi64>) : (tensor<2xi32>) -> tensor<2xi32>
    %3 = plait.reduce_scatter add %own dim = 0 over (#all) : (tensor<2xi32>) -> tensor<1xi32>
    %4 = plait.all_gather %own dim = 0 over (#all) : (tensor<2xi32>) -> tensor<4xi32>
    return %2, %3, %4 : tensor<2xi32>, tensor<1xi32>, tensor<4xi32>
  }
}
