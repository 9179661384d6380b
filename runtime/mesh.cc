#include "plait/mesh.h"

#include "runtime/environment.h"
#include "runtime/errors.h"
#include "runtime/execution/queue.h"
#include "runtime/ranks.h"
#include "runtime/status_macros.h"

#include <absl/strings/str_join.h>

#include <functional>
#include <numeric>
#include <set>

namespace plait {
namespace {

std::vector<int64_t> firstIds(int64_t count) {
  std::vector<int64_t> ids(count);
  std::iota(ids.begin(), ids.end(), 0);
  return ids;
}

int64_t product(const Shape &shape) { return ArrayType{DType::Bool, shape}.elementCount(); }

std::string listed(const Shape &shape) { return "(" + absl::StrJoin(shape, ", ") + ")"; }

Shape coordinatesOf(int64_t index, const Shape &shape) {
  Shape coordinates(shape.size());
  for (size_t d = shape.size(); d-- > 0; index /= shape[d])
    coordinates[d] = index % shape[d];
  return coordinates;
}

absl::Status checkAxes(const Shape &shape, const std::vector<std::string> &names) {
  if (shape.size() != names.size())
    return invalid("a mesh of shape ", listed(shape), " needs ", shape.size(), " axis names, not ",
                   names.size());
  std::set<std::string> seen;
  for (size_t d = 0; d < shape.size(); ++d) {
    if (shape[d] < 1)
      return invalid("mesh axis \"", names[d], "\" has size ", shape[d], ", but needs at least 1");
    if (!seen.insert(names[d]).second)
      return invalid("two mesh axes are named \"", names[d], "\"");
  }
  if (product(shape) > Mesh::kMaxDevices)
    return invalid("a mesh of shape ", listed(shape), " exceeds the limit of ", Mesh::kMaxDevices,
                   " devices");
  return absl::OkStatus();
}

absl::Status checkIds(const Shape &shape, const std::vector<int64_t> &ids) {
  if (std::ssize(ids) != product(shape))
    return invalid("a mesh of shape ", listed(shape), " needs ", product(shape), " devices, not ",
                   ids.size());
  std::set<int64_t> seen;
  for (int64_t id : ids)
    if (id < 0 || !seen.insert(id).second)
      return invalid("device id ", id, id < 0 ? " is negative" : " appears twice in a mesh");
  return absl::OkStatus();
}

} // namespace

std::vector<int64_t> devices() { return firstIds(runtime::Settings::read().devices); }

struct Mesh::State {
  Shape shape;
  std::vector<std::string> axisNames;
  std::vector<int64_t> deviceIds = {0};
  bool isLocal = false;
  std::stop_source closer;
  std::stop_token closing = closer.get_token();
  /// Kept alive so that closing a grandparent still reaches this mesh.
  std::shared_ptr<State> parent;
  std::optional<std::stop_callback<std::function<void()>>> closeWithParent;
};

Mesh::Mesh() : state(std::make_shared<State>()) {}

absl::StatusOr<Mesh> Mesh::create(Shape shape, std::vector<std::string> axisNames,
                                  std::vector<int64_t> deviceIds) {
  PLAIT_RETURN_IF_ERROR(checkEnvironment());
  PLAIT_RETURN_IF_ERROR(checkAxes(shape, axisNames));
  if (deviceIds.empty())
    deviceIds = firstIds(product(shape));
  PLAIT_RETURN_IF_ERROR(checkIds(shape, deviceIds));
  Mesh mesh;
  mesh.state->shape = std::move(shape);
  mesh.state->axisNames = std::move(axisNames);
  mesh.state->deviceIds = std::move(deviceIds);
  return mesh;
}

const Shape &Mesh::shape() const { return state->shape; }
const std::vector<std::string> &Mesh::axisNames() const { return state->axisNames; }
const std::vector<int64_t> &Mesh::deviceIds() const { return state->deviceIds; }
bool Mesh::isLocal() const { return state->isLocal; }
const std::stop_token &Mesh::closing() const { return state->closing; }

std::string Mesh::toString() const {
  std::string text = "[";
  for (size_t d = 0; d < shape().size(); ++d)
    absl::StrAppend(&text, d ? ", \"" : "\"", axisNames()[d], "\"=", shape()[d]);
  return text + (isLocal() ? "] in this process" : "]");
}

bool Mesh::operator==(const Mesh &other) const {
  return state == other.state || (shape() == other.shape() && axisNames() == other.axisNames() &&
                                  deviceIds() == other.deviceIds() && isLocal() == other.isLocal());
}

absl::StatusOr<Mesh> Mesh::makeChild(Shape shape, std::vector<std::string> axisNames,
                                     std::vector<int64_t> deviceIds) const {
  if (isClosed())
    return absl::FailedPreconditionError("the mesh " + toString() + " is closed");
  PLAIT_ASSIGN_OR_RETURN(Mesh child,
                         create(std::move(shape), std::move(axisNames), std::move(deviceIds)));
  child.state->isLocal = isLocal() && child.deviceCount() > 1;
  child.state->parent = state;
  child.state->closeWithParent.emplace(
      closing(), [closer = child.state->closer]() mutable { closer.request_stop(); });
  return child;
}

absl::StatusOr<Mesh> Mesh::submesh(const Shape &offset, const Shape &box) const {
  bool fits = offset.size() == shape().size() && box.size() == shape().size();
  for (size_t d = 0; fits && d < box.size(); ++d)
    fits = offset[d] >= 0 && box[d] >= 1 && box[d] <= shape()[d] - offset[d];
  if (!fits)
    return invalid("a submesh of shape ", listed(box), " at ", listed(offset),
                   " does not lie within the mesh ", toString());
  std::vector<int64_t> ids;
  for (int64_t index = 0; index < product(box); ++index) {
    Shape coordinates = coordinatesOf(index, box);
    int64_t position = 0;
    for (size_t d = 0; d < box.size(); ++d)
      position = position * shape()[d] + offset[d] + coordinates[d];
    ids.push_back(deviceIds()[position]);
  }
  return makeChild(box, axisNames(), std::move(ids));
}

absl::StatusOr<std::vector<Mesh>> Mesh::split(const Shape &box) const {
  Shape counts;
  for (size_t d = 0; box.size() == shape().size() && d < box.size(); ++d)
    if (box[d] >= 1 && shape()[d] % box[d] == 0)
      counts.push_back(shape()[d] / box[d]);
  if (counts.size() != shape().size() || counts.size() != box.size())
    return invalid("the mesh ", toString(), " does not divide into boxes of shape ", listed(box));
  std::vector<Mesh> parts;
  for (int64_t index = 0; index < product(counts); ++index) {
    Shape offset = coordinatesOf(index, counts);
    for (size_t d = 0; d < box.size(); ++d)
      offset[d] *= box[d];
    PLAIT_ASSIGN_OR_RETURN(Mesh part, submesh(offset, box));
    parts.push_back(std::move(part));
  }
  return parts;
}

absl::StatusOr<Mesh> Mesh::reshape(Shape shape, std::vector<std::string> axisNames) const {
  return makeChild(std::move(shape), std::move(axisNames), deviceIds());
}

absl::StatusOr<Mesh> Mesh::local() const {
  if (isLocal() || !runtime::Ranks::ofProcess().spread(deviceCount()))
    return *this;
  PLAIT_ASSIGN_OR_RETURN(Mesh child, reshape(shape(), axisNames()));
  child.state->isLocal = true;
  return child;
}

void Mesh::synchronize() const { runtime::lastTaskOf(state.get()).wait().IgnoreError(); }

void Mesh::close() const { state->closer.request_stop(); }

} // namespace plait
