// RUN: plait-opt %s --split-input-file --verify-diagnostics --plait-lower-to-llvm=cpu=avx2 | FileCheck %s

// A call's tasks take their share of the iterations. The count may be known only at run time.
// CHECK-LABEL: llvm.func @shared(%arg0: !llvm.ptr, %arg1: i64, %arg2: i64, %arg3: !llvm.ptr)
// CHECK-SAME:    plan.scratch_bytes = 4160 : i64, plan.tasks = 4
// CHECK:         %[[COUNT:.*]] = llvm.load {{.*}} -> i64
// CHECK:         llvm.mul %arg1, %[[COUNT]]
// CHECK:         llvm.mul %arg2, %[[COUNT]]
// CHECK:         scf.for
// CHECK:           llvm.load {{.*}}alias_scopes{{.*}} -> vector<8xf32>
// CHECK:           llvm.store {{.*}} : vector<8xf32>
tile.kernel @shared(%n: memref<1xi64>, %x: memref<1024xf32>) attributes {read_only = array<i64: 0, 1>, tasks = 4} {
  %zero = llvm.mlir.constant(0 : i64) : i64
  %count = tile.load %n[%zero : i64] : memref<1xi64> -> i64
  %copy = tile.alloc : memref<1024xf32>
  tile.parallel %i to %count {
    %at = tile.index 0 + 8 * %i : i64 -> i64
    %v = tile.load %x[%at : i64] : memref<1024xf32> -> vector<8xf32>
    tile.store %v, %copy[%at : i64] : vector<8xf32> -> memref<1024xf32>
  }
}

// -----

// Lanes that lie close together are one load and a shuffle, and those at unknown places a gather. A
// masked run is copied only if it reaches beyond its buffer.
// CHECK-LABEL: llvm.func @patterns
// CHECK:         llvm.load {{.*}} -> vector<15xf32>
// CHECK-NEXT:    llvm.shufflevector {{.*}} [0, 2, 4, 6, 8, 10, 12, 14]
// CHECK:         llvm.intr.masked.gather
// CHECK:         scf.if
// CHECK:           llvm.load {{.*}} -> vector<8xf32>
// CHECK:         } else {
// CHECK:           scf.for
// CHECK-NOT:     masked.load
tile.kernel @patterns(%x: memref<64xf32>, %indices: memref<8xi32>, %bits: memref<8xi1>) attributes {read_only = array<i64>, tasks = 1} {
  %zero = llvm.mlir.constant(0 : i64) : i64
  %lanes = tile.lanes : vector<8xi32>
  %even = tile.index 0 + 2 * %lanes : vector<8xi32> -> vector<8xi32>
  %a = tile.load %x[%even : vector<8xi32>] : memref<64xf32> -> vector<8xf32>
  %places = tile.load %indices[%zero : i64] : memref<8xi32> -> vector<8xi32>
  %b = tile.load %x[%places : vector<8xi32>] : memref<64xf32> -> vector<8xf32>
  %start = llvm.mlir.poison : i64
  %mask = tile.load %bits[%zero : i64] : memref<8xi1> -> vector<8xi1>
  %c = tile.load %x[%start : i64] mask %mask : vector<8xi1> : memref<64xf32> -> vector<8xf32>
}

// -----

// Calls with the same register tile share one function.
// CHECK:       llvm.func @[[MICROKERNEL:microkernel_avx2_f32_6x16[_0-9]*]](
// CHECK-COUNT-12: llvm.intr.fma
// CHECK-NOT:   llvm.func @microkernel
// CHECK:       llvm.call @[[MICROKERNEL]]
// CHECK:       llvm.call @[[MICROKERNEL]]
!b = memref<4096xf32>
tile.kernel @twice(%a: !b, %b: !b, %c: !b) attributes {read_only = array<i64>, tasks = 1} {
  %zero = llvm.mlir.constant(0 : i64) : i64
  %one = llvm.mlir.constant(1 : i64) : i64
  %n = llvm.mlir.constant(16 : i64) : i64
  %no = llvm.mlir.constant(false) : i1
  tile.microkernel "avx2" %a[%zero by %n], %b[%zero by %n] into %c[%zero by %n] panels %one depth %n accumulate %no
      {rows = 6, columns = 16, lhs_step = 1, rhs_step = 16, depth_unit = 4} : !b, !b -> !b
  tile.microkernel "avx2" %c[%zero by %n], %b[%n by %n] into %a[%zero by %n] panels %one depth %one accumulate %no
      {rows = 6, columns = 16, lhs_step = 1, rhs_step = 16, depth_unit = 4} : !b, !b -> !b
}

// -----

tile.kernel @early(%x: memref<8xf32>) attributes {read_only = array<i64>, tasks = 1} {
  %zero = llvm.mlir.constant(0 : i64) : i64
  // expected-error @+1 {{cannot lower tile.tensor; run plait-vectorize first}}
  %t = tile.tensor %x[%zero] strides [1] : memref<8xf32> -> tensor<8xf32>
}

// -----

!b = memref<64xf32>
tile.kernel @unknown(%x: !b) attributes {read_only = array<i64>, tasks = 1} {
  %n = llvm.mlir.constant(1 : i64) : i64
  %no = llvm.mlir.constant(false) : i1
  // expected-error @+1 {{there is no microkernel named 'abacus'}}
  tile.microkernel "abacus" %x[%n by %n], %x[%n by %n] into %x[%n by %n] panels %n depth %n accumulate %no
      {rows = 1, columns = 8, lhs_step = 1, rhs_step = 8, depth_unit = 4} : !b, !b -> !b
}
