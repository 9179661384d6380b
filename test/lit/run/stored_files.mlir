// What a stored file may carry that this release did not write for it.
// RUN: split-file %s %t

// RUN: not plait-run %t/newer.mlir 2>&1 | FileCheck %s --check-prefix=NEWER
// NEWER: this module has format version 3, but this Plait reads versions 1 to 2
//--- newer.mlir
module attributes {plait.version = 3} {
  func.func @main() -> tensor<f32> {
    %0 = plait.not_yet_invented : tensor<f32>
    return %0 : tensor<f32>
  }
}

// RUN: plait-run %t/marked.mlir --random-inputs --verify | FileCheck %s --check-prefix=MARKED
// MARKED: verified
//--- marked.mlir
func.func @main(%a: tensor<64xf32>, %b: tensor<64xf32>) -> tensor<64xf32> {
  %0 = plait.binary mul %a, %b {plan.fma} : tensor<64xf32>
  %1 = plait.binary max %0, %b : tensor<64xf32>
  return %1 : tensor<64xf32>
}

// RUN: plait-run %t/located.mlir --explain | FileCheck %s --check-prefix=LOCATED
// LOCATED: all{{.}}reduce
//--- located.mlir
module attributes {plait.devices = 2} {
  func.func @main(%a: tensor<4xf32>) -> tensor<4xf32> {
    %0 = plait.all_reduce add %a over (dense<[[0, 1]]> : tensor<1x2xi64>)
        : (tensor<4xf32>) -> tensor<4xf32> loc(fused<{plait.reason = "x"}>["a"])
    return %0 : tensor<4xf32>
  }
}
