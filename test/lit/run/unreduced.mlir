// Shardy's other combiners, and its qualified spellings.
// RUN: plait-opt %s --plait-graph-pipeline | FileCheck %s
// RUN: plait-run %s --random-inputs --verify
// RUN: sed 's/unreduced=min/unreduced=xor/' %s | not plait-run - 2>&1 | FileCheck %s --check-prefix=BITS

// CHECK: plait.all_reduce {{min|max}}
// CHECK: plait.all_reduce {{min|max}}
// BITS: combines bits, but 'f32' is no integer type
sdy.mesh @mesh = <["x"=2]>
func.func @main(%a: tensor<8xf32> {sdy.sharding = #sdy.sharding<@mesh, [{}], unreduced=max{"x"}>}, %b: tensor<8xf32>)
    -> (tensor<8xf32>, tensor<8xf32> {sdy.sharding = #sdy.sharding<@mesh, [{}], unreduced=min{"x"}>}) {
  %0 = sdy.all_reduce max {"x"} %a out_sharding=<@mesh, [{}]> : tensor<8xf32>
  %1 = stablehlo.abs %b {sdy.sharding = #sdy.sharding_per_value<[#sdy.sharding<@mesh, [{}], unreduced=min{"x"}>]>} : tensor<8xf32>
  return %0, %1 : tensor<8xf32>, tensor<8xf32>
}
