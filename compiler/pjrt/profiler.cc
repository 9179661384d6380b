// The structs are those of XLA's profiler_c_api.h, and the fields' numbers those of xplane.proto.
#include "compiler/pjrt/profiler.h"

#include <protozero/pbf_writer.hpp>

#include <atomic>
#include <chrono>
#include <cstring>
#include <map>

namespace plait::pjrt {
namespace {

using protozero::pbf_writer;

struct Session {
  std::shared_ptr<Profile> profile = std::make_shared<Profile>();
  std::string collected;
};

struct Create {
  size_t size;
  const char *options;
  size_t optionsSize;
  Session *session;
};

struct Call {
  size_t size;
  Session *session;
};

struct Collect : Call {
  char *buffer;
  size_t bytes;
};

auto &active = *new std::atomic<std::shared_ptr<Profile>>;
/// Spares runs the lock inside `active`.
std::atomic<bool> isActive = false;

/// An entry of a map from numbers to metadata.
void addName(pbf_writer &plane, uint32_t field, int64_t id, const std::string &name) {
  pbf_writer entry(plane, field);
  entry.add_int64(1, id);
  pbf_writer metadata(entry, 2);
  metadata.add_int64(1, id);
  metadata.add_string(2, name);
}

/// As an XSpace, with a line for each device and one for collectives.
std::string encode(const Profile &profile) {
  constexpr int64_t kSource = 1, kCalls = 2, kPicoseconds = 1000;
  auto nanoseconds = [](auto time) {
    return std::chrono::nanoseconds(time.time_since_epoch()).count();
  };
  int64_t epoch =
      nanoseconds(std::chrono::system_clock::now()) - nanoseconds(std::chrono::steady_clock::now());
  std::map<int64_t, std::vector<Profile::Entry>> byDevice;
  for (const Profile::Entry &entry : profile.recorded())
    byDevice[entry.device].push_back(entry);
  std::string bytes;
  if (byDevice.empty())
    return bytes;
  pbf_writer space(bytes), plane(space, 1);
  plane.add_string(2, "/device:CUSTOM:0 Plait");
  std::map<std::string, int64_t> ids;
  for (const auto &[device, entries] : byDevice) {
    pbf_writer line(plane, 3);
    line.add_int64(1, device + 1);
    line.add_string(2, device < 0 ? "collectives" : "device " + std::to_string(device));
    line.add_int64(3, epoch + entries[0].start);
    for (const Profile::Entry &entry : entries) {
      pbf_writer event(line, 4);
      event.add_int64(1, ids.emplace(entry.name, ids.size() + 1).first->second);
      event.add_int64(2, (entry.start - entries[0].start) * kPicoseconds);
      event.add_int64(3, (entry.end - entry.start) * kPicoseconds);
      for (const auto &[id, text] :
           {std::pair(kSource, entry.location), {kCalls, std::to_string(entry.calls)}}) {
        pbf_writer stat(event, 4);
        stat.add_int64(1, id);
        stat.add_string(5, text);
      }
    }
  }
  for (const auto &[name, id] : ids)
    addName(plane, 4, id, name);
  addName(plane, 5, kSource, "source");
  addName(plane, 5, kCalls, "calls");
  plane.commit();
  return bytes;
}

void create(Create &call) { call.session = new Session; }

void start(Call &call) {
  active = call.session->profile;
  isActive = true;
}

void stop(Call &call) {
  if (std::shared_ptr<Profile> own = call.session->profile;
      active.compare_exchange_strong(own, nullptr))
    isActive = false;
}

void destroy(Call &call) {
  stop(call);
  delete call.session;
}

/// A caller without a buffer of its own reads the session's.
void collect(Collect &call) {
  std::string &bytes = call.session->collected;
  if (call.buffer) {
    std::memmove(call.buffer, bytes.data(), bytes.size());
    return;
  }
  bytes = encode(*call.session->profile);
  call.buffer = bytes.data();
  call.bytes = bytes.size();
}

/// None of them fails, so the functions for errors are never called.
template <typename Arguments, void (*kBody)(Arguments &)>
void *enter(void *arguments) noexcept {
  kBody(*static_cast<Arguments *>(arguments));
  return nullptr;
}

struct Functions {
  size_t size = sizeof(Functions);
  void *unused = nullptr, *forErrors[3] = {};
  void *(*functions[5])(void *) = {enter<Create, create>, enter<Call, destroy>, enter<Call, start>,
                                   enter<Call, stop>, enter<Collect, collect>};
};

} // namespace

const void *profilerFunctions() {
  static const Functions functions;
  return &functions;
}

std::shared_ptr<Profile> activeProfile() { return isActive ? active.load() : nullptr; }

} // namespace plait::pjrt
