#include "plait/program.h"

#include "plait/artifact.h"
#include "runtime/artifact/format.h"
#include "runtime/errors.h"
#include "runtime/files/safetensors.h"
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

Shape sizesFrom(const PlaitProgram &program, const int64_t *sizes) {
  return {sizes, sizes + (sizes ? program.executable.dimensions().size() : 0)};
}

size_t shapeOf(const std::vector<Port> &ports, size_t index, const Shape &sizes,
               std::span<int64_t> room) {
  Shape shape = index < ports.size() ? ports[index].typeAt(sizes).shape : Shape();
  std::copy_n(shape.begin(), std::min(shape.size(), room.size()), room.begin());
  return shape.size();
}

absl::Status bindWeights(PlaitProgram &program, const std::string &path) {
  PLAIT_ASSIGN_OR_RETURN(runtime::Safetensors file, runtime::mapSafetensors(path));
  const std::vector<Port> &ports = program.executable.arguments();
  std::vector<std::optional<DeviceArray>> bound = program.bound;
  for (const auto &[name, array] : file.tensors) {
    auto port = std::ranges::find(ports, name, &Port::name);
    if (port == ports.end())
      return invalid(path, ": the program has no argument named \"", name, "\"");
    if (port->type != array.type() || !port->sizes.empty())
      return invalid(path, ": \"", name, "\" is ", array.type().toString(),
                     ", but the argument is ", port->describeType(program.executable.dimensions()));
    PLAIT_ASSIGN_OR_RETURN(
        bound[port - ports.begin()],
        DeviceArray::fromHost(ArrayView{array.type(), array.data()}, port->placement));
  }
  program.bound = std::move(bound);
  return absl::OkStatus();
}

absl::StatusOr<DeviceArray> borrowArgument(const PlaitProgram &program, size_t index,
                                           const void *data, const Shape &sizes) {
  ArrayType type = program.executable.arguments()[index].typeAt(sizes);
  if (!data && program.bound[index])
    return *program.bound[index];
  if (!data && type.byteSize() > 0)
    return invalid("argument ", index, " is NULL, and has not been bound");
  return program.executable.placeArgument(index,
                                          Array::share(type, {std::shared_ptr<void>(), data}));
}

absl::Status run(const PlaitProgram &program, const Shape &sizes, const void *const *arguments,
                 void *const *results) {
  if (sizes.size() != program.executable.dimensions().size())
    return invalid("the program has dynamic dimensions: give their sizes to plaitRunWithSizes");
  std::vector<DeviceArray> placed;
  for (size_t i = 0; i < program.bound.size(); ++i) {
    PLAIT_ASSIGN_OR_RETURN(DeviceArray argument,
                           borrowArgument(program, i, arguments ? arguments[i] : nullptr, sizes));
    placed.push_back(std::move(argument));
  }
  PLAIT_ASSIGN_OR_RETURN(RunResult outcome,
                         program.executable.run(program.mesh, placed, {.dimensionSizes = sizes}));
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
    std::string actual = runtime::describeSignature(executable.arguments(), executable.results(),
                                                    executable.dimensions());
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
const char *plaitArgumentName(const PlaitProgram *program, size_t index) {
  const std::vector<Port> &ports = program->executable.arguments();
  return index < ports.size() ? ports[index].name.c_str() : nullptr;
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
    if (!port.sizes.empty())
      return invalid("argument ", index, " has a dynamic shape, and cannot be bound");
    PLAIT_ASSIGN_OR_RETURN(program->bound[index],
                           DeviceArray::fromHost(ArrayView{port.type, data}, port.placement));
    return absl::OkStatus();
  });
}

PlaitError *plaitBindWeights(PlaitProgram *program, const char *path) {
  return guarded([&] {
    return program && path ? bindWeights(*program, path)
                           : invalid("plaitBindWeights needs a program and a path");
  });
}

PlaitError *plaitRun(const PlaitProgram *program, const void *const *arguments,
                     void *const *results) {
  return plaitRunWithSizes(program, nullptr, arguments, results);
}

size_t plaitDimensionCount(const PlaitProgram *program) {
  return program->executable.dimensions().size();
}
const char *plaitDimensionName(const PlaitProgram *program, size_t index) {
  const std::vector<DynamicDimension> &dimensions = program->executable.dimensions();
  return index < dimensions.size() ? dimensions[index].name.c_str() : nullptr;
}
size_t plaitArgumentShape(const PlaitProgram *program, size_t index, const int64_t *sizes,
                          int64_t *shape, size_t room) {
  return shapeOf(program->executable.arguments(), index, sizesFrom(*program, sizes), {shape, room});
}
size_t plaitResultShape(const PlaitProgram *program, size_t index, const int64_t *sizes,
                        int64_t *shape, size_t room) {
  return shapeOf(program->executable.results(), index, sizesFrom(*program, sizes), {shape, room});
}

PlaitError *plaitRunWithSizes(const PlaitProgram *program, const int64_t *sizes,
                              const void *const *arguments, void *const *results) {
  return guarded([&] {
    return program ? run(*program, sizesFrom(*program, sizes), arguments, results)
                   : invalid("plaitRun needs a program");
  });
}
