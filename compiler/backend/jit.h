// Makes object code callable in this process.
#ifndef PLAIT_COMPILER_BACKEND_JIT_H
#define PLAIT_COMPILER_BACKEND_JIT_H

#include "llvm/ADT/ArrayRef.h"
#include "llvm/ADT/StringMap.h"
#include "llvm/Support/Error.h"

namespace plait {

using Addresses = llvm::StringMap<void *>;

/// Links `objects`, which may refer to `imports`, and fills in the address of each of `exports`.
/// The result keeps the code mapped.
llvm::Expected<std::shared_ptr<void>> linkObjects(llvm::ArrayRef<std::string> objects,
                                                  const Addresses &imports, Addresses &exports);

} // namespace plait

#endif
