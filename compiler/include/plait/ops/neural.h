// The layers of neural networks. Floats narrower than F32 are computed in it.
#ifndef PLAIT_OPS_NEURAL_H
#define PLAIT_OPS_NEURAL_H

#include "plait/ops/indexing.h"
#include "plait/ops/shapes.h"

namespace plait {

Tensor relu(const Operand &x);
Tensor sigmoid(const Operand &x);
Tensor silu(const Operand &x);
Tensor softplus(const Operand &x);
/// By erf, or by the approximation with tanh.
Tensor gelu(const Operand &x, bool approximate = false);

Tensor softmax(const Operand &x, const Axes &axes = -1);
Tensor logSoftmax(const Operand &x, const Axes &axes = -1);
/// Adds a last dimension, which is 1 at each label and 0 elsewhere. Labels count from 0.
Tensor oneHot(const Operand &labels, int64_t classes, DType dtype = DType::F32,
              IndexMode mode = IndexMode::Raise);
/// The loss of each example. The classes are the last dimension of `logits`, and a label that is
/// dropped has a loss of 0.
Tensor crossEntropy(const Operand &logits, const Operand &labels,
                    IndexMode mode = IndexMode::Raise);

// These neither scale nor shift: multiply and add afterwards.
Tensor layerNorm(const Operand &x, const Axes &axes = -1, double epsilon = 1e-5);
Tensor rmsNorm(const Operand &x, const Axes &axes = -1, double epsilon = 1e-6);
/// What `rmsNorm` multiplies by: 1 / sqrt(mean(x * x) + epsilon), with size 1 along `axes`.
Tensor inverseRms(const Operand &x, const Axes &axes = -1, double epsilon = 1e-6);
/// `x` is [batch, channels, spatial...].
Tensor groupNorm(const Operand &x, int64_t groups, double epsilon = 1e-5);

/// As ConvolutionOptions, but the strides default to the window.
struct PoolOptions {
  Shape strides;
  Padding padding;
  Shape dilation;
};

/// These pool the last dimensions, one for each entry of `window`. Padding counts for nothing.
Tensor maxPool(const Operand &x, const Shape &window, const PoolOptions &options = {});
Tensor avgPool(const Operand &x, const Shape &window, const PoolOptions &options = {});

} // namespace plait

#endif
