// How a program is split over its devices, why data moves, and whether the results are right.
#ifndef PLAIT_EXPLAIN_H
#define PLAIT_EXPLAIN_H

#include "plait/array.h"
#include "plait/compile.h"

namespace plait {

enum class ExplanationFormat : uint8_t {
  Text,
  /// One page that needs no other file, and runs no script.
  Html,
};

/// Each collective with its place, bytes and causes, the peak of memory by source line, and the
/// values' shardings. It generates no code, and so is quick for a mesh of any size.
absl::StatusOr<std::string> explain(const Module &module,
                                    ExplanationFormat format = ExplanationFormat::Text,
                                    const CompileOptions &options = {});

/// Checks the `results` that a run gave for `arguments` against the reference interpreter's,
/// without shardings. If they differ by more than rounding, the error names the first op whose
/// value does.
absl::Status verify(const Module &module, std::span<const Array> arguments,
                    std::span<const Array> results, const CompileOptions &options = {});

} // namespace plait

#endif
