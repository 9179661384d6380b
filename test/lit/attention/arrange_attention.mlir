// RUN: plait-opt %s --split-input-file --plait-arrange-attention | FileCheck %s --implicit-check-not=64x96x
// RUN: plait-opt %s --split-input-file --plait-arrange-attention=skip-masked=false | FileCheck %s --check-prefix=WHOLE

// A causal mask moves into the body, which gets the positions of the query and the key.
// CHECK-LABEL: @causal
// CHECK:       %[[RESULTS:.*]]:3 = plan.attention queries(%arg0) keys(%arg1) captures(%{{.*}}, %{{.*}}) values(%arg2) {skip_hidden}
// CHECK-SAME:    tensor<64x1xi32>, tensor<1x96xi32>
// CHECK:         plait.compare ge
// CHECK:         plait.select
// CHECK:       return %[[RESULTS]]#2
// WHOLE:       plan.attention
// WHOLE-NOT:   skip_hidden
!scores = tensor<64x96xf32>
!s = tensor<f32>
func.func @causal(%q: tensor<64x8xf32>, %k: tensor<96x8xf32>, %v: tensor<96x5xf32>) -> tensor<64x5xf32> {
  %raw = plait.dot %q, %k batch [] x [] contract [1] x [1] : (tensor<64x8xf32>, tensor<96x8xf32>) -> !scores
  %row = plait.iota dim = 0 : tensor<64x96xi32>
  %column = plait.iota dim = 1 : tensor<64x96xi32>
  %visible = plait.compare ge %row, %column : tensor<64x96xi32>
  %hidden = plait.constant dense<-1.0e9> : !scores
  %x = plait.select %visible, %raw, %hidden : !scores
  %least = plait.constant dense<0xFF800000> : !s
  %max = plait.reduce %x init %least dims = [1] : (!scores, !s) -> tensor<64xf32> {
  ^bb0(%a: !s, %b: !s):
    %c = plait.binary max %a, %b : !s
    plait.yield %c : !s
  }
  %maxima = plait.broadcast %max dims = [0] : (tensor<64xf32>) -> !scores
  %shifted = plait.binary sub %x, %maxima : !scores
  %powers = plait.unary exp %shifted : !scores
  %zero = plait.constant dense<0.0> : !s
  %sum = plait.reduce %powers init %zero dims = [1] : (!scores, !s) -> tensor<64xf32> {
  ^bb0(%a: !s, %b: !s):
    %c = plait.binary add %a, %b : !s
    plait.yield %c : !s
  }
  %sums = plait.broadcast %sum dims = [0] : (tensor<64xf32>) -> !scores
  %weights = plait.binary div %powers, %sums : !scores
  %out = plait.dot %weights, %v batch [] x [] contract [1] x [0] : (!scores, tensor<96x5xf32>) -> tensor<64x5xf32>
  return %out : tensor<64x5xf32>
}

// -----

// A gradient that is given the logarithms of the sums needs no softmax. One op has both products
// that make weights, and all three that use them.
// CHECK-LABEL: @gradient
// CHECK:       plan.attention_backward queries(%arg3, %arg0) keys(%arg2, %arg1) captures(%{{.*}}) values(%arg1) query_values(%arg0, %arg3)
// CHECK-NOT:   plait.dot
!scores = tensor<64x96xf32>
!q = tensor<64x8xf32>
!k = tensor<96x8xf32>
func.func @gradient(%q: !q, %k: !k, %v: !k, %g: !q, %logs: tensor<64xf32>) -> (!q, !k, !k) {
  %x = plait.dot %q, %k batch [] x [] contract [1] x [1] : (!q, !k) -> !scores
  %shift = plait.broadcast %logs dims = [0] : (tensor<64xf32>) -> !scores
  %shifted = plait.binary sub %x, %shift : !scores
  %weights = plait.unary exp %shifted : !scores
  %dw = plait.dot %g, %v batch [] x [] contract [1] x [1] : (!q, !k) -> !scores
  %dx = plait.binary mul %dw, %weights : !scores
  %dq = plait.dot %dx, %k batch [] x [] contract [1] x [0] : (!scores, !k) -> !q
  %dk = plait.dot %dx, %q batch [] x [] contract [0] x [0] : (!scores, !q) -> !k
  %dv = plait.dot %weights, %g batch [] x [] contract [0] x [0] : (!scores, !q) -> !k
  return %dq, %dk, %dv : !q, !k, !k
}

// -----

// Weights that are themselves a result must be stored, so nothing is gained by computing them again.
// CHECK-LABEL: @returned_weights
// CHECK-NOT:   plan.attention
!scores = tensor<48x48xf32>
!q = tensor<48x8xf32>
func.func @returned_weights(%q: !q) -> (!q, !scores) {
  %x = plait.dot %q, %q batch [] x [] contract [1] x [1] : (!q, !q) -> !scores
  %weights = plait.unary exp %x : !scores
  %out = plait.dot %weights, %q batch [] x [] contract [1] x [0] : (!scores, !q) -> !q
  return %out, %weights : !q, !scores
}
