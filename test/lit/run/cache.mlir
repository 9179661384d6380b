// DEFINE: %{run} = env PLAIT_CACHE_DIR=%t/cache plait-run %s --random-inputs --json
// RUN: rm -rf %t && mkdir %t
// RUN: %{run} --outputs=%t/first.npy | FileCheck %s --check-prefix=COMPILED
// RUN: %{run} --outputs=%t/second.npy | FileCheck %s --check-prefix=CACHED
// RUN: cmp %t/first.npy %t/second.npy
// RUN: %{run} --no-cache | FileCheck %s --check-prefix=COMPILED

// Another program is another entry, down to the sign of a zero.
// RUN: sed 's/dense<0.0>/dense<-0.0>/' %s > %t/negative.mlir
// RUN: env PLAIT_CACHE_DIR=%t/cache plait-run %t/negative.mlir --random-inputs --json | FileCheck %s --check-prefix=COMPILED

// A program that differs in one kernel compiles that one alone.
// RUN: sed 's/binary max/binary min/' %s > %t/other.mlir
// RUN: env PLAIT_CACHE_DIR=%t/cache plait-run %t/other.mlir --random-inputs --json | FileCheck %s --check-prefix=SHARED

// Entries that are cut short are compiled again and replaced, also by two processes at once.
// RUN: find %t/cache -name 'llvmcache-*' -exec truncate -s 200 {} +
// RUN: bash -c '%{run} --outputs=%t/a.npy & %{run} --outputs=%t/b.npy; wait' | FileCheck %s --check-prefix=COMPILED
// RUN: cmp %t/first.npy %t/a.npy && cmp %t/first.npy %t/b.npy
// RUN: %{run} | FileCheck %s --check-prefix=CACHED

// A folder that cannot be made is no error.
// RUN: env PLAIT_CACHE_DIR=%t/first.npy/cache plait-run %s --random-inputs --json | FileCheck %s --check-prefix=COMPILED

// The tuner takes one buffer as both operands, and remembers its verdicts for other programs.
// RUN: %{run} --max-autotune --verify 2>&1 | FileCheck %s --check-prefix=TUNED
// RUN: %{run} --max-autotune 2>&1 | FileCheck %s --check-prefix=CACHED --implicit-check-not=tuning
// RUN: env PLAIT_CACHE_DIR=%t/cache plait-run %t/negative.mlir --random-inputs --json --max-autotune 2>&1 \
// RUN:   | FileCheck %s --check-prefix=COMPILED --implicit-check-not=tuning
// RUN: not %{run} --max-autotune=soon 2>&1 | FileCheck %s --check-prefix=BUDGET

// RUN: plait-run %s --random-inputs --profile=%t/trace.json | FileCheck %s --check-prefix=PROFILE
// RUN: %python -m json.tool %t/trace.json | FileCheck %s --check-prefix=TRACE

// COMPILED:    "kernels_compiled": {{[1-9]}}
// CACHED:      "kernels_compiled": 0
// SHARED:      "kernels_compiled": 1{{[,}]}}
// TUNED:       tuning dot_{{[0-9]+}}, 1 of 1
// BUDGET:      --max-autotune needs a number of seconds
// PROFILE-DAG: dot_{{[0-9]+}} 1 {{.*}} GFLOP/s {{.*}}cache.mlir:
// PROFILE-DAG: binary_{{[0-9]+}} 999 {{.*}}cache.mlir:
// TRACE:       "name": "dot_
// TRACE-NEXT:  "ph": "X"
!m = tensor<2x100x100xf32>
func.func @main(%x: !m) -> !m {
  %square = plait.dot %x, %x batch [0] x [0] contract [2] x [1] : (!m, !m) -> !m
  %first = plait.constant dense<0> : tensor<i32>
  %step = plait.constant dense<1> : tensor<i32>
  %limit = plait.constant dense<999> : tensor<i32>
  %end:2 = plait.while(%first, %square) : (tensor<i32>, !m) -> (tensor<i32>, !m) {
  ^bb0(%i: tensor<i32>, %y: !m):
    %more = plait.compare lt %i, %limit : tensor<i32>
    plait.yield %more : tensor<i1>
  } do {
  ^bb0(%i: tensor<i32>, %y: !m):
    %next = plait.binary add %i, %step : tensor<i32>
    %zero = plait.constant dense<0.0> : !m
    %z = plait.binary max %y, %zero : !m
    plait.yield %next, %z : tensor<i32>, !m
  }
  return %end#1 : !m
}
