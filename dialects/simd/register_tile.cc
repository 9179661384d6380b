#include "dialects/simd/register_tile.h"

namespace mlir::plait::simd {

RegisterTile::RegisterTile(Writer &w, Type element, int64_t rows, int64_t columns)
    : rows(rows), lanes(w.cpu().vectorBytes * 8 / element.getIntOrFloatBitWidth()),
      vectors(llvm::divideCeilSigned(columns, lanes)) {
  for (int64_t row = 0; row < rows; ++row)
    for (int64_t column = 0; column < columns; column += lanes)
      sums.push_back(w.constant(w.getZeroAttr(element)).widenTo(std::min(lanes, columns - column)));
}

void RegisterTile::trim(int64_t count) {
  for (int64_t last = vectors - 1; last < std::ssize(sums); last += vectors)
    sums[last] = subvector(sums[last], 0, count - (vectors - 1) * lanes);
}

void RegisterTile::addProducts(const MicrokernelKind &kind, function_ref<Lanes(int64_t)> lhs,
                               function_ref<Lanes(int64_t, int64_t)> rhs) {
  LanesList scalars(rows), factors(vectors);
  auto add = [&](int64_t row, int64_t vector) {
    Lanes &sum = sums[row * vectors + vector], &x = scalars[row], &y = factors[vector];
    y = y ? y : rhs(vector * lanes, sum.width());
    x = x ? x : lhs(row).widenTo(sums[0].width());
    sum = kind.multiplyAdd(subvector(x, 0, sum.width()), y, sum);
  };
  // The shorter side stays in registers, while the other passes through one.
  for (int64_t n : llvm::seq(rows * vectors))
    rows < vectors ? add(n % rows, n / rows) : add(n / vectors, n % vectors);
}

void RegisterTile::forEachVector(function_ref<void(Lanes &, int64_t, int64_t)> visit) {
  for (int64_t n : llvm::seq(rows * vectors))
    visit(sums[n], n / vectors, n % vectors * lanes);
}

} // namespace mlir::plait::simd
