// RUN: plait-run %s --explain 2> %t.err | FileCheck %s
// RUN: FileCheck %s --check-prefix=WARNING < %t.err
// RUN: not plait-run %s --strict --random-inputs 2>&1 | FileCheck %s --check-prefix=STRICT
// RUN: plait-run %s --explain --json 2> /dev/null | %python -m json.tool | FileCheck %s --check-prefix=JSON
// RUN: plait-run %s --explain=%t.html
// RUN: FileCheck %s --check-prefix=HTML --implicit-check-not='<script' --implicit-check-not='<img' < %t.html
// RUN: not plait-run %s --explain=%t.npz 2>&1 | FileCheck %s --check-prefix=NAME
// RUN: not plait-run %s --explain=%t.missing/page.html 2>&1 | FileCheck %s --check-prefix=FOLDER

// CHECK:      mesh: "<img>"=4
// CHECK:      collectives: 2, in which a device sends 66 bytes
// CHECK-NEXT: all_gather over {"<img>"}: 48 bytes
// CHECK-NEXT:   model.py:4: fallback: a tensor of shape 16 is [{"<img>"}], but sort needs [{}]
// CHECK-NEXT:     from argument 1 [{"<img>"}] at model.py:3
// CHECK-NEXT: all_reduce over {"<img>"}: 18 bytes
// CHECK-NEXT:   model.py:2: a tensor of shape 3 is [{}] as a partial sum over {"<img>"}, but result 0 needs [{}]
// CHECK-NEXT:     from argument 0 [{"<img>"}, {}] at model.py:1
// CHECK:      peak memory: {{.*}} with 40 bytes of arguments, 28 bytes of results
// CHECK-NEXT: model.py:4 128 bytes 2 tensors
// CHECK:      values:
// CHECK-NEXT: model.py:1 argument 0 (<script>) f32[5x3] shard 2x3 [{"<img>"}, {}]
// CHECK:      model.py:2 reduce f32[3] shard 3 [{}] as a partial sum over {"<img>"}
// WARNING: model.py:4:1: warning: sort: cannot be split along dim 0
// STRICT: model.py:4:1: error: sort: cannot be split along dim 0
// JSON: "bytes_sent_per_device": 66
// HTML: <span class=fallback>
// HTML: >2</span><br><small>4:5,&nbsp;:</small><tr><td class=empty>{{.*}}>3</span>
// HTML: argument 0 (&lt;script&gt;)
// NAME: must end in .html
// FOLDER: missing/page.html

#mesh = #sharding.mesh<["<img>"=4]>
!s = tensor<f32>
module attributes {plait.devices = 4} {
  func.func @main(
      %a: tensor<5x3xf32> {plait.sharding = #sharding.spec<#mesh, [{"<img>"}, {}]>} loc("<script>"("model.py":1:1)),
      %b: tensor<16xf32> {plait.sharding = #sharding.spec<#mesh, [{"<img>"}]>} loc("model.py":3:1))
      -> (tensor<3xf32>, tensor<16xf32>) {
    %zero = plait.constant dense<0.0> : !s
    %sum = plait.reduce %a init %zero dims = [0] : (tensor<5x3xf32>, !s) -> tensor<3xf32> {
    ^bb0(%x: !s, %y: !s):
      %z = plait.binary add %x, %y : !s
      plait.yield %z : !s
    } loc("model.py":2:1)
    %sorted = plait.sort %b dim = 0 : (tensor<16xf32>) -> tensor<16xf32> {
    ^bb0(%x: !s, %y: !s):
      %less = plait.compare lt %x, %y : !s
      plait.yield %less : tensor<i1>
    } loc("model.py":4:1)
    return %sum, %sorted : tensor<3xf32>, tensor<16xf32>
  }
}
