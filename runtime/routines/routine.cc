#include "runtime/routines/routine.h"

#include "runtime/errors.h"

#include <absl/strings/str_join.h>

#include <algorithm>

namespace plait::runtime {
namespace {

struct Registration {
  std::string_view name;
  absl::StatusOr<BoundRoutine> (*bind)(const Routine &);
};

absl::StatusOr<BoundRoutine> bindSeed(const Routine &routine) {
  if (!routine.operandTypes.empty() || routine.resultTypes != std::vector{ArrayType{DType::U64}})
    return wrongSignature(routine, "nothing, and gives a ui64 scalar");
  return BoundRoutine{.isSeed = true};
}

constexpr Registration kRegistry[] = {
    {"callback", bindCallback},
    {"check.assertion", bindAssertion},
    {"check.expect_almost_eq", bindExpectAlmostEq},
    {"check.expect_close", bindExpectClose},
    {"check.expect_eq", bindExpectEq},
    {"check.index", bindIndexCheck},
    {"cholesky", bindCholesky},
    {"eig", bindEig},
    {"eigh", bindEigh},
    {"fft", bindFft},
    {"hessenberg", bindHessenberg},
    {"householder_multiply", bindHouseholderMultiply},
    {"householder_product", bindHouseholderProduct},
    {"lu", bindLu},
    {"qr", bindQr},
    {"schur", bindSchur},
    {"seed", bindSeed},
    {"svd", bindSvd},
    {"triangular_solve", bindTriangularSolve},
    {"tridiagonal", bindTridiagonal},
    {"tridiagonal_solve", bindTridiagonalSolve},
};

std::string listed(const std::vector<ArrayType> &types) {
  return absl::StrJoin(types, ", ",
                       [](std::string *text, const ArrayType &type) { *text += type.toString(); });
}

} // namespace

absl::StatusOr<BoundRoutine> bindRoutine(const Routine &routine) {
  if (routine.name.starts_with(PLAIT_MARK_PREFIX) && routine.parameters.size() == 2)
    return BoundRoutine{.isMark = true};
  const auto *known = std::ranges::find(kRegistry, routine.name, &Registration::name);
  bool isCustom = routine.name.starts_with('@');
  if (!isCustom && known == std::end(kRegistry))
    return within(routine.location, absl::NotFoundError("no routine is named " + routine.name));
  absl::StatusOr<BoundRoutine> bound = (isCustom ? bindCustomCall : known->bind)(routine);
  return bound.ok() ? bound : within(routine.location, within(routine.name, bound.status()));
}

absl::Status wrongSignature(const Routine &routine, const char *wants) {
  return invalid("takes ", wants, ", but got (", listed(routine.operandTypes), ") -> (",
                 listed(routine.resultTypes), ") with parameters (",
                 absl::StrJoin(routine.parameters, ", "), ")");
}

bool ItemLoop::isParallel() const {
  // Some tens of microseconds, which repays waking a thread. A guess.
  constexpr double kLeastOperations = 50'000;
  return items > 1 && double(items) * itemOperations >= kLeastOperations;
}

absl::Status ItemLoop::run(Seat seat,
                           absl::FunctionRef<void(Seat, int64_t begin, int64_t end)> body) const {
  std::atomic<bool> exhausted = false;
  auto guarded = [&](int number, int64_t begin, int64_t end) {
    try {
      body({seat.crew, number}, begin, end);
    } catch (const std::bad_alloc &) {
      exhausted = true;
    }
  };
  if (isParallel())
    seat.parallelFor(items, guarded);
  else if (items > 0)
    guarded(seat.number, 0, items);
  return exhausted ? absl::ResourceExhaustedError("out of memory") : absl::OkStatus();
}

} // namespace plait::runtime
