// Narrow factors are multiplied in groups of two or four, where the CPU can.
// DEFINE: %{cpu} =
// DEFINE: %{types} =
// DEFINE: %{check} = sed '%{types}' %s | plait-opt --plait-kernel-pipeline=cpu=%{cpu} --plait-print-assembly=cpu=%{cpu} -o /dev/null \
// DEFINE:   | FileCheck %s --check-prefix
// REDEFINE: %{types} = s/NARROW/bf16/g; s/WIDE/f32/g
// REDEFINE: %{cpu} = avx512+avx512bf16
// RUN: %{check} BF16
// REDEFINE: %{cpu} = avx512
// RUN: %{check} PLAIN --implicit-check-not=vdpbf16ps
// REDEFINE: %{types} = s/NARROW/i8/g; s/WIDE/i32/g
// REDEFINE: %{cpu} = avx512+avx512vnni+fast-dpwssd
// RUN: %{check} BYTES
// REDEFINE: %{cpu} = avx2+avxvnni
// RUN: %{check} BYTES
// REDEFINE: %{cpu} = avx2
// RUN: %{check} AVX2
// REDEFINE: %{types} = s/NARROW/i16/g; s/WIDE/i32/g
// REDEFINE: %{cpu} = avx512+avx512vnni+fast-dpwssd
// RUN: %{check} VNNI

// BF16-COUNT-24: vdpbf16ps
// PLAIN-COUNT-24: vfmadd
// BYTES-COUNT-24: vpdpbusd
// VNNI-COUNT-24: vpdpwssd
// AVX2-COUNT-12: vpmaddwd
// The depth need not be a whole number of groups.
!narrow = tensor<191x191xNARROW>
!wide = tensor<191x191xWIDE>
func.func @main(%x: !narrow, %y: !narrow) -> !wide {
  %a = plait.convert %x : !narrow -> !wide
  %b = plait.convert %y : !narrow -> !wide
  %c = plait.dot %a, %b batch [] x [] contract [1] x [0] : (!wide, !wide) -> !wide
  return %c : !wide
}
