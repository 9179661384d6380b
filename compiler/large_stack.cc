#include "compiler/large_stack.h"

#include "runtime/threads/float_mode.h"

#include <pthread.h>

#include <future>

namespace plait {

absl::Status onLargeStack(absl::FunctionRef<void()> body) {
  constexpr size_t kStackBytes = size_t{256} << 20;
  using Task = std::packaged_task<void()>;
  Task task(body);
  auto run = [](void *raw) -> void * {
    runtime::DefaultFloatMode floatMode;
    (*static_cast<Task *>(raw))();
    return nullptr;
  };
  pthread_attr_t attributes;
  pthread_attr_init(&attributes);
  pthread_attr_setstacksize(&attributes, kStackBytes);
  pthread_t thread;
  int error = pthread_create(&thread, &attributes, run, &task);
  pthread_attr_destroy(&attributes);
  if (error != 0)
    return absl::ErrnoToStatus(error, "cannot start the compiler's thread");
  pthread_join(thread, nullptr);
  task.get_future().get();
  return absl::OkStatus();
}

} // namespace plait
