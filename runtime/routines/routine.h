// Functions that the runtime provides to programs by name. docs/runtime.md lists them.
#ifndef PLAIT_RUNTIME_ROUTINES_ROUTINE_H
#define PLAIT_RUNTIME_ROUTINES_ROUTINE_H

#include "plait/plan.h"
#include "runtime/threads/crew.h"

#include <absl/status/statusor.h>

#include <functional>

namespace plait::runtime {

/// A routine with its types and parameters settled.
struct BoundRoutine {
  /// Gets the operands, then the results. Several threads may call it at once. It does not throw.
  std::function<absl::Status(void *const *buffers, Seat seat)> call;
  /// Whether it has enough work to share between threads.
  bool isParallel = false;
  bool isCheck = false;
  /// Whether its one result is the run's seed. The executor writes that, and `call` is null.
  bool isSeed = false;
  /// Whether it only tells a profile that the next step of a native loop begins. `call` is null.
  bool isMark = false;
};

/// Finds the routine by its name, and checks its types and parameters.
absl::StatusOr<BoundRoutine> bindRoutine(const Routine &routine);

// The binders that the registry lists.
absl::StatusOr<BoundRoutine> bindFft(const Routine &routine);
absl::StatusOr<BoundRoutine> bindCholesky(const Routine &routine);
absl::StatusOr<BoundRoutine> bindTriangularSolve(const Routine &routine);
absl::StatusOr<BoundRoutine> bindTridiagonalSolve(const Routine &routine);
absl::StatusOr<BoundRoutine> bindQr(const Routine &routine);
absl::StatusOr<BoundRoutine> bindHouseholderProduct(const Routine &routine);
absl::StatusOr<BoundRoutine> bindEigh(const Routine &routine);
absl::StatusOr<BoundRoutine> bindSvd(const Routine &routine);
absl::StatusOr<BoundRoutine> bindLu(const Routine &routine);
absl::StatusOr<BoundRoutine> bindHouseholderMultiply(const Routine &routine);
absl::StatusOr<BoundRoutine> bindHessenberg(const Routine &routine);
absl::StatusOr<BoundRoutine> bindTridiagonal(const Routine &routine);
absl::StatusOr<BoundRoutine> bindEig(const Routine &routine);
absl::StatusOr<BoundRoutine> bindSchur(const Routine &routine);
absl::StatusOr<BoundRoutine> bindCallback(const Routine &routine);
absl::StatusOr<BoundRoutine> bindAssertion(const Routine &routine);
absl::StatusOr<BoundRoutine> bindExpectEq(const Routine &routine);
absl::StatusOr<BoundRoutine> bindExpectClose(const Routine &routine);
absl::StatusOr<BoundRoutine> bindExpectAlmostEq(const Routine &routine);
absl::StatusOr<BoundRoutine> bindIndexCheck(const Routine &routine);
/// For the names that start with @.
absl::StatusOr<BoundRoutine> bindCustomCall(const Routine &routine);

/// The error for types or parameters that a routine does not take, where it `wants` others.
absl::Status wrongSignature(const Routine &routine, const char *wants);

/// A loop over independent items of about `itemOperations` each, for a routine's body.
struct ItemLoop {
  int64_t items = 0;
  double itemOperations = 0;

  bool isParallel() const;
  /// `body` gets ranges of items, and may throw std::bad_alloc.
  absl::Status run(Seat seat, absl::FunctionRef<void(Seat, int64_t begin, int64_t end)> body) const;
};

} // namespace plait::runtime

#endif
