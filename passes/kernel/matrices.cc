#include "passes/kernel/matrices.h"

#include <numeric>

namespace mlir::plait {

MatrixLayout::MatrixLayout(simd::IndexSpace &space, Value matrices, const simd::Cpu &cpu)
    : batch(shapeOf(matrices)[0]), rows(shapeOf(matrices)[1]), depth(shapeOf(matrices)[2]),
      space(space), cpu(cpu), matrices(matrices) {
  IndexExpr row = unknown(rows), step = unknown(depth);
  Accesses accesses = analyzeAccesses(space, matrices, {unknown(batch), row, step});
  const Access *source = accesses.bulk();
  if (!source)
    return;
  std::optional<int64_t> across = source->position.strideIn(row),
                         along = source->position.strideIn(step);
  if (across && along)
    strides = {*across, *along};
  sourceBytes = elementBytes(elementOf(source->tensor));
  isPlain = source->isPlain;
}

std::optional<int64_t> MatrixLayout::panelStride(int64_t width) const {
  if (!isPlain)
    return std::nullopt;
  IndexExpr panel = unknown(llvm::divideCeilSigned(rows, width)), lane = unknown(width),
            step = unknown(depth);
  Accesses accesses =
      analyzeAccesses(space, matrices, {unknown(batch), panel * width + lane, step});
  const Access &source = *accesses.bulk();
  std::optional<simd::StridedTensor> stored = simd::StridedTensor::match(space, source.tensor);
  bool isInside = rows % width == 0 || source.position.greatest() <
                                           (stored ? stored->memory.size : countOf(source.tensor));
  if (source.position.strideIn(lane) != 1 || source.position.strideIn(step) != width || !isInside)
    return std::nullopt;
  return source.position.strideIn(panel);
}

int64_t MatrixLayout::runLength(bool alongDepth) const {
  int64_t size = alongDepth ? depth : rows;
  if (size < 2)
    return size;
  Coordinates at{unknown(batch), unknown(rows), unknown(depth)};
  at[alongDepth ? 2 : 1] = unknown(size - 1) + space.lanes(2);
  for (int64_t divisor : analyzeAccesses(space, matrices, at).divisors)
    size = std::gcd(size, divisor);
  return size;
}

double MatrixLayout::readCost(bool alongDepth, bool isPacking) const {
  // Packing joins a vector that crosses the end of a run from two.
  constexpr double kJoinCost = 16;
  int64_t lanes = cpu.vectorBytes / elementBytes(elementOf(matrices)),
          size = alongDepth ? depth : rows, width = std::min(lanes, size);
  int64_t run = isPacking ? runLength(alongDepth) : size;
  bool joins = run < size && run > width && run % width != 0;
  Coordinates at{unknown(batch), unknown(rows), unknown(depth)};
  at[alongDepth ? 2 : 1] = (joins ? unknown(size / run) * run + unknown(run - width + 1)
                                  : unknown(size / width) * width) +
                           space.lanes(width);
  double cost = analyzeAccesses(space, matrices, at, lanes).cost +
                (joins ? kJoinCost * static_cast<double>(width) / static_cast<double>(run) : 0);
  return cost * static_cast<double>(lanes) / static_cast<double>(width);
}

bool MatrixLayout::isStreamed() const {
  if (depth * rows * sourceBytes <= cpu.l2Bytes / 2)
    return false;
  return strides ? std::min(strides->across, strides->depth) == 1
                 : panelStride(cpu.panelBytes() / sourceBytes).has_value();
}

} // namespace mlir::plait
