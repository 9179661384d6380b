#include "passes/tile/product_view.h"

#include "passes/tile/product_pairs.h"

#include "mlir/Dialect/LLVMIR/LLVMDialect.h"

namespace mlir::plait {
namespace {

const ElementEmitter::Access &largestOf(ArrayRef<ElementEmitter::Access> loads) {
  return *llvm::max_element(loads, [](auto &a, auto &b) { return a.memory.size < b.memory.size; });
}

/// Whether `element` is just what the last of `loads` read. The others may give a slice's start,
/// but nothing that varies within the matrix. A load of nothing but padding is a constant.
bool isPlainLoad(Lanes element, ArrayRef<ElementEmitter::Access> loads) {
  return !loads.empty() && loads.back().result.value() == element.value() &&
         element.value().getDefiningOp<LLVM::LoadOp>() &&
         llvm::none_of(loads.drop_back(), [](const auto &load) { return load.memory.size > 1; });
}

} // namespace

ProductView::ProductView(KernelWriter &k, IsProduct op, const Span &span)
    : k(k), product(op.getProduct()), result(op->getResult(0)) {
  rows = llvm::product_of(product.rows);
  columns = llvm::product_of(product.columns);
  depth = llvm::product_of(product.depth);

  arithmetic = arithmeticType(elementOf(result));
  lanes = k.lanesFor(arithmetic);
  firstBatch = span.first / (rows * columns);
  firstRow = span.first / columns - firstBatch * rows;
  batch = std::max<int64_t>(span.count / (rows * columns), 1);
  rows = std::min(rows, span.count / columns);
  isTransposed =
      columns == 1 && llvm::product_of(product.batch) * rows == countOf(result) && isa<DotOp>(op);
  orderByLayout(/*mayReorderRows=*/!isTransposed && rows == llvm::product_of(product.rows));
  innerDepth = 1;
  for (int64_t dim : depthOrder.dims)
    innerDepth = product.depth[dim] > 1 ? product.depth[dim] : innerDepth;
  if (isTransposed)
    std::swap(rows, columns);
}

IndexExpr ProductView::Order::original(const IndexExpr &position) const {
  if (llvm::is_sorted(dims))
    return position;
  return simd::flatten(pick(simd::unflatten(position, pick(shape, dims)), invertPermutation(dims)),
                       shape);
}

// Sums may be taken in any order, and rows computed in any. So run through both as lhs lies in
// memory, unless its rows are not what is contiguous: the result's own order is then worth more.
void ProductView::orderByLayout(bool mayReorderRows) {
  rowOrder = {product.rows, llvm::to_vector(llvm::seq(std::ssize(product.rows)))};
  depthOrder = {product.depth, llvm::to_vector(llvm::seq(std::ssize(product.depth)))};
  if (product.rows.size() < 2 && product.depth.size() < 2)
    return;
  auto unknowns = [&](ArrayRef<int64_t> shape) {
    return llvm::map_to_vector(shape, [&](int64_t size) { return k.unknown(size); });
  };
  auto m = unknowns(product.rows), at = unknowns(product.depth);
  auto loads = k.attempt(lanes, [&] {
                  k.emitter.element(product.lhs, product.lhsAt(k.emitter, firstBatch,
                                                               simd::flatten(m, product.rows),
                                                               simd::flatten(at, product.depth)));
                }).loads;
  if (loads.empty())
    return;
  const IndexExpr &position = largestOf(loads).position;
  // Returns the least stride.
  auto sortByStride = [&](Dims &dims, ArrayRef<IndexExpr> variables) {
    auto stride = [&](int64_t dim) {
      int64_t step = std::abs(position.strideIn(variables[dim]).value_or(0));
      return step == 0 ? INT64_MAX : step;
    };
    llvm::sort(dims, [&](int64_t a, int64_t b) {
      return std::pair(stride(b), a) < std::pair(stride(a), b);
    });
    return dims.empty() ? INT64_MAX : stride(dims.back());
  };
  Dims rowDims = rowOrder.dims;
  if (sortByStride(rowDims, m) < sortByStride(depthOrder.dims, at) && mayReorderRows &&
      rowDims.back() != rowOrder.dims.back())
    rowOrder.dims = rowDims;
}

Lanes ProductView::factor(bool isLhs, const IndexExpr &b, const IndexExpr &across,
                          const IndexExpr &at) const {
  bool isFirst = isLhs != isTransposed;
  Index index = isFirst
                    ? product.lhsAt(k.emitter, firstBatch + b, firstRow + rowOrder.original(across),
                                    depthOrder.original(at))
                    : product.rhsAt(k.emitter, firstBatch + b, depthOrder.original(at), across);
  Lanes x = k.emitter.number(isFirst ? product.lhs : product.rhs, index);
  return index.valid ? select(index.valid, x, x.constant(0)) : x;
}

Lanes ProductView::pair(bool isLhs, const IndexExpr &b, const IndexExpr &across,
                        const IndexExpr &at) const {
  auto half = [&](const IndexExpr &step) { return narrowFactor(factor(isLhs, b, across, step)); };
  if (at.width() == 1)
    return joinPairs(half(at * 2), half(at * 2 + 1), arithmetic);
  int64_t width = 2 * at.width();
  return joinPairs(half(at.uniformPart() * 2 + k.space.lanes(width)).widenTo(width), arithmetic);
}

bool ProductView::pairsDepth() const {
  return innerDepth % 2 == 0 && canPair(k.cpu(), arithmetic, product.lhs, product.rhs);
}

void ProductView::pairDepth() {
  isPaired = true;
  depth /= 2;
  innerDepth /= 2;
}

Lanes ProductView::lhs(const IndexExpr &b, const IndexExpr &m, const IndexExpr &at) const {
  return isPaired ? pair(true, b, m, at) : factor(true, b, m, at);
}

Lanes ProductView::rhs(const IndexExpr &b, const IndexExpr &at, const IndexExpr &n) const {
  return isPaired ? pair(false, b, n, at) : factor(false, b, n, at);
}

IndexExpr ProductView::resultPosition(const IndexExpr &b, const IndexExpr &m,
                                      const IndexExpr &n) const {
  Index index =
      product.resultAt(k.emitter, firstBatch + b,
                       firstRow + rowOrder.original(isTransposed ? n : m), isTransposed ? m : n);
  return simd::flatten(index.coordinates, shapeOf(result));
}

std::optional<ProductView::Strides> ProductView::lhsStrides() const {
  IndexExpr m = k.unknown(rows), at = k.unknown(depth);
  Lanes element;
  auto loads = k.attempt(lanes, [&] { element = lhs(k.unknown(batch), m, at); }).loads;
  if (!isPlainLoad(element, loads))
    return std::nullopt;
  std::optional<int64_t> across = loads.back().position.strideIn(m),
                         along = loads.back().position.strideIn(at);
  if (!across || !along)
    return std::nullopt;
  return Strides{*across, *along};
}

Lanes ProductView::lhsAddress(const IndexExpr &b, const IndexExpr &m, const IndexExpr &at) const {
  Value element = lhs(b, m, at).value();
  const auto &load = *llvm::find_if(llvm::reverse(k.emitter.accesses()), [&](const auto &access) {
    return access.result.value() == element;
  });
  return simd::addressOf(k.space, load.memory, load.position);
}

std::optional<int64_t> ProductView::rhsPanelStride(int64_t width) const {
  IndexExpr panel = k.unknown(llvm::divideCeilSigned(columns, width)), lane = k.unknown(width),
            at = k.unknown(depth);
  Lanes element;
  auto loads =
      k.attempt(lanes, [&] { element = rhs(k.unknown(batch), at, panel * width + lane); }).loads;
  if (!isPlainLoad(element, loads))
    return std::nullopt;
  const IndexExpr &position = loads.back().position;
  bool isInside = columns % width == 0 || position.greatest() < loads.back().memory.size;
  if (position.strideIn(lane) != 1 || position.strideIn(at) != width || !isInside)
    return std::nullopt;
  return position.strideIn(panel);
}

Lanes ProductView::rhsAddress(const IndexExpr &b, const IndexExpr &at, const IndexExpr &n) const {
  // A new variable makes sure that the element is read now, and not remembered.
  IndexExpr step = k.space.variable(k.space.emit(at * (isPaired ? 2 : 1)), 0,
                                    llvm::product_of(product.depth) - 1);
  size_t earlier = k.emitter.accesses().size();
  factor(false, b, n, step);
  const auto &load = largestOf(k.emitter.accesses().drop_front(earlier));
  return simd::addressOf(k.space, load.memory, load.position);
}

std::optional<ProductView::Source> ProductView::rhsSource() const {
  IndexExpr n = k.unknown(columns), at = k.unknown(llvm::product_of(product.depth));
  auto loads = k.attempt(lanes, [&] { factor(false, k.unknown(batch), n, at); }).loads;
  if (loads.empty())
    return std::nullopt;
  const auto &[memory, position, result] = largestOf(loads);
  std::optional<int64_t> across = position.strideIn(n), along = position.strideIn(at);
  int64_t bytes = elementBytes(memory.element);
  if (!across || !along)
    return std::nullopt;
  return Source{{*across * bytes, *along * bytes}, bytes};
}

bool ProductView::streamsRhs(const std::optional<Source> &source) const {
  auto isLarge = [&](int64_t bytes) { return depth * columns * bytes > k.cpu().l2Bytes / 2; };
  if (!source)
    return isLarge(elementBytes(arithmetic)) && rhsPanelStride(k.cpu().panelVectors() * lanes);
  return isLarge(source->elementBytes) && source->strides.across > 0 && source->strides.depth > 0 &&
         std::min(source->strides.across, source->strides.depth) == source->elementBytes;
}

int64_t ProductView::readCost(bool isLhs, bool alongDepth) const {
  int64_t across = isLhs ? rows : columns, size = alongDepth ? depth : across;
  int64_t width = std::min(lanes, size);
  IndexExpr vector = k.unknown(size / width) * width + k.space.lanes(width);
  IndexExpr other = k.unknown(alongDepth ? across : depth);
  return k.attempt(lanes,
                   [&] {
                     factor(isLhs, k.unknown(batch), alongDepth ? other : vector,
                            alongDepth ? vector : other);
                   })
             .cost *
         lanes / width;
}

} // namespace mlir::plait
