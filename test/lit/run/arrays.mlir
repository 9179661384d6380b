// Arrays as NumPy saves them go in, and NumPy reads what comes out.
// RUN: rm -rf %t && mkdir %t && cd %t && %python %S/Inputs/arrays.py write
// RUN: plait-run %s --inputs=plain.npz --outputs=out.plain.npz
// RUN: plait-run %s --inputs=compressed.npz --outputs=out.compressed.npz
// RUN: plait-run %s --inputs=foreign.npz --outputs=out.foreign.npz
// RUN: plait-run %s --inputs=named.npz --outputs=out.named.npz
// RUN: plait-run %s --inputs=0.npy,some.npz,2.npy,3.npy --outputs=out.mixed.npz
// RUN: plait-run %s --inputs=shuffled.npz --outputs=out.shuffled.npz
// RUN: plait-run %s --inputs=0.npy,1.npy,2.npy --inputs 3.npy,4.npy --outputs=out.separate.npz
// RUN: %python %S/Inputs/arrays.py check

// RUN: not plait-run %s --outputs=out.plain.npz 2> errors
// RUN: not plait-run %s --inputs=0.npy --outputs=out.plain.npz 2>> errors
// RUN: not plait-run %s --inputs=double.npz --outputs=out.plain.npz 2>> errors
// RUN: not plait-run %s --inputs=gap.npz 2>> errors
// RUN: not plait-run %s --inputs=plain.npz --outputs=no/out.npz 2>> errors
// RUN: not plait-run %s --inputs=stranger.npz 2>> errors
// RUN: not plait-run %s --inputs=some.npz 2>> errors
// RUN: not plait-run %s --inputs=some.npz,named.npz 2>> errors
// RUN: not plait-run %s --inputs=plain.npz --outputs=out.csv 2>> errors
// RUN: FileCheck %s < errors
// RUN: %python %S/Inputs/arrays.py check
// CHECK: arrays.mlir: @main takes 5 arguments (2x3xf32, i64, 2xcomplex<f32>, 2xbf16, 2xf8E4M3FN); give --inputs
// CHECK-NEXT: arrays.mlir: @main takes 5 arguments ({{.*}}), but 0.npy holds 1
// CHECK-NEXT: double.npz: argument 0 must have type 2x3xf32, but has type 2x3xf64
// CHECK-NEXT: gap.npz: found arr_2.npy where arr_1.npy should be
// CHECK-NEXT: no/out.npz: cannot write: No such file
// CHECK-NEXT: stranger.npz: @main has no argument named "x"; it has "a", "b", "c", "d", "e"
// CHECK-NEXT: but some.npz holds 2, without "a", "c", "d"
// CHECK-NEXT: named.npz: argument "e" is also in some.npz
// CHECK-NEXT: out.csv: cannot write this as a .csv file; name it .npz or .npy

func.func @main(%a: tensor<2x3xf32>, %b: tensor<i64>, %c: tensor<2xcomplex<f32>>, %d: tensor<2xbf16>, %e: tensor<2xf8E4M3FN>)
    -> (tensor<2x3xf32>, tensor<i64>, tensor<2xcomplex<f32>>, tensor<2xbf16>, tensor<2xf8E4M3FN>) {
  return %a, %b, %c, %d, %e : tensor<2x3xf32>, tensor<i64>, tensor<2xcomplex<f32>>, tensor<2xbf16>, tensor<2xf8E4M3FN>
}
