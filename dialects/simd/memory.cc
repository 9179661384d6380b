#include "dialects/simd/memory.h"

#include "dialects/tile/tile.h"

namespace mlir::plait::simd {
namespace {

/// A scalar position stands for consecutive lanes.
Lanes emitPosition(IndexSpace &space, const IndexExpr &position) {
  std::optional<LanePattern> pattern = LanePattern::of(position);
  return space.emit(pattern && pattern->isConsecutive() ? position.uniformPart() : position);
}

} // namespace

Memory::Memory(Lanes buffer)
    : buffer(buffer), element(buffer.elementType()),
      size(cast<MemRefType>(buffer.value().getType()).getNumElements()) {}

Memory allocate(Writer &w, Type element, int64_t count) {
  return Memory(w.wrap(tile::AllocOp::create(w, MemRefType::get(count, element))));
}

std::optional<StridedTensor> StridedTensor::match(IndexSpace &space, Value tensor) {
  auto op = tensor.getDefiningOp<tile::TensorOp>();
  if (!op)
    return std::nullopt;
  return StridedTensor{Memory(space.writer().wrap(op.getBuffer())), space.read(op.getOffset()),
                       op.getStrides()};
}

IndexExpr StridedTensor::positionOf(ArrayRef<IndexExpr> coordinates) const {
  IndexExpr position = offset;
  for (auto [coordinate, stride] : llvm::zip_equal(coordinates, strides))
    position = position + coordinate * stride;
  return position;
}

Lanes loadAt(const Address &address, int64_t width) {
  Writer &w = address.position.writer();
  return w.wrap(tile::LoadOp::create(w, vectorOf(address.memory.element, width),
                                     address.memory.buffer.value(), address.position.value(),
                                     Value()));
}

void storeAt(const Address &address, Lanes value) {
  tile::StoreOp::create(value.writer(), value.value(), address.memory.buffer.value(),
                        address.position.value());
}

void prefetch(const Address &address, Lanes skip, bool isFar) {
  tile::PrefetchOp::create(skip.writer(), address.memory.buffer.value(), address.position.value(),
                           skip.value(), isFar);
}

Lanes load(IndexSpace &space, const Memory &memory, const IndexExpr &position, Lanes valid) {
  Writer &w = space.writer();
  if (memory.size == 0 || (valid && valid.knownInteger() == 0))
    return w.constant(w.getZeroAttr(memory.element));
  bool isInBounds = !valid || valid.knownInteger() ||
                    (position.least() >= 0 && position.greatest() < memory.size);
  return w.wrap(tile::LoadOp::create(w, vectorOf(memory.element, position.width()),
                                     memory.buffer.value(), emitPosition(space, position).value(),
                                     isInBounds ? Value() : valid.value()));
}

void store(IndexSpace &space, const Memory &memory, const IndexExpr &position, Lanes value) {
  storeAt({memory, emitPosition(space, position)}, value.widenTo(position.width()));
}

std::optional<LanePattern> LanePattern::of(const IndexExpr &position) {
  std::optional<SmallVector<int64_t>> offsets = position.laneOffsets();
  if (!offsets)
    return std::nullopt;
  auto [least, greatest] = std::ranges::minmax(*offsets);
  return LanePattern{std::move(*offsets), least, greatest - least + 1};
}

int64_t accessCost(const IndexExpr &position, int64_t lanes) {
  std::optional<LanePattern> pattern = LanePattern::of(position);
  if (!pattern)
    return 5 * position.width();
  int64_t loads = llvm::divideCeilSigned(pattern->span, lanes);
  if (pattern->isConsecutive())
    return loads;
  return pattern->isOneRun() ? loads + 2 * llvm::divideCeilSigned(position.width(), lanes)
                             : 3 * position.width();
}

} // namespace mlir::plait::simd
