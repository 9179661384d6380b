// RUN: plait-opt %s --plait-auto-shard=mesh=x=4 -o %t.mlir
// RUN: FileCheck %s --check-prefix=BATCH < %t.mlir
// The annotations can be stored, and run without a search.
// RUN: plait-run %t.mlir --explain --json 2> /dev/null | FileCheck %s --check-prefix=STORED
// RUN: plait-opt %s --plait-auto-shard='mesh=x=4 memory-limit=140000000' | FileCheck %s --check-prefix=TIGHT
// RUN: plait-run %s --auto-shard=x=2,y=2 --memory-limit=1GiB --explain | FileCheck %s --check-prefix=EXPLAINED
// RUN: not plait-run %s --auto-shard=x=4 --memory-limit=1MB --explain 2>&1 | FileCheck %s --check-prefix=NOTHING
// RUN: not plait-run %t.mlir --auto-shard=x=2,y=2 --explain 2>&1 | FileCheck %s --check-prefix=OTHER
// RUN: sed 's/^module/& attributes {plait.devices = 3}/' %s | not plait-run - --auto-shard=x=4 --explain 2>&1 | FileCheck %s --check-prefix=COUNT
// RUN: not plait-opt %s --plait-auto-shard=mesh=four 2>&1 | FileCheck %s --check-prefix=MESH
// RUN: not plait-run %s --auto-shard=four 2>&1 | FileCheck %s --check-prefix=MESH
// RUN: not plait-run %s --memory-limit=lots 2>&1 | FileCheck %s --check-prefix=SIZE

// With room for the weights, the batch is split and nothing moves. The result takes over the input.
// BATCH: plait.devices = 4
// BATCH: %arg0: {{.*}}[{"x"}, {}]>}, %arg1: {{.*}}[{}, {}]>}, %arg2: {{.*}}[{}, {}]>}) -> ({{.*}}[{"x"}, {}]>})
// STORED: "devices": 4, {{.*}} "bytes_sent_per_device": 0
// TIGHT: %arg1: {{.*}}[{}, {"x"}]>}, %arg2: {{.*}}[{"x"}, {}]>})
// EXPLAINED: automatic sharding:
// EXPLAINED-NEXT: chosen: {{.*}} for a run, of which 0.00 us in collectives, and {{.*}} MiB on a device
// EXPLAINED-NEXT: {"x"} splits dimension 0 of argument 0, f32[512x2048]
// EXPLAINED: runner-up: {{.*}} for a run
// NOTHING: no plan was found that fits the memory limit of 1000000 bytes. The least needs {{[0-9]+}} bytes on a device
// NOTHING-SAME: The largest shards are 1 x f32[{{.*}}] among the arguments (32.00 MiB)
// OTHER: cannot shard automatically on the mesh {{.*}}["x"=2, "y"=2]>, since the annotations use {{.*}}["x"=4]>
// COUNT: cannot shard automatically over 4 devices, since the program is written for 3
// MESH: a mesh is written as in x=4,y=8, and not as 'four'
// SIZE: --memory-limit: a size is a positive number of bytes
!x = tensor<512x2048xf32>
!h = tensor<512x16384xf32>
module {
  func.func @main(%x: !x {plait.donated}, %up: tensor<2048x16384xf32>, %down: tensor<16384x2048xf32>) -> !x {
    %0 = plait.dot %x, %up batch [] x [] contract [1] x [0] : (!x, tensor<2048x16384xf32>) -> !h
    %1 = plait.unary tanh %0 : !h
    %2 = plait.dot %1, %down batch [] x [] contract [1] x [0] : (!h, tensor<16384x2048xf32>) -> !x
    return %2 : !x
  }
}
