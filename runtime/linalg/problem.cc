#include "runtime/linalg/problem.h"

#include "runtime/errors.h"
#include "runtime/routines/split_array.h"
#include "runtime/status_macros.h"

namespace plait::runtime::linalg {
namespace {

/// A few microseconds, which repay handing the work to another thread.
constexpr double kLeastSharedFlops = 100'000;

} // namespace

void Problem::forBlocks(int64_t size, int64_t block, double flops,
                        absl::FunctionRef<void(int64_t)> body) const {
  int64_t count = (size + block - 1) / block;
  // Blocks go out in order, since the first is often the longest.
  std::atomic<int64_t> next = 0;
  auto work = [&](int, int64_t, int64_t) {
    for (int64_t i; (i = next.fetch_add(1, std::memory_order_relaxed)) < count;)
      body(i * block);
  };
  if (count > 1 && flops * double(count) >= 2 * kLeastSharedFlops)
    seat.parallelFor(count, work);
  else
    work(0, 0, 0);
}

void Problem::deliver() const {
  for (const std::function<void()> &delivery : deliveries)
    delivery();
}

void *Problem::reserve(int64_t bytes) {
  absl::StatusOr<Block> block = allocate(std::max<int64_t>(bytes, 1));
  if (!block.ok())
    throw std::bad_alloc();
  return memory.emplace_back(*std::move(block)).get();
}

Signature::Signature(const Routine &routine, size_t firstRank) : routine(routine) {
  if (routine.operandTypes.empty() || routine.operandTypes[0].shape.size() < firstRank)
    return;
  dtype = routine.operandTypes[0].dtype;
  batch = routine.operandTypes[0].shape;
  n = batch.back();
  m = batch.end()[-ptrdiff_t(firstRank)];
  batch.resize(batch.size() - firstRank);
}

int64_t Signature::sizeOfLast(size_t fromEnd) const {
  const std::vector<ArrayType> &types = routine.operandTypes;
  return types.empty() || types.back().shape.size() < fromEnd
             ? -1
             : types.back().shape.end()[-ptrdiff_t(fromEnd)];
}

bool Signature::matches(const std::vector<Slot> &operands, const std::vector<Slot> &results,
                        size_t parameters) {
  auto describes = [&](bool complex) {
    isComplex = complex;
    layout = {.parameters = routine.parameters};
    std::vector<ArrayType> types[2];
    for (bool isResult : {false, true}) {
      for (const auto &[shape, kind] : isResult ? results : operands) {
        layout.entries.push_back({shape[0], shape.size() > 1 ? shape[1] : 1,
                                  types[0].size() + types[1].size(), isResult});
        ArrayType type{kind == Slot::kIndex ? DType::I32 : dtype, batch};
        type.shape.insert(type.shape.end(), shape.begin(), shape.end());
        bool hasParts = kind == Slot::kComplex || (kind == Slot::kLikeFirst && complex);
        types[isResult].insert(types[isResult].end(), hasParts ? 2 : 1, type);
      }
    }
    return routine.operandTypes == types[0] && routine.resultTypes == types[1];
  };
  return isF32OrF64(dtype) && routine.parameters.size() <= parameters &&
         (describes(false) || describes(true));
}

absl::StatusOr<BoundRoutine> Signature::bind(void (*solve)(Problem &), double flops) const {
  bool hasWork = false;
  for (const Layout::Entry &entry : layout.entries) {
    if (std::max(entry.rows, entry.columns) > INT32_MAX)
      return invalid("LAPACK takes matrices of up to ", INT32_MAX, " rows and columns");
    hasWork |= entry.isResult && entry.rows * entry.columns > 0;
  }
  int64_t count = hasWork ? ArrayType{dtype, batch}.elementCount() : 0;
  if (count > 0)
    PLAIT_RETURN_IF_ERROR(loadLapack());
  // A call of LAPACK takes about as long as a thousand flops do.
  ItemLoop loop{count, flops + 1000};
  auto call = [loop, solve, layout = layout](void *const *buffers, Seat seat) {
    return loop.run(seat, [&](Seat own, int64_t begin, int64_t end) {
      for (int64_t number = begin; number < end; ++number) {
        Problem problem(layout, buffers, number, own);
        solve(problem);
        problem.deliver();
      }
    });
  };
  return BoundRoutine{call, loop.isParallel() || flops >= 2 * kLeastSharedFlops};
}

} // namespace plait::runtime::linalg
