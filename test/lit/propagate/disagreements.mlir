// RUN: plait-opt %s --split-input-file --plait-graph-pipeline | FileCheck %s

sdy.mesh @mesh = <["x"=2, "y"=4]>

// The members of a group keep their annotations, and their users get one sharding, by a reshard.
// CHECK-LABEL: func.func @main
// CHECK-SAME: %arg0: tensor<4xf32> {{.*}}, %arg1: tensor<2xf32> {{.*}} -> (tensor<[[N:.]]xf32> {{.*}}, tensor<[[N]]xf32>
// CHECK: plait.{{all_gather|collective_permute|all_to_all}}
func.func @main(%a: tensor<8xf32> {sdy.sharding = #sdy.sharding<@mesh, [{"x"}]>},
                %b: tensor<8xf32> {sdy.sharding = #sdy.sharding<@mesh, [{"y"}]>})
    -> (tensor<8xf32>, tensor<8xf32>) {
  sdy.sharding_group %a group_id=0 : tensor<8xf32>
  sdy.sharding_group %b group_id=0 : tensor<8xf32>
  %0 = stablehlo.negate %a : tensor<8xf32>
  %1 = stablehlo.negate %b : tensor<8xf32>
  return %0, %1 : tensor<8xf32>, tensor<8xf32>
}

// -----

sdy.mesh @mesh = <["x"=2, "y"=4]>

// An unused constraint shards an operand that has no annotation, and leaves alone one that has.
// CHECK-LABEL: func.func @main
// CHECK-SAME: %arg0: tensor<4xf32> {{.*}}, %arg1: tensor<2xf32>
// CHECK-NEXT: return %arg0, %arg1
func.func @main(%a: tensor<8xf32> {sdy.sharding = #sdy.sharding<@mesh, [{"x"}]>}, %b: tensor<8xf32>)
    -> (tensor<8xf32>, tensor<8xf32>) {
  %0 = sdy.sharding_constraint %a <@mesh, [{"y"}]> : tensor<8xf32>
  %1 = sdy.sharding_constraint %b <@mesh, [{"y"}]> : tensor<8xf32>
  return %a, %b : tensor<8xf32>, tensor<8xf32>
}
