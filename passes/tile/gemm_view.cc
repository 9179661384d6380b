#include "passes/tile/gemm_view.h"

#include "dialects/plan/plan.h"

#include <numeric>

namespace mlir::plait {
namespace {

/// The windows of a convolution's lhs, which are zero where they reach into its padding.
Value windowsOf(GraphBuilder &b, Value image, ArrayRef<WindowDim> window) {
  size_t rank = rankOf(image);
  Dims low(rank), high(rank), holes(rank), positions, sizes, strides, dilations;
  for (auto [i, dim] : llvm::enumerate(window)) {
    std::tie(low[i + 1], high[i + 1], holes[i + 1]) =
        std::tuple(dim.low, dim.high, dim.inputDilation - 1);
    positions.push_back(dim.resultSize(shapeOf(image)[i + 1]));
    sizes.push_back(dim.size);
    strides.push_back(dim.stride);
    dilations.push_back(dim.windowDilation);
  }
  Dims shape = concat(concat(shapeOf(image)[0], positions), sizes, shapeOf(image).take_back(2));
  Value padded = b.pad(image, b.constant(elementOf(image), 0), low, high, holes);
  return plan::WindowsOp::create(b, typeOf(image).clone(shape), padded, strides, dilations);
}

} // namespace

GemmView::GemmView(GraphBuilder &b, simd::IndexSpace &space, IsProduct op)
    : product(op.getProduct()), resultShape(shapeOf(op->getResult(0))),
      lhsFactor(elementOf(product.lhs)), rhsFactor(elementOf(product.rhs)) {
  batch = llvm::product_of(product.batch);
  rows = llvm::product_of(product.rows);
  columns = llvm::product_of(product.columns);
  depth = llvm::product_of(product.depth);
  Type element = elementOf(op->getResult(0));
  auto widen = [&](Value x) {
    return b.convert(b.convert(x, element), isNarrowFloat(element) ? b.getF32Type() : element);
  };
  lhs = widen(product.lhs);
  if (!product.window.empty())
    lhs = windowsOf(b, lhs, product.window);
  orderByLayout(space, lhs);
  for (int64_t dim : ArrayRef(product.lhsOrder).take_back(product.depth.size()))
    innerDepth = shapeOf(lhs)[dim] > 1 ? shapeOf(lhs)[dim] : innerDepth;
  support = plan::alongDimension(plan::transposeLimits(plan::getLimits(op, plan::kSupportAttr),
                                                       shapeOf(lhs), product.lhsOrder),
                                 {batch, rows, depth}, 2);
  lhs = b.reshape(b.transpose(lhs, product.lhsOrder), {batch, rows, depth});
  rhs = b.reshape(b.transpose(widen(product.rhs), product.rhsOrder), {batch, columns, depth});
  if (columns == 1 && isa<DotOp>(op)) {
    std::swap(lhs, rhs);
    std::swap(lhsFactor, rhsFactor);
    std::swap(rows, columns);
  }
}

// Sums may be taken in any order, and rows computed in any. So run through both as lhs lies in
// memory, unless its rows are not what is contiguous: the result's own order is then worth more.
void GemmView::orderByLayout(simd::IndexSpace &space, Value factors) {
  if (product.rows.size() < 2 && product.depth.size() < 2)
    return;
  auto at = llvm::map_to_vector<4>(shapeOf(factors),
                                   [&](int64_t size) { return space.unknown(0, size - 1); });
  Accesses accesses = analyzeAccesses(space, factors, at);
  if (!accesses.bulk())
    return;
  // Orders `count` places of lhsOrder from `first` on, and gives their least stride.
  auto sortByStride = [&](size_t first, size_t count) {
    auto stride = [&](int64_t i) {
      int64_t step =
          std::abs(accesses.bulk()->position.strideIn(at[product.lhsOrder[first + i]]).value_or(0));
      return step == 0 ? INT64_MAX : step;
    };
    Dims order = dimRange(0, count);
    llvm::sort(order, [&](int64_t a, int64_t b) {
      return std::pair(stride(b), a) < std::pair(stride(a), b);
    });
    return std::pair(order, order.empty() ? INT64_MAX : stride(order.back()));
  };
  auto permute = [](Dims &dims, size_t first, ArrayRef<int64_t> order) {
    llvm::copy(pick(ArrayRef(dims).drop_front(first), order), dims.begin() + first);
  };
  size_t firstRow = product.batch.size(), firstStep = firstRow + product.rows.size();
  auto [rowOrder, rowStride] = sortByStride(firstRow, product.rows.size());
  auto [depthOrder, depthStride] = sortByStride(firstStep, product.depth.size());
  permute(product.lhsOrder, firstStep, depthOrder);
  permute(product.rhsOrder, firstRow + product.columns.size(), depthOrder);
  if (rowStride < depthStride && columns > 1 && rowOrder.back() != std::ssize(rowOrder) - 1) {
    permute(product.lhsOrder, firstRow, rowOrder);
    permute(product.resultOrder, firstRow, rowOrder);
  }
}

Value GemmView::toMatrices(GraphBuilder &b, Value tensor) const {
  return b.reshape(b.transpose(b.reshape(tensor, resultShape), product.resultOrder),
                   {batch, rows, columns});
}

Value GemmView::fromMatrices(GraphBuilder &b, Value matrices) const {
  return b.transpose(b.reshape(matrices, pick(resultShape, product.resultOrder)),
                     invertPermutation(product.resultOrder));
}

plan::Limits GemmView::demandAlong(Operation *stage, int64_t dim) const {
  plan::Limits demand = plan::getLimits(stage, plan::kDemandAttr);
  return plan::alongDimension(plan::transposeLimits(demand, resultShape, product.resultOrder),
                              {batch, rows, columns}, dim);
}

const simd::MicrokernelKind &GemmView::microkernel(const simd::Cpu &cpu) const {
  // A group of factors is read at once, so only the end of the whole depth may cut it short.
  auto both = [&](int64_t group, function_ref<bool(Type)> fits) {
    return (innerDepth % group == 0 || innerDepth == depth) && fits(lhsFactor) && fits(rhsFactor);
  };
  auto fitsByte = [](Type type) { return type.isInteger() && type.getIntOrFloatBitWidth() <= 8; };
  auto fitsInt16 = [](Type type) {
    return type.isInteger() && type.getIntOrFloatBitWidth() <= (type.isUnsignedInteger() ? 8 : 16);
  };
  simd::Factors factors = simd::Factors::Any;
  if (elementOf(lhs).isF32() && both(2, [](Type type) { return type.isBF16(); }))
    factors = simd::Factors::BFloat16;
  else if (elementOf(lhs).isInteger(32) && both(4, fitsByte))
    factors = rhsFactor.isUnsignedInteger() ? simd::Factors::UInt8 : simd::Factors::Int8;
  else if (elementOf(lhs).isInteger(32) && both(2, fitsInt16))
    factors = simd::Factors::Int16;
  return simd::MicrokernelKind::choose(cpu, factors);
}

bool GemmView::shiftsLhs(const simd::MicrokernelKind &kind) const {
  return kind.group() == 4 && lhsFactor.isUnsignedInteger() == rhsFactor.isUnsignedInteger();
}

int64_t rowsPackedTogether(tile::Packing direction, int64_t stripRows) {
  return direction == tile::Packing::AcrossDepth ? std::lcm(stripRows, tile::kStripVector)
                                                 : stripRows;
}

} // namespace mlir::plait
