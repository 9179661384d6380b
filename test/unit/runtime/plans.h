// What the runtime's tests share: hand-written plans, and short ways to run them.
#ifndef PLAIT_TEST_UNIT_RUNTIME_PLANS_H
#define PLAIT_TEST_UNIT_RUNTIME_PLANS_H

#include "plait/executable.h"
#include "plait/memory.h"
#include "runtime/memory/block.h"
#include "runtime/threads/team.h"

#include <gmock/gmock.h>

#include <numeric>
#include <thread>

namespace plait::runtime {

using testing::AllOf;
using testing::Each;
using testing::ElementsAre;
using testing::ElementsAreArray;
using testing::HasSubstr;

/// An error fails the test, and ends it by an exception.
template <typename T>
T must(absl::StatusOr<T> outcome) {
  if (!outcome.ok())
    throw std::runtime_error(outcome.status().ToString());
  return *std::move(outcome);
}

inline std::string errorOf(const absl::Status &status) { return std::string(status.message()); }

template <typename T>
std::string errorOf(const absl::StatusOr<T> &outcome) {
  return errorOf(outcome.status());
}

/// Runs with poisoned memory on four threads, however many cores there are.
struct RuntimeTest : testing::Test {
  void SetUp() override {
    runtime::setPoisonMemory(true);
    if (Team::instance().size() != 4)
      Team::replace(4);
  }
};

inline BufferRef argument(int64_t index) { return {BufferRef::Space::Argument, index}; }
inline BufferRef result(int64_t index) { return {BufferRef::Space::Result, index}; }
inline BufferRef arena(int64_t offset) { return {BufferRef::Space::Arena, offset}; }
inline BufferRef deviceIndex() { return {BufferRef::Space::DeviceIndex}; }

inline ArrayType f32(Shape shape) { return {DType::F32, std::move(shape)}; }

template <typename T>
std::vector<T> counting(int64_t count, T first = 0) {
  std::vector<T> values(count);
  std::iota(values.begin(), values.end(), first);
  return values;
}

/// Splits the first dimension over all devices.
inline Placement byRows(size_t rank, int64_t devices) {
  Placement placement{Shape(rank, 1), counting<int64_t>(devices)};
  placement.tileCounts[0] = devices;
  return placement;
}

inline Port rowsOf(const ArrayType &type, int64_t devices) {
  return {type, byRows(type.shape.size(), devices)};
}

inline Mesh line(int64_t devices) { return must(Mesh::create({devices}, {"x"})); }

template <typename T>
std::vector<T> valuesOf(const Array &array) {
  return {array.values<T>().begin(), array.values<T>().end()};
}

template <typename T>
std::vector<T> valuesOf(const DeviceArray &array) {
  return valuesOf<T>(must(array.toHost()));
}

inline absl::StatusOr<RunResult> run(const Plan &plan, const std::vector<Array> &inputs = {},
                                     const RunOptions &options = {}) {
  Executable executable = must(Executable::create(plan));
  std::vector<DeviceArray> arguments;
  for (const Array &input : inputs)
    arguments.push_back(must(executable.placeArgument(arguments.size(), input)));
  return executable.run(line(plan.deviceCount), arguments, options);
}

/// A plan of one launch without buffers.
inline Plan launchOf(PlaitKernel kernel, int64_t tasks, int64_t devices = 1) {
  return {.deviceCount = devices,
          .steps = {{Launch{0, tasks}, "model.py:3:1"}},
          .kernels = {kernel},
          .hasParallelKernels = true};
}

/// A native loop that only cancellation ends.
inline void spinUntilCancelled(void *const *, int64_t, int64_t, PlaitWorker *worker) {
  while (!__atomic_load_n(worker->cancelled, __ATOMIC_RELAXED))
    std::this_thread::yield();
}

/// Divides each element of an n x n matrix, split by rows, by the sum of its column.
template <int64_t kSize, int64_t kDevices>
Plan normalizeColumns() {
  auto sumRows = [](void *const *buffers, int64_t begin, int64_t end, PlaitWorker *) {
    auto *x = static_cast<const float *>(buffers[0]);
    for (int64_t column = begin; column < end; ++column) {
      float sum = 0;
      for (int64_t row = 0; row < kSize / kDevices; ++row)
        sum += x[row * kSize + column];
      static_cast<float *>(buffers[1])[column] = sum;
    }
  };
  auto divide = [](void *const *buffers, int64_t begin, int64_t end, PlaitWorker *) {
    for (int64_t i = begin * kSize; i < end * kSize; ++i)
      static_cast<float *>(buffers[2])[i] =
          static_cast<float *>(buffers[0])[i] / static_cast<float *>(buffers[1])[i % kSize];
  };
  BufferRef partial = arena(0), total = arena(4 * kSize);
  Collective sum{.groups = {counting<int64_t>(kDevices)},
                 .parts = {{partial, total, f32({kSize})}}};
  Port port = rowsOf(f32({kSize, kSize}), kDevices);
  return {.deviceCount = kDevices,
          .arguments = {port},
          .results = {port},
          .steps = {{Launch{0, kSize, {argument(0), partial}}},
                    {sum},
                    {Launch{1, kSize / kDevices, {argument(0), total, result(0)}}}},
          .kernels = {+sumRows, +divide},
          .arenaBytes = 8 * kSize,
          .hasParallelKernels = true};
}

/// An argument for normalizeColumns, whose every element that turns into 1 / size.
inline DeviceArray filledSquare(int64_t size, int64_t devices) {
  float value = 3;
  return must(DeviceArray::fromHost({f32({size, size}), &value, {0, 0}}, byRows(2, devices)));
}

} // namespace plait::runtime

#endif
