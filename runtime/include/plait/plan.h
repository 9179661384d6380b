// A compiled program as plain data: what every device of the mesh does, step by step.
// Artifacts store the enums and the alternatives of Step::action by number, so new ones go last.
#ifndef PLAIT_PLAN_H
#define PLAIT_PLAN_H

#include "plait/abi.h"
#include "plait/placement.h"
#include "plait/types.h"

#include <cstddef>
#include <memory>
#include <variant>

namespace plait::runtime {

/// A place in the memory of the device that runs the step.
struct BufferRef {
  enum class Space : uint8_t {
    Argument,    ///< The shard of argument `position`. Never written.
    Result,      ///< The shard of result `position`. It may hold temporaries first.
    Arena,       ///< The device's arena, from byte `position`.
    Constant,    ///< Plan::constants from byte `position`, shared by all devices.
    DeviceIndex, ///< An int32 that holds the device's own number.
  };
  Space space = Space::Arena;
  int64_t position = 0;
  /// Its size, or -1 if unknown. It tells which steps can run while a collective is under way.
  int64_t bytes = -1;
};

/// Runs a kernel. A single task runs on the device's own thread.
struct Launch {
  int64_t kernel = 0;
  int64_t tasks = 1;
  std::vector<BufferRef> buffers;
};

/// Copies between buffers that do not overlap.
struct Copy {
  BufferRef from, to;
  int64_t bytes = 0;
};

/// Runs Plan::routines[routine] on its operands, followed by its results.
struct CallRoutine {
  int64_t routine = 0;
  std::vector<BufferRef> buffers;
};

/// An exchange between devices. It takes part in one step, on all the devices of a group.
struct Collective {
  enum class Kind : uint8_t {
    AllReduce,     ///< Combines in the group's order, so all members get the same bits.
    AllGather,     ///< Joins the members' operands along joinDim.
    ReduceScatter, ///< Combines, and gives member i the i-th equal part along splitDim.
    AllToAll,      ///< Sends the i-th part along splitDim to member i, which joins along joinDim.
    Permute, ///< Each group is a (source, target) pair. A device that is no target gets zeros.
  };
  /// Min and Max propagate NaN. On Bool, Add and Max mean Or, and Mul and Min mean And.
  enum class Combiner : uint8_t { Add, Mul, Min, Max, And, Or, Xor };
  /// One of the arrays that travel together. Its buffers do not overlap.
  struct Part {
    BufferRef from, to;
    ArrayType operandType;
  };

  Kind kind = Kind::AllReduce;
  /// Defined for Bool, the integers of 8 to 64 bits, BF16, F16, F32 and F64.
  Combiner combiner = Combiner::Add;
  int64_t splitDim = 0, joinDim = 0;
  /// Device numbers. But for Permute, the groups have one size and hold each device once.
  std::vector<std::vector<int64_t>> groups;
  std::vector<Part> parts;
};

/// Continues at step `target`, which may be one past the last.
struct Jump {
  int64_t target = 0;
};

/// Continues at targets[selector], or at the last target if the selector is out of range.
struct Switch {
  BufferRef selector;
  DType selectorType = DType::I32; ///< Bool or I32.
  std::vector<int64_t> targets;
};

struct Step {
  std::variant<Launch, Copy, CallRoutine, Collective, Jump, Switch> action;
  /// The user's source position, such as "model.py:12:4", for errors.
  std::string location;
  /// For profiles, which leave out a step without a name. `bytes` is the size of its buffers.
  std::string name;
  double flops = 0, bytes = 0;
};

/// A use of a function that the runtime provides by name; see docs/runtime.md for the list.
struct Routine {
  std::string name;
  std::vector<double> parameters;
  std::vector<ArrayType> operandTypes, resultTypes;
  std::string location;
};

/// The scratch memory that each thread needs while it works on a kernel of so many tasks.
struct ScratchUse {
  int64_t tasks = 1, bytes = 0;
};

struct Plan {
  int64_t deviceCount = 1;
  /// A donated argument must be in its result's buffer when the steps begin.
  std::vector<Port> arguments, results;
  std::vector<Step> steps;
  std::vector<Routine> routines;
  std::vector<PlaitKernel> kernels;
  /// Keeps the kernels' code mapped.
  std::shared_ptr<void> code;
  std::vector<std::byte> constants;
  int64_t arenaBytes = 0;   ///< For each device.
  int64_t scratchBytes = 0; ///< The most that a thread needs.
  /// Of all kernels, those that native loops launch included. If there are none, as in an artifact,
  /// any thread may need `scratchBytes`.
  std::vector<ScratchUse> scratchUses;
  /// Whether the program has a memory limit, so that scratch memory is not rounded up to huge
  /// pages.
  bool hasMemoryLimit = false;
  /// Whether any kernel, native loops included, has enough work to share between threads.
  bool hasParallelKernels = false;
  /// Stands for each device's graph, constants included, when ranks check that they run the same
  /// program.
  uint64_t fingerprint = 0;
  /// Whether all devices run in this process, even if it is one of several ranks.
  bool isLocal = false;
  /// The last arguments are the sizes of these, as i64 scalars. The steps see every array at the
  /// bounds, with undefined padding.
  std::vector<DynamicDimension> dimensions;
};

} // namespace plait::runtime

#endif
