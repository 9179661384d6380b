#include "plait/planning.h"

#include "runtime/errors.h"
#include "runtime/status_macros.h"

#include <absl/strings/numbers.h>
#include <absl/strings/str_split.h>

#include <cmath>

namespace plait {
namespace {

using Pair = std::pair<std::string, std::string>;

/// Reads `a=1,b=2`.
std::vector<Pair> readPairs(const std::string &text) {
  std::vector<Pair> pairs;
  for (absl::string_view item : absl::StrSplit(text, ','))
    pairs.push_back(absl::StrSplit(absl::StripAsciiWhitespace(item), absl::MaxSplits('=', 1)));
  return pairs;
}

absl::StatusOr<Mesh> readMesh(const std::string &text) {
  Shape shape;
  std::vector<std::string> names;
  for (const auto &[name, size] : readPairs(text)) {
    names.push_back(name);
    if (name.empty() || !absl::SimpleAtoi(size, &shape.emplace_back()))
      return invalid("a mesh is written as in x=4,y=8, and not as '", text, "'");
  }
  return Mesh::create(shape, names);
}

absl::StatusOr<int64_t> readBytes(const std::string &text) {
  constexpr std::pair<std::string_view, double> kUnits[] = {
      {"KiB", 0x1p10}, {"MiB", 0x1p20}, {"GiB", 0x1p30}, {"TiB", 0x1p40}, {"kB", 1e3},
      {"MB", 1e6},     {"GB", 1e9},     {"TB", 1e12},    {"", 1}};
  const auto &[unit, scale] =
      *std::ranges::find_if(kUnits, [&](const auto &one) { return text.ends_with(one.first); });
  double count = 0;
  if (!absl::SimpleAtod(text.substr(0, text.size() - unit.size()), &count) ||
      !(count * scale >= 1 && count * scale < 0x1p62))
    return invalid("a size is a positive number of bytes, as in 1000000, 500MB or 9GiB, and not '",
                   text, "'");
  return static_cast<int64_t>(count * scale);
}

absl::StatusOr<std::vector<Link>> readLinks(const std::string &text) {
  std::vector<Link> links;
  for (const auto &[axis, numbers] : readPairs(text)) {
    Link &link = links.emplace_back(axis);
    Pair parts = absl::StrSplit(numbers, absl::MaxSplits(':', 1));
    if (!absl::SimpleAtod(parts.first, &link.bytesPerSecond) ||
        (!parts.second.empty() && !absl::SimpleAtod(parts.second, &link.latency)))
      return invalid("a link is AXIS=BYTES_PER_SECOND[:LATENCY_IN_SECONDS], as in x=1.25e9:30e-6, "
                     "and not '",
                     text, "'");
  }
  return links;
}

} // namespace

absl::Status Planning::set(std::string_view name, std::string_view view) {
  std::string text(view);
  Planning changed = *this;
  if (name == "auto-shard") {
    PLAIT_ASSIGN_OR_RETURN(changed.autoShard, readMesh(text));
  } else if (name == "memory-limit") {
    PLAIT_ASSIGN_OR_RETURN(changed.memoryLimit, readBytes(text));
  } else if (name == "links") {
    PLAIT_ASSIGN_OR_RETURN(changed.links, readLinks(text));
  } else if (name != "device-flops") {
    return invalid("planning has no field '", std::string(name), "'");
  } else if (!absl::SimpleAtod(text, &changed.deviceFlops) || changed.deviceFlops == 0) {
    return invalid("a device's flops are a positive number, as in 2e11, and not '", text, "'");
  }
  PLAIT_RETURN_IF_ERROR(changed.check());
  *this = std::move(changed);
  return absl::OkStatus();
}

absl::Status Planning::check() const {
  auto isAmount = [](double x) { return std::isfinite(x) && x >= 0; };
  if (memoryLimit < 0)
    return invalid("the memory limit must not be negative, but is ", memoryLimit);
  if (!isAmount(deviceFlops))
    return invalid("a device's flops must be a positive number, not ", deviceFlops);
  for (const Link &link : links)
    if (link.axis.empty() || !isAmount(link.bytesPerSecond - 1) || !isAmount(link.latency))
      return invalid("the link of the axis \"", link.axis,
                     "\" needs a name, at least a byte a second, and a latency of at least 0");
  for (const std::string &name : autoShard ? autoShard->axisNames() : std::vector<std::string>())
    if (name.empty() || name.find(',') != std::string::npos)
      return invalid("to shard automatically, each axis needs a name without a comma, not \"", name,
                     "\"");
  return absl::OkStatus();
}

} // namespace plait
