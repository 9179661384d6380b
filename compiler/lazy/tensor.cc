#include "plait/tensor.h"

#include "compiler/lazy/evaluation.h"
#include "compiler/lazy/primitives.h"
#include "compiler/lazy/thread_settings.h"
#include "compiler/lazy/trace.h"
#include "plait/cluster.h"
#include "plait/elements.h"
#include "runtime/status_macros.h"
#include "runtime/threads/float_mode.h"

namespace plait {

using namespace lazy;

namespace {

/// Calls `read`, which waits if `value` is still to be computed or is on other ranks.
auto readWaiting(const DeviceArray &value, auto read) {
  if (value.ready().isDone() && processCount() == 1)
    return valueOrThrow(read());
  std::optional<decltype(valueOrThrow(read()))> result;
  runWaiting([&] { result = valueOrThrow(read()); });
  return *std::move(result);
}

} // namespace

const std::shared_ptr<Node> &Tensor::node() const {
  if (!graphNode)
    fail("this tensor holds nothing: it was never assigned, or has been moved from");
  return graphNode;
}

const ArrayType &Tensor::type() const { return node()->type; }

bool Tensor::isEvaluated() const {
  std::lock_guard lock(graphMutex());
  return !isPending(*node());
}

DeviceArray Tensor::toDevices() const { return valueOf(NodePtr(node())); }

Array Tensor::toHost() const {
  DeviceArray value = toDevices();
  return readWaiting(value, [&] { return value.toHost(); });
}

Array Tensor::toHostAs(DType expected) const {
  if (dtype() != expected)
    fail("values: the elements are ", describe(dtype()), ", not ", describe(expected));
  return toHost();
}

double Tensor::item() const {
  if (size() != 1)
    fail("item: the tensor must have one element, but is ", describe(shape()));
  if (isComplex(dtype()))
    fail("item: the tensor is complex; take real() or imag() of it");
  Array array = toHost();
  runtime::DefaultFloatMode mode;
  return elementValue(dtype(), array.data());
}

Operand::Operand(DType type, uint64_t bits, CallSite site)
    : Tensor(scalar(site.isUsers ? variableNumber() : Op::Constant, type, bits).node(), true) {}

Tensor &markSharding(Tensor &tensor, const Mesh &mesh, const PartitionSpec &spec, CallSite) {
  return markSharding(tensor, Sharding(mesh, spec));
}

Tensor &markSharding(Tensor &tensor, Sharding sharding, CallSite) {
  Mesh mesh = sharding.mesh();
  if (mesh.isClosed())
    raise(absl::StatusCode::kFailedPrecondition, "the mesh " + mesh.toString() + " is closed");
  if (std::ssize(sharding.dimensions()) != tensor.rank())
    fail("the sharding ", sharding.toString(), " has ", sharding.dimensions().size(),
         " dimensions, but the tensor is ", describe(tensor.shape()));
  NodePtr node = tensor.node();
  bool changesMesh = node->mesh && *node->mesh != mesh;
  // Data could not be computed again, so it is never the result of a run that may still fail.
  if (!openScopeOf(*node) &&
      (changesMesh || (tensor.isEvaluated() && tensor.toDevices().ready().isDone()))) {
    DeviceArray value = tensor.toDevices();
    DeviceArray placed = readWaiting(value, [&]() -> absl::StatusOr<DeviceArray> {
      PLAIT_RETURN_IF_ERROR(value.ready().wait());
      return value.reshard(sharding.placement());
    });
    return tensor = recordData(std::move(placed), std::move(sharding));
  }
  auto shared = std::make_shared<Sharding>(std::move(sharding));
  return tensor = Tensor(record({.op = Op::Shard, .type = node->type, .sharding = shared}, {node}));
}

Tensor markSharding(Tensor &&tensor, const Mesh &mesh, const PartitionSpec &spec, CallSite) {
  return std::move(markSharding(tensor, mesh, spec));
}

void evaluate(const Tensors &tensors, CallSite) { evaluateNodes(nodesOf(tensors)); }

} // namespace plait
