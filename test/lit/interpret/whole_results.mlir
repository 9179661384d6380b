// A partitioned function is known by its collectives, even if no result is sharded.
// RUN: plait-opt %s --plait-propagate-shardings --plait-partition --plait-interpret | FileCheck %s

// CHECK: plait.constant dense<10> : tensor<i32>
module attributes {plait.devices = 2} {
  func.func @main() -> tensor<i32> {
    %x = plait.constant dense<[1, 2, 3, 4]> : tensor<4xi32>
    %split = plait.shard %x <#sharding.mesh<["x"=2]>, [{"x"}]> : tensor<4xi32>
    %zero = plait.constant dense<0> : tensor<i32>
    %sum = plait.reduce %split init %zero dims = [0] : (tensor<4xi32>, tensor<i32>) -> tensor<i32> {
    ^bb0(%a: tensor<i32>, %b: tensor<i32>):
      %c = plait.binary add %a, %b : tensor<i32>
      plait.yield %c : tensor<i32>
    }
    return %sum : tensor<i32>
  }
}
