#include "compiler/pjrt/table.h"

#include "compiler/pjrt/profiler.h"
#include "dialects/vhlo/version.h"

#include <cstring>
#include <utility>

namespace plait::pjrt {

struct Error {
  const abi::ErrorMethods *methods;
  absl::StatusCode code;
  std::string message;
};

namespace {

Error &outOfMemory();

void destroy(Error *error) {
  if (error != &outOfMemory())
    delete error;
}

constexpr abi::ErrorMethods kErrorMethods = {
    sizeof(abi::ErrorMethods),
    sizeof(void *),
    nullptr,
    destroy,
    [](const Error *error, const char **data, size_t *size) {
      *data = error->message.data();
      *size = error->message.size();
    },
    [](const Error *error) { return int(error->code); },
    [](const Error *, void *, void *) {}};

/// Stands in for an error that there is no memory for. Its message needs none.
Error &outOfMemory() {
  static Error error{&kErrorMethods, absl::StatusCode::kResourceExhausted, "out of memory"};
  return error;
}

std::string nameOf(size_t index) { return "PJRT_" + std::string(abi::kFunctions[index]); }

Error *refuse(size_t index) {
  return toError(catchAll([&] {
    return absl::UnimplementedError("Plait does not provide " + nameOf(index) +
                                    "; use another back end for what needs it");
  }));
}

template <size_t... kIndex>
void refuseAll(Table &table, std::index_sequence<kIndex...>) {
  ((table.functions[kIndex] = [](void *) { return refuse(kIndex); }), ...);
}

void addErrorFunctions(Table &table) {
  // The caller ignores what these two return, so they must not make an error.
  table.set("Error_Destroy", [](void *raw) -> Error * {
    if (auto *call = static_cast<abi::Call<Error> *>(raw); call && holds(call->header, *call))
      destroy(call->subject);
    return nullptr;
  });
  table.set("Error_Message", [](void *raw) -> Error * {
    auto *call = static_cast<abi::Query<Error, abi::Text> *>(raw);
    if (call && holds(call->header, *call))
      call->value = call->subject ? std::string_view(call->subject->message) : "";
    return nullptr;
  });
  table.add("Error_GetCode",
            [](abi::Query<Error, int> &call) { call.value = int(call.subject->code); });
  table.add("Error_ForEachPayload", [](abi::Call<Error> &) {});
}

void addPluginFunctions(Table &table) {
  table.add("Plugin_Initialize", [](abi::Header &) {});
  table.add("Plugin_Attributes", [](abi::Plain<abi::List<abi::NamedValue>> &call) {
    auto version = [](std::string_view name, const int64_t (&numbers)[3]) {
      abi::NamedValue value = namedValue(name, abi::NamedValue::kIntegers, 3);
      value.integers = numbers;
      return value;
    };
    static const abi::NamedValue attributes[] = {
        version("stablehlo_current_version", mlir::plait::vhlo::kRequestedVersion),
        version("stablehlo_minimum_version", mlir::plait::vhlo::kOldestVersion)};
    call.value = attributes;
  });
}

struct Plugin {
  abi::Api api{{sizeof(abi::Api), &shardings},
               {{sizeof(api.version)}, abi::kMajorVersion, abi::kMinorVersion}};
  abi::ShardingsExtension shardings{.next = &layouts};
  abi::LayoutsExtension layouts{.next = &profiler};
  abi::ProfilerExtension profiler{.functions = profilerFunctions()};

  Plugin() {
    Table table;
    refuseAll(table, std::make_index_sequence<std::size(abi::kFunctions)>());
    for (auto add :
         {addErrorFunctions, addPluginFunctions, addBufferFunctions, addClientFunctions,
          addEventFunctions, addExecutableFunctions, addExecutionFunctions, addLayoutFunctions})
      add(table);
    const abi::Function *next = table.functions;
    for (std::span part :
         {std::span<abi::Function>(api.functions), {shardings.functions}, {layouts.functions}})
      for (abi::Function &function : part)
        function = *next++;
  }
};

} // namespace

Error *toError(const absl::Status &status) {
  try {
    return status.ok() ? nullptr
                       : new Error{&kErrorMethods, status.code(), std::string(status.message())};
  } catch (const std::bad_alloc &) {
    return &outOfMemory();
  }
}

abi::NamedValue namedValue(std::string_view name, abi::NamedValue::Type type, size_t count) {
  return {{sizeof(abi::NamedValue)}, {name.data(), name.size()}, type, {}, count};
}

absl::Status catchAll(absl::FunctionRef<absl::Status()> body) {
  try {
    try {
      return body();
    } catch (const std::bad_alloc &) {
      return absl::ResourceExhaustedError("out of memory");
    } catch (const std::exception &exception) {
      return absl::InternalError(exception.what());
    }
  } catch (const std::bad_alloc &) {
    return absl::ResourceExhaustedError("");
  }
}

Error *Table::guard(size_t index, void *arguments, size_t size, bool hasSubject,
                    absl::Status (*body)(void *)) {
  return toError(catchAll([&] {
    auto *header = static_cast<abi::Header *>(arguments);
    if (!header)
      return invalid(nameOf(index), ": the pointer to the arguments is null");
    if ((header->size + 7) / 8 * 8 < size)
      return invalid(nameOf(index), ": struct_size is ", header->size, ", but Plait needs ", size,
                     " bytes; set it, or use a newer framework");
    if (hasSubject && !static_cast<abi::Call<void> *>(arguments)->subject)
      return invalid(nameOf(index), ": the object to work on is null");
    return body(arguments);
  }));
}

} // namespace plait::pjrt

extern "C" const void *GetPjrtApi() {
  static const plait::pjrt::Plugin plugin;
  return &plugin.api;
}
