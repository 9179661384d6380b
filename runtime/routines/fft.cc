// Fourier transforms over the trailing dimensions of an array, one dimension at a time. The
// compiler generates most transforms. This serves lengths whose tables it would not hold, and
// stored artifacts.
#include "runtime/errors.h"
#include "runtime/memory/block.h"
#include "runtime/routines/routine.h"
#include "runtime/routines/split_array.h"
#include "runtime/status_macros.h"

#include <unsupported/Eigen/FFT>

#include <algorithm>
#include <bit>
#include <climits>
#include <mutex>
#include <numbers>

namespace plait::runtime {
namespace {

using Complex = std::complex<double>;

/// The forward transform of one length. Eigen's is quadratic in a length's large prime factors,
/// so such a transform is done as a convolution of a power of two's length (Bluestein's method).
class LineTransform {
public:
  explicit LineTransform(int64_t length)
      : length(length), padded(hasOnlySmallFactors(length) ? length : paddedLength(length)) {
    std::vector<Complex> filter(padded);
    // The first transform makes the engine's tables. After that, threads only read it.
    if (padded == length && length > 1)
      transform(filter.data(), std::vector<Complex>(padded).data());
    if (padded == length)
      return;
    for (int64_t k = 0; k < length; ++k) {
      auto turns = double(__int128{k} * k % (__int128{2} * length));
      chirp.push_back(std::polar(1.0, -std::numbers::pi * turns / double(length)));
      filter[k] = filter[(padded - k) % padded] = std::conj(chirp[k]) / double(padded);
    }
    filterSpectrum.resize(padded);
    transform(filter.data(), filterSpectrum.data());
  }

  int64_t bufferLength() const { return padded; }

  /// Both buffers have bufferLength() elements, and `input` is overwritten.
  void operator()(Complex *input, Complex *output) const {
    if (length == 1) {
      output[0] = input[0];
    } else if (padded == length) {
      transform(input, output);
    } else {
      std::transform(input, input + length, chirp.begin(), input, std::multiplies<>());
      std::fill(input + length, input + padded, 0);
      transform(input, output);
      // Between two conjugations, a forward transform is an inverse one.
      for (int64_t k = 0; k < padded; ++k)
        input[k] = std::conj(output[k] * filterSpectrum[k]);
      transform(input, output);
      for (int64_t k = 0; k < length; ++k)
        output[k] = std::conj(output[k]) * chirp[k];
    }
  }

  /// The engine counts four times its length in an int.
  static bool isSupported(int64_t length) {
    return (hasOnlySmallFactors(length) ? length : paddedLength(length)) <= INT_MAX / 4;
  }

private:
  void transform(const Complex *input, Complex *output) const { engine.fwd(output, input, padded); }

  /// These are the factors for which the engine has butterflies that threads can share.
  static bool hasOnlySmallFactors(int64_t length) {
    for (int64_t factor : {2, 3, 5})
      while (length % factor == 0)
        length /= factor;
    return length == 1;
  }

  static int64_t paddedLength(int64_t length) {
    return int64_t(std::bit_ceil(uint64_t(2 * length - 1)));
  }

  int64_t length, padded;
  mutable Eigen::FFT<double> engine;
  std::vector<Complex> chirp, filterSpectrum;
};

/// Transforms every line along one dimension. A line that is stored shorter than `length` is the
/// first half of a real signal's spectrum.
class Pass {
public:
  Pass(const Shape &from, size_t dim, int64_t length, int64_t toLength, bool inverse)
      : length(length), fromLength(from[dim]), toLength(toLength), inverse(inverse) {
    inner = ArrayType{DType::Bool, {from.begin() + ptrdiff_t(dim) + 1, from.end()}}.elementCount();
    lines = {ArrayType{DType::Bool, from}.elementCount() / fromLength,
             5 * double(length) * std::log2(double(length) + 1)};
  }

  bool isParallel() const { return lines.isParallel(); }

  absl::Status run(Seat seat, const SplitArray &from, const SplitArray &to) const {
    return lines.run(seat, [&](Seat, int64_t begin, int64_t end) {
      const LineTransform &transform = tables->get(length);
      std::vector<Complex> input(transform.bufferLength()), output(input.size());
      for (int64_t line = begin; line < end; ++line) {
        load(from, line, input.data());
        transform(input.data(), output.data());
        // These terms of a real signal's spectrum are real, whatever the rounding.
        if (!from.imaginary && !inverse)
          for (int64_t k : {int64_t{0}, length % 2 == 0 ? length / 2 : 0})
            output[k].imag(0);
        store(to, line, output.data());
      }
    });
  }

private:
  /// Made at first use, when the run's memory has been granted and so the length is a sane one.
  struct Tables {
    const LineTransform &get(int64_t length) {
      std::lock_guard lock(mutex);
      return transform ? *transform : transform.emplace(length);
    }
    std::mutex mutex;
    std::optional<LineTransform> transform;
  };

  int64_t start(int64_t line, int64_t stored) const {
    return line / inner * stored * inner + line % inner;
  }

  void load(const SplitArray &from, int64_t line, Complex *input) const {
    for (int64_t k = 0, first = start(line, fromLength); k < fromLength; ++k) {
      Complex value = from.get(first + k * inner);
      input[k] = inverse ? std::conj(value) : value;
    }
    for (int64_t k = fromLength; k < length; ++k)
      input[k] = std::conj(input[length - k]);
  }

  void store(const SplitArray &to, int64_t line, const Complex *output) const {
    for (int64_t k = 0, first = start(line, toLength); k < toLength; ++k)
      to.set(first + k * inner, inverse ? std::conj(output[k]) / double(length) : output[k]);
  }

  int64_t length, fromLength, toLength, inner;
  bool inverse;
  ItemLoop lines;
  std::shared_ptr<Tables> tables = std::make_shared<Tables>();
};

struct Fft {
  DType dtype;
  bool realInput, realOutput;
  int64_t spectrumElements = 0;
  std::vector<Pass> passes;

  absl::Status operator()(void *const *buffers, Seat seat) const {
    void *const *results = buffers + (realInput ? 1 : 2);
    SplitArray input{dtype, buffers[0], realInput ? nullptr : buffers[1]};
    SplitArray output{dtype, results[0], realOutput ? nullptr : results[1]};
    SplitArray between = output;
    Block memory;
    if (passes.size() > 1) {
      PLAIT_ASSIGN_OR_RETURN(memory, allocate(2 * spectrumElements * int64_t{sizeof(double)}));
      between = {DType::F64, memory.get(), memory.get() + spectrumElements * sizeof(double)};
    }
    for (size_t i = 0; i < passes.size(); ++i)
      PLAIT_RETURN_IF_ERROR(
          passes[i].run(seat, i == 0 ? input : between, i + 1 == passes.size() ? output : between));
    return absl::OkStatus();
  }
};

enum Kind { kFft, kIfft, kRfft, kIrfft };

/// The types of the signal and of its spectrum, if the routine is well formed.
std::optional<std::pair<ArrayType, ArrayType>> signalAndSpectrum(const Routine &routine) {
  const std::vector<double> &parameters = routine.parameters;
  if (parameters.size() < 2 || !(parameters[0] >= double{kFft} && parameters[0] <= double{kIrfft}))
    return std::nullopt;
  auto kind = Kind(parameters[0]);
  bool inverse = kind == kIfft || kind == kIrfft, isReal = kind >= kRfft;
  const auto &signals = inverse ? routine.resultTypes : routine.operandTypes;
  const auto &spectra = inverse ? routine.operandTypes : routine.resultTypes;
  if (signals.empty() || !isF32OrF64(signals[0].dtype) ||
      signals[0].shape.size() < parameters.size() - 1 ||
      !std::equal(parameters.rbegin(), parameters.rend() - 1, signals[0].shape.rbegin()))
    return std::nullopt;
  ArrayType spectrum = signals[0];
  if (isReal && spectrum.shape.back() > 0)
    spectrum.shape.back() = spectrum.shape.back() / 2 + 1;
  if (signals != std::vector(isReal ? 1 : 2, signals[0]) || spectra != std::vector(2, spectrum))
    return std::nullopt;
  return std::pair(signals[0], spectrum);
}

} // namespace

absl::StatusOr<BoundRoutine> bindFft(const Routine &routine) {
  auto types = signalAndSpectrum(routine);
  if (!types)
    return wrongSignature(routine, "a kind from 0 to 3, the trailing lengths, and f32 or f64 "
                                   "arrays that agree with them");
  const auto &[signal, spectrum] = *types;
  auto kind = Kind(routine.parameters[0]);
  bool inverse = kind == kIfft || kind == kIrfft;
  Fft fft{signal.dtype, kind == kRfft, kind == kIrfft, spectrum.elementCount()};
  if (signal.elementCount() > 0) {
    for (int64_t length : std::span(signal.shape).last(routine.parameters.size() - 1))
      if (!LineTransform::isSupported(length))
        return invalid("a Fourier transform of length ", length,
                       " is too long. The limit is 2^27, or 2^29 - 1 for a length with no prime "
                       "factor above 5");
    // The last dimension, whose stored length may change, is transformed next to the signal.
    size_t last = signal.shape.size() - 1;
    fft.passes.emplace_back(routine.operandTypes[0].shape, last, signal.shape[last],
                            routine.resultTypes[0].shape[last], inverse);
    for (size_t dim = last; fft.passes.size() < routine.parameters.size() - 1; --dim)
      fft.passes.emplace_back(spectrum.shape, dim - 1, signal.shape[dim - 1], signal.shape[dim - 1],
                              inverse);
    if (inverse)
      std::ranges::reverse(fft.passes);
  }
  bool isParallel = std::ranges::any_of(fft.passes, &Pass::isParallel);
  return BoundRoutine{std::move(fft), isParallel};
}

} // namespace plait::runtime
