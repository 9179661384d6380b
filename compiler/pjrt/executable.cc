// Compiling and loading programs, and the questions that a framework asks about them.
#include "compiler/pjrt/program.h"
#include "compiler/pjrt/table.h"

#include <absl/strings/str_join.h>

namespace plait::pjrt {
namespace {

using abi::Query;
using abi::Text;

/// Strings, as the two arrays that PJRT takes them in.
class TextList {
public:
  void add(std::string text) {
    const std::string &kept = texts.emplace_back(std::move(text));
    data.push_back(kept.data());
    sizes.push_back(kept.size());
  }
  abi::Texts get() const { return {texts.size(), data.data(), sizes.data()}; }

private:
  std::deque<std::string> texts;
  std::vector<const char *> data;
  std::vector<size_t> sizes;
};

/// With the framework's numbers for the devices.
DeviceGrid gridOf(const Program &program, const Parameter &parameter) {
  if (!parameter.port)
    return DeviceGrid(Placement::replicated(0, 1));
  const Placement &own = parameter.port->placement;
  Placement placement = own;
  for (size_t device = 0; int64_t partition : program.request.options.deviceOrder) {
    placement.tileOfDevice[partition] = own.tileOfDevice[device];
    if (!own.termOfDevice.empty())
      placement.termOfDevice[partition] = own.termOfDevice[device];
    ++device;
  }
  return DeviceGrid(placement);
}

/// What is asked about a program's arguments, or its results.
struct Answers {
  Answers(const Program &program, const std::vector<Parameter> &parameters) {
    for (const Parameter &parameter : parameters) {
      std::span<const int64_t> shape = dimensionsOf(*parameter.type);
      elementTypes.push_back(elementTypeOf(*parameter.type));
      dims.insert(dims.end(), shape.begin(), shape.end());
      ranks.push_back(shape.size());
      layouts.push_back(rowMajorLayout(shape.size()));
      memoryKinds.add(std::string(kMemoryKinds[parameter.memoryKind]));
      shardings.add(gridOf(program, parameter).encode());
      bytes += parameter.port ? (*parameter.type)->byteSize() : 0;
    }
  }

  std::vector<int> elementTypes;
  std::vector<int64_t> dims;
  std::vector<size_t> ranks;
  std::vector<const MemoryLayout *> layouts;
  TextList memoryKinds, shardings;
  int64_t bytes = 0;
};

/// XLA can read no program of Plait's, so this is one device's signature, around a custom call.
/// Frameworks take shapes and shardings from it. The call holds the partitioned program as text.
std::string outline(const Program &program, std::string_view partitioned) {
  std::string config;
  for (unsigned char c : partitioned)
    absl::StrAppend(&config, "\\", absl::Hex(c, absl::kZeroPad2));
  auto list = [](const std::vector<Parameter> &parameters, auto write) {
    size_t number = 0;
    return absl::StrJoin(parameters, ", ", [&](std::string *text, const Parameter &parameter) {
      *text += write(parameter, number++);
    });
  };
  auto type = [](const Parameter &parameter, size_t) -> std::string {
    return parameter.port ? "tensor<" + describe(*parameter.type) + ">" : "!stablehlo.token";
  };
  auto sharding = [&](const Parameter &p, size_t) { return gridOf(program, p).toString(); };
  auto quoted = [&](const Parameter &p, size_t i) { return '"' + sharding(p, i) + '"'; };
  auto argument = [](const Parameter &, size_t i) { return absl::StrCat("%a", i); };
  auto declaration = [&](const Parameter &p, size_t i) {
    return argument(p, i) + ": " + type(p, i);
  };
  auto result = [](const Parameter &, size_t i) { return absl::StrCat("%r", i); };

  const std::vector<Parameter> &in = program.arguments, &out = program.results;
  std::string attributes, values = list(out, result), types = list(out, type);
  if (program.request.partitions > 1)
    attributes = absl::StrCat("mhlo.spmd_parameters_shardings = [", list(in, quoted),
                              "], mhlo.spmd_output_sharding = \"", out.size() == 1 ? "" : "{",
                              list(out, sharding), out.size() == 1 ? "" : "}", "\"");
  return absl::StrCat("module @plait attributes {", attributes, "} {\n func.func @main(",
                      list(in, declaration), ") -> (", types, ") {\n", values,
                      out.empty() ? "" : " = ", "stablehlo.custom_call @plait(", list(in, argument),
                      ") {backend_config = \"", config, "\"} : (", list(in, type), ") -> (", types,
                      ")\n return ", values, out.empty() ? "" : " : ", types, "\n}\n}\n");
}

void giveAway(abi::OwnedBytes &answer, std::string bytes) {
  auto *owner = new std::string(std::move(bytes));
  answer = {{owner->data(), owner->size()}, owner, [](void *raw) {
              delete static_cast<std::string *>(raw);
            }};
}

abi::NamedValue cost(std::string_view name, int64_t amount) {
  abi::NamedValue value = namedValue(name, abi::NamedValue::kFloat);
  value.real = float(amount);
  return value;
}

} // namespace

/// It owns what the answers point to.
struct ProgramHandle {
  std::shared_ptr<const Program> program;
  Answers arguments{*program, program->arguments}, results{*program, program->results};
  abi::NamedValue costs[3] = {
      cost("flops", program->compilation->statistics.flopsPerDevice),
      cost("bytes sent", program->compilation->statistics.bytesSentPerDevice),
      cost("kernels", program->compilation->statistics.kernels)};
  std::mutex mutex;
  /// Empty until it is asked for.
  std::string outline;
};

namespace {

absl::Status compileSource(const Client &client, abi::Compile &call) {
  if (!call.source || !holds(call.source->header, *call.source))
    return invalid("PJRT_Client_Compile: the program is null, or its struct_size too small");
  if (std::string format(call.source->format.view()); format != "mlir")
    return invalid("Plait compiles StableHLO, in the format 'mlir', and not '", format,
                   "'; with PyTorch/XLA, set XLA_STABLEHLO_COMPILE=1");
  Text code{call.source->code, call.source->codeSize};
  PLAIT_ASSIGN_OR_RETURN(auto program, Program::compile(client, code.view(), call.options.view()));
  call.loaded = new LoadedProgram{std::move(program)};
  return absl::OkStatus();
}

absl::Status load(Query<Client, abi::Deserialize> &call) {
  const Text &options = reinterpret_cast<abi::DeserializeWithOptions &>(call.value).options;
  PLAIT_ASSIGN_OR_RETURN(auto program,
                         Program::deserialize(*call.subject, call.value.bytes.view(),
                                              holds(call.header, options) ? options.view() : ""));
  call.value.loaded = new LoadedProgram{std::move(program)};
  return absl::OkStatus();
}

/// The caller asks twice: without room for the code, and then with it.
absl::Status giveOutline(ProgramHandle &handle, abi::Source *answer) {
  if (!answer || !holds(answer->header, *answer))
    return invalid("the program to fill in is null, or its struct_size too small");
  std::scoped_lock lock(handle.mutex);
  std::string &text = handle.outline;
  if (text.empty()) {
    PLAIT_ASSIGN_OR_RETURN(std::string partitioned, handle.program->partitionedText());
    text = outline(*handle.program, partitioned);
  }
  if (answer->code && answer->codeSize < text.size())
    return invalid("the program takes ", text.size(), " bytes, but has room for ",
                   answer->codeSize);
  if (answer->code)
    std::ranges::copy(text, answer->code);
  answer->codeSize = text.size();
  answer->format = "mlir";
  return absl::OkStatus();
}

void giveMemoryUse(Query<ProgramHandle, abi::CompiledMemory> &q) {
  const ProgramHandle &handle = *q.subject;
  int64_t aliased = 0, planned = handle.program->executable().peakBytes();
  for (const Parameter &argument : handle.program->arguments)
    if (argument.port && argument.port->donatedTo >= 0)
      aliased += (*argument.type)->byteSize();
  q.value = {.arguments = handle.arguments.bytes,
             .results = handle.results.bytes,
             .aliased = aliased,
             .temporaries = planned - handle.arguments.bytes - handle.results.bytes};
  for (int64_t &total : reinterpret_cast<abi::CompiledMemoryWithTotals &>(q.value).totals)
    if (holds(q.header, total))
      total = planned - aliased;
}

void addProgramQueries(Table &table) {
  using Handle = ProgramHandle;
  using Texts = Query<Handle, abi::Texts>;
  table.add("Executable_Name", [](Query<Handle, Text> &q) { q.value = q.subject->program->name; });
  table.add("Executable_Fingerprint",
            [](Query<Handle, Text> &q) { q.value = q.subject->program->fingerprint; });
  table.add("Executable_NumReplicas",
            [](Query<Handle, int64_t> &q) { q.value = q.subject->program->request.replicas; });
  table.add("Executable_NumPartitions",
            [](Query<Handle, int64_t> &q) { q.value = q.subject->program->request.partitions; });
  table.add("Executable_NumOutputs",
            [](Query<Handle, size_t> &q) { q.value = q.subject->program->results.size(); });
  // PJRT's way to say that it is not known.
  table.add("Executable_SizeOfGeneratedCodeInBytes",
            [](Query<Handle, int64_t> &q) { q.value = -1; });
  table.add("Executable_OutputElementTypes",
            [](Query<Handle, abi::List<int>> &q) { q.value = q.subject->results.elementTypes; });
  table.add("Executable_OutputDimensions", [](Query<Handle, abi::Dimensions> &q) {
    const Answers &results = q.subject->results;
    q.value = {results.ranks.size(), results.dims.data(), results.ranks.data()};
  });
  table.add("Executable_ParameterMemoryKinds",
            [](Texts &q) { q.value = q.subject->arguments.memoryKinds.get(); });
  table.add("Executable_OutputMemoryKinds",
            [](Texts &q) { q.value = q.subject->results.memoryKinds.get(); });
  table.add("Shardings_ParameterShardings",
            [](Texts &q) { q.value = q.subject->arguments.shardings.get(); });
  table.add("Shardings_OutputShardings",
            [](Texts &q) { q.value = q.subject->results.shardings.get(); });
  using Layouts = Query<Handle, abi::CountedList<const MemoryLayout *>>;
  table.add("Layouts_PJRT_Executable_GetParameterLayouts",
            [](Layouts &q) { q.value = q.subject->arguments.layouts; });
  table.add("Layouts_PJRT_Executable_GetOutputLayouts",
            [](Layouts &q) { q.value = q.subject->results.layouts; });
  table.add("Executable_GetCostAnalysis", [](Query<Handle, abi::CountedList<abi::NamedValue>> &q) {
    q.value = q.subject->costs;
  });
  table.add("Executable_GetCompiledMemoryStats",
            [](Query<Handle, abi::CompiledMemory> &q) { giveMemoryUse(q); });
  table.add("Executable_OptimizedProgram",
            [](Query<Handle, abi::Source *> &q) { return giveOutline(*q.subject, q.value); });
  table.add("Executable_Serialize", [](Query<Handle, abi::OwnedBytes> &q) {
    giveAway(q.value, q.subject->program->serialize());
  });
  table.add("Executable_GetCompileOptions", [](Query<Handle, abi::OwnedBytes> &q) {
    giveAway(q.value, q.subject->program->options);
  });
}

void addLoadedQueries(Table &table) {
  using Loaded = LoadedProgram;
  table.add("LoadedExecutable_GetExecutable", [](Query<Loaded, ProgramHandle *> &q) {
    q.value = new ProgramHandle{q.subject->program};
  });
  table.add("LoadedExecutable_Fingerprint",
            [](Query<Loaded, Text> &q) { q.value = q.subject->program->fingerprint; });
  table.add("LoadedExecutable_IsDeleted",
            [](Query<Loaded, bool> &q) { q.value = q.subject->isDeleted; });
  table.add("LoadedExecutable_AddressableDevices",
            [](Query<Loaded, abi::List<Device *>> &q) { q.value = q.subject->program->devices; });
  table.add("LoadedExecutable_AddressableDeviceLogicalIds",
            [](Query<Loaded, abi::List<abi::LogicalDevice>> &q) {
              q.value = q.subject->program->logicalDevices;
            });
  table.add("LoadedExecutable_GetDeviceAssignment", [](Query<Loaded, abi::OwnedBytes> &q) {
    giveAway(q.value, encodeAssignment(q.subject->program->request));
  });
}

} // namespace

void addExecutableFunctions(Table &table) {
  table.add("Client_Compile", [](Query<Client, abi::Compile> &call) {
    return compileSource(*call.subject, call.value);
  });
  table.add("Executable_DeserializeAndLoad",
            [](Query<Client, abi::Deserialize> &call) { return load(call); });
  table.add("Executable_Destroy", [](abi::Plain<ProgramHandle *> &call) { delete call.value; });
  table.add("LoadedExecutable_Destroy",
            [](abi::Plain<LoadedProgram *> &call) { delete call.value; });
  table.add("LoadedExecutable_Delete",
            [](abi::Call<LoadedProgram> &call) { call.subject->isDeleted = true; });
  addProgramQueries(table);
  addLoadedQueries(table);
}

} // namespace plait::pjrt
