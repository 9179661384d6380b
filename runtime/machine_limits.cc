#include "runtime/machine_limits.h"

#include <absl/strings/str_split.h>
#include <sys/sysinfo.h>

#include <algorithm>
#include <fstream>
#include <vector>

namespace plait::runtime {
namespace {

/// The numbers that start a file. "No limit" is written as "max" or -1, and gives none.
std::vector<int64_t> readPositiveNumbers(const std::string &path) {
  std::vector<int64_t> numbers;
  std::ifstream file(path);
  for (int64_t number = 0; file >> number && number > 0;)
    numbers.push_back(number);
  return numbers;
}

void tighten(ContainerLimits &limits, const std::string &folder) {
  std::vector<int64_t> quotaAndPeriod;
  for (const char *file : {"/cpu.max", "/cpu.cfs_quota_us", "/cpu.cfs_period_us"})
    for (int64_t number : readPositiveNumbers(folder + file))
      quotaAndPeriod.push_back(number);
  if (quotaAndPeriod.size() == 2)
    limits.cores = std::min(limits.cores, (quotaAndPeriod[0] - 1) / quotaAndPeriod[1] + 1);
  for (const char *file : {"/memory.max", "/memory.limit_in_bytes"})
    for (int64_t bytes : readPositiveNumbers(folder + file))
      limits.bytes = std::min(limits.bytes, bytes);
}

} // namespace

ContainerLimits readContainerLimits(const std::string &membershipFile,
                                    const std::string &mountPoint) {
  ContainerLimits limits;
  std::ifstream membership(membershipFile);
  // Each line is "number:controllers:path". Version 2 names no controllers.
  for (std::string line; std::getline(membership, line);) {
    std::vector<std::string> fields = absl::StrSplit(line, absl::MaxSplits(':', 2));
    if (fields.size() != 3)
      continue;
    const std::string &controllers = fields[1];
    if (!controllers.empty() && controllers != "memory" && !controllers.starts_with("cpu"))
      continue;
    for (std::string &path = fields[2];; path.resize(path.rfind('/'))) {
      tighten(limits, mountPoint + "/" + controllers + path);
      if (path.find('/') == std::string::npos)
        break;
    }
  }
  return limits;
}

int64_t usableMemoryBytes() {
  struct sysinfo machine = {};
  sysinfo(&machine);
  return std::min<int64_t>((machine.totalram + machine.totalswap) * machine.mem_unit,
                           readContainerLimits().bytes);
}

} // namespace plait::runtime
