// RUN: plait-opt %s --split-input-file --plait-fuse --verify-diagnostics | FileCheck %s

// A pointwise chain with its views is one stage, and a product that is used once may be contracted.
// CHECK-LABEL: func.func @chain
// CHECK-NEXT:    plan.call @[[KERNEL:[a-z_0-9]+]]
// CHECK-NEXT:    return
// CHECK:       plan.kernel @[[KERNEL]]
// CHECK:         plait.binary mul {{.*}} {plan.fma}
// CHECK:         plait.unary exp {{.*}} {plan.stage}
func.func @chain(%x: tensor<8x4xf32>, %y: tensor<4x8xf32>) -> tensor<4x8xf32> {
  %t = plait.transpose %x dims = [1, 0] : (tensor<8x4xf32>) -> tensor<4x8xf32>
  %m = plait.binary mul %t, %y : tensor<4x8xf32>
  %s = plait.binary add %m, %y : tensor<4x8xf32>
  %e = plait.unary exp %s : tensor<4x8xf32>
  return %e : tensor<4x8xf32>
}

// -----

// Rows are normalized block by block in one kernel, and only the quotients leave it.
// CHECK-LABEL: func.func @rows
// CHECK-NEXT:    plan.call
// CHECK-NEXT:    return
// CHECK:       plan.kernel @{{.*}} attributes {block_rows = 4 : i64, rows = 512 : i64}
// CHECK:         plait.unary exp {{.*}} {plan.stage}
// CHECK:         plait.reduce {{.*}} {plan.stage}
// CHECK:         %[[QUOTIENT:.*]] = plait.binary div {{.*}} {plan.stage}
// CHECK-NEXT:    plait.yield %[[QUOTIENT]] :
func.func @rows(%x: tensor<512x512xf32>) -> tensor<512x512xf32> {
  %zero = plait.constant dense<0.0> : tensor<f32>
  %e = plait.unary exp %x : tensor<512x512xf32>
  %sum = plait.reduce %e init %zero dims = [1] : (tensor<512x512xf32>, tensor<f32>) -> tensor<512xf32> {
  ^bb0(%a: tensor<f32>, %b: tensor<f32>):
    %c = plait.binary add %a, %b : tensor<f32>
    plait.yield %c : tensor<f32>
  }
  %wide = plait.broadcast %sum dims = [0] : (tensor<512xf32>) -> tensor<512x512xf32>
  %q = plait.binary div %e, %wide : tensor<512x512xf32>
  return %q : tensor<512x512xf32>
}

// -----

// What follows a product is its epilogue, and equal layers share one kernel.
// CHECK-LABEL: func.func @layers
// CHECK-NEXT:    plan.call @[[LAYER:[a-z_0-9]+]]
// CHECK-NEXT:    plan.call @[[LAYER]]
// CHECK:       plan.kernel @[[LAYER]]
// CHECK:         plait.dot {{.*}} {plan.tiling}
// CHECK-NEXT:    plait.unary tanh {{.*}} {plan.stage}
// CHECK-NOT:   plan.kernel
func.func @layers(%x: tensor<64x64xf32>, %w: tensor<64x64xf32>) -> tensor<64x64xf32> {
  %0 = plait.dot %x, %w batch [] x [] contract [1] x [0] : (tensor<64x64xf32>, tensor<64x64xf32>) -> tensor<64x64xf32>
  %1 = plait.unary tanh %0 : tensor<64x64xf32>
  %2 = plait.dot %1, %w batch [] x [] contract [1] x [0] : (tensor<64x64xf32>, tensor<64x64xf32>) -> tensor<64x64xf32>
  %3 = plait.unary tanh %2 : tensor<64x64xf32>
  return %3 : tensor<64x64xf32>
}

// -----

// An update that reads its own target is stored before the target is overwritten.
// CHECK-LABEL: func.func @shift
// CHECK-NEXT:    %[[BOTH:.*]]:2 = plan.call @slice
// CHECK-NEXT:    plan.call @dynamic_update{{.*}}(%[[BOTH]]#0, %arg1, %[[BOTH]]#1)
// CHECK:       plan.kernel @dynamic_update{{.*}} attributes {in_place = array<i64: 0>}
func.func @shift(%x: tensor<800xf32>, %at: tensor<i32>) -> tensor<800xf32> {
  %y = plait.unary exp %x : tensor<800xf32>
  %head = plait.slice %y [0] to [700] step [1] : (tensor<800xf32>) -> tensor<700xf32>
  %z = plait.dynamic_update %y[%at], %head : (tensor<800xf32>, tensor<700xf32>, tensor<i32>) -> tensor<800xf32>
  return %z : tensor<800xf32>
}

// -----

func.func @annotated(%x: tensor<4xf32>) {
  // expected-error @below {{cannot fuse plait.sharding_group; import and partition the module first}}
  plait.sharding_group %x group = 0 : tensor<4xf32>
  return
}
