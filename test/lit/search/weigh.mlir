// The weight is the larger operand, so propagation gives its axis to the first product, which must
// then be resharded for the second. Gathering the weight is cheaper.
// RUN: plait-opt %s --plait-propagate-shardings | FileCheck %s --check-prefix=GREEDY
// RUN: plait-opt %s --plait-propagate-shardings=weigh | FileCheck %s --check-prefix=WEIGHED

// GREEDY: plait.dot %arg0, %arg1 {{.*}}[{}, {"x"}]>
// WEIGHED: plait.dot %arg0, %arg1 {{.*}}[{"x"}, {}]>
#mesh = #sharding.mesh<["x"=4]>
#rows = #sharding.spec<#mesh, [{"x"}, {}]>
!x = tensor<2048x256xf32>
!w = tensor<256x4096xf32>
!h = tensor<2048x4096xf32>
!v = tensor<4096x1024xf32>
!y = tensor<2048x1024xf32>
module attributes {plait.devices = 4} {
  func.func @main(%x: !x {plait.sharding = #rows}, %w: !w {plait.sharding = #sharding.spec<#mesh, [{}, {"x"}]>},
                  %v: !v {plait.sharding = #sharding.spec<#mesh, [{}, {}]>}) -> (!y {plait.sharding = #rows}) {
    %0 = plait.dot %x, %w batch [] x [] contract [1] x [0] : (!x, !w) -> !h
    %1 = plait.dot %0, %v batch [] x [] contract [1] x [0] : (!h, !v) -> !y
    return %1 : !y
  }
}
