// RUN: rm -rf %t && mkdir %t && cd %t
// RUN: plait-compile %s -o 2-layers.so --cpu=neon
// RUN: FileCheck %s --check-prefix=HEADER < 2-layers.h
// RUN: not plait-compile %s 2>&1 | FileCheck %s --check-prefix=OUTPUT
// RUN: not plait-compile %s -o a.h 2>&1 | FileCheck %s --check-prefix=SAME
// RUN: not plait-compile %s -o a.so --header=%s 2>&1 | FileCheck %s --check-prefix=SAME
// RUN: not plait-compile %s -o a.so --name=a-b 2>&1 | FileCheck %s --check-prefix=NAME
// RUN: not plait-compile %s -o a.so --cpu=z80 2>&1 | FileCheck %s --check-prefix=CPU
// RUN: not plait-compile %s -o a.so --cpu=avx2+gfni 2>&1 | FileCheck %s --check-prefix=EXTENSION
// RUN: not plait-compile %s -o a.o 2>&1 | FileCheck %s --check-prefix=FORMAT
// RUN: not plait-compile %s -o missing/a.so 2>&1 | FileCheck %s --check-prefix=FOLDER
// RUN: not plait-compile %s -o a.so --function=other 2>&1 | FileCheck %s --check-prefix=FUNCTION
// RUN: not test -e a.so

// HEADER:      #define MODEL_2_LAYERS_DEVICE_COUNT 1
// HEADER-NEXT: #define MODEL_2_LAYERS_ARGUMENT0_LENGTH 12 /* 2x3xcomplex<f32> */
// HEADER:      plaitLoadProgram(path, "(2x3xcomplex<f32>, 4xbf16) -> (2x3xf32)", program)
// HEADER:      model_2_layers_run(const PlaitProgram *program,
// HEADER-NEXT:   const float *argument0,
// HEADER-NEXT:   const uint16_t *argument1,
// HEADER-NEXT:   float *result0)
// FORMAT:    a.o: cannot write this as a .o file; name it .so
// OUTPUT:    plait-compile: name the artifact, as in -o model.so
// SAME:      must be three files
// NAME:      the name 'a-b' is not a C identifier
// CPU:       unknown CPU 'z80'
// EXTENSION: only avx512 may be extended
// FOLDER:    missing/a.so:
// FUNCTION:  error: there is no function @other
func.func @main(%z: tensor<2x3xcomplex<f32>>, %unused: tensor<4xbf16>) -> tensor<2x3xf32> {
  %0 = stablehlo.abs %z : (tensor<2x3xcomplex<f32>>) -> tensor<2x3xf32>
  return %0 : tensor<2x3xf32>
}
