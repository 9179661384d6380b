#include "tools/plait_run/inputs.h"

#include "plait/array_files.h"
#include "plait/elements.h"
#include "runtime/errors.h"
#include "runtime/status_macros.h"

#include <absl/strings/str_join.h>

#include <algorithm>
#include <bit>
#include <cstring>
#include <functional>
#include <map>
#include <random>

namespace plait::tool {
namespace {

using Random = std::mt19937_64;

/// Draws the bits of a real element: floats are standard normal, and integers from 0 to 7.
std::function<uint64_t(Random &)> distributionOf(DType type) {
  if (!isFloat(type)) {
    int bits = std::min(bitWidth(type) - isSignedInteger(type), 3);
    return [bits](Random &random) { return random() >> (64 - bits); };
  }
  std::normal_distribution<double> normal;
  if (type == DType::F64)
    return [=](Random &random) mutable { return std::bit_cast<uint64_t>(normal(random)); };
  if (type == DType::F32)
    return [=](Random &random) mutable { return std::bit_cast<uint32_t>(float(normal(random))); };
  std::map<double, uint64_t> codes;
  for (uint64_t code = 0; code >> bitWidth(type) == 0; ++code)
    if (double value = elementValue(type, &code); std::isfinite(value))
      codes.emplace(value, code);
  return [=](Random &random) mutable {
    return codes.lower_bound(std::min(normal(random), codes.rbegin()->first))->second;
  };
}

absl::StatusOr<Array> randomArray(const ArrayType &type, Random &random) {
  return Array::create(type, [&](std::span<std::byte> bytes) {
    auto draw = distributionOf(partType(type.dtype));
    for (size_t offset = 0, size = byteSize(partType(type.dtype)); offset < bytes.size();
         offset += size) {
      uint64_t bits = draw(random);
      std::memcpy(&bytes[offset], &bits, size);
    }
    return absl::OkStatus();
  });
}

std::string describeSignature(const std::string &function, std::span<const ArrayType> types) {
  constexpr size_t kMostListed = 8;
  std::string text = absl::StrCat("@", function, " takes ", types.size(), " argument",
                                  types.size() == 1 ? "" : "s");
  for (size_t i = 0; i < std::min(types.size(), kMostListed + 1); ++i)
    absl::StrAppend(&text, i ? ", " : " (", i < kMostListed ? types[i].toString() : "...");
  return types.empty() ? text : text + ")";
}

} // namespace

absl::StatusOr<std::vector<DeviceArray>> loadArguments(const Flags &flags, const Module &module,
                                                       const Executable &executable) {
  std::vector<ArrayType> types;
  for (const Port &port : executable.arguments())
    types.push_back(port.type);

  // Each array, with the file to blame for it.
  std::vector<std::pair<Array, std::string>> arrays;
  Random random(0);
  for (size_t i = 0; flags.randomInputs && i < types.size(); ++i) {
    absl::StatusOr<Array> array = randomArray(types[i], random);
    PLAIT_RETURN_IF_ERROR(within(absl::StrCat(module.name(), ": argument ", i), array.status()));
    arrays.emplace_back(*std::move(array), module.name());
  }
  for (const std::string &path : flags.inputs) {
    auto remaining = std::span(types).subspan(std::min(arrays.size(), types.size()));
    PLAIT_ASSIGN_OR_RETURN(std::vector<Array> read, readArrayFile(path, remaining));
    for (Array &array : read)
      arrays.emplace_back(std::move(array), path);
  }
  if (arrays.size() != types.size())
    return invalid(module.name(), ": ", describeSignature(flags.compile.function, types),
                   flags.inputs.empty()
                       ? "; give --inputs=FILE.npz or --random-inputs"
                       : absl::StrCat(", but ", absl::StrJoin(flags.inputs, " and "),
                                      flags.inputs.size() == 1 ? " holds " : " hold ",
                                      arrays.size()));

  std::vector<DeviceArray> arguments;
  for (auto &[array, origin] : arrays) {
    // Moved from, so that each array is freed as soon as it has been spread.
    absl::StatusOr<DeviceArray> placed =
        executable.placeArgument(arguments.size(), Array(std::move(array)));
    PLAIT_RETURN_IF_ERROR(within(origin, placed.status()));
    arguments.push_back(*std::move(placed));
  }
  return arguments;
}

} // namespace plait::tool
