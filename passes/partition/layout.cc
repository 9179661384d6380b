#include "passes/partition/layout.h"

namespace mlir::plait::partition {

using namespace sharding;

Layout Layout::of(SpecAttr spec, int64_t rank) {
  Layout layout;
  layout.dims.resize(rank);
  if (!spec)
    return layout;
  layout.mesh = spec.getMesh();
  for (auto [axes, dim] : llvm::zip_equal(layout.dims, spec.getDims()))
    axes = join(dim.axes);
  layout.partial = unite(spec.getUnreduced());
  layout.combiner = combinerOf(spec);
  return layout;
}

SpecAttr Layout::toSpec(MeshAttr anyMesh) const {
  auto closed = llvm::map_to_vector(dims, [](const Axes &axes) { return DimSharding{axes}; });
  return SpecAttr::get(anyMesh.getContext(), isWhole() ? anyMesh : mesh, closed, {}, partial,
                       partial.empty() ? Combiner::Sum : static_cast<Combiner>(combiner));
}

bool Layout::isWhole() const {
  return partial.empty() && llvm::all_of(dims, [](const Axes &axes) { return axes.empty(); });
}

Axes Layout::usedAxes() const {
  Axes used = partial;
  for (const Axes &axes : dims)
    used.append(axes);
  return used;
}

RankedTensorType Layout::localType(Type whole) const {
  auto type = cast<RankedTensorType>(whole);
  Dims shape;
  for (auto [size, axes] : llvm::zip_equal(type.getShape(), dims))
    shape.push_back(llvm::divideCeilSigned(size, sizeOf(axes)));
  return shape == type.getShape() ? type : type.clone(shape);
}

int64_t Layout::localCount(ArrayRef<int64_t> shape) const {
  int64_t count = 1;
  for (auto [size, axes] : llvm::zip_equal(shape, dims))
    count *= axes.empty() ? size : llvm::divideCeilSigned(size, sizeOf(axes));
  return count;
}

std::string Layout::describe() const {
  std::string text = "[";
  llvm::raw_string_ostream os(text);
  llvm::interleaveComma(dims, os,
                        [&](const Axes &axes) { os << (mesh ? mesh.describe(axes) : "{}"); });
  os << ']';
  if (!partial.empty())
    os << " as a partial " << kCombinerNames[static_cast<int>(combiner)] << " over "
       << mesh.describe(partial);
  return text;
}

bool Layout::operator==(const Layout &other) const {
  return dims == other.dims && partial == other.partial &&
         (partial.empty() || combiner == other.combiner) && (mesh == other.mesh || isWhole());
}

llvm::hash_code Layout::hash() const {
  llvm::hash_code code = llvm::hash_combine_range(partial);
  for (const Axes &axes : dims)
    code = llvm::hash_combine(code, llvm::hash_combine_range(axes));
  return code;
}

const Layout *LayoutTable::intern(const Layout &layout) {
  if (auto known = layouts.find(layout); known != layouts.end())
    return &*known;
  Layout canonical = layout.partial.empty() ? layout.reduced() : layout;
  if (layout.isWhole())
    canonical.mesh = {};
  return &*layouts.insert(std::move(canonical)).first;
}

const Layout *LayoutTable::whole(int64_t rank) {
  if (rank >= std::ssize(wholes))
    return intern(Layout::of({}, rank));
  return wholes[rank] ? wholes[rank] : wholes[rank] = intern(Layout::of({}, rank));
}

} // namespace mlir::plait::partition
