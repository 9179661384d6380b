#include "compiler/lazy/thread_settings.h"

#include "compiler/lazy/errors.h"
#include "plait/background.h"
#include "plait/lazy.h"

#include <utility>

namespace plait::lazy {
namespace {

WaitWrapper waitWrapper = nullptr;

} // namespace

ThreadSettings &threadSettings() {
  thread_local ThreadSettings settings;
  return settings;
}

void setWaitWrapper(WaitWrapper wrapper) { waitWrapper = wrapper; }

void runWaiting(absl::FunctionRef<void()> work) { waitWrapper ? waitWrapper(work) : work(); }

} // namespace plait::lazy

namespace plait {

PlanningScope::PlanningScope(const Planning &planning) {
  lazy::throwIfError(planning.check());
  outer = std::exchange(lazy::threadSettings().planning, std::make_shared<Planning>(planning));
}

PlanningScope::~PlanningScope() { lazy::threadSettings().planning = std::move(outer); }

StopScope::StopScope(std::stop_token token)
    : outer(std::exchange(lazy::threadSettings().stop, std::move(token))) {}

StopScope::~StopScope() { lazy::threadSettings().stop = std::move(outer); }

} // namespace plait
