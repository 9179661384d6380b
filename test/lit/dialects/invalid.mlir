// RUN: not plait-opt %s --split-input-file 2>&1 | FileCheck %s

func.func @f(%i: tensor<4xi32>) {
  // CHECK: :[[@LINE+1]]:{{.*}}exp: not defined for elements of type 'i32'
  %0 = plait.unary exp %i : tensor<4xi32>
  return
}

// -----

func.func @f(%x: tensor<4x3xf32>) {
  // CHECK: :[[@LINE+1]]:{{.*}}xor: not defined for elements of type 'f32'
  %0 = plait.binary xor %x, %x : tensor<4x3xf32>
  return
}

// -----

func.func @f(%x: tensor<4x3xf32>) {
  // CHECK: :[[@LINE+1]]:{{.*}}bitcast: 'f32' and 'i8' differ in width
  %0 = plait.bitcast %x : tensor<4x3xf32> -> tensor<4x3xi8>
  return
}

// -----

func.func @f(%x: tensor<?xf32>) {
  // CHECK: :[[@LINE+1]]:{{.*}}statically shaped tensor of booleans, integers or floats
  %0 = plait.unary neg %x : tensor<?xf32>
  return
}

// -----

func.func @f() {
  // CHECK: :[[@LINE+1]]:{{.*}}iota: dim: a tensor of rank 2 has no dim 2
  %0 = plait.iota dim = 2 : tensor<4x3xf32>
  return
}

// -----

func.func @f(%x: tensor<4x3xf32>) {
  // CHECK: :[[@LINE+1]]:{{.*}}broadcast: dim 1 of 4x3 cannot become dim 1 of 4x5
  %0 = plait.broadcast %x dims = [0, 1] : (tensor<4x3xf32>) -> tensor<4x5xf32>
  return
}

// -----

func.func @f(%x: tensor<4x3xf32>) {
  // CHECK: :[[@LINE+1]]:{{.*}}transpose: dims: dim 0 is repeated
  %0 = plait.transpose %x dims = [0, 0] : (tensor<4x3xf32>) -> tensor<4x3xf32>
  return
}

// -----

func.func @f(%x: tensor<4x3xf32>) {
  // CHECK: :[[@LINE+1]]:{{.*}}reshape: 4x3 and 5 differ in their number of elements
  %0 = plait.reshape %x : (tensor<4x3xf32>) -> tensor<5xf32>
  return
}

// -----

func.func @f(%x: tensor<4x3xf32>) {
  // CHECK: :[[@LINE+1]]:{{.*}}slice: 0 to 9 is no range in dim 1 of 4x3
  %0 = plait.slice %x [0, 0] to [4, 9] step [1, 1] : (tensor<4x3xf32>) -> tensor<4x3xf32>
  return
}

// -----

func.func @f(%x: tensor<4x3xf32>) {
  // CHECK: :[[@LINE+1]]:{{.*}}slice: strides: 0 is not between 1 and
  %0 = plait.slice %x [0, 0] to [4, 3] step [1, 0] : (tensor<4x3xf32>) -> tensor<4x3xf32>
  return
}

// -----

func.func @f(%x: tensor<4x3xf32>, %s: tensor<f32>) {
  // CHECK: :[[@LINE+1]]:{{.*}}pad: dim 0 would have size -1
  %0 = plait.pad %x, %s low [-5, 0] high [0, 0] interior [0, 0] : (tensor<4x3xf32>, tensor<f32>) -> tensor<4x3xf32>
  return
}

// -----

func.func @f(%x: tensor<4x3xf32>, %s: tensor<f32>) {
  // CHECK: :[[@LINE+1]]:{{.*}}pad: 4 elements 281474976710656 apart span more than the limit
  %0 = plait.pad %x, %s low [0, 0] high [0, 0] interior [281474976710655, 0] : (tensor<4x3xf32>, tensor<f32>) -> tensor<4x3xf32>
  return
}

// -----

func.func @f(%x: tensor<4x3xf32>, %y: tensor<4x2xf32>) {
  // CHECK: :[[@LINE+1]]:{{.*}}may differ only in dim 0
  %0 = plait.concatenate %x, %y dim = 0 : (tensor<4x3xf32>, tensor<4x2xf32>) -> tensor<4x3xf32>
  return
}

// -----

func.func @f(%x: tensor<4x3xf32>, %i: tensor<i32>) {
  // CHECK: :[[@LINE+1]]:{{.*}}dynamic_slice: a block of 5x1 does not fit in 4x3
  %0 = plait.dynamic_slice %x[%i, %i] sizes = [5, 1] : (tensor<4x3xf32>, tensor<i32>, tensor<i32>) -> tensor<4x3xf32>
  return
}

// -----

func.func @f(%x: tensor<4x3xf32>, %i: tensor<i32>) {
  // CHECK: :[[@LINE+1]]:{{.*}}dynamic_update: expected 2 starts, got 1
  %0 = plait.dynamic_update %x[%i], %x : (tensor<4x3xf32>, tensor<4x3xf32>, tensor<i32>) -> tensor<4x3xf32>
  return
}

// -----

func.func @f(%x: tensor<4x3xf32>, %i: tensor<5xi32>) {
  // CHECK: :[[@LINE+1]]:{{.*}}gather: batch sizes differ: operand dim 0 is 4, index dim 0 is 5
  %0 = plait.gather %x[%i] dims = [1] batch = [0] sizes = [1] : (tensor<4x3xf32>, tensor<5xi32>) -> tensor<5x1xf32>
  return
}

// -----

func.func @f(%x: tensor<4x3xf32>, %i: tensor<5xi32>, %u: tensor<2x1x3xf32>) {
  // CHECK: :[[@LINE+1]]:{{.*}}scatter: the updates' shape, 2x1x3, must begin with the indices', 5
  %0 = plait.scatter %x[%i], %u dims = [0] batch = [-1] : (tensor<4x3xf32>, tensor<5xi32>, tensor<2x1x3xf32>) -> tensor<4x3xf32> {
  ^bb0(%p: tensor<f32>, %q: tensor<f32>):
    plait.yield %p : tensor<f32>
  }
  return
}

// -----

func.func @f(%x: tensor<4x3xf32>, %s: tensor<f32>) {
  // CHECK: :[[@LINE+1]]:{{.*}}reduce: dims must be in increasing order
  %0 = plait.reduce %x init %s dims = [1, 0] : (tensor<4x3xf32>, tensor<f32>) -> tensor<f32> {
  ^bb0(%p: tensor<f32>, %q: tensor<f32>):
    plait.yield %p : tensor<f32>
  }
  return
}

// -----

func.func @f(%x: tensor<4x3xf32>) {
  // CHECK: :[[@LINE+1]]:{{.*}}sort: the body must yield ('tensor<i1>'), but yields ('tensor<f32>')
  %0 = plait.sort %x dim = 0 : (tensor<4x3xf32>) -> tensor<4x3xf32> {
  ^bb0(%p: tensor<f32>, %q: tensor<f32>):
    plait.yield %p : tensor<f32>
  }
  return
}

// -----

func.func @f(%x: tensor<4x3xf32>) {
  // CHECK: :[[@LINE+1]]:{{.*}}dot: contracted sizes differ: lhs dim 1 is 3 (4x3), rhs dim 0 is 4 (4x3)
  %0 = plait.dot %x, %x batch [] x [] contract [1] x [0] : (tensor<4x3xf32>, tensor<4x3xf32>) -> tensor<4x3xf32>
  return
}

// -----

func.func @f(%x: tensor<4x3xf32>) {
  // CHECK: :[[@LINE+1]]:{{.*}}convolution: the operands need one rank, of at least 3, but are 4x3 and 4x3
  %0 = plait.convolution %x, %x {strides = array<i64>, low = array<i64>, high = array<i64>, input_dilation = array<i64>, window_dilation = array<i64>} : (tensor<4x3xf32>, tensor<4x3xf32>) -> tensor<4x3xf32>
  return
}

// -----

func.func @f(%x: tensor<4x3xf32>) {
  // CHECK: :[[@LINE+1]]:{{.*}}routine: all tensors must share their first 1 dims
  %0 = plait.routine "fft"(%x) [] batch_rank = 1 : (tensor<4x3xf32>) -> tensor<5xf32>
  return
}

// -----

func.func @f(%x: tensor<4x3xf32>) {
  // CHECK: :[[@LINE+1]]:{{.*}}all_reduce: sub is no combiner
  %0 = plait.all_reduce sub %x over (dense<[[0]]> : tensor<1x1xi64>) : (tensor<4x3xf32>) -> tensor<4x3xf32>
  return
}

// -----

func.func @f(%x: tensor<4x3xf32>) {
  // CHECK: :[[@LINE+1]]:{{.*}}permute: there is no device 1 among 1
  %0 = plait.collective_permute %x pairs (dense<[[0, 1]]> : tensor<1x2xi64>) : (tensor<4x3xf32>) -> tensor<4x3xf32>
  return
}

// -----

func.func @f(%x: tensor<4x3xf32>) {
  // CHECK: :[[@LINE+1]]:{{.*}}unknown mesh axis "y"
  %0 = plait.shard %x <#sharding.mesh<["x"=2]>, [{"y"}, {}]> : tensor<4x3xf32>
  return
}

// -----

func.func @f(%x: tensor<4x3xf32>) {
  // CHECK: :[[@LINE+1]]:{{.*}}mesh axis "x" is used twice
  %0 = plait.shard %x <#sharding.mesh<["x"=4]>, [{"x"}, {"x":(1)2}]> : tensor<4x3xf32>
  return
}

// -----

func.func @f(%x: tensor<4x3xf32>) {
  // CHECK: :[[@LINE+1]]:{{.*}}does not divide its axis, of size 4
  %0 = plait.shard %x <#sharding.mesh<["x"=4]>, [{"x":(1)3}, {}]> : tensor<4x3xf32>
  return
}

// -----

func.func @f(%x: tensor<4x3xf32>) {
  // CHECK: :[[@LINE+1]]:{{.*}}has 1 dimensions, which does not fit
  %0 = plait.shard %x <#sharding.mesh<["x"=4]>, [{"x"}]> : tensor<4x3xf32>
  return
}

// -----

func.func @f(%x: tensor<4x3xf32>) {
  // CHECK: :[[@LINE+1]]:{{.*}}device_ids must hold each of 0 to 1 once
  %0 = plait.shard %x <#sharding.mesh<["x"=2], device_ids=[1, 1]>, [{}, {}]> : tensor<4x3xf32>
  return
}

// -----

// CHECK: this module has format version 3, but this Plait reads versions 1 to 2
module attributes {plait.version = 3} {}

// -----

// CHECK: plait.device is not an attribute that can stand here; there are plait.version, plait.devices
module attributes {plait.device = 2} {}

// -----

// CHECK: plait.shardng is not an attribute that can stand here; there are plait.sharding
func.func private @f(tensor<4xf32> {plait.shardng})

// -----

// CHECK: plait.donated takes no value
func.func private @f(tensor<4xf32> {plait.donated = false})

// -----

func.func @f(%x: tensor<4xf8E8M0FNU>) {
  // CHECK: :[[@LINE+1]]:{{.*}}is unreduced, but 'f8E8M0FNU' has no zero
  %0 = plait.shard %x <#sharding.mesh<["x"=2]>, [{}], unreduced={"x"}> : tensor<4xf8E8M0FNU>
  return
}

// -----

plan.kernel @unstored {
^bb0(%x: tensor<4xf32>):
  %y = plait.unary neg %x : tensor<4xf32>
  // CHECK: kernel: only stages may be yielded
  plait.yield %y : tensor<4xf32>
}

// -----

func.func @f() {
  // CHECK: call: there is no kernel named absent
  plan.call @absent() : () -> ()
  return
}

// -----

func.func @f(%x: tensor<4xf32>) {
  // CHECK: :[[@LINE+1]]:{{.*}}pack: the operand must have at least 2 dimensions
  %0 = plait.pack %x width = 8 : (tensor<4xf32>) -> tensor<1x4x8xf32>
  return
}

// -----

func.func @f(%x: tensor<4x8xf32>) {
  // CHECK: :[[@LINE+1]]:{{.*}}unpack: the operand must have at least 3 dimensions
  %0 = plait.unpack %x columns = 8 : (tensor<4x8xf32>) -> tensor<4x8xf32>
  return
}

// -----

func.func @f(%x: tensor<2x4x8xf32>) {
  // CHECK: :[[@LINE+1]]:{{.*}}unpack: panels of {{.*}} do not hold 17 columns
  %0 = plait.unpack %x columns = 17 : (tensor<2x4x8xf32>) -> tensor<4x17xf32>
  return
}
