/* Where generated kernels and the runtime meet. Plain C: the compiler's passes see no other part
 * of the runtime, and a change to any layout here needs a new version of the artifacts' format. */
#ifndef PLAIT_ABI_H
#define PLAIT_ABI_H

#include <stdint.h>

#ifdef __cplusplus
extern "C" {
#endif

enum {
  /* Arenas, constants, scratch memory and results all start at a multiple of this. An argument
   * need only have its elements aligned. */
  PLAIT_BUFFER_ALIGNMENT = 64
};

/* A routine with this prefix only tells a profile that a step of a native loop begins. The rest of
 * its name is the step's, and its parameters are the step's flops and bytes. */
#define PLAIT_MARK_PREFIX "mark:"

struct PlaitWorker;

/* Computes the tasks [begin, end). Tasks are independent: any thread may run any range, in any
 * order, and the result is the same. A kernel touches no byte outside its buffers and scratch. */
typedef void (*PlaitKernel)(void *const *buffers, int64_t begin, int64_t end,
                            struct PlaitWorker *worker);

/* What the runtime lends to a kernel for the length of one call. */
struct PlaitWorker {
  /* Private to the calling thread, with the size that the plan asks for. Its contents do not
   * survive the kernel's return, nor a call of parallelFor. */
  void *scratch;
  /* Becomes nonzero when the run must end. Native loops poll it with a relaxed atomic load. */
  const int32_t *cancelled;
  /* Runs the tasks [0, tasks) of `kernel` on the team, the caller included, and waits for them. */
  void (*parallelFor)(struct PlaitWorker *worker, PlaitKernel kernel, void *const *buffers,
                      int64_t tasks);
  /* Runs the plan's routine number `routine` on its operands followed by its results. A failure
   * is recorded as the run's error, and sets *cancelled. */
  void (*callRoutine)(struct PlaitWorker *worker, int64_t routine, void *const *buffers);
};

#ifdef __cplusplus
}
#endif

#endif
