#include "plait/sharding.h"

#include "compiler/lazy/errors.h"

#include <absl/strings/str_join.h>

namespace plait {

Sharding::Sharding(Mesh mesh, const PartitionSpec &spec) : grid(std::move(mesh)) {
  const std::vector<std::string> &names = grid.axisNames();
  std::vector<bool> isUsed(names.size());
  for (const AxisNames &dimension : spec) {
    axes.emplace_back();
    for (const std::string &name : dimension) {
      int64_t index = std::ranges::find(names, name) - names.begin();
      if (index == std::ssize(names))
        lazy::fail("unknown mesh axis \"", name, "\": the mesh is ", grid.toString());
      if (isUsed[index])
        lazy::fail("mesh axis \"", name, "\" is used twice");
      isUsed[index] = true;
      axes.back().push_back({index, 1, grid.shape()[index]});
    }
  }
}

PartitionSpec Sharding::spec() const {
  PartitionSpec spec(axes.size());
  for (size_t d = 0; d < axes.size(); ++d) {
    for (Axis axis : axes[d]) {
      spec[d].push_back(grid.axisNames()[axis.index]);
      if (axis.size != grid.shape()[axis.index])
        absl::StrAppend(&spec[d].back(), ":(", axis.preSize, ")", axis.size);
    }
  }
  return spec;
}

Placement Sharding::placement() const {
  Placement placement = Placement::replicated(std::ssize(axes), grid.deviceCount());
  placement.isLocal = grid.isLocal();
  for (size_t d = 0; d < axes.size(); ++d) {
    for (Axis axis : axes[d]) {
      int64_t stride = grid.deviceCount() / (axis.preSize * axis.size);
      for (int64_t i = 0; i < axis.index; ++i)
        stride /= grid.shape()[i];
      placement.tileCounts[d] *= axis.size;
      for (int64_t device = 0; int64_t &tile : placement.tileOfDevice)
        tile = tile * axis.size + device++ / stride % axis.size;
    }
  }
  return placement;
}

std::string Sharding::toString() const {
  auto quote = [](std::string *out, const std::string &name) {
    absl::StrAppend(out, "\"", name, "\"");
  };
  auto dimension = [&](std::string *out, const AxisNames &names) {
    absl::StrAppend(out, "{", absl::StrJoin(names, ", ", quote), "}");
  };
  return absl::StrCat("[", absl::StrJoin(spec(), ", ", dimension), "]");
}

} // namespace plait
