// Of the windows at -1, 1 and 4, the first and the last are partly out of bounds. The specification
// drops those elements, and XLA, for which JAX writes, the whole windows.
// RUN: sed 's/EXPECTED/[1, 1, 1, 0, 1]/' %s > %t.mlir && plait-run %t.mlir --no-fold
// RUN: sed 's/EXPECTED/[0, 1, 1, 0, 0]/; s/test.origin/jax.uses_shape_polymorphism/' %s > %t.mlir
// RUN: plait-run %t.mlir --no-fold

module attributes {test.origin = false} {
  func.func @main() {
    %zeros = stablehlo.constant dense<0> : tensor<5xi32>
    %starts = stablehlo.constant dense<[[-1], [1], [4]]> : tensor<3x1xi8>
    %ones = stablehlo.constant dense<1> : tensor<3x2xi32>
    %0 = "stablehlo.scatter"(%zeros, %starts, %ones) ({
    ^bb0(%old: tensor<i32>, %new: tensor<i32>):
      stablehlo.return %new : tensor<i32>
    }) {scatter_dimension_numbers = #stablehlo.scatter<update_window_dims = [1],
        scatter_dims_to_operand_dims = [0], index_vector_dim = 1>}
        : (tensor<5xi32>, tensor<3x1xi8>, tensor<3x2xi32>) -> tensor<5xi32>
    %expected = stablehlo.constant dense<EXPECTED> : tensor<5xi32>
    stablehlo.custom_call @check.expect_eq(%0, %expected) : (tensor<5xi32>, tensor<5xi32>) -> ()
    return
  }
}
