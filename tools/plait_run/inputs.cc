#include "tools/plait_run/inputs.h"

#include "compiler/made_up_data.h"
#include "plait/array_files.h"
#include "plait/cluster.h"
#include "plait/elements.h"
#include "runtime/errors.h"
#include "runtime/status_macros.h"

#include <absl/strings/escaping.h>
#include <absl/strings/str_join.h>
#include <absl/strings/str_replace.h>

#include <algorithm>
#include <bit>
#include <cstring>
#include <functional>
#include <map>
#include <random>

namespace plait::tool {
namespace {

using Random = std::mt19937_64;

/// Of the arguments in a message.
constexpr size_t kMostListed = 8;

/// Draws the bits of a real element: floats are standard normal, and integers from 0 to 7,
/// but below `limit`.
std::function<uint64_t(Random &)> distributionOf(DType type, uint64_t limit) {
  if (!isFloat(type)) {
    int bits = std::min(bitWidth(type) - isSignedInteger(type), 3);
    return [=](Random &random) { return (random() >> (64 - bits)) % limit; };
  }
  std::normal_distribution<double> normal;
  if (type == DType::F64)
    return [=](Random &random) mutable { return std::bit_cast<uint64_t>(normal(random)); };
  if (type == DType::F32)
    return [=](Random &random) mutable { return std::bit_cast<uint32_t>(float(normal(random))); };
  std::map<double, uint64_t> codes;
  for (uint64_t code = 0; code >> bitWidth(type) == 0; ++code)
    if (double value = elementValue(type, &code); std::isfinite(value))
      codes.emplace(value, code);
  return [=](Random &random) mutable {
    return codes.lower_bound(std::min(normal(random), codes.rbegin()->first))->second;
  };
}

absl::StatusOr<Array> randomArray(const ArrayType &type, uint64_t limit, Random &random) {
  return Array::create(type, [&](std::span<std::byte> bytes) {
    auto draw = distributionOf(partType(type.dtype), limit);
    for (size_t offset = 0, size = byteSize(partType(type.dtype)); offset < bytes.size();
         offset += size) {
      uint64_t bits = draw(random);
      std::memcpy(&bytes[offset], &bits, size);
    }
    return absl::OkStatus();
  });
}

std::string describeSignature(const std::string &function, std::span<const ArrayType> types) {
  std::string text = absl::StrCat("@", function, " takes ", types.size(), " argument",
                                  types.size() == 1 ? "" : "s");
  for (size_t i = 0; i < std::min(types.size(), kMostListed + 1); ++i)
    absl::StrAppend(&text, i ? ", " : " (",
                    i < kMostListed ? absl::StrReplaceAll(types[i].toString(), {{"-1", "?"}})
                                    : "...");
  return types.empty() ? text : text + ")";
}

/// Gives the arrays with names to the arguments of those names, and the others, in order, to the
/// arguments that are left.
class InputReader {
public:
  InputReader(const Flags &flags, std::span<const ArrayType> types,
              std::span<const std::string> names)
      : flags(flags), types(types), names(names), inputs(types.size()) {}

  absl::Status read(const std::string &path) {
    auto expected = [&](const std::string &name, size_t position) -> std::optional<DType> {
      size_t index = name.empty() ? unnamedAt(unnamed.size() + position)
                                  : indexOf(name).value_or(types.size());
      return index < types.size() ? std::optional(types[index].dtype) : std::nullopt;
    };
    // A rank needs only the pages that its own shards lie in.
    Reading reading = processCount() > 1 ? Reading::OnDemand : Reading::AtOnce;
    PLAIT_ASSIGN_OR_RETURN(std::vector<NamedArray> arrays,
                           readNamedArrays(path, expected, reading));
    count += arrays.size();
    for (auto &[name, array] : arrays) {
      if (name.empty()) {
        unnamed.push_back({std::move(array), path});
        continue;
      }
      absl::StatusOr<size_t> index = indexOf(name);
      PLAIT_RETURN_IF_ERROR(within(path, index.status()));
      if (inputs[*index])
        return invalid(path, ": argument ", quoted(name), " is also in ", inputs[*index]->origin);
      inputs[*index] = {std::move(array), absl::StrCat(path, ": ", quoted(name))};
    }
    return absl::OkStatus();
  }

  absl::StatusOr<std::vector<Input>> finish() && {
    if (count != types.size())
      return wrongCount();
    std::vector<Input> all;
    for (auto next = unnamed.begin(); std::optional<Input> &input : inputs)
      all.push_back(input ? *std::move(input) : std::move(*next++));
    return all;
  }

private:
  static std::string quoted(const std::string &name) {
    // JAX's names, such as params['w'], read better with their apostrophes as they are.
    return "\"" + absl::StrReplaceAll(absl::Utf8SafeCEscape(name), {{"\\'", "'"}}) + "\"";
  }

  /// The argument that is number `position` of those that no name has taken so far.
  size_t unnamedAt(size_t position) const {
    size_t index = 0;
    while (index < inputs.size() && (inputs[index] || position-- > 0))
      ++index;
    return index;
  }

  absl::StatusOr<size_t> indexOf(const std::string &name) const {
    // An archiver may have put the arrays into a folder.
    for (const std::string &wanted : {name, name.substr(name.rfind('/') + 1)}) {
      auto matches = std::ranges::count(names, wanted);
      if (matches > 1)
        return invalid("several arguments are named ", quoted(wanted),
                       "; save the arrays by position");
      if (matches == 1)
        return std::ranges::find(names, wanted) - names.begin();
    }
    if (types.size() == 1 && names[0].empty())
      return 0;
    std::string known = listNames([](size_t) { return true; });
    return invalid(
        "@", flags.compile.function, " has no argument named ", quoted(name),
        known.empty() ? ", nor any names" : "; it has " + known,
        ". To bind arrays in order, save them by position, as in numpy.savez(file, a, b)");
  }

  std::string listNames(absl::FunctionRef<bool(size_t)> includes) const {
    std::vector<std::string> listed;
    for (size_t i = 0; i < names.size() && listed.size() <= kMostListed; ++i)
      if (!names[i].empty() && includes(i))
        listed.push_back(listed.size() < kMostListed ? quoted(names[i]) : "...");
    return absl::StrJoin(listed, ", ");
  }

  absl::Status wrongCount() const {
    std::string signature = describeSignature(flags.compile.function, types);
    if (flags.inputs.empty())
      return invalid(signature, "; give --inputs=FILE.npz or --random-inputs");
    std::string missing = unnamed.empty() ? listNames([&](size_t i) { return !inputs[i]; }) : "";
    return invalid(signature, ", but ", absl::StrJoin(flags.inputs, " and "),
                   flags.inputs.size() == 1 ? " holds " : " hold ", count,
                   missing.empty() ? "" : ", without " + missing);
  }

  const Flags &flags;
  std::span<const ArrayType> types;
  std::span<const std::string> names;
  std::vector<std::optional<Input>> inputs;
  std::vector<Input> unnamed;
  size_t count = 0;
};

absl::StatusOr<std::vector<Input>> makeUpInputs(const Flags &flags, const Module &module,
                                                std::span<const ArgumentType> arguments) {
  std::vector<int64_t> limits(arguments.size(), 1);
  if (!std::ranges::all_of(arguments, [](auto &x) { return isFloat(partType(x.type.dtype)); })) {
    PLAIT_ASSIGN_OR_RETURN(limits, countValidIndices(module, flags.compile.function));
  }
  std::vector<Input> inputs;
  for (Random random(0); const auto &[name, type] : arguments) {
    absl::StatusOr<Array> array = randomArray(type, limits[inputs.size()], random);
    PLAIT_RETURN_IF_ERROR(
        within(absl::StrCat(module.name(), ": argument ", inputs.size()), array.status()));
    inputs.push_back({*std::move(array), module.name()});
  }
  return inputs;
}

} // namespace

absl::StatusOr<std::vector<Input>> readInputs(const Flags &flags, const Module &module,
                                              std::span<const ArgumentType> arguments) {
  std::vector<ArrayType> types;
  std::vector<std::string> names;
  for (const auto &[name, type] : arguments) {
    names.push_back(name);
    types.push_back(type);
  }
  InputReader reader(flags, types, names);
  for (const std::string &path : flags.inputs)
    PLAIT_RETURN_IF_ERROR(reader.read(path));
  absl::StatusOr<std::vector<Input>> inputs = std::move(reader).finish();
  PLAIT_RETURN_IF_ERROR(within(module.name(), inputs.status()));
  return inputs;
}

absl::StatusOr<Shape> openSizesOf(std::span<const ArgumentType> arguments,
                                  std::span<const Input> inputs) {
  Shape sizes;
  for (size_t i = 0; i < inputs.size(); ++i) {
    const Shape &declared = arguments[i].type.shape, &given = inputs[i].array.type().shape;
    if (declared.size() != given.size())
      return invalid(inputs[i].origin, ": argument ", i, " must have ", declared.size(),
                     " dimensions, but has type ", inputs[i].array.type().toString());
    for (size_t dim = 0; dim < given.size(); ++dim)
      if (declared[dim] < 0)
        sizes.push_back(given[dim]);
  }
  return sizes;
}

absl::StatusOr<std::vector<DeviceArray>> loadArguments(const Flags &flags, const Module &module,
                                                       const Compilation &compilation,
                                                       std::vector<Input> inputs) {
  const Executable &executable = compilation.executable;
  std::vector<ArgumentType> wanted;
  for (const Port &port : executable.arguments())
    wanted.push_back({port.name, port.type});
  if (inputs.empty()) {
    PLAIT_ASSIGN_OR_RETURN(inputs, flags.randomInputs ? makeUpInputs(flags, module, wanted)
                                                      : readInputs(flags, module, wanted));
  }
  std::vector<DeviceArray> arguments;
  for (auto &[array, origin] : inputs) {
    // Moved from, so that each array is freed as soon as it has been spread.
    absl::StatusOr<DeviceArray> placed =
        executable.placeArgument(arguments.size(), Array(std::move(array)));
    PLAIT_RETURN_IF_ERROR(within(origin, placed.status()));
    arguments.push_back(*std::move(placed));
  }
  return arguments;
}

} // namespace plait::tool
