// Programs as other tools write them.
// RUN: split-file %s %t

// RUN: plait-run %t/foreign.mlir --outputs=%t/out.npy
// RUN: %python -c "import numpy; assert numpy.load(r'%t/out.npy').tolist() == [4, 9]"
// RUN: plait-opt %t/foreign.mlir --plait-import | FileCheck %s --check-prefix=IMPORTED --implicit-check-not=vendor
// IMPORTED: plait.constant dense<[2.000000e+00, 3.000000e+00]>
//--- foreign.mlir
#target = #vendor.target<"cpu", {level = 3}>
module attributes {vendor.targets = [#target]} {
  func.func @main() -> (tensor<2xf32> {vendor.role = #vendor.role<output>}) attributes {vendor.type = !vendor.handle} {
    %0 = arith.constant dense<[2.0, 3.0]> : tensor<2xf32>
    %1 = stablehlo.multiply %0, %0 {vendor.hint = #vendor<hint fast>} : tensor<2xf32>
    return %1 : tensor<2xf32>
  }
}

// RUN: not plait-run %t/op.mlir 2>&1 | FileCheck %s --check-prefix=OP
// OP: op.mlir:2:8: error: vendor.magic: this op is not supported
//--- op.mlir
func.func @main() -> tensor<2xf32> {
  %0 = "vendor.magic"() : () -> tensor<2xf32>
  return %0 : tensor<2xf32>
}

// RUN: not plait-run %t/type.mlir --random-inputs 2>&1 | FileCheck %s --check-prefix=TYPE
// TYPE: type.mlir:1:{{[0-9]+}}: error: {{.*}}vendor.number
//--- type.mlir
func.func @main(%x: tensor<2x!vendor.number>) -> tensor<2x!vendor.number> {
  return %x : tensor<2x!vendor.number>
}

// RUN: not plait-run %t/elided.mlir 2>&1 | FileCheck %s --check-prefix=LACKING
// LACKING: the file lacks the data of the resource __elided__. Export it with its weights, or let plait-run --random-inputs make them up
// RUN: plait-run %t/elided.mlir --random-inputs --verify --outputs=%t/out.npz 2>&1 | FileCheck %s --check-prefix=ELIDED
// RUN: %python -c "import numpy; y, a, b = numpy.load(r'%t/out.npz').values(); assert 0.3 < y.std() < 3 and (a != b).any()"
// ELIDED: note: the file lacks the data of 4 of its constants, so those are random too
// ELIDED: verified
//--- elided.mlir
func.func @main(%x: tensor<8x256xf32>) -> (tensor<8x256xf32>, tensor<256x256xf32>, tensor<256x256xf32>) {
  %a = stablehlo.constant dense_resource<__elided__> : tensor<256x256xf32>
  %b = stablehlo.constant dense_resource<__elided__> : tensor<256x256xf32>
  %variance = stablehlo.constant dense_resource<torch_tensor_256_torch.bfloat16> : tensor<256xbf16>
  %unused = stablehlo.constant dense_resource<__elided__> : tensor<3x2xcomplex<f32>>
  %0 = stablehlo.dot %x, %a : (tensor<8x256xf32>, tensor<256x256xf32>) -> tensor<8x256xf32>
  %1 = stablehlo.dot %0, %b : (tensor<8x256xf32>, tensor<256x256xf32>) -> tensor<8x256xf32>
  %2 = stablehlo.convert %variance : (tensor<256xbf16>) -> tensor<256xf32>
  %3 = stablehlo.rsqrt %2 : tensor<256xf32>
  %4 = stablehlo.broadcast_in_dim %3, dims = [1] : (tensor<256xf32>) -> tensor<8x256xf32>
  %5 = stablehlo.multiply %1, %4 : tensor<8x256xf32>
  return %5, %a, %b : tensor<8x256xf32>, tensor<256x256xf32>, tensor<256x256xf32>
}

// RUN: plait-run %t/indices.mlir --random-inputs --outputs=%t/out.npz
// RUN: %python -c "import numpy; r = list(numpy.load(r'%t/out.npz').values()); assert [x.max() for x in r[:3]] == [2, 3, 7], r"
//--- indices.mlir
func.func @main(%rows: tensor<200xi32>, %starts: tensor<200xi64>, %other: tensor<200xi32>, %table: tensor<3x5xf32>)
    -> (tensor<200xi32>, tensor<200xi64>, tensor<200xi32>, tensor<200x5xf32>, tensor<3x2xf32>) {
  %0 = stablehlo.reshape %rows : (tensor<200xi32>) -> tensor<200x1xi32>
  %1 = "stablehlo.gather"(%table, %0) {dimension_numbers = #stablehlo.gather<offset_dims = [1], collapsed_slice_dims = [0], start_index_map = [0], index_vector_dim = 1>, slice_sizes = array<i64: 1, 5>} : (tensor<3x5xf32>, tensor<200x1xi32>) -> tensor<200x5xf32>
  %zero = stablehlo.constant dense<0> : tensor<i64>
  %ten = stablehlo.constant dense<10> : tensor<i64>
  %one = stablehlo.constant dense<1> : tensor<i64>
  %empty = stablehlo.constant dense<0.0> : tensor<3x2xf32>
  %2:3 = stablehlo.while(%i = %zero, %all = %starts, %last = %empty) : tensor<i64>, tensor<200xi64>, tensor<3x2xf32>
  cond {
    %more = stablehlo.compare LT, %i, %ten : (tensor<i64>, tensor<i64>) -> tensor<i1>
    stablehlo.return %more : tensor<i1>
  } do {
    %own = stablehlo.dynamic_slice %all, %i, sizes = [1] : (tensor<200xi64>, tensor<i64>) -> tensor<1xi64>
    %start = stablehlo.reshape %own : (tensor<1xi64>) -> tensor<i64>
    %block = stablehlo.dynamic_slice %table, %zero, %start, sizes = [3, 2] : (tensor<3x5xf32>, tensor<i64>, tensor<i64>) -> tensor<3x2xf32>
    %next = stablehlo.add %i, %one : tensor<i64>
    stablehlo.return %next, %all, %block : tensor<i64>, tensor<200xi64>, tensor<3x2xf32>
  }
  return %rows, %starts, %other, %1, %2#2 : tensor<200xi32>, tensor<200xi64>, tensor<200xi32>, tensor<200x5xf32>, tensor<3x2xf32>
}
