#include "passes/cost/cost_model.h"

#include "dialects/simd/microkernels.h"

namespace mlir::plait {
namespace {

constexpr double kElementBytes = 4;
/// How much longer multiplications take when they reread operands that are not packed. With this,
/// the model picks a strategy within a tenth of the best for 8 to 48 rows, and an rhs of 256 KiB to
/// 32 MiB.
constexpr double kUnpackedSlowdown = 1.15;
/// The rows of a register tile whose vectors run along the depth, and the instructions that then
/// fold one sum's lanes.
constexpr int64_t kDotsRows = 3;
constexpr double kFoldInstructions = 6;

double real(int64_t count) { return static_cast<double>(count); }

int64_t footprintOf(const GemmShape &gemm) { return gemm.depth * gemm.columns * gemm.sourceBytes; }

} // namespace

const CostModel &CostModel::generic() {
  static const simd::Cpu cpu = llvm::cantFail(simd::Cpu::named("avx2", 1));
  static const CostModel model(cpu);
  return model;
}

double CostModel::computeSeconds(double elements) const {
  return instructionSeconds(elements * kElementBytes / real(cpu.vectorBytes));
}

double CostModel::transferSeconds(double bytes, int64_t footprint) const {
  return bytes / (footprint <= cpu.l2Bytes   ? cpu.l2BytesPerSecond
                  : footprint <= cpu.l3Bytes ? cpu.l3BytesPerSecond
                                             : cpu.memoryBytesPerSecond);
}

bool CostModel::isCheaperThanMoving(double instructions, int moves) const {
  // A tie goes to computing, which takes no memory.
  return 0.99 * computeSeconds(instructions) <= transferSeconds(moves * kElementBytes, 0);
}

bool CostModel::gainsFromFolding(double terms) const {
  return terms / real(lanes()) + kFoldInstructions + 2 < terms;
}

double CostModel::countShares(double instructions) const {
  return computeSeconds(instructions) / cpu.handOverSeconds;
}

double CostModel::registerBytes(const GemmShape &gemm) const {
  return real(cpu.vectorBytes / gemm.sumBytes * gemm.sourceBytes);
}

double CostModel::countRegisters(const GemmShape &gemm) const {
  return real(footprintOf(gemm)) / registerBytes(gemm);
}

bool CostModel::isStreamed(const GemmShape &gemm) const {
  return gemm.depth * gemm.columns * gemm.sumBytes > cpu.l2Bytes / 2;
}

double CostModel::packedGemmSeconds(const GemmShape &gemm, bool isPrepacked) const {
  const simd::MicrokernelKind &kind = simd::MicrokernelKind::choose(cpu);
  // A last strip of few rows waits for its own sums.
  int64_t left = gemm.rows % kind.rows;
  double lastStrip =
      left == 0 ? 0 : std::max(real(left), cpu.issueWidth * cpu.floatLatency / real(kind.vectors));
  double seconds = instructionSeconds(real(gemm.rows - left) + lastStrip) / real(gemm.group);
  // Prefetching hides about half of the wait for what is packed.
  if (!isPrepacked)
    seconds += instructionSeconds(gemm.readCost + 1) +
               transferSeconds(real(cpu.vectorBytes / gemm.group), 0) +
               transferSeconds(registerBytes(gemm), footprintOf(gemm)) / 2;
  return seconds * countRegisters(gemm);
}

double CostModel::directGemmSeconds(const GemmShape &gemm, int64_t streams) const {
  // Each strip of rows gets rhs anew. A streamed product loads and stores its sums for each K
  // block.
  int64_t strips = llvm::divideCeilSigned(gemm.rows, simd::MicrokernelKind::choose(cpu).rows);
  double slowdown = isStreamed(gemm) ? 1 + 2 * cpu.issueWidth / real(streams)
                    : strips > 1     ? kUnpackedSlowdown
                                     : 1;
  return instructionSeconds(real(gemm.rows) * slowdown + real(strips) * (gemm.readCost - 1)) *
         countRegisters(gemm);
}

double CostModel::dotsGemmSeconds(const GemmShape &gemm) const {
  // Each strip of rows streams through a block of rhs again, from L3 at worst.
  double strips = real(llvm::divideCeilSigned(gemm.rows, kDotsRows));
  double multiplying =
      instructionSeconds(real(gemm.rows) * kUnpackedSlowdown + strips * (gemm.readCost - 1));
  double reading =
      strips * transferSeconds(registerBytes(gemm), std::min(footprintOf(gemm), cpu.l3Bytes));
  return std::max(multiplying, reading) * countRegisters(gemm) +
         instructionSeconds(kFoldInstructions * real(gemm.rows * gemm.columns));
}

bool CostModel::gainsFromPanels(const GemmShape &gemm) const {
  constexpr double kLeastGain = 1.02;
  return kLeastGain * packedGemmSeconds(gemm, /*isPrepacked=*/true) <
         std::min(packedGemmSeconds(gemm), directGemmSeconds(gemm, 2 * kStreams));
}

double CostModel::windowedSeconds(const GemmShape &gemm) const {
  constexpr double kPackInstructions = 4;
  return packedGemmSeconds(gemm) +
         instructionSeconds(kPackInstructions * real(gemm.rows * gemm.depth * gemm.sumBytes) /
                            real(cpu.vectorBytes));
}

double CostModel::winogradSeconds(const WinogradShape &shape) const {
  // For each vector of a transformed tensor, and for each register of sums, however short its
  // depth.
  constexpr double kTransformInstructions = 7, kSumsInstructions = 8;
  constexpr int64_t kPoints = 16;
  auto [blocks, patches, depth, features, bytes] = shape;
  auto pass = [&](int64_t size, double instructions) {
    return instructionSeconds(instructions * real(size) / real(cpu.vectorBytes)) +
           transferSeconds(real(size), size);
  };
  int64_t filter = kPoints * depth * features * bytes, sums = kPoints * patches * features * bytes;
  double multiplying =
      kPoints * packedGemmSeconds({patches, features, depth, bytes, bytes}, /*isPrepacked=*/true);
  // Each block reads the whole filter again, and prefetching hides about half of that.
  double block = pass(kPoints * patches * depth * bytes, kTransformInstructions) + multiplying +
                 transferSeconds(real(filter), filter) / 2 +
                 pass(sums, kTransformInstructions / 2 + kSumsInstructions);
  return 2 * pass(filter, kTransformInstructions) + real(blocks) * block;
}

} // namespace mlir::plait
