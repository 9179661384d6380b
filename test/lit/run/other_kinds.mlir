// A file of another kind gets a message that says what it is.
// RUN: rm -rf %t && mkdir %t && cd %t && %python %S/Inputs/other_kinds.py

// RUN: not plait-run model.onnx 2>&1 | FileCheck %s --check-prefix=ONNX
// RUN: not plait-run - < model.onnx 2>&1 | FileCheck %s --check-prefix=ONNX
// RUN: not plait-opt model.onnx 2>&1 | FileCheck %s --check-prefix=ONNX
// RUN: not plait-compile model.onnx -o model.so 2>&1 | FileCheck %s --check-prefix=ONNX
// ONNX: error: this is an ONNX model, which Plait does not read. Export the PyTorch model

// RUN: not plait-run model.pt2 2>&1 | FileCheck %s --check-prefix=PT2
// PT2: model.pt2: error: this is a .pt2 archive from torch.export.save. Load it with torch.export.load

// RUN: not plait-run model.pt 2>&1 | FileCheck %s --check-prefix=PICKLE
// RUN: not plait-run old.pth 2>&1 | FileCheck %s --check-prefix=PICKLE
// PICKLE: this is a pickle, as torch.save writes, {{.*}} plait.torch.export

// RUN: not plait-run %s --inputs=model.pt 2>&1 | FileCheck %s --check-prefix=WEIGHTS
// RUN: not plait-run %s --inputs=old.pth 2>&1 | FileCheck %s --check-prefix=WEIGHTS
// RUN: cp model.pt renamed.safetensors
// RUN: not plait-run %s --inputs=renamed.safetensors 2>&1 | FileCheck %s --check-prefix=WEIGHTS
// WEIGHTS: this is a pickle, as torch.save writes, {{.*}} safetensors.torch.save_file

// RUN: not plait-run pointer.mlir 2>&1 | FileCheck %s --check-prefix=LFS
// RUN: not plait-run %s --inputs=pointer.npz 2>&1 | FileCheck %s --check-prefix=LFS
// RUN: not plait-run %s --inputs=pointer.safetensors 2>&1 | FileCheck %s --check-prefix=LFS
// RUN: not plait-run %s --inputs=model.safetensors.index.json 2>&1 | FileCheck %s --check-prefix=LFS
// LFS: pointer.{{.*}} this is a Git LFS pointer, {{.*}} `git lfs pull`

// RUN: not plait-run arrays.npz 2>&1 | FileCheck %s --check-prefix=ARRAYS
// ARRAYS: this file holds arrays, and no program. Pass it to plait-run with --inputs

// RUN: not plait-run model.mlir.gz 2>&1 | FileCheck %s --check-prefix=PACKED
// PACKED: this is a compressed file. Unpack it first

func.func @main(%x: tensor<2xf32>) -> tensor<2xf32> {
  return %x : tensor<2xf32>
}
