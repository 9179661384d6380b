// Notices writes to memory that belongs to another library.
#include "python/bindings/bindings.h"

#include <nanobind/ndarray.h>

#include <cstring>

namespace plait::python {
namespace {

using Watched = nb::ndarray<nb::ro, nb::device::cpu>;

/// A copy of the elements of some arrays, which it keeps alive.
class Watch {
public:
  explicit Watch(std::vector<Watched> watched) : arrays(std::move(watched)) {
    for (const Watched &array : arrays)
      addRuns(array, static_cast<const char *>(array.data()), 0);
    for (std::string_view run : runs)
      copy += run;
  }

  bool isUnchanged() const {
    constexpr size_t kRunsAhead = 24;
    const char *old = copy.data();
    for (size_t i = 0; i < runs.size(); old += runs[i++].size()) {
      __builtin_prefetch(runs[std::min(i + kRunsAhead, runs.size() - 1)].data());
      if (std::memcmp(runs[i].data(), old, runs[i].size()) != 0)
        return false;
    }
    return true;
  }

private:
  void addRuns(const Watched &array, const char *start, size_t dim) {
    auto size = static_cast<int64_t>(array.itemsize());
    if (dim < array.ndim())
      for (int64_t i = 0; i < static_cast<int64_t>(array.shape(dim)); ++i)
        addRuns(array, start + i * array.stride(dim) * size, dim + 1);
    else if (!runs.empty() && runs.back().data() + runs.back().size() == start)
      runs.back() = {runs.back().data(), runs.back().size() + size};
    else
      runs.emplace_back(start, size);
  }

  std::vector<Watched> arrays;
  /// Of adjacent bytes.
  std::vector<std::string_view> runs;
  std::string copy;
};

} // namespace

void bindWatch(nb::module_ &m) {
  nb::class_<Watch>(m, "_Watch")
      .def(nb::init<std::vector<Watched>>(),
           nb::sig("def __init__(self, capsules: list[object], /) -> None"))
      .def("is_unchanged", &Watch::isUnchanged);
}

} // namespace plait::python
