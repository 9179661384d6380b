// A convolution of a dilated input, as dense convolutions.
//
// Which taps of a window meet real elements repeats from one position of the result to the next,
// with some period. The positions with one remainder are a phase, and are a dense convolution with
// those taps. Neighbouring phases that read the same windows become more features of one
// convolution.
#include "passes/arrange/rewrites.h"
#include "passes/cost/op_costs.h"

#include <numeric>

namespace mlir::plait {
namespace {

/// Bound the search for taps, and the code to compile.
constexpr int64_t kMaxDilation = 1024, kMaxConvolutions = 64;

/// Neighbouring phases, each of whose taps lie one before those of the phase before.
struct PhaseRun {
  int64_t count;
  /// Of the last phase.
  int64_t firstTap;
  /// On the input without its holes. Its size is 0 if these phases meet no element.
  WindowDim window;
};

/// Along one dimension, position `first` + q * `period` + p of the result is position q of phase p.
struct Phases {
  Phases(const WindowDim &window, int64_t inputSize, bool mayMerge);

  int64_t first = 0, period, positions, tapStep;
  SmallVector<PhaseRun> runs;
};

Phases::Phases(const WindowDim &window, int64_t inputSize, bool mayMerge) {
  int64_t dilation = window.inputDilation, size = window.resultSize(inputSize);
  period = dilation / std::gcd(dilation, window.stride);
  tapStep = dilation / std::gcd(dilation, window.windowDilation);
  // Starting a little early makes all the phases read the same windows.
  if (mayMerge && window.stride == 1 && window.windowDilation == 1 && size >= 4 * period)
    first = -llvm::mod(dilation - 1 - window.low, dilation);
  positions = llvm::divideCeilSigned(size - first, period);
  for (int64_t phase : llvm::seq(first, first + period)) {
    auto placeOf = [&](int64_t tap) {
      return phase * window.stride + tap * window.windowDilation - window.low;
    };
    int64_t tap = 0;
    while (tap < tapStep && placeOf(tap) % dilation != 0)
      ++tap;
    WindowDim dense{.size = 0};
    if (tap < std::min(tapStep, window.size)) {
      dense = {.size = llvm::divideCeilSigned(window.size - tap, tapStep),
               .stride = window.stride * period / dilation,
               .low = -placeOf(tap) / dilation,
               .windowDilation = window.windowDilation * tapStep / dilation};
      dense.high = (positions - 1) * dense.stride + (dense.size - 1) * dense.windowDilation + 1 -
                   inputSize - dense.low;
    }
    PhaseRun *last = runs.empty() ? nullptr : &runs.back();
    bool continues = last && last->window.size == dense.size &&
                     (dense.size == 0 ||
                      (mayMerge && last->window.low == dense.low && last->firstTap == tap + 1));
    if (continues)
      *last = {last->count + 1, tap, dense};
    else
      runs.push_back({1, tap, dense});
  }
}

class PhaseWriter {
public:
  PhaseWriter(ConvolutionOp op, ArrayRef<Phases> phases)
      : op(op), b(op), phases(phases), spatial(std::ssize(phases)) {}

  Value write() {
    ArrayRef<int64_t> shape = shapeOf(op);
    Dims whole(shape), starts(shape.size()), limits(shape);
    for (auto [i, along] : llvm::enumerate(phases)) {
      whole[i + 1] = along.positions * along.period;
      starts[i + 1] = -along.first;
      limits[i + 1] -= along.first;
    }
    return b.slice(b.reshape(joinRuns(), whole), starts, limits, Dims(shape.size(), 1));
  }

private:
  /// Batch x (position, phase)... x group x feature, for the runs that `chosen` begins with.
  Value joinRuns() {
    auto dim = std::ssize(chosen);
    if (dim == spatial)
      return convolveChosen();
    SmallVector<Value> parts;
    for (const PhaseRun &run : phases[dim].runs) {
      chosen.push_back(run);
      parts.push_back(joinRuns());
      chosen.pop_back();
    }
    return b.concatenate(parts, 2 * dim + 2);
  }

  /// Tap... x input feature x group x (phase..., feature).
  Value pickTaps(Dims counts) {
    Value filter = op.getRhs();
    Dims taps, phaseDims;
    for (auto [i, run] : llvm::enumerate(chosen)) {
      auto dim = static_cast<int64_t>(2 * i);
      int64_t size = shapeOf(filter)[dim], step = phases[i].tapStep;
      filter = b.padDim(filter, b.constant(elementOf(filter), 0), dim, -run.firstTap,
                        run.firstTap + run.window.size * step - size);
      filter = b.reshape(filter, withDim(shapeOf(filter), dim, {run.window.size, step}));
      filter = b.reverse(b.sliceDim(filter, dim + 1, 0, run.count), dim + 1);
      taps.push_back(dim);
      phaseDims.push_back(dim + 1);
    }
    filter = b.transpose(
        filter, concat(concat(taps, dimRange(2 * spatial, 2)), phaseDims, 2 * spatial + 2));
    return b.reshape(filter, concat(shapeOf(filter).take_front(spatial + 2),
                                    llvm::product_of(counts) * shapeOf(op).back()));
  }

  Value convolveChosen() {
    Dims counts, order{0}, shape{shapeOf(op)[0]}, strides, low, high, dilations;
    for (int64_t i : llvm::seq(spatial)) {
      const WindowDim &window = chosen[i].window;
      counts.push_back(chosen[i].count);
      order.append({1 + i, spatial + 2 + i});
      shape.push_back(phases[i].positions);
      strides.push_back(window.stride);
      low.push_back(window.low);
      high.push_back(window.high);
      dilations.push_back(window.windowDilation);
    }
    order.append({spatial + 1, 2 * spatial + 2});
    shape = concat(concat(shape, shapeOf(op)[spatial + 1]), counts, shapeOf(op).back());
    if (llvm::any_of(chosen, [](const PhaseRun &run) { return run.window.size == 0; }))
      return b.constant(elementOf(op), 0, pick(shape, order));
    Value filter = pickTaps(counts);
    auto type =
        typeOf(op).clone(concat(ArrayRef(shape).take_front(spatial + 2), shapeOf(filter).back()));
    Value dense = ConvolutionOp::create(b, type, op.getLhs(), filter, strides, low, high,
                                        Dims(spatial, 1), dilations);
    // As a formula under the join, each phase would be computed for the positions of all.
    if (!wantsTiles(dense.getDefiningOp())) {
      markAsStored(filter);
      markAsStored(dense);
    }
    return b.transpose(b.reshape(dense, shape), order);
  }

  ConvolutionOp op;
  GraphBuilder b;
  ArrayRef<Phases> phases;
  int64_t spatial;
  SmallVector<PhaseRun> chosen;
};

} // namespace

Value splitIntoPhases(ConvolutionOp op) {
  ArrayRef<int64_t> dilations = op.getInputDilation();
  if (llvm::all_of(dilations, [](int64_t n) { return n == 1; }) ||
      *llvm::max_element(dilations) > kMaxDilation || 2 * rankOf(op) > kMaxRank ||
      countOf(op) == 0 || countOf(op.getLhs()) == 0 || countOf(op.getRhs()) == 0)
    return {};
  // A depthwise convolution must keep its one feature, to be vectorized across its groups.
  bool mayMerge = shapeOf(op).back() > 1 || shapeOf(op).end()[-2] == 1;
  SmallVector<Phases> phases;
  int64_t convolutions = 1;
  for (auto [i, window] : llvm::enumerate(op.getWindow())) {
    convolutions *=
        std::ssize(phases.emplace_back(window, shapeOf(op.getLhs())[i + 1], mayMerge).runs);
    if (convolutions > kMaxConvolutions)
      return {};
  }
  return PhaseWriter(op, phases).write();
}

} // namespace mlir::plait
