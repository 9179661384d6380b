// The entry function can be chosen, and inlining that would not end soon is refused at once.
// RUN: plait-opt %s --plait-import=function=f0 | FileCheck %s
// RUN: %python %S/Inputs/call_chain.py 60 2 | not plait-opt --plait-import 2>&1 \
// RUN:   | FileCheck %s --check-prefix=WIDE
// RUN: %python %S/Inputs/call_chain.py 20000 1 | not plait-opt --plait-import 2>&1 \
// RUN:   | FileCheck %s --check-prefix=DEEP

// CHECK: func.func @f0
// WIDE: error: with its calls inlined, the program has more than 4000000 ops
// DEEP: error: calls and regions are nested more than 128 deep
func.func @f0() {
  return
}
