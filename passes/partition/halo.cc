#include "passes/partition/halo.h"

namespace mlir::plait::partition {

Halo::Halo(Strip input, const WindowDim &window, Axes axes, int64_t windows, int64_t taps,
           int64_t step)
    : input(std::move(input)), window(window), axes(std::move(axes)) {
  auto spanOf = [&](int64_t count, int64_t size) {
    return (count - 1) * window.stride + (size - 1) * window.windowDilation + 1;
  };
  int64_t dilation = window.inputDilation;
  span = spanOf(windows, taps);
  end = llvm::divideCeilSigned(
      spanOf(window.resultSize(this->input.size), window.size) - window.low, dilation);
  for (int64_t tile : llvm::seq(sharding::sizeOf(this->axes))) {
    int64_t first = tile * step - window.low;
    starts.push_back(llvm::divideCeilSigned(first, dilation));
    leads.push_back(starts.back() * dilation - first);
  }
  length = std::max<int64_t>(span - 1 - *llvm::min_element(leads), 0) / dilation + 1;
}

Halo Halo::forResult(const Strip &input, const WindowDim &window, const Strip &result) {
  int64_t windows = result.tileSize();
  return {input, window, result.axes, windows, window.size, windows * window.stride};
}

Halo Halo::forTaps(const Strip &input, const WindowDim &window, const Strip &taps) {
  int64_t count = taps.tileSize();
  return {input,     window,
          taps.axes, window.resultSize(input.size),
          count,     count * window.windowDilation};
}

double Halo::growth() const {
  return static_cast<double>(length) / static_cast<double>(input.tileSize());
}

Request Halo::request() const {
  return {axes, [this](int64_t tile) { return starts[tile]; }, length, 0, end};
}

Value Halo::mask(DeviceBuilder &b, ArrayRef<int64_t> shape) const {
  bool underruns = starts.front() < 0;
  bool overruns = end > input.size && starts.back() + length > input.size;
  if (!underruns && !overruns)
    return {};
  Value low = b.unary(UnaryKind::Neg, b.lookUp(axes, starts));
  return b.within(shape, input.dim, underruns ? low : Value(),
                  overruns ? b.add(low, b.position(input.size)) : Value());
}

Value Halo::align(DeviceBuilder &b, Value x, Value fill) const {
  if (llvm::all_equal(leads))
    return x;
  int64_t holes = window.inputDilation - 1;
  Dims shifts = llvm::map_to_vector(leads, [&](int64_t lead) { return holes - lead; });
  return b.sliceAt(b.padDim(x, fill, input.dim, holes, 2 * holes, holes), input.dim,
                   b.lookUp(axes, shifts), span);
}

WindowDim Halo::localWindow() const {
  if (!llvm::all_equal(leads))
    return {};
  return {.low = leads[0],
          .high = span - leads[0] - (length - 1) * window.inputDilation - 1,
          .inputDilation = window.inputDilation};
}

SmallVector<const Halo *> sortHalos(ArrayRef<Halo> halos) {
  SmallVector<const Halo *> order(llvm::make_pointer_range(halos));
  std::ranges::sort(order, {},
                    [](const Halo *halo) { return std::pair(halo->growth(), halo->dim()); });
  return order;
}

Value fetchHalos(DeviceBuilder &b, Value x, ArrayRef<Halo> halos) {
  for (const Halo *halo : sortHalos(halos))
    x = fetch(b, x, halo->source(), halo->request());
  return x;
}

Value maskHalos(DeviceBuilder &b, ArrayRef<int64_t> shape, ArrayRef<Halo> halos) {
  Value mask;
  for (const Halo &halo : halos)
    mask = b.both(mask, halo.mask(b, shape));
  return mask;
}

Value alignHalos(DeviceBuilder &b, Value x, Value fill, ArrayRef<Halo> halos) {
  for (const Halo &halo : halos)
    x = halo.align(b, x, fill);
  return x;
}

} // namespace mlir::plait::partition
