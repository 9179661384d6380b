// Discrete Fourier transforms, in the precision of their operands.
#ifndef PLAIT_OPS_FFT_H
#define PLAIT_OPS_FFT_H

#include "plait/ops/shapes.h"

namespace plait::fft {

// As in NumPy, the transforms run along `axes`, and the inverse ones divide by the number of
// points. With `lengths`, one for each axis, the signal is first cut or padded with zeros.
Tensor fftn(const Operand &x, const Axes &axes = {}, const Shape &lengths = {});
Tensor ifftn(const Operand &x, const Axes &axes = {}, const Shape &lengths = {});
/// Of a real signal. Along the last of `axes`, only the first n / 2 + 1 terms are kept.
Tensor rfftn(const Operand &x, const Axes &axes = {}, const Shape &lengths = {});
/// The inverse of that. Without `lengths`, the signal's last one is taken to be even.
Tensor irfftn(const Operand &x, const Axes &axes = {}, const Shape &lengths = {});

} // namespace plait::fft

#endif
