// Of two operands that disagree, the one whose axis has the faster link is gathered.
// RUN: plait-run %s --explain --links=x=1e6 | FileCheck %s -DAXIS=y
// RUN: plait-run %s --explain --links=y=1e6:1e-3 | FileCheck %s -DAXIS=x
// RUN: not plait-run %s --explain --links=z=1e6 2>&1 | FileCheck %s --check-prefix=AXIS
// RUN: not plait-run %s --explain --links=x=fast 2>&1 | FileCheck %s --check-prefix=TEXT
// RUN: sed 's/plait.devices = 4/&, plait.machine = {flops = -1.0}/' %s | not plait-opt 2>&1 | FileCheck %s --check-prefix=ATTRIBUTE

// CHECK: collectives:
// CHECK-NEXT: {{all_gather|all_to_all}} over {"[[AXIS]]"}
// AXIS: a link is given for the axis "z", which the mesh does not have
// TEXT: --links: a link is AXIS=BYTES_PER_SECOND[:LATENCY_IN_SECONDS]
// ATTRIBUTE: plait.machine must hold positive numbers
#mesh = #sharding.mesh<["x"=2, "y"=2]>
module attributes {plait.devices = 4} {
  func.func @main(%a: tensor<2x4096xf32> {plait.sharding = #sharding.spec<#mesh, [{}, {"x"}]>},
                  %b: tensor<4096x2xf32> {plait.sharding = #sharding.spec<#mesh, [{"y"}, {}]>}) -> tensor<2x2xf32> {
    %0 = plait.dot %a, %b batch [] x [] contract [1] x [0] : (tensor<2x4096xf32>, tensor<4096x2xf32>) -> tensor<2x2xf32>
    return %0 : tensor<2x2xf32>
  }
}
