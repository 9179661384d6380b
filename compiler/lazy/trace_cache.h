// The traces that one compiled function has made.
#ifndef PLAIT_COMPILER_LAZY_TRACE_CACHE_H
#define PLAIT_COMPILER_LAZY_TRACE_CACHE_H

#include <absl/container/inlined_vector.h>
#include <absl/functional/function_ref.h>

#include <algorithm>
#include <memory>
#include <string>
#include <unordered_map>

namespace plait::lazy {

/// Keeps the most recently used traces, each of which keeps alive what it captures. The caller
/// guards it against other threads.
template <typename Trace>
class TraceCache {
public:
  static constexpr size_t kCapacity = 512;

  /// A trace with this signature that `matches`, or null. `matches` may change the cache.
  std::shared_ptr<const Trace> find(const std::string &signature,
                                    absl::FunctionRef<bool(const Trace &)> matches) {
    absl::InlinedVector<std::shared_ptr<Entry>, 4> alike;
    for (auto [next, end] = entries.equal_range(signature); next != end; ++next)
      alike.push_back(next->second);
    for (const std::shared_ptr<Entry> &entry : alike) {
      if (matches(*entry->trace)) {
        entry->lastUse = ++clock;
        return entry->trace;
      }
    }
    return nullptr;
  }

  /// Returns the trace that had to make room, if any, for the caller to destroy when that is safe.
  std::shared_ptr<const Trace> add(std::string signature, std::shared_ptr<const Trace> trace) {
    entries.emplace(std::move(signature), std::make_shared<Entry>(std::move(trace), ++clock));
    if (entries.size() <= kCapacity)
      return nullptr;
    auto oldest = std::ranges::min_element(entries, {},
                                           [](const auto &pair) { return pair.second->lastUse; });
    return entries.extract(oldest).mapped()->trace;
  }

private:
  struct Entry {
    std::shared_ptr<const Trace> trace;
    uint64_t lastUse;
  };

  std::unordered_multimap<std::string, std::shared_ptr<Entry>> entries;
  uint64_t clock = 0;
};

} // namespace plait::lazy

#endif
