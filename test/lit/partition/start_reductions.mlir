// RUN: plait-opt %s --plait-start-reductions | FileCheck %s

#all = #sharding.groups<#sharding.mesh<["x"=2]>, {"x"}>
!big = tensor<256x256xf32>
!small = tensor<4xf32>
module attributes {plait.devices = 2} {
  // The scaling comes along. A small reduction waits, since it may be merged with others.
  // CHECK: plait.dot %arg0, %arg0
  // CHECK-NEXT: plait.binary mul
  // CHECK-NEXT: plait.reduce_scatter
  // CHECK-NEXT: plait.dot %arg0, %0
  // CHECK-NEXT: plait.all_reduce
  func.func @main(%a: !big, %s: !small, %rate: !big) -> (tensor<128x256xf32>, !big, !small) {
    %g = plait.dot %a, %a batch [] x [] contract [1] x [0] : (!big, !big) -> !big
    %h = plait.dot %a, %g batch [] x [] contract [1] x [0] : (!big, !big) -> !big
    %total = plait.all_reduce add %s over(#all) : (!small) -> !small
    %scaled = plait.binary mul %g, %rate : !big
    %part = plait.reduce_scatter add %scaled dim = 0 over(#all) : (!big) -> tensor<128x256xf32>
    return %part, %h, %total : tensor<128x256xf32>, !big, !small
  }
}
