#include "runtime/routines/callback.h"

#include "runtime/routines/routine.h"

#include <cstring>

namespace plait::runtime {
namespace {

std::atomic<CallbackHandler> currentHandler = nullptr;

} // namespace

void setCallbackHandler(CallbackHandler handler) { currentHandler = handler; }

absl::Status callHost(int64_t key, void *const *buffers) {
  CallbackHandler handler = currentHandler;
  if (!handler)
    return absl::FailedPreconditionError(
        "this program calls back into the process that exported it, and runs only there");
  const char *error = handler(key, buffers);
  return error ? absl::InternalError(error) : absl::OkStatus();
}

absl::StatusOr<BoundRoutine> bindCallback(const Routine &routine) {
  if (routine.operandTypes.empty() || routine.operandTypes[0] != ArrayType{DType::Bool} ||
      routine.parameters.size() != 1 || !(std::abs(routine.parameters[0]) < 0x1p53))
    return wrongSignature(routine, "a boolean scalar, any arrays, and a key");
  return BoundRoutine{[routine](void *const *buffers, Seat) {
    if (!*static_cast<const bool *>(buffers[0])) {
      buffers += routine.operandTypes.size();
      for (const ArrayType &type : routine.resultTypes)
        std::memset(*buffers++, 0, type.byteSize());
      return absl::OkStatus();
    }
    return callHost(int64_t(routine.parameters[0]), buffers + 1);
  }};
}

} // namespace plait::runtime
