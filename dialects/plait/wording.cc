#include "dialects/plait/wording.h"

#include "dialects/plait/shapes.h"

#include "llvm/Support/FormatVariadic.h"

namespace mlir::plait {

std::string describeBytes(int64_t bytes) {
  constexpr const char *kUnits[] = {"KiB", "MiB", "GiB", "TiB", "PiB", "EiB"};
  if (bytes < 10000)
    return std::to_string(bytes) + " bytes";
  int power = llvm::Log2_64(bytes) / 10;
  return llvm::formatv("{0:F2} {1}", std::ldexp(static_cast<double>(bytes), -10 * power),
                       kUnits[power - 1]);
}

std::string describeSeconds(double seconds) {
  if (seconds >= 1)
    return llvm::formatv("{0:F2} s", seconds);
  return seconds >= 1e-3 ? llvm::formatv("{0:F2} ms", 1e3 * seconds).str()
                         : llvm::formatv("{0:F2} us", 1e6 * seconds).str();
}

std::string describeType(RankedTensorType type) {
  return llvm::formatv("{0}[{1}]", type.getElementType(),
                       type.getRank() == 0 ? "" : describeShape(type.getShape()));
}

std::string placeOf(Location location) {
  if (auto position = location->findInstanceOf<FileLineColRange>())
    return llvm::formatv("{0}:{1}", position.getFilename().getValue(), position.getStartLine());
  auto name = location->findInstanceOf<NameLoc>();
  return name ? name.getName().str() : "unknown";
}

} // namespace mlir::plait
