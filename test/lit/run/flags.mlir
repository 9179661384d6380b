// RUN: plait-run --help | FileCheck %s --check-prefix=HELP
// RUN: plait-run -h | FileCheck %s --check-prefix=HELP
// HELP: usage: plait-run FILE [flags]
// HELP: --inputs=FILE
// RUN: plait-run --version | FileCheck %s --check-prefix=VERSION
// VERSION: plait-run {{[0-9]+\.[0-9]+\.[0-9]+}}

// RUN: not plait-run 2> %t
// RUN: not plait-run %s --fast 2>> %t
// RUN: not plait-run %s --rand 2>> %t
// RUN: not plait-run %s -b 2>> %t
// RUN: not plait-run %s --threads=0 2>> %t
// RUN: not plait-run %s --threads=two 2>> %t
// RUN: not plait-run %s --outputs 2>> %t
// RUN: not plait-run %s --inputs= 2>> %t
// RUN: not plait-run %s a.npz 2>> %t
// RUN: not plait-run %s --inputs=a.npz --random-inputs 2>> %t
// RUN: not plait-run %t.absent 2>> %t
// RUN: not plait-run %S 2>> %t
// RUN: not plait-run - < /dev/null 2>> %t
// RUN: FileCheck %s < %t
// CHECK: plait-run: name a program
// CHECK-NEXT: cannot understand --fast
// CHECK-NEXT: cannot understand --rand; did you mean --random-inputs?
// CHECK-NEXT: cannot understand -b
// CHECK-NEXT: --threads needs a whole number of at least 1
// CHECK-NEXT: --threads needs a whole number of at least 1
// CHECK-NEXT: --outputs needs a value
// CHECK-NEXT: --inputs needs a value
// CHECK-NEXT: and a.npz as the program; see --help
// CHECK-NEXT: either --inputs or --random-inputs
// CHECK-NEXT: .absent: cannot open: No such file
// CHECK-NEXT: run: cannot read: Is a directory
// CHECK-NEXT: <stdin>: error: the program is empty
