// Evaluating tensors without waiting, and ending evaluations early.
#ifndef PLAIT_BACKGROUND_H
#define PLAIT_BACKGROUND_H

#include "plait/tensor.h"

namespace plait {

/// As evaluate(), but each program is only compiled and put into the queue of its mesh, and nothing
/// is donated. The tensors can be used at once; reading one waits. Returns an event for each.
/// If a run fails, its events and the reads that wait for it give the error, and its tensors are
/// as if it had not been queued.
std::vector<Event> evaluateAsync(const Tensors &tensors, CallSite = {});

/// While this lives, stopping `token` cancels the runs that this thread starts or enqueues. A
/// run that has begun to overwrite its arguments is finished first, so that no tensor is lost.
class StopScope {
public:
  explicit StopScope(std::stop_token token);
  StopScope(const StopScope &) = delete;
  ~StopScope();

private:
  std::stop_token outer;
};

} // namespace plait

#endif
