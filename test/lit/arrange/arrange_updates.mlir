// RUN: plait-opt %s --plait-arrange-updates | FileCheck %s

!x = tensor<1000x4xf32>
!row = tensor<1x4xf32>
!i = tensor<i32>
!f = tensor<f32>

// Only the updated row is selected.
// CHECK-LABEL: func.func @masked
// CHECK:         %[[OLD:.*]] = plait.dynamic_slice %arg0[
// CHECK-NEXT:    %[[ROW:.*]] = plait.select %{{.*}}, %arg1, %[[OLD]] : tensor<1x4xf32>
// CHECK-NEXT:    %[[NEW:.*]] = plait.dynamic_update %arg0[%arg2, %arg2], %[[ROW]]
// CHECK-NEXT:    return %[[NEW]]
func.func @masked(%x: !x, %row: !row, %i: !i, %mask: tensor<1000x4xi1>) -> !x {
  %new = plait.dynamic_update %x[%i, %i], %row : (!x, !row, !i, !i) -> !x
  %y = plait.select %mask, %new, %x : !x
  return %y : !x
}

// CHECK-LABEL: func.func @late_reader
// CHECK-NEXT:    plait.dynamic_slice %arg0[
// CHECK-NEXT:    plait.dynamic_update %arg0[
func.func @late_reader(%x: !x {plait.donated}, %row: !row, %i: !i, %j: !i) -> (!x, !row) {
  %new = plait.dynamic_update %x[%i, %i], %row : (!x, !row, !i, !i) -> !x
  %old = plait.dynamic_slice %x[%j, %i] sizes = [1, 4] : (!x, !i, !i) -> !row
  return %new, %old : !x, !row
}

// The gradient of an indexed read adds to one row of the total.
// CHECK-LABEL: func.func @accumulated
// CHECK:         } do {
// CHECK:         %[[OLD:.*]] = plait.dynamic_slice %[[TOTAL:arg[0-9]+]][
// CHECK-NEXT:    %[[SUM:.*]] = plait.binary add %[[OLD]], %arg1 : tensor<1x4xf32>
// CHECK-NEXT:    plait.dynamic_update %[[TOTAL]][{{.*}}], %[[SUM]]
// CHECK-NEXT:    plait.yield
func.func @accumulated(%x: !x, %row: !row, %i: !i, %more: tensor<i1>) -> !x {
  %end = plait.while(%x) : (!x) -> !x {
  ^bb0(%total: !x):
    plait.yield %more : tensor<i1>
  } do {
  ^bb0(%total: !x):
    %zeros = plait.constant dense<0.0> : !x
    %term = plait.dynamic_update %zeros[%i, %i], %row : (!x, !row, !i, !i) -> !x
    %next = plait.binary add %total, %term : !x
    plait.yield %next : !x
  }
  return %end : !x
}

// CHECK-LABEL: func.func @one_hot
// CHECK-NOT:     plait.scatter
// CHECK:         plait.compare eq
// CHECK:         plait.select
func.func @one_hot(%labels: tensor<1000xi32>, %values: tensor<1000x1xf32>) -> !x {
  %zeros = plait.constant dense<0.0> : !x
  %y = plait.scatter %zeros[%labels], %values dims = [1] batch = [0] : (!x, tensor<1000xi32>, tensor<1000x1xf32>) -> !x {
  ^bb0(%old: !f, %new: !f):
    plait.yield %new : !f
  }
  return %y : !x
}
