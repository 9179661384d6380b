// The three passes of plait-partition, one at a time.
// RUN: plait-opt %s --plait-choose-placements -o %t.chosen
// RUN: FileCheck %s --check-prefix=CHOSEN < %t.chosen
// RUN: plait-opt %t.chosen --plait-insert-reshards -o %t.explicit
// RUN: FileCheck %s --check-prefix=EXPLICIT < %t.explicit
// RUN: plait-opt %t.explicit --plait-lower-shards | FileCheck %s --check-prefix=LOWERED
// RUN: not plait-opt %s --plait-insert-reshards 2>&1 | FileCheck %s --check-prefix=EARLY
// RUN: not plait-opt %t.chosen --plait-lower-shards 2>&1 | FileCheck %s --check-prefix=SKIPPED
// RUN: sed 's/operands = /sources = /' %t.chosen | not plait-opt --plait-insert-reshards 2>&1 | FileCheck %s --check-prefix=EDITED

// CHOSEN: plait.dot {{.*}} {plait.placement = {operands = [{{.*}}[{}, {"x"}]>, {{.*}}[{"x"}, {}]>], results = [{{.*}}[{}, {}], unreduced={"x"}>]}}
// EXPLICIT: %[[P:.*]] = plait.dot {{.*}} {plait.sharding = [{{.*}}[{}, {}], unreduced={"x"}>]}
// EXPLICIT-NEXT: %[[Y:.*]] = plait.shard %[[P]] {{.*}}[{}, {}]>
// EXPLICIT-NEXT: return %[[Y]]
// LOWERED: %[[P:.*]] = plait.dot {{.*}} : (tensor<4x32xf32>, tensor<32x4xf32>) -> tensor<4x4xf32>
// LOWERED-NEXT: plait.all_reduce add %[[P]]
// EARLY: @main is not ready for this pass; run plait-choose-placements just before it
// SKIPPED: @main is not ready for this pass; run plait-insert-reshards just before it
// EDITED: plait.placement must list a sharding for each operand and result

#mesh = #sharding.mesh<["x"=2]>
module attributes {plait.devices = 2} {
  func.func @main(%a: tensor<4x64xf32> {plait.sharding = #sharding.spec<#mesh, [{}, {"x"}]>},
                  %b: tensor<64x4xf32> {plait.sharding = #sharding.spec<#mesh, [{"x"}, {}]>}) -> tensor<4x4xf32> {
    %0 = plait.dot %a, %b batch [] x [] contract [1] x [0] : (tensor<4x64xf32>, tensor<64x4xf32>) -> tensor<4x4xf32>
    return %0 : tensor<4x4xf32>
  }
}
