// vmap: a function is traced for one example, and its graph is recorded again for a whole batch.
#ifndef PLAIT_COMPILER_LAZY_BATCHING_H
#define PLAIT_COMPILER_LAZY_BATCHING_H

#include "compiler/lazy/batching_rules.h"
#include "plait/transforms.h"

namespace plait::lazy {

/// The results of `function` for each row of `arguments`, which must all have `size` rows. What it
/// captures is shared by the examples, and each example draws random numbers of its own.
BatchValues mapOverBatch(const Function &function, const Tensors &arguments, int64_t size);

} // namespace plait::lazy

#endif
