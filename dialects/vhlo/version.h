// The versions of StableHLO whose portable artifacts Plait reads.
#ifndef PLAIT_DIALECTS_VHLO_VERSION_H
#define PLAIT_DIALECTS_VHLO_VERSION_H

#include <cstdint>

namespace mlir::plait::vhlo {

constexpr int64_t kOldestVersion[] = {1, 0, 0}, kNewestVersion[] = {1, 25, 0};
/// What a framework is asked to write. It then expands the newer ops that the importer lacks.
constexpr int64_t kRequestedVersion[] = {1, 17, 0};

} // namespace mlir::plait::vhlo

#endif
