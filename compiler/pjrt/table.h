// The table of functions that the plugin hands out, and the guard around each of them.
#ifndef PLAIT_COMPILER_PJRT_TABLE_H
#define PLAIT_COMPILER_PJRT_TABLE_H

#include "compiler/pjrt/abi.h"
#include "runtime/errors.h"
#include "runtime/status_macros.h"

#include <absl/functional/function_ref.h>

#include <algorithm>

namespace plait::pjrt {

/// Null if `status` is OK. It does not throw.
Error *toError(const absl::Status &status);

/// Whether a caller's struct, which may be of an older version, holds `field`.
template <typename Field>
bool holds(const abi::Header &header, const Field &field) {
  auto end = reinterpret_cast<const char *>(&field + 1) - reinterpret_cast<const char *>(&header);
  // A struct's size leaves out its final padding.
  return (header.size + 7) / 8 * 8 >= size_t(end);
}

abi::NamedValue namedValue(std::string_view name, abi::NamedValue::Type type, size_t count = 1);

/// A function's place in the table. A name that is not there fails to compile.
struct Slot {
  consteval Slot(const char *name) {
    while (abi::kFunctions[index] != name)
      ++index;
  }
  size_t index = 0;
};

class Table {
public:
  /// `Body` is a lambda without captures. It takes the call's struct, which is whole and has a
  /// subject, and returns a status or nothing. It may throw.
  template <typename Body>
  void add(Slot slot, Body) {
    static size_t index;
    index = slot.index;
    set(slot, [](void *arguments) { return enter(index, arguments, &Body::operator()); });
  }

  void set(Slot slot, abi::Function function) { functions[slot.index] = function; }

  abi::Function functions[std::size(abi::kFunctions)] = {};

private:
  template <typename Body, typename Result, typename Arguments>
  static Error *enter(size_t index, void *raw, Result (Body::*)(Arguments &) const) {
    constexpr bool kHasSubject = requires(Arguments call) { call.subject; };
    return guard(index, raw, sizeof(Arguments), kHasSubject, [](void *raw) {
      if constexpr (std::is_void_v<Result>)
        return Body()(*static_cast<Arguments *>(raw)), absl::OkStatus();
      else
        return Body()(*static_cast<Arguments *>(raw));
    });
  }

  static Error *guard(size_t index, void *arguments, size_t size, bool hasSubject,
                      absl::Status (*body)(void *));
};

/// Turns what `body` throws into a status.
absl::Status catchAll(absl::FunctionRef<absl::Status()> body);

// Each is in the file of its name.
void addBufferFunctions(Table &table);
void addClientFunctions(Table &table);
void addEventFunctions(Table &table);
void addExecutableFunctions(Table &table);
void addExecutionFunctions(Table &table);
void addLayoutFunctions(Table &table);

/// In layout.cc. The layout of every array of this rank, which is never destroyed.
const MemoryLayout *rowMajorLayout(size_t rank);

} // namespace plait::pjrt

#endif
