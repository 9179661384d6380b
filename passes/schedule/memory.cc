#include "passes/schedule/memory.h"

#include "dialects/plait/wording.h"

#include "llvm/ADT/MapVector.h"
#include "llvm/Support/FormatVariadic.h"

#include <map>

namespace mlir::plait {

Survey::Marks Survey::readMarks(SymbolTable &kernels) {
  Marks marks;
  for (auto kernel : cast<ModuleOp>(kernels.getOp()).getOps<plan::KernelOp>())
    marks.emplace_back(kernel, kernel.getOverwrittenAttr());
  return marks;
}

Survey::Survey(func::FuncOp function, SymbolTable &kernels)
    : marks(readMarks(kernels)), function(function), storage(function, kernels) {
  // What a trial plan would overwrite must not stay on the kernels.
  for (auto &[kernel, overwritten] : marks)
    kernel.setOverwrittenAttr(overwritten);
  std::map<int64_t, int64_t> changes;
  for (Storage *one : storage.allStorages())
    if (one->space == plan::Space::Arena) {
      changes[one->first] += std::min(one->bytes, kMaxElements);
      changes[one->last + 1] -= std::min(one->bytes, kMaxElements);
    }
  for (int64_t live = 0, most = 0; auto [moment, change] : changes)
    if ((live += change) > most)
      std::tie(most, peak) = std::pair(live, moment);
}

MemoryUse Survey::measure() && {
  MemoryUse use;
  auto addPorts = [&](ValueRange values, MemoryUse::Tensor::Role role, int64_t &total) {
    for (Value value : values) {
      use.tensors.push_back({value.getLoc(), typeOf(value), role});
      total += std::min(bytesOf(value.getType()), INT64_MAX - total);
    }
  };
  addPorts(function.getArguments(), MemoryUse::Tensor::Argument, use.arguments);
  addPorts(function.front().getTerminator()->getOperands(), MemoryUse::Tensor::Result, use.results);
  for (Storage *one : storage.allStorages())
    if (one->space == plan::Space::Arena && one->first <= peak && peak <= one->last)
      use.tensors.push_back({one->writer ? one->writer->getLoc() : function.getLoc(), one->type,
                             MemoryUse::Tensor::Temporary});
  llvm::MapVector<int64_t, SmallVector<MemoryUse::Tensor, 0>> bySize;
  for (const MemoryUse::Tensor &tensor : std::exchange(use.tensors, {}))
    bySize[bytesOf(tensor.type)].push_back(tensor);
  auto sorted = bySize.takeVector();
  llvm::sort(sorted, [](const auto &x, const auto &y) { return x.first > y.first; });
  for (const auto &[bytes, tensors] : sorted)
    use.tensors.append(tensors);
  use.arena = storage.place();
  return use;
}

int64_t MemoryUse::total() const {
  return static_cast<int64_t>(
      std::min<uint64_t>(llvm::SaturatingAdd<uint64_t>(arguments, results, arena), INT64_MAX));
}

std::string MemoryUse::describe() const {
  constexpr size_t kMostKinds = 4;
  llvm::MapVector<std::string, std::pair<int64_t, int64_t>, std::map<std::string, unsigned>> kinds;
  for (const auto &[location, type, role] : tensors) {
    auto &[bytes, count] =
        kinds[describeType(type) + (role == Tensor::Argument ? " among the arguments"
                                    : role == Tensor::Result ? " among the results"
                                                             : " from " + placeOf(location))];
    bytes += std::min(bytesOf(type), INT64_MAX - bytes);
    ++count;
  }
  auto largest = kinds.takeVector();
  std::ranges::sort(largest, {},
                    [](const auto &kind) { return std::pair(-kind.second.first, kind.first); });
  std::string text = llvm::formatv(
      "{0} bytes on a device: {1} for arguments, {2} for results and {3} for temporaries", total(),
      describeBytes(arguments), describeBytes(results), describeBytes(arena));
  for (auto [i, kind] : llvm::enumerate(ArrayRef(largest).take_front(kMostKinds)))
    text += llvm::formatv("{0}{1} x {2} ({3})", i == 0 ? ". The largest shards are " : ", ",
                          kind.second.second, kind.first, describeBytes(kind.second.first));
  return text;
}

} // namespace mlir::plait
