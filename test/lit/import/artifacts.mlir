// Portable artifacts. Each is the file of its name in ../stablehlo, as jaxlib 0.10.2 serializes it
// for the version in its name; the collectives lack the three cases that version 1.0 cannot hold.
// RUN: plait-run %S/Inputs/algebra-1.17.0.mlirbc --no-fold --json | FileCheck %s -D#CHECKS=29
// RUN: plait-run %S/Inputs/collectives-1.0.0.mlirbc --json | FileCheck %s -D#CHECKS=12
// RUN: plait-run %S/Inputs/control-1.17.0.mlirbc --json | FileCheck %s -D#CHECKS=18
// RUN: plait-run %S/Inputs/layout-1.13.7.mlirbc --json | FileCheck %s -D#CHECKS=27
// The last is from jaxlib 0.12.2.
// RUN: plait-run %S/Inputs/base_two-1.25.1.mlirbc --no-fold --json | FileCheck %s -D#CHECKS=4
// CHECK: "checks_passed":{{ *}}[[#CHECKS]]

// RUN: sed 's/dot_general_v2/dot_general_v9/' %S/Inputs/algebra-1.17.0.mlirbc \
// RUN:   | not plait-run - 2>&1 | FileCheck %s --check-prefix=NEWER
// NEWER: vhlo.dot_general_v9 is unknown to this version of Plait

// RUN: sed 's/StableHLO_v1.17/StableHLO_v1.26/' %S/Inputs/algebra-1.17.0.mlirbc > %t
// RUN: not plait-run %t 2>&1 | FileCheck %s --check-prefix=VERSION
// RUN: not plait-opt %t 2>&1 | FileCheck %s --check-prefix=VERSION
// VERSION: error: this is an artifact of StableHLO 1.26.0, and Plait reads versions 1.0 to 1.25

// RUN: plait-opt %S/Inputs/algebra-1.17.0.mlirbc --plait-import | plait-run - --json \
// RUN:   | FileCheck %s -D#CHECKS=29

// RUN: head -c 3000 %S/Inputs/algebra-1.17.0.mlirbc | not plait-run - 2>&1 \
// RUN:   | FileCheck %s --check-prefix=CUT
// CUT: error: the artifact is damaged: it ends too soon
