// RUN: plait-opt %s --split-input-file --verify-diagnostics

!q = tensor<4x8xf32>
!r = tensor<4xf32>
!s = tensor<f32>
func.func @f(%q: !q, %other: tensor<3x5xf32>, %bytes: tensor<4x8xi8>) {
  // expected-error @+1 {{there must be as many keys as queries}}
  %0:2 = plan.attention queries(%q) keys() captures() values() : (!q) -> (!r, !r) {
  ^bb0(%s: !s):
    plait.yield %s : !s
  }
  return
}

// -----

!q = tensor<4x8xf32>
!r = tensor<4xf32>
!s = tensor<f32>
func.func @f(%q: !q, %other: tensor<3x5xf32>, %bytes: tensor<4x8xi8>) {
  // expected-error @+1 {{the queries must be f32 or f64}}
  %0:2 = plan.attention queries(%bytes) keys(%q) captures() values() : (tensor<4x8xi8>, !q) -> (!r, !r) {
  ^bb0(%s: !s):
    plait.yield %s : !s
  }
  return
}

// -----

!q = tensor<4x8xf32>
!r = tensor<4xf32>
!s = tensor<f32>
func.func @f(%q: !q, %other: tensor<3x5xf32>, %bytes: tensor<4x8xi8>) {
  // expected-error @+1 {{keys must be 'tensor<3x8xf32>'}}
  %0:2 = plan.attention queries(%q) keys(%other) captures() values() : (!q, tensor<3x5xf32>) -> (!r, !r) {
  ^bb0(%s: !s):
    plait.yield %s : !s
  }
  return
}

// -----

!q = tensor<4x8xf32>
!r = tensor<4xf32>
!s = tensor<f32>
func.func @f(%q: !q, %other: tensor<3x5xf32>, %bytes: tensor<4x8xi8>) {
  // expected-error @+1 {{a capture of 3x5 cannot be repeated to 4x4}}
  %0:2 = plan.attention queries(%q) keys(%q) captures(%other) values() : (!q, !q, tensor<3x5xf32>) -> (!r, !r) {
  ^bb0(%s: !s):
    plait.yield %s : !s
  }
  return
}

// -----

!q = tensor<4x8xf32>
!r = tensor<4xf32>
!s = tensor<f32>
func.func @f(%q: !q, %other: tensor<3x5xf32>, %bytes: tensor<4x8xi8>) {
  // expected-error @+1 {{there is at most one tensor of values}}
  %0:2 = plan.attention queries(%q) keys(%q) captures() values(%q, %q) : (!q, !q, !q, !q) -> (!r, !r) {
  ^bb0(%s: !s):
    plait.yield %s : !s
  }
  return
}

// -----

!q = tensor<4x8xf32>
!r = tensor<4xf32>
!s = tensor<f32>
func.func @f(%q: !q, %other: tensor<3x5xf32>, %bytes: tensor<4x8xi8>) {
  // expected-error @+1 {{the results must be}}
  %0:2 = plan.attention queries(%q) keys(%q) captures() values() : (!q, !q) -> (!r, !q) {
  ^bb0(%s: !s):
    plait.yield %s : !s
  }
  return
}

// -----

!q = tensor<4x8xf32>
!r = tensor<4xf32>
!s = tensor<f32>
func.func @f(%q: !q, %other: tensor<3x5xf32>, %bytes: tensor<4x8xi8>) {
  // expected-error @+1 {{the body must yield}}
  %0:2 = plan.attention_backward queries(%q) keys(%q) captures() values(%q) query_values(%q) : (!q, !q, !q, !q) -> (!q, tensor<1x4x8xf32>) {
  ^bb0(%s: !s):
    plait.yield %s : !s
  }
  return
}

// -----

func.func @f(%x: tensor<1x8x1x1xf32>) {
  // expected-error @+1 {{is not made of windows of}}
  %0 = plan.windows %x {strides = array<i64: 2>, dilations = array<i64: 1>} : tensor<1x8x1x1xf32> -> tensor<1x4x3x1x1xf32>
  return
}

// -----

// expected-error @+1 {{block_rows must be from 1 to rows}}
plan.kernel @k attributes {rows = 2, block_rows = 3} {
  plait.yield
}

// -----

// expected-error @+1 {{does not divide into 3 rows}}
plan.kernel @k attributes {rows = 3} {
^bb0(%x: tensor<4xf32>):
  %y = plait.unary neg %x {plan.stage} : tensor<4xf32>
  plait.yield %y : tensor<4xf32>
}

// -----

func.func @f(%x: tensor<4xi32>) {
  // expected-error @+1 {{do not fit inputs of}}
  %0 = plan.top_k %x dim = 0 : (tensor<4xi32>) -> tensor<5xi32> {
  ^bb0(%a: tensor<i32>, %b: tensor<i32>):
    %less = plait.compare lt %a, %b : tensor<i32>
    plait.yield %less : tensor<i1>
  }
  return
}

// -----

func.func @f(%x: tensor<4xf32>) {
  // expected-error @+1 {{the body must compare one integer key}}
  %0 = plan.merge_runs %x dim = 0 run = 2 : (tensor<4xf32>) -> tensor<4xf32> {
  ^bb0(%a: tensor<f32>, %b: tensor<f32>):
    %less = plait.compare lt %a, %b : tensor<f32>
    plait.yield %less : tensor<i1>
  }
  return
}

// -----

func.func @f(%x: tensor<5xi32>, %inits: tensor<2xi32>) {
  // expected-error @+1 {{the initial values, of}}
  %0 = plan.scan_runs %x init %inits dim = 0 run = 2 : (tensor<5xi32>, tensor<2xi32>) -> tensor<5xi32> {
  ^bb0(%a: tensor<i32>, %b: tensor<i32>):
    plait.yield %a : tensor<i32>
  }
  return
}

// -----

func.func @f(%x: tensor<2x2x8xf32>) {
  // expected-error @+1 {{the matrix does not turn}}
  %0 = plan.winograd_transform %x dims = [0, 1] by [1.0, 1.0] : (tensor<2x2x8xf32>) -> tensor<2x2x8xf32>
  return
}

// -----

func.func @f(%x: tensor<32x8xf32>) {
  // expected-error @+1 {{a butterfly has at most 31 points}}
  %0:2 = plan.butterfly %x, %x dim = 0 : tensor<32x8xf32>
  return
}

// -----

func.func @f(%x: tensor<1x3x4x8xf32>) {
  // expected-error @+1 {{is not panels x n x n x lanes}}
  %0 = plan.cholesky %x : tensor<1x3x4x8xf32>
  return
}

// -----

func.func @f(%x: tensor<1x4x4x8xf32>) {
  // expected-error @+1 {{the result must be 1x6x4x8}}
  %0 = plan.lu %x : (tensor<1x4x4x8xf32>) -> tensor<1x4x4x8xf32>
  return
}
