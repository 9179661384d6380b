#include "tools/plait_run/report.h"

#include "plait/elements.h"

#include <absl/strings/str_cat.h>
#include <absl/strings/str_format.h>

#include <algorithm>
#include <cmath>

namespace plait::tool {
namespace {

constexpr int64_t kMostElementsShown = 32;

double median(const std::vector<double> &sorted) {
  return (sorted[(sorted.size() - 1) / 2] + sorted[sorted.size() / 2]) / 2;
}

std::string formatRange(const Array &array) {
  DType type = array.type().dtype;
  int64_t count = array.type().elementCount(), nans = 0;
  double least = INFINITY, most = -INFINITY, sum = 0;
  for (int64_t i = 0; i < count; ++i) {
    double value = elementValue(type, array.data() + i * byteSize(type));
    if (std::isnan(value)) {
      ++nans;
      continue;
    }
    least = std::min(least, value);
    most = std::max(most, value);
    sum += value;
  }
  if (nans == count)
    return "all NaN";
  return absl::StrCat("min ", least, ", max ", most, ", mean ", sum / double(count - nans),
                      nans ? absl::StrCat(", ", nans, " NaN") : "");
}

std::string formatElements(const Array &array) {
  DType type = array.type().dtype;
  int64_t count = array.type().elementCount();
  if (array.type().shape.empty())
    return elementToString(type, array.data());
  bool isWhole = count <= kMostElementsShown;
  std::string text = "[";
  for (int64_t i = 0; i < (isWhole ? count : kMostElementsShown / 8); ++i)
    absl::StrAppend(&text, i ? ", " : "", elementToString(type, array.data() + i * byteSize(type)));
  if (isWhole)
    return text + "]";
  return text + ", ...]" + (isComplex(type) ? "" : " (" + formatRange(array) + ")");
}

} // namespace

std::string formatJson(const Compilation &compilation, const Outcome &outcome, int threads) {
  const CompileStatistics &statistics = compilation.statistics;
  std::string text = absl::StrFormat(R"({"compile_ms": %.3f)", statistics.milliseconds);
  auto add = [&](const char *key, auto value) {
    absl::StrAppend(&text, ", \"", key, "\": ", value);
  };
  if (!outcome.milliseconds.empty()) {
    add("run_ms_min", outcome.milliseconds.front());
    add("run_ms_median", median(outcome.milliseconds));
  }
  add("devices", compilation.executable.deviceCount());
  add("kernels", statistics.kernels);
  add("kernels_compiled", statistics.kernelsCompiled);
  add("peak_bytes", compilation.executable.peakBytes(threads));
  add("checks_passed", outcome.checksPassed);
  add("flops_per_device", statistics.flopsPerDevice);
  add("bytes_sent_per_device", statistics.bytesSentPerDevice);
  return text + "}\n";
}

std::string formatResults(const Compilation &compilation, const Outcome &outcome) {
  bool isSharded = compilation.executable.deviceCount() > 1;
  std::string text =
      isSharded && !outcome.results.empty() ? "mesh: " + compilation.mesh.toString() + "\n" : "";
  for (size_t i = 0; i < outcome.results.size(); ++i) {
    const Port &port = compilation.executable.results()[i];
    absl::StrAppend(&text, "result ", i, ": ", outcome.results[i].type().toString(),
                    isSharded ? " " + port.sharding : "", " = ", formatElements(outcome.results[i]),
                    "\n");
  }
  return text;
}

std::string formatFigures(const Compilation &compilation, const Outcome &outcome) {
  std::string text;
  if (outcome.checksPassed > 0)
    absl::StrAppend(&text, "checks passed: ", outcome.checksPassed, "\n");
  if (const std::vector<double> &times = outcome.milliseconds; !times.empty())
    absl::StrAppendFormat(&text, "compiled in %.1f ms; %d runs, fastest %.4g ms, median %.4g ms\n",
                          compilation.statistics.milliseconds, times.size(), times.front(),
                          median(times));
  return text;
}

} // namespace plait::tool
