#include "plait/profile.h"

#include <absl/strings/str_format.h>
#include <absl/strings/str_join.h>

#include <algorithm>
#include <locale>
#include <map>
#include <set>

namespace plait {
namespace {

constexpr size_t kMaxLocations = 3;

/// A byte that is no part of a UTF-8 character, as in a file's name, is taken to be Latin-1.
std::string jsonString(std::string_view text) {
  using Utf8 = std::codecvt<char32_t, char8_t, std::mbstate_t>;
  const auto &utf8 = std::use_facet<Utf8>(std::locale::classic());
  std::string json = "\"";
  while (!text.empty()) {
    const char8_t *first = reinterpret_cast<const char8_t *>(text.data()), *next = first;
    char32_t code = 0, *end = nullptr;
    std::mbstate_t state = {};
    utf8.in(state, first, first + text.size(), next, &code, &code + 1, end);
    bool isSurrogate = code >= 0xd800 && code < 0xe000;
    bool isPlain = next > first && !isSurrogate && code >= ' ' && code != '"' && code != '\\';
    size_t length = isPlain ? next - first : 1;
    json += isPlain ? std::string(text.substr(0, length)) : absl::StrFormat("\\u%04x", int{*first});
    text.remove_prefix(length);
  }
  return json + "\"";
}

} // namespace

void Profile::record(Entry entry) {
  std::scoped_lock lock(mutex);
  entries.push_back(std::move(entry));
}

std::vector<Profile::Entry> Profile::recorded() const {
  std::scoped_lock lock(mutex);
  return entries;
}

std::string Profile::table() const {
  struct Row {
    int64_t calls = 0;
    double nanoseconds = 0, flops = 0, bytes = 0;
    std::set<std::string> locations;
  };
  std::scoped_lock lock(mutex);
  std::map<std::string, Row> byName;
  double total = 0;
  for (const Entry &entry : entries) {
    Row &row = byName[entry.name];
    row.calls += entry.calls;
    row.nanoseconds += static_cast<double>(entry.end - entry.start);
    row.flops += entry.flops * static_cast<double>(entry.calls);
    row.bytes += entry.bytes * static_cast<double>(entry.calls);
    if (row.locations.size() < kMaxLocations)
      row.locations.insert(entry.location);
    total += static_cast<double>(entry.end - entry.start);
  }
  std::vector<std::pair<std::string, Row>> rows(byName.begin(), byName.end());
  std::ranges::sort(rows, std::greater(), [](const auto &row) { return row.second.nanoseconds; });

  std::string text = absl::StrFormat("%-20s %6s %10s %6s %15s  %s\n", "step", "calls", "ms",
                                     "share", "rate", "source");
  for (const auto &[name, row] : rows) {
    // A step that does few operations for each byte is bound by memory, whatever it computes.
    bool computes = row.flops > 2 * row.bytes;
    std::string rate =
        absl::StrFormat("%.1f %-7s", (computes ? row.flops : row.bytes) / row.nanoseconds,
                        computes ? "GFLOP/s" : "GB/s");
    absl::StrAppendFormat(&text, "%-20s %6d %10.3f %5.1f%% %15s  %s\n", name, row.calls,
                          row.nanoseconds / 1e6, 100 * row.nanoseconds / total,
                          row.bytes > 0 ? rate : "", absl::StrJoin(row.locations, " "));
  }
  return text;
}

std::string Profile::chromeTrace() const {
  std::scoped_lock lock(mutex);
  int64_t origin = entries.empty() ? 0 : std::ranges::min(entries, {}, &Entry::start).start;
  auto format = [&](std::string *json, const Entry &entry) {
    absl::StrAppendFormat(
        json, R"({"name":%s,"ph":"X","pid":0,"tid":%d,"ts":%.3f,"dur":%.3f,"args":{"source":%s}})",
        jsonString(entry.name), entry.device, static_cast<double>(entry.start - origin) / 1e3,
        static_cast<double>(entry.end - entry.start) / 1e3, jsonString(entry.location));
  };
  return "[" + absl::StrJoin(entries, ",\n", format) + "]\n";
}

} // namespace plait
