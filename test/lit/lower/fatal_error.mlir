// An error that is fatal to LLVM is reported like any other, and does not end the process.
// RUN: not plait-opt %s --plait-print-assembly=cpu=neon 2>&1 | FileCheck %s

// CHECK: error: LLVM could not compile the kernels: Cannot select
llvm.func @for_another_cpu() {
  llvm.call_intrinsic "llvm.x86.avx.vzeroupper"() : () -> ()
  llvm.return
}
