// A parsed program.
#ifndef PLAIT_MODULE_H
#define PLAIT_MODULE_H

#include <absl/status/statusor.h>

#include <memory>
#include <string>
#include <string_view>

namespace plait {

struct ModuleState;

/// A verified StableHLO or plait module, as MLIR text or bytecode gives it. It never changes,
/// copies share it, and any thread may use it. An error starts with the place that caused it.
class Module {
public:
  static constexpr size_t kMaxBytes = size_t{2} << 30;
  /// Of regions, brackets, and aliases that refer to aliases.
  static constexpr size_t kMaxNesting = 1000;

  /// `name` stands for the source in errors. Bytecode must be undamaged, unless it is a
  /// portable artifact of StableHLO.
  static absl::StatusOr<Module> parse(std::string_view source, std::string name = "<string>");
  /// The path "-" means standard input. Damaged bytecode can crash MLIR's reader, so other
  /// bytecode than an artifact is read in a forked child.
  static absl::StatusOr<Module> parseFile(const std::string &path);

  const std::string &name() const;
  /// As text that parse() accepts.
  std::string toString() const;

  // Internal.
  explicit Module(std::shared_ptr<ModuleState> state) : sharedState(std::move(state)) {}
  ModuleState &state() const { return *sharedState; }

private:
  std::shared_ptr<ModuleState> sharedState;
};

} // namespace plait

#endif
