// Recording the ops that name a function, and whose result types the caller gives. Operands and
// results may be complex.
#ifndef PLAIT_COMPILER_LAZY_LIBRARY_CALLS_H
#define PLAIT_COMPILER_LAZY_LIBRARY_CALLS_H

#include "compiler/lazy/node.h"

namespace plait::lazy {

/// A function of the runtime; see docs/runtime.md. `name` must live as long as the process.
Tensors callLibrary(const char *name, const Tensors &operands,
                    const std::vector<ArrayType> &results, int64_t batchRank,
                    Shape parameters = {});

/// A function of dialects/autodiff/composites.h.
Tensors callComposite(const char *name, const Tensors &operands,
                      const std::vector<ArrayType> &results);

} // namespace plait::lazy

#endif
