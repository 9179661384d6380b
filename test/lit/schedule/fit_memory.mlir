// RUN: plait-opt %s --plait-fuse --plait-fit-memory | FileCheck %s --check-prefix=ROOMY
// RUN: plait-opt %s --plait-fuse --plait-fit-memory=memory-limit=2200000 | FileCheck %s --check-prefix=TIGHT
// RUN: plait-opt %s --plait-fuse --plait-fit-memory=process-memory=8800000 | FileCheck %s --check-prefix=TIGHT
// A machine that is too small either way gets the faster plan, and no error.
// RUN: plait-opt %s --plait-fuse --plait-fit-memory=process-memory=1000 | FileCheck %s --check-prefix=ROOMY
// RUN: not plait-opt %s --plait-fuse --plait-fit-memory=memory-limit=1000000 2>&1 | FileCheck %s --check-prefix=ERROR

// ROOMY-COUNT-2: plait.all_gather
// ROOMY-NOT: plait.all_gather
// TIGHT: plait.all_gather %arg1
// TIGHT: plait.all_gather %arg2
// TIGHT: plait.all_gather %arg1
// TIGHT-NOT: plait.all_gather
// ERROR: the program does not fit the memory limit of 1000000 bytes. It needs {{[0-9]+}} bytes on a device
// ERROR-SAME: The largest shards are 1 x f32[512x512] from {{.*}}fit_memory.mlir:{{[0-9]+}} (1.00 MiB)
#all = #sharding.groups<#sharding.mesh<["x"=4]>, {"x"}>
!x = tensor<2x512xf32>
!w = tensor<512x512xf32>
!shard = tensor<128x512xf32>
module attributes {plait.devices = 4} {
  func.func @main(%x: !x, %first: !shard, %second: !shard) -> !x {
    %v = plait.all_gather %first dim = 0 over(#all) : (!shard) -> !w
    %0 = plait.dot %x, %v batch [] x [] contract [1] x [0] : (!x, !w) -> !x
    %w = plait.all_gather %second dim = 0 over(#all) : (!shard) -> !w
    %1 = plait.dot %0, %w batch [] x [] contract [1] x [0] : (!x, !w) -> !x
    %2 = plait.dot %1, %v batch [] x [] contract [1] x [1] : (!x, !w) -> !x
    return %2 : !x
  }
}
