#include "runtime/artifact/format.h"

#include "runtime/errors.h"
#include "runtime/hash.h"

#include <absl/strings/str_join.h>

#include <bit>
#include <cstring>

namespace plait::runtime {
namespace {

static_assert(std::endian::native == std::endian::little);

/// The file's last bytes. `version` and `magic` keep their places in every version.
struct Footer {
  uint64_t libraryBytes, checksum, version;
  char magic[8];
};
constexpr std::string_view kMagic = "PLAITAOT";

// What is stored of each struct, in order.
auto fieldsOf(ArrayType &x) { return std::tie(x.dtype, x.shape); }
auto fieldsOf(Placement &x) { return std::tie(x.tileCounts, x.tileOfDevice, x.termOfDevice); }
auto fieldsOf(BufferRef &x) { return std::tie(x.space, x.position, x.bytes); }
auto fieldsOf(Launch &x) { return std::tie(x.kernel, x.tasks, x.buffers); }
auto fieldsOf(Copy &x) { return std::tie(x.from, x.to, x.bytes); }
auto fieldsOf(CallRoutine &x) { return std::tie(x.routine, x.buffers); }
auto fieldsOf(Collective::Part &x) { return std::tie(x.from, x.to, x.operandType); }
auto fieldsOf(Collective &x) {
  return std::tie(x.kind, x.combiner, x.splitDim, x.joinDim, x.groups, x.parts);
}
auto fieldsOf(Jump &x) { return std::tie(x.target); }
auto fieldsOf(Switch &x) { return std::tie(x.selector, x.selectorType, x.targets); }
auto fieldsOf(Step &x) { return std::tie(x.action, x.location, x.name, x.flops, x.bytes); }
auto fieldsOf(Routine &x) {
  return std::tie(x.name, x.parameters, x.operandTypes, x.resultTypes, x.location);
}
auto fieldsOf(Port &x) { return std::tie(x.type, x.placement, x.sharding, x.donatedTo); }
auto fieldsOf(Plan &x) {
  return std::tie(x.deviceCount, x.arguments, x.results, x.steps, x.routines, x.constants,
                  x.arenaBytes, x.scratchBytes, x.hasParallelKernels, x.fingerprint);
}
auto fieldsOf(Artifact &x) { return std::tie(x.architecture, x.features, x.kernels, x.plan); }
auto fieldsOf(DynamicDimension &x) { return std::tie(x.name, x.bound, x.least, x.multiple); }
auto fieldsOf(SizeFormula::Step &x) { return std::tie(x.kind, x.value); }
auto fieldsOf(SizeFormula &x) { return std::tie(x.steps); }

/// Visits what version 2 stores after all that version 1 does.
template <typename AnyPlan>
void visitVersion2(AnyPlan &plan, auto visit) {
  visit(plan.dimensions);
  for (auto *ports : {&plan.arguments, &plan.results})
    for (auto &port : *ports) {
      visit(port.name);
      visit(port.sizes);
    }
}

template <typename T>
concept Scalar = std::is_arithmetic_v<T> || std::is_enum_v<T>;
template <typename T>
concept Sequence = requires(T x) { x.resize(0); };
using Action = decltype(Step::action);

/// Scalars take their own size. A sequence follows its length, and an action its kind. An element
/// type is its name.
struct Encoder {
  template <typename T>
  void add(const T &x) {
    if constexpr (std::is_same_v<T, DType>) {
      add(std::string(toString(x)));
    } else if constexpr (Scalar<T>) {
      bytes.append(reinterpret_cast<const char *>(&x), sizeof x);
    } else if constexpr (Sequence<T>) {
      add(uint64_t{x.size()});
      for (const auto &element : x)
        add(element);
    } else if constexpr (std::is_same_v<T, Action>) {
      add(uint8_t(x.index()));
      std::visit([&](const auto &action) { add(action); }, x);
    } else {
      std::apply([&](const auto &...fields) { (add(fields), ...); }, fieldsOf(const_cast<T &>(x)));
    }
  }

  std::string bytes;
};

struct Decoder {
  template <typename T>
  T take() {
    T x{};
    read(x);
    return x;
  }

  template <typename T>
  void read(T &x) {
    if constexpr (std::is_same_v<T, DType>) {
      std::optional<DType> known = parseDType(take<std::string>());
      isBroken |= !known;
      x = known.value_or(DType::Bool);
    } else if constexpr (std::is_same_v<T, bool>) {
      x = take<uint8_t>() != 0;
    } else if constexpr (Scalar<T>) {
      if (isBroken |= bytes.size() < sizeof x; isBroken)
        return;
      std::memcpy(&x, bytes.data(), sizeof x);
      bytes.remove_prefix(sizeof x);
    } else if constexpr (Sequence<T>) {
      for (auto left = take<uint64_t>(); left > 0 && !isBroken; --left)
        x.push_back(take<typename T::value_type>());
    } else if constexpr (std::is_same_v<T, Action>) {
      readAction(x, take<uint8_t>());
    } else {
      std::apply([&](auto &...fields) { (read(fields), ...); }, fieldsOf(x));
    }
  }

  template <size_t Kind = 0>
  void readAction(Action &action, size_t kind) {
    if constexpr (Kind == std::variant_size_v<Action>)
      isBroken = true;
    else if (kind == Kind)
      read(action.emplace<Kind>());
    else
      readAction<Kind + 1>(action, kind);
  }

  std::string_view bytes;
  bool isBroken = false;
};

} // namespace

std::string encodeArtifact(const Artifact &artifact) {
  Encoder encoder{artifact.library};
  encoder.add(artifact);
  visitVersion2(artifact.plan, [&](const auto &field) { encoder.add(field); });
  encoder.add(uint64_t{artifact.library.size()});
  encoder.add(fnv1a(encoder.bytes));
  encoder.add(kArtifactVersion);
  return encoder.bytes.append(kMagic);
}

absl::StatusOr<Artifact> decodeArtifact(std::string_view file) {
  if (file.size() < sizeof(Footer) || !file.ends_with(kMagic))
    return invalid(
        "this is not an artifact of plait-compile, or it has been cut short or stripped");
  Footer footer;
  size_t end = file.size() - sizeof footer;
  std::memcpy(&footer, file.data() + end, sizeof footer);
  if (footer.version < 1 || footer.version > kArtifactVersion)
    return absl::FailedPreconditionError(
        absl::StrCat("this artifact has format version ", footer.version,
                     ", but this Plait reads versions 1 to ", kArtifactVersion));
  if (footer.checksum != fnv1a(file.substr(0, end + offsetof(Footer, checksum))) ||
      footer.libraryBytes > end)
    return absl::DataLossError("this artifact is damaged: its checksum does not match");
  Decoder decoder{file.substr(footer.libraryBytes, end - footer.libraryBytes)};
  auto artifact = decoder.take<Artifact>();
  if (footer.version >= 2)
    visitVersion2(artifact.plan, [&](auto &field) { decoder.read(field); });
  if (decoder.isBroken || !decoder.bytes.empty())
    return absl::DataLossError("this artifact is damaged: its plan cannot be read");
  artifact.library = file.substr(0, footer.libraryBytes);
  return artifact;
}

std::string describeSignature(std::span<const Port> arguments, std::span<const Port> results,
                              std::span<const DynamicDimension> dimensions) {
  auto append = [&](std::string *text, const Port &port) {
    *text += port.describeType(dimensions);
  };
  return absl::StrCat("(", absl::StrJoin(arguments, ", ", append), ") -> (",
                      absl::StrJoin(results, ", ", append), ")");
}

} // namespace plait::runtime
