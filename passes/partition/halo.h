// What sliding windows need from beyond the borders of a tile.
#ifndef PLAIT_PASSES_PARTITION_HALO_H
#define PLAIT_PASSES_PARTITION_HALO_H

#include "passes/partition/exchange.h"

namespace mlir::plait::partition {

/// What a device needs of one dimension of an input to slide its share of the windows over it.
class Halo {
public:
  /// The windows are divided as `result` is.
  static Halo forResult(const Strip &input, const WindowDim &window, const Strip &result);
  /// The elements of each window are divided as `taps` is, and each device has all the windows.
  static Halo forTaps(const Strip &input, const WindowDim &window, const Strip &taps);

  int64_t dim() const { return input.dim; }
  /// How much larger the halo makes a tile.
  double growth() const;
  const Strip &source() const { return input; }
  /// It refers to this halo.
  Request request() const;
  /// True where what was fetched belongs to the input.
  Value mask(DeviceBuilder &b, ArrayRef<int64_t> shape) const;
  /// Where devices differ in how the input's holes fall, puts those in, as `fill`.
  Value align(DeviceBuilder &b, Value x, Value fill) const;
  /// The window to slide over what is aligned.
  WindowDim localWindow() const;

private:
  Halo(Strip input, const WindowDim &window, Axes axes, int64_t windows, int64_t taps,
       int64_t step);

  Strip input;
  WindowDim window;
  Axes axes;
  /// The positions that a device's windows cover, with holes, and the elements among them.
  int64_t span, length;
  /// The end of the elements that any window reads.
  int64_t end;
  /// For each device, its first element, and the holes that come before that.
  Dims starts, leads;
};

/// In the order in which to fetch them.
SmallVector<const Halo *> sortHalos(ArrayRef<Halo> halos);
/// Fetches along each dimension in turn, so that corners come along.
Value fetchHalos(DeviceBuilder &b, Value x, ArrayRef<Halo> halos);
Value maskHalos(DeviceBuilder &b, ArrayRef<int64_t> shape, ArrayRef<Halo> halos);
Value alignHalos(DeviceBuilder &b, Value x, Value fill, ArrayRef<Halo> halos);

/// Sets the padding and input dilation of a convolution or `reduce_window` for aligned inputs.
template <typename Op>
void setLocalWindows(Op op, ArrayRef<Halo> halos, int64_t firstDim) {
  Dims low(op.getLow()), high(op.getHigh()), dilation(op.getInputDilation());
  for (const Halo &halo : halos) {
    WindowDim window = halo.localWindow();
    int64_t i = halo.dim() - firstDim;
    std::tie(low[i], high[i], dilation[i]) =
        std::tie(window.low, window.high, window.inputDilation);
  }
  op.setLow(low);
  op.setHigh(high);
  op.setInputDilation(dilation);
}

} // namespace mlir::plait::partition

#endif
