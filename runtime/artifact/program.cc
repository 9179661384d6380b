#include "plait/program.h"

#include "plait/artifact.h"
#include "runtime/artifact/format.h"
#include "runtime/errors.h"
#include "runtime/status_macros.h"

#include <algorithm>

struct PlaitError {
  std::string message;
};

struct PlaitProgram {
  plait::Executable executable;
  plait::Mesh mesh;
  std::vector<std::optional<plait::DeviceArray>> bound;
};

namespace plait {
namespace {

/// The one error that takes no memory to report.
PlaitError *outOfMemory() {
  static PlaitError error{"out of memory"};
  return &error;
}

PlaitError *guarded(absl::FunctionRef<absl::Status()> body) {
  try {
    absl::Status status = body();
    return status.ok() ? nullptr : new PlaitError{std::string(status.message())};
  } catch (const std::bad_alloc &) {
    return outOfMemory();
  } catch (const std::exception &error) {
    return guarded([&] { return absl::InternalError(error.what()); });
  }
}

size_t bytesOf(const std::vector<Port> &ports, size_t index) {
  return index < ports.size() ? ports[index].type.byteSize() : 0;
}

absl::StatusOr<DeviceArray> borrowArgument(const PlaitProgram &program, size_t index,
                                           const void *data) {
  const ArrayType &type = program.executable.arguments()[index].type;
  if (!data && program.bound[index])
    return *program.bound[index];
  if (!data && type.byteSize() > 0)
    return invalid("argument ", index, " is NULL, and has not been bound");
  return program.executable.placeArgument(index,
                                          Array::share(type, {std::shared_ptr<void>(), data}));
}

absl::Status run(const PlaitProgram &program, const void *const *arguments, void *const *results) {
  std::vector<DeviceArray> placed;
  for (size_t i = 0; i < program.bound.size(); ++i) {
    PLAIT_ASSIGN_OR_RETURN(DeviceArray argument,
                           borrowArgument(program, i, arguments ? arguments[i] : nullptr));
    placed.push_back(std::move(argument));
  }
  PLAIT_ASSIGN_OR_RETURN(RunResult outcome, program.executable.run(program.mesh, placed));
  for (size_t i = 0; results && i < outcome.results.size(); ++i) {
    PLAIT_ASSIGN_OR_RETURN(Array whole, outcome.results[i].toHost());
    if (results[i])
      std::ranges::copy(whole.values<std::byte>(), static_cast<std::byte *>(results[i]));
  }
  return absl::OkStatus();
}

} // namespace
} // namespace plait

using namespace plait;

const char *plaitErrorMessage(const PlaitError *error) {
  return error ? error->message.c_str() : "";
}

void plaitFreeError(PlaitError *error) {
  if (error != outOfMemory())
    delete error;
}

PlaitError *plaitLoadProgram(const char *path, const char *signature, PlaitProgram **program) {
  return guarded([&]() -> absl::Status {
    if (!path || !program)
      return invalid("plaitLoadProgram needs a path, and a place for the program");
    *program = nullptr;
    PLAIT_ASSIGN_OR_RETURN(Executable executable, loadArtifact(path));
    std::string actual = runtime::describeSignature(executable.arguments(), executable.results());
    if (signature && actual != signature)
      return invalid(path, ": this artifact is ", actual, ", but the header is for ", signature);
    PLAIT_ASSIGN_OR_RETURN(Mesh mesh, Mesh::create({executable.deviceCount()}, {"devices"}));
    *program = new PlaitProgram{
        executable, mesh, std::vector<std::optional<DeviceArray>>(executable.arguments().size())};
    return absl::OkStatus();
  });
}

void plaitFreeProgram(PlaitProgram *program) { delete program; }

size_t plaitDeviceCount(const PlaitProgram *program) { return program->executable.deviceCount(); }
size_t plaitArgumentCount(const PlaitProgram *program) {
  return program->executable.arguments().size();
}
size_t plaitResultCount(const PlaitProgram *program) {
  return program->executable.results().size();
}
size_t plaitArgumentBytes(const PlaitProgram *program, size_t index) {
  return bytesOf(program->executable.arguments(), index);
}
size_t plaitResultBytes(const PlaitProgram *program, size_t index) {
  return bytesOf(program->executable.results(), index);
}

PlaitError *plaitBindArgument(PlaitProgram *program, size_t index, const void *data) {
  return guarded([&]() -> absl::Status {
    if (!program || !data || index >= program->bound.size())
      return invalid(
          "plaitBindArgument needs a program, the number of one of its arguments, and data");
    const Port &port = program->executable.arguments()[index];
    PLAIT_ASSIGN_OR_RETURN(program->bound[index],
                           DeviceArray::fromHost(ArrayView{port.type, data}, port.placement));
    return absl::OkStatus();
  });
}

PlaitError *plaitRun(const PlaitProgram *program, const void *const *arguments,
                     void *const *results) {
  return guarded([&] {
    return program ? run(*program, arguments, results) : invalid("plaitRun needs a program");
  });
}
