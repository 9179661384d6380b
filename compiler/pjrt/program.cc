#include "compiler/pjrt/program.h"

#include "compiler/diagnostics.h"
#include "compiler/large_stack.h"
#include "compiler/module_state.h"
#include "compiler/pjrt/inspection.h"
#include "compiler/pjrt/table.h"
#include "dialects/sharding/sharding.h"
#include "dialects/stablehlo/conventions.h"
#include "dialects/vhlo/artifact.h"
#include "dialects/vhlo/dialect.h"
#include "plait/explain.h"
#include "runtime/ranks.h"

#include "mlir/Bytecode/BytecodeReader.h"
#include "llvm/ADT/StringExtras.h"
#include "llvm/Support/BLAKE3.h"
#include "llvm/Support/MemoryBufferRef.h"

#include <absl/strings/str_join.h>

#include <fstream>
#include <numeric>

namespace plait::pjrt {
namespace {

/// A serialized program is this, the digest of the rest, and "<size of the options>\n", followed by
/// the options and the source.
constexpr llvm::StringLiteral kFormat = "plait-pjrt-executable 1\n";

std::string digestOf(llvm::ArrayRef<llvm::StringRef> pieces) {
  llvm::BLAKE3 hasher;
  for (llvm::StringRef piece : pieces)
    hasher.update(piece);
  return llvm::toHex(hasher.final(), /*LowerCase=*/true);
}

/// Has the program cross processes. The runtime deals consecutive devices to each, so partitions
/// are renumbered if the framework has placed them otherwise.
absl::Status spread(const Client &client, std::span<Device *const> devices, Program &program) {
  Request &request = program.request;
  std::vector<int64_t> order(devices.size());
  std::iota(order.begin(), order.end(), 0);
  std::ranges::sort(order, {}, [&](int64_t i) { return std::pair(devices[i]->process, i); });
  const runtime::Ranks &ranks = runtime::Ranks::ofProcess();
  for (int64_t i = 0, count = std::ssize(devices); i < count; ++i)
    if (request.replicas > 1 || count < ranks.count ||
        devices[order[i]]->process != ranks.rankOf(i, count))
      return absl::UnimplementedError(absl::StrCat(
          "a computation must have all its devices in one process, or an equal share of them in "
          "each of the ",
          client.processes, ", but this one is on the devices ",
          absl::StrJoin(request.deviceIds, ", ")));
  request.options.local = false;
  if (!std::ranges::is_sorted(order))
    request.options.deviceOrder = order;
  program.localPartitions = std::ssize(program.devices);
  program.firstDevice = ranks.ownDevices(std::ssize(devices)).first;
  return absl::OkStatus();
}

absl::Status chooseDevices(const Client &client, Program &program) {
  Request &request = program.request;
  int64_t available = std::ssize(client.devices);
  if (request.replicas < 1 || request.partitions < 1 ||
      request.replicas > available / request.partitions)
    return invalid("the program needs ", request.replicas, " replicas of ", request.partitions,
                   " partitions, but there are ", available,
                   " devices; set PLAIT_NUM_DEVICES for more");
  int64_t count = request.replicas * request.partitions;
  if (request.deviceIds.empty())
    llvm::append_range(request.deviceIds, llvm::seq(count));
  std::vector<Device *> unused = client.devices, all;
  for (int64_t id : request.deviceIds)
    all.push_back(id >= 0 && id < available ? std::exchange(unused[id], nullptr) : nullptr);
  if (std::ssize(all) != count || llvm::is_contained(all, nullptr))
    return invalid("the device assignment must name ", count, " different devices of the ",
                   available);
  program.localPartitions = request.partitions;
  bool crosses = false;
  for (int64_t i : llvm::seq(count)) {
    int64_t partition = i % request.partitions;
    crosses |= all[i]->process != all[i - partition]->process;
    if (!all[i]->isAddressable)
      continue;
    program.devices.push_back(all[i]);
    program.logicalDevices.push_back({int(i / request.partitions), int(partition)});
  }
  return crosses ? spread(client, all, program) : absl::OkStatus();
}

/// The mesh that `module` declares for all its partitions, or else a line of them.
absl::StatusOr<Mesh> findOwnMesh(mlir::ModuleOp module, int64_t partitions) {
  for (mlir::Operation &op : module.getOps())
    if (auto mesh = op.getAttrOfType<mlir::plait::sharding::MeshAttr>("mesh");
        mesh && mesh.getDeviceCount() == partitions) {
      std::vector<std::string> names;
      for (mlir::StringAttr name : mesh.getNames())
        names.push_back(name.str());
      return Mesh::create(mesh.getSizes(), names);
    }
  return Mesh::create({partitions}, {"devices"});
}

/// Adds a parameter for each tensor or token in `types`, and returns their attributes, in which a
/// sharding that is neither stated nor Plait's to choose has become a replicated one.
std::vector<mlir::DictionaryAttr> readParameters(mlir::TypeRange types, mlir::ArrayAttr attributes,
                                                 const std::vector<bool> &mayShard,
                                                 bool isPartitioned,
                                                 std::vector<Parameter> &parameters) {
  std::vector<mlir::DictionaryAttr> updated;
  for (auto [i, type] : llvm::enumerate(types)) {
    mlir::Builder b(type.getContext());
    auto own = attributes ? cast<mlir::DictionaryAttr>(attributes[i]) : b.getDictionaryAttr({});
    Parameter parameter{.isDonor = mlir::plait::stablehlo::isDonor(own)};
    if (auto kind = own.getAs<mlir::StringAttr>("mhlo.memory_kind"))
      for (auto [number, name] : llvm::enumerate(kMemoryKinds))
        if (kind.getValue() == llvm::StringRef(name))
          parameter.memoryKind = int(number);
    llvm::SmallVector<mlir::Type> leaves;
    b.getTupleType(type).getFlattenedTypes(leaves);
    for (mlir::Type leaf : leaves) {
      parameter.type = isa<mlir::NoneType>(leaf) ? std::make_shared<ValueType>() : nullptr;
      parameters.push_back(parameter);
    }
    bool isFree = !mayShard.empty() && mayShard[std::min(i, mayShard.size() - 1)];
    mlir::NamedAttrList fields(own);
    if (isPartitioned && !isFree && !own.contains("sdy.sharding") && !own.contains("mhlo.sharding"))
      fields.set("mhlo.sharding", b.getStringAttr("{replicated}"));
    updated.push_back(fields.getDictionary(b.getContext()));
  }
  return updated;
}

/// Reads what the executable will not know, and writes into the module what only the request says.
mlir::LogicalResult prepare(mlir::ModuleOp module, Program &program) {
  const Request &request = program.request;
  if (failed(mlir::plait::vhlo::convertToStablehlo(module)))
    return mlir::failure();
  program.name = module.getName().value_or("main").str();
  auto main = module.lookupSymbol<mlir::func::FuncOp>("main");
  if (!main)
    return mlir::emitError(module.getLoc(), "there is no function @main");
  if (!module->hasAttr("mhlo.num_partitions"))
    module->setAttr("mhlo.num_partitions",
                    mlir::Builder(module).getI64IntegerAttr(request.partitions));
  module->setAttr(mlir::plait::stablehlo::kForXlaAttr, mlir::UnitAttr::get(module.getContext()));
  // The program is that of one replica, which is run for each.
  module->removeAttr("mhlo.num_replicas");
  bool isPartitioned = request.partitions > 1;
  main.setAllArgAttrs(readParameters(main.getArgumentTypes(), main.getArgAttrsAttr(),
                                     request.mayShardArguments, isPartitioned, program.arguments));
  main.setAllResultAttrs(readParameters(main.getResultTypes(), main.getResAttrsAttr(),
                                        request.mayShardResults, isPartitioned, program.results));
  mlir::WalkResult walked = module.walk([&](mlir::Operation *op) -> mlir::WalkResult {
    auto target = op->getAttrOfType<mlir::StringAttr>("call_target_name");
    program.callsHost |= target && target == "plait.callback";
    if (request.replicas > 1 &&
        (op->hasAttr("replica_groups") || op->hasAttr("source_target_pairs") ||
         op->getName().stripDialect() == "replica_id"))
      return mlir::emitError(op->getLoc(), "replicas run independently, and cannot use ")
             << op->getName() << "; use partitions instead";
    return mlir::success();
  });
  return mlir::failure(walked.wasInterrupted());
}

/// Gives each parameter that is not a token the next of `ports`.
absl::Status bindPorts(std::vector<Parameter> &parameters, const std::vector<Port> &ports) {
  const Port *port = ports.data();
  for (Parameter &parameter : parameters) {
    if (parameter.type)
      continue;
    parameter.type = std::make_shared<ValueType>(
        ArrayType{port->type.dtype, port->placement.shardShape(port->type.shape)});
    if (elementTypeOf(*parameter.type) == 0)
      return invalid("PJRT cannot carry an array of type ", port->type.toString(),
                     "; convert it inside the program");
    parameter.port = port++;
  }
  return absl::OkStatus();
}

absl::Status writeExplanation(const Module &module, const Request &request) {
  const std::string &path = request.explanationPath;
  auto format = path.ends_with(".html") ? ExplanationFormat::Html : ExplanationFormat::Text;
  PLAIT_ASSIGN_OR_RETURN(std::string text, explain(module, format, request.options));
  if (path == "-")
    std::fputs(text.c_str(), stderr);
  else if (!(std::ofstream(path) << text << std::flush))
    return absl::ErrnoToStatus(errno, "plait_explain: cannot write " + path);
  return absl::OkStatus();
}

absl::StatusOr<Module> read(Program &program) {
  // Only an artifact's reader is safe from damage.
  if (mlir::isBytecode({program.source, ""}) && !mlir::plait::vhlo::isArtifact(program.source))
    return invalid("the program is MLIR bytecode, but not a portable artifact of StableHLO; "
                   "serialize it as one, or pass its text");
  PLAIT_ASSIGN_OR_RETURN(Module module, Module::parse(program.source, "<program>"));
  ModuleState &state = module.state();
  if (ErrorCollector errors(state.context, state.name); failed(prepare(*state.op, program)))
    return errors.failure();
  state.name = program.name;
  Request &request = program.request;
  std::optional<Mesh> &mesh = request.options.planning.autoShard;
  if (request.shardsOnOwnMesh) {
    PLAIT_ASSIGN_OR_RETURN(mesh, findOwnMesh(*state.op, request.partitions));
  }
  if (mesh && mesh->deviceCount() != request.partitions)
    return invalid("plait_auto_shard names ", mesh->deviceCount(), " devices, but ", program.name,
                   " runs on ", request.partitions, "; call it under jax.set_mesh with that many");
  return module;
}

absl::Status build(Program &program) {
  PLAIT_ASSIGN_OR_RETURN(Module module, read(program));
  PLAIT_RETURN_IF_ERROR(reportShardings(module.state(), program.request.options));
  if (!program.request.explanationPath.empty())
    PLAIT_RETURN_IF_ERROR(writeExplanation(module, program.request));
  PLAIT_ASSIGN_OR_RETURN(program.compilation, compile(module, program.request.options));
  if (const std::string &warnings = program.compilation->warnings; !warnings.empty())
    std::fprintf(stderr, "%s\n", warnings.c_str());
  const Executable &executable = program.executable();
  if (executable.deviceCount() != program.request.partitions)
    return invalid(program.name, " is laid out over ", executable.deviceCount(),
                   " devices; set num_partitions to that, not to ", program.request.partitions);
  PLAIT_RETURN_IF_ERROR(bindPorts(program.arguments, executable.arguments()));
  return bindPorts(program.results, executable.results());
}

} // namespace

absl::StatusOr<std::shared_ptr<const Program>>
Program::compile(const Client &client, std::string_view source, std::string_view options) {
  auto program = std::make_shared<Program>();
  program->source = source;
  program->options = options;
  program->fingerprint = digestOf({std::to_string(options.size()) + "\n", options, source});
  program->backlog = client.backlog;
  PLAIT_ASSIGN_OR_RETURN(program->request, decodeRequest(options));
  PLAIT_RETURN_IF_ERROR(chooseDevices(client, *program));
  absl::Status built;
  PLAIT_RETURN_IF_ERROR(onLargeStack([&] { built = build(*program); }));
  PLAIT_RETURN_IF_ERROR(built);
  return program;
}

absl::StatusOr<std::string> Program::partitionedText() const {
  Program blank{.source = source, .request = request};
  absl::StatusOr<std::string> text;
  PLAIT_RETURN_IF_ERROR(onLargeStack([&] {
    absl::StatusOr<Module> module = read(blank);
    text = module.ok() ? printPartitioned(module->state(), request.options) : module.status();
  }));
  return text;
}

std::string Program::serialize() const {
  return absl::StrCat(kFormat.str(), fingerprint, "\n", options.size(), "\n", options, source);
}

absl::StatusOr<std::shared_ptr<const Program>>
Program::deserialize(const Client &client, std::string_view bytes, std::string_view options) {
  llvm::StringRef whole = bytes;
  if (!whole.consume_front(kFormat))
    return invalid("these bytes are not an executable of this version of Plait; compile the "
                   "program again");
  auto [digest, rest] = whole.split('\n');
  size_t size = 0;
  if (digest != digestOf({rest}) || rest.consumeInteger(10, size) || !rest.consume_front("\n"))
    return absl::DataLossError("the serialized executable is damaged; compile the program again");
  return compile(client, rest.substr(size),
                 options.empty() ? std::string_view(rest.take_front(size)) : options);
}

} // namespace plait::pjrt
