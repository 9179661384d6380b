// PJRT's extension for layouts. All of Plait's are row-major. A framework that cannot ask for them
// converts each program's outline to HLO instead, which takes longer than compiling a small one.
#include "compiler/pjrt/buffer.h"
#include "compiler/pjrt/table.h"

#include <absl/strings/str_cat.h>

namespace plait::pjrt {

/// As XLA prints one: the dimensions from minor to major.
struct MemoryLayout {
  std::string text;
};

namespace {

constexpr size_t kMaxRank = 64;

} // namespace

const MemoryLayout *rowMajorLayout(size_t rank) {
  static const auto &layouts = *new auto([] {
    std::vector<MemoryLayout> all{{"{}"}};
    for (std::string dims = "0"; all.size() <= kMaxRank;
         dims = absl::StrCat(all.size() - 1, ",", dims))
      all.push_back({"{" + dims + "}"});
    return all;
  }());
  return &layouts.at(rank);
}

void addLayoutFunctions(Table &table) {
  using abi::Query;
  table.add("Layouts_MemoryLayout_Destroy", [](abi::Plain<MemoryLayout *> &) {});
  table.add("Layouts_MemoryLayout_Serialize", [](Query<MemoryLayout, abi::OwnedBytes> &q) {
    q.value = {{q.subject->text.data(), q.subject->text.size()}, nullptr, [](void *) {}};
  });
  table.add("Layouts_PJRT_Client_GetDefaultLayout", [](Query<Client, abi::DefaultLayout> &q) {
    if (q.value.dims.size > kMaxRank)
      return invalid("an array may have up to ", kMaxRank, " dimensions, not ", q.value.dims.size);
    q.value.layout = rowMajorLayout(q.value.dims.size);
    return absl::OkStatus();
  });
  table.add("Layouts_PJRT_Buffer_MemoryLayout", [](Query<Buffer, const MemoryLayout *> &q) {
    q.value = rowMajorLayout(dimensionsOf(q.subject->type()).size());
  });
}

} // namespace plait::pjrt
