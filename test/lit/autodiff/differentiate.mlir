// RUN: plait-opt %s --split-input-file --verify-diagnostics --plait-differentiate | FileCheck %s

// The gradient reuses the forward value, and the uses of one value add up.
// CHECK-LABEL: @shares
// CHECK: %[[Y:.*]] = plait.unary exp %arg0
// CHECK: %[[G:.*]] = plait.binary mul %{{.*}}, %[[Y]]
// CHECK-NOT: exp
// CHECK: %[[SUM:.*]] = plait.binary add %{{.*}}, %[[G]]
// CHECK-NOT: autodiff
// CHECK: return %[[SUM]]
func.func @shares(%x: tensor<f32>) -> tensor<f32> {
  %y = plait.unary exp %x : tensor<f32>
  %z = plait.binary add %y, %x : tensor<f32>
  %g = autodiff.gradient %z by %x : (tensor<f32>, tensor<f32>) -> tensor<f32>
  return %g : tensor<f32>
}

// -----

// Neither a stopped use nor a use under the old name counts.
// CHECK-LABEL: @stops
// CHECK-NEXT: %[[ZERO:.*]] = plait.constant dense<0.0
// CHECK-NEXT: return %[[ZERO]]
func.func @stops(%x: tensor<f32>) -> tensor<f32> {
  %v = autodiff.variable %x : tensor<f32>
  %s = autodiff.stop %v : tensor<f32>
  %y = plait.binary mul %s, %x : tensor<f32>
  %g = autodiff.gradient %y by %v : (tensor<f32>, tensor<f32>) -> tensor<f32>
  return %g : tensor<f32>
}

// -----

// A known value is not computed again, and the gradient is sharded like its variable.
// CHECK-LABEL: @known
// CHECK-NOT: exp
// CHECK: %[[G:.*]] = plait.binary mul %{{.*}}, %arg1
// CHECK: plait.shard %[[G]]
func.func @known(%x: tensor<f32> {plait.sharding = #sharding.spec<#sharding.mesh<["x"=2]>, []>},
                 %given: tensor<f32>) -> tensor<f32> {
  %y = plait.unary exp %x : tensor<f32>
  %k = autodiff.known %y, %given : tensor<f32>
  %g = autodiff.gradient %k by %x : (tensor<f32>, tensor<f32>) -> tensor<f32>
  return %g : tensor<f32>
}

// -----

// The forward loop stacks only the carried value that the backward loop reads.
// CHECK-LABEL: @counted
// CHECK: plait.while{{.*}} -> (tensor<i32>, tensor<f32>, tensor<f32>, tensor<5xf32>)
// CHECK: plait.while
// CHECK: plait.dynamic_slice
// CHECK: plait.unary cos
func.func @counted(%x: tensor<f32>) -> tensor<f32> {
  %first = plait.constant dense<2> : tensor<i32>
  %limit = plait.constant dense<7> : tensor<i32>
  %one = plait.constant dense<1> : tensor<i32>
  %r:3 = plait.while(%first, %x, %x)
      : (tensor<i32>, tensor<f32>, tensor<f32>) -> (tensor<i32>, tensor<f32>, tensor<f32>) {
  ^bb0(%i: tensor<i32>, %a: tensor<f32>, %total: tensor<f32>):
    %more = plait.compare lt %i, %limit : tensor<i32>
    plait.yield %more : tensor<i1>
  } do {
  ^bb0(%i: tensor<i32>, %a: tensor<f32>, %total: tensor<f32>):
    %j = plait.binary add %i, %one : tensor<i32>
    %b = plait.unary sin %a : tensor<f32>
    %sum = plait.binary add %total, %b : tensor<f32>
    plait.yield %j, %b, %sum : tensor<i32>, tensor<f32>, tensor<f32>
  }
  %g = autodiff.gradient %r#2 by %x : (tensor<f32>, tensor<f32>) -> tensor<f32>
  return %g : tensor<f32>
}

// -----

func.func @uncounted(%x: tensor<f32>, %more: tensor<i1>) -> tensor<f32> {
  // expected-error @+1 {{cannot differentiate while: its number of steps is not known}}
  %y = plait.while(%x) : (tensor<f32>) -> tensor<f32> {
  ^bb0(%a: tensor<f32>):
    plait.yield %more : tensor<i1>
  } do {
  ^bb0(%a: tensor<f32>):
    plait.yield %a : tensor<f32>
  }
  %g = autodiff.gradient %y by %x : (tensor<f32>, tensor<f32>) -> tensor<f32>
  return %g : tensor<f32>
}

// -----

func.func @routine(%x: tensor<f32>) -> tensor<f32> {
  // expected-error @+1 {{cannot differentiate routine: f has no gradient rule}}
  %y = plait.routine "f"(%x) [] batch_rank = 0 : (tensor<f32>) -> tensor<f32>
  %g = autodiff.gradient %y by %x : (tensor<f32>, tensor<f32>) -> tensor<f32>
  return %g : tensor<f32>
}

// -----

func.func @general_body(%x: tensor<3xf32>, %init: tensor<f32>) -> tensor<3xf32> {
  // expected-error @+1 {{cannot differentiate reduce: its body must add, multiply}}
  %y = plait.reduce %x init %init dims = [0] : (tensor<3xf32>, tensor<f32>) -> tensor<f32> {
  ^bb0(%a: tensor<f32>, %b: tensor<f32>):
    plait.yield %b : tensor<f32>
  }
  %g = autodiff.gradient %y by %x : (tensor<f32>, tensor<3xf32>) -> tensor<3xf32>
  return %g : tensor<3xf32>
}

// -----

func.func @vector_objective(%x: tensor<3xf32>) {
  // expected-error @+1 {{the objective must be a float scalar}}
  %g = autodiff.gradient %x by %x : (tensor<3xf32>, tensor<3xf32>) -> tensor<3xf32>
  return
}

// -----

func.func @integer_variable(%y: tensor<f32>, %n: tensor<i32>) {
  // expected-error @+1 {{each variable must be a float tensor}}
  %g = autodiff.gradient %y by %n : (tensor<f32>, tensor<i32>) -> tensor<i32>
  return
}

// -----

// A composite has a gradient of its own, and is decomposed afterwards.
// CHECK-LABEL: @composite
// CHECK-NOT: autodiff
// CHECK: plait.unary exp
// CHECK-NOT: autodiff
// CHECK: return
func.func @composite(%x: tensor<f32>) -> tensor<f32> {
  %y = autodiff.composite "erfc"(%x) : (tensor<f32>) -> tensor<f32>
  %g = autodiff.gradient %y by %x : (tensor<f32>, tensor<f32>) -> tensor<f32>
  return %g : tensor<f32>
}

// -----

func.func @unknown_composite(%x: tensor<f32>) {
  // expected-error @+1 {{no_such_function}}
  %y = autodiff.composite "no_such_function"(%x) : (tensor<f32>) -> tensor<f32>
  return
}
