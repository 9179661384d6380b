// RUN: plait-opt %s --plait-renumber-devices=order=1,2,0 | FileCheck %s
// RUN: not plait-opt %s --plait-renumber-devices=order=1,1,0 2>&1 | FileCheck %s --check-prefix=BAD

// CHECK: #sharding.mesh<["x"=3], device_ids=[2, 0, 1]>
// CHECK: plait.constant dense<[1, 2, 0]>
// CHECK: plait.dynamic_slice
// CHECK: plait.collective_permute {{.*}} pairs(dense<{{\[}}[2, 0]]>
// BAD: the order of devices must name each of the 3 devices once
!t = tensor<i32>
module attributes {plait.devices = 3} {
  func.func @main() -> !t {
    %0 = plait.device_index : !t
    %1 = plait.collective_permute %0 pairs(dense<[[0, 1]]> : tensor<1x2xi64>) : (!t) -> !t
    %2 = plait.all_reduce add %1 over(#sharding.groups<#sharding.mesh<["x"=3]>, {"x"}>) : (!t) -> !t
    return %2 : !t
  }
}
