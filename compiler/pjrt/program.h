// A program as the framework sees it: with its tokens, its devices, and a shard for each.
#ifndef PLAIT_COMPILER_PJRT_PROGRAM_H
#define PLAIT_COMPILER_PJRT_PROGRAM_H

#include "compiler/pjrt/buffer.h"
#include "compiler/pjrt/messages.h"

#include <chrono>

namespace plait::pjrt {

/// An argument or a result.
struct Parameter {
  /// Of one device's shard.
  std::shared_ptr<const ValueType> type;
  /// The executable's own. Null for a token.
  const Port *port = nullptr;
  bool isDonor = false;
  /// In kMemoryKinds.
  int memoryKind = 0;
};

/// Any thread may use it.
struct Program {
  /// `source` is StableHLO, as text or as a portable artifact.
  static absl::StatusOr<std::shared_ptr<const Program>>
  compile(const Client &client, std::string_view source, std::string_view options);

  /// Compiles what serialize() returned, with other options if those are not empty.
  static absl::StatusOr<std::shared_ptr<const Program>>
  deserialize(const Client &client, std::string_view bytes, std::string_view options);

  /// The source and the options. The machine code is left to the disk cache, which knows the CPU.
  std::string serialize() const;

  /// What each device computes. It runs the graph's passes again.
  absl::StatusOr<std::string> partitionedText() const;

  /// Whether it has devices in other processes too.
  bool isSpread() const { return !request.options.local; }
  const Executable &executable() const { return compilation->executable; }

  std::string source, options, name, fingerprint;
  Request request;
  std::optional<Compilation> compilation;
  std::vector<Parameter> arguments, results;
  bool callsHost = false;
  /// Those of this process, in the order of `request.deviceIds`, and the part that each plays.
  std::vector<Device *> devices;
  std::vector<abi::LogicalDevice> logicalDevices;
  /// How many of them serve one replica, and the executable's number for the first of those.
  int64_t localPartitions = 1, firstDevice = 0;
  std::shared_ptr<Backlog> backlog;
  /// How long its latest run took.
  mutable std::atomic<std::chrono::nanoseconds> duration = std::chrono::nanoseconds::max();
};

/// A program that can be run, until it is deleted.
struct LoadedProgram {
  const std::shared_ptr<const Program> program;
  std::atomic<bool> isDeleted = false;
};

} // namespace plait::pjrt

#endif
