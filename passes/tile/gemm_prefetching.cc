// What a packed product prefetches between its multiplications: whichever of rhs, the result and
// lhs is too large for the cache and has the least work done on each element.
#include "passes/tile/gemm_tiler.h"

namespace mlir::plait {

/// More buffers than this would leave the inner loop short of registers.
constexpr size_t kMaxStreams = 3;
/// With more steps of the depth than this for each buffer, asking costs more than waiting.
constexpr int64_t kDepthPerStream = 128;
/// With more columns than this, a strip of lhs is used for long enough to hide its arrival.
constexpr int64_t kFewColumns = 512;

int64_t GemmTiler::prefetchStep(int64_t bytes) const {
  int64_t steps = view.depth / kind.group();
  int64_t unroll = simd::MicrokernelKind::unrollFor(columnAxis.step / lanes);
  int64_t trips = steps / kBlocks / unroll * (columnAxis.wholeGroups() / units[2]);
  return std::min(llvm::divideCeilSigned(bytes, std::max<int64_t>(trips, 1)), simd::kCacheLine);
}

Value GemmTiler::prefetchRhs(const Block &next, Lanes skipped) {
  int64_t lines = extents[2], length = extents[1], stride = columnAxis.step;
  Lanes width = next.columns.length();
  if (!rhs.strides) {
    // Panels, which follow each other where they span the depth. Otherwise the first is prefetched.
    lines *= kBlocks == 1 ? length / columnAxis.step : 1;
    length = columnAxis.step;
    width = w.i64(length);
  } else {
    stride = std::max(rhs.strides->depth, rhs.strides->across);
    if (rhs.strides->depth < rhs.strides->across) {
      std::swap(lines, length);
      width = next.depth.length();
    }
  }
  int64_t strips = std::max<int64_t>(view.rows / units[1] / tiling.getRows(), 1);
  int64_t share = llvm::divideCeilSigned(lines, strips), bytes = rhs.sourceBytes;
  int64_t advance = share * stride * bytes;
  Address first =
      k.addressOf(view.rhs, {next.batch, next.columns.start(k.space), next.depth.start(k.space)});
  Lanes skip = skipped * advance;
  return tile::StreamOp::create(w, first.memory.buffer.value(), first.position.value(),
                                skip.value(), (width * bytes).value(), stride * bytes,
                                prefetchStep(share * length * bytes), advance);
}

SmallVector<Memory> GemmTiler::findLargeCompanions() {
  int64_t bytes = elementBytes(element);
  if (scratchSums || stage.span.count * bytes <= k.cpu().l2Bytes)
    return {};
  Coordinates at{k.unknown(view.batch), k.unknown(view.rows), k.unknown(view.columns)};
  Accesses written = analyzeAccesses(k.space, result, at);
  llvm::SetVector<Value> tensors;
  tensors.insert(written.bulk()->tensor);
  for (const Access &read : analyzeAccesses(k.space, buildEpilogue(result), at).reads)
    if (read.position == written.bulk()->position &&
        elementBytes(elementOf(read.tensor)) == bytes && tensors.size() < kMaxStreams)
      tensors.insert(read.tensor);
  if (view.depth > kDepthPerStream * std::ssize(tensors))
    return {};
  return llvm::map_to_vector(tensors, [&](Value tensor) {
    return Memory(w.wrap(tensor.getDefiningOp<tile::TensorOp>().getBuffer()));
  });
}

Value GemmTiler::prefetchCompanions(const Block &strips) {
  int64_t bytes = elementBytes(element), rows = tiling.getRows();
  Lanes position =
      k.addressOf(result, {strips.batch, strips.rows.start(k.space), strips.columns.start(k.space)})
          .position;
  auto buffers = llvm::map_to_vector(companions, [](const Memory &x) { return x.buffer.value(); });
  SmallVector<Value> positions(buffers.size(), position.value());
  // This strip's sums are needed at once, so it is the next strip's that are prefetched.
  positions[0] = (position + rows * sumsStride).value();
  return tile::StreamOp::create(w, buffers, positions, w.i64(0).value(),
                                (strips.columns.length() * bytes).value(), sumsStride * bytes,
                                prefetchStep(rows * extents[1] * bytes), rows * sumsStride * bytes);
}

bool GemmTiler::streamsLhs() const {
  std::optional<MatrixLayout::Strides> strides = lhs.plainStrides();
  return tiling.getPackLhs() == tile::Packing::None && strides && strides->depth == 1 &&
         view.columns <= kFewColumns &&
         view.rows * view.depth * elementBytes(element) > k.cpu().l2Bytes;
}

Value GemmTiler::prefetchLhs(const Block &strips) {
  int64_t bytes = elementBytes(element), rows = tiling.getRows();
  int64_t stride = lhs.strides.value_or(MatrixLayout::Strides()).across * bytes;
  Address first = k.addressOf(
      view.lhs, {strips.batch, strips.rows.start(k.space), strips.depth.start(k.space)});
  return tile::StreamOp::create(w, first.memory.buffer.value(), first.position.value(),
                                w.i64(rows * stride).value(),
                                (strips.depth.length() * bytes).value(), stride,
                                prefetchStep(rows * extents[2] * bytes), rows * stride);
}

} // namespace mlir::plait
