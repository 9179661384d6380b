#include "plait/placement.h"

#include <algorithm>

namespace plait {

Placement Placement::replicated(int64_t rank, int64_t devices) {
  return {std::vector<int64_t>(rank, 1), std::vector<int64_t>(devices, 0), {}};
}

Shape Placement::shardShape(const Shape &whole) const {
  Shape shard = whole;
  for (size_t d = 0; d < shard.size(); ++d)
    shard[d] = whole[d] / tileCounts[d] + (whole[d] % tileCounts[d] != 0);
  return shard;
}

ArrayType Port::typeAt(std::span<const int64_t> dimensionSizes) const {
  ArrayType own = type;
  for (size_t dim = 0; dim < sizes.size(); ++dim)
    own.shape[dim] =
        std::clamp<int64_t>(sizes[dim].evaluate(dimensionSizes).value_or(0), 0, type.shape[dim]);
  return own;
}

std::string Port::describeType(std::span<const DynamicDimension> dimensions) const {
  if (sizes.empty())
    return type.toString();
  std::string text;
  for (const SizeFormula &size : sizes)
    text += size.evaluate({}) ? size.toString(dimensions) + "x"
                              : "[" + size.toString(dimensions) + "]x";
  return text.append(toString(type.dtype));
}

} // namespace plait
