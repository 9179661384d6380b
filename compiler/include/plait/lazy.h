// All of the lazy tensor library. See docs/tensors.md.
#ifndef PLAIT_LAZY_H
#define PLAIT_LAZY_H

#include "plait/background.h"
#include "plait/cluster.h"
#include "plait/inspection.h"
#include "plait/ops/arithmetic.h"
#include "plait/ops/creation.h"
#include "plait/ops/fft.h"
#include "plait/ops/indexing.h"
#include "plait/ops/linalg.h"
#include "plait/ops/neural.h"
#include "plait/ops/products.h"
#include "plait/ops/random.h"
#include "plait/ops/reductions.h"
#include "plait/ops/shapes.h"
#include "plait/safetensors.h"
#include "plait/tensor.h"
#include "plait/transforms.h"

#endif
