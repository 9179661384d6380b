// The format of an artifact. docs/plait-compile.md describes it.
#ifndef PLAIT_RUNTIME_ARTIFACT_FORMAT_H
#define PLAIT_RUNTIME_ARTIFACT_FORMAT_H

#include "plait/plan.h"

#include <absl/status/statusor.h>

namespace plait::runtime {

/// A change to what is stored, or to the kernel ABI, needs a new version, and the old ones must
/// still be read.
constexpr uint64_t kArtifactVersion = 2;

struct Artifact {
  /// An ELF shared object that defines the kernels.
  std::string library;
  /// As uname spells it, and the extensions that the code uses, as cpu_features.h does.
  std::string architecture;
  std::vector<std::string> features;
  /// The symbols of plan.kernels, which is empty.
  std::vector<std::string> kernels;
  Plan plan;
};

std::string encodeArtifact(const Artifact &artifact);
absl::StatusOr<Artifact> decodeArtifact(std::string_view file);

/// As in "(8x4xf32, i32) -> (8xf32)".
std::string describeSignature(std::span<const Port> arguments, std::span<const Port> results,
                              std::span<const DynamicDimension> dimensions);

} // namespace plait::runtime

#endif
