// What work costs on a machine, in seconds. The simplifier, fusion and tiling all weigh their
// choices with this. For a mesh of machines, see mesh_model.h.
#ifndef PLAIT_PASSES_COST_COST_MODEL_H
#define PLAIT_PASSES_COST_COST_MODEL_H

#include "dialects/simd/cpu.h"

namespace mlir::plait {

/// What decides whether a product's rhs is worth packing.
struct GemmShape {
  int64_t rows, columns, depth;
  /// Of a sum, and of an element of rhs in memory.
  int64_t sumBytes = 4, sourceBytes = 4;
  /// Instructions to get one register of rhs.
  double readCost = 1;
  /// How many steps of the depth one instruction takes once the operands are packed.
  int64_t group = 1;
};

/// A convolution with a window of 3 x 3, for each group. Its result is `blocks` blocks of `patches`
/// patches of 2 x 2 pixels. The depth is the input's features, times the taps in other dimensions.
struct WinogradShape {
  int64_t blocks, patches, depth, features, elementBytes;
};

class CostModel {
public:
  explicit CostModel(const simd::Cpu &cpu) : cpu(cpu) {}
  /// For passes over the graph, whose choices must be the same on every machine of a job.
  static const CostModel &generic();

  /// For one instruction on each of `elements` elements of f32's size, in vector code on one core.
  double computeSeconds(double elements) const;
  /// To read or write `bytes` of data that take `footprint` bytes in all. Data in L1 counts as in
  /// L2, since something else usually displaces it between kernels.
  double transferSeconds(double bytes, int64_t footprint) const;

  /// Whether this many instructions for an element take no longer than `moves` loads or stores of
  /// it.
  bool isCheaperThanMoving(double instructions, int moves) const;
  /// The elements of f32's size in a vector.
  int64_t lanes() const { return cpu.vectorBytes / 4; }
  /// Whether combining this many terms a vector at a time repays folding its lanes afterwards.
  bool gainsFromFolding(double terms) const;
  /// Into how many parts work of this many instructions can be cut, each of which repays a
  /// hand-over.
  double countShares(double instructions) const;

  /// Rows of a large rhs that are read side by side: hardware prefetchers follow about this many.
  static constexpr int64_t kStreams = 8;
  /// A product on one core, by each strategy. `streams` rows of a large rhs are read side by side.
  double packedGemmSeconds(const GemmShape &gemm, bool isPrepacked = false) const;
  double directGemmSeconds(const GemmShape &gemm, int64_t streams) const;
  double dotsGemmSeconds(const GemmShape &gemm) const;
  /// Whether packing rhs once, for many products, is worth a second copy of it.
  bool gainsFromPanels(const GemmShape &gemm) const;
  /// A convolution as one GEMM on its windows, and by Winograd's algorithm.
  double windowedSeconds(const GemmShape &gemm) const;
  double winogradSeconds(const WinogradShape &shape) const;
  /// Whether a direct product takes its rhs to be too large for the cache.
  bool isStreamed(const GemmShape &gemm) const;

  const simd::Cpu &cpu;

private:
  double instructionSeconds(double count) const { return count / cpu.issueWidth / cpu.hertz; }
  /// The bytes in memory of one register of rhs, and the number of those registers.
  double registerBytes(const GemmShape &gemm) const;
  double countRegisters(const GemmShape &gemm) const;
};

} // namespace mlir::plait

#endif
