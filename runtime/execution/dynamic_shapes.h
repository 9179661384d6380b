// Between the arrays that a caller has and the padded ones that a program with dynamic dimensions
// runs on.
#ifndef PLAIT_RUNTIME_EXECUTION_DYNAMIC_SHAPES_H
#define PLAIT_RUNTIME_EXECUTION_DYNAMIC_SHAPES_H

#include "plait/device_array.h"
#include "plait/plan.h"

namespace plait::runtime {

/// Checks that the plan's formulas are well formed, and that it takes the sizes of its dimensions.
absl::Status checkDynamicPorts(const Plan &plan);

absl::Status checkDimensionSizes(const Plan &plan, std::span<const int64_t> sizes);

/// The sizes of the dimensions that give the arguments their shapes.
absl::StatusOr<Shape> inferDimensionSizes(const Plan &plan, std::span<const DeviceArray> arguments);

/// Checks the arguments against `sizes`, and gives all those of the plan.
absl::StatusOr<std::vector<DeviceArray>> padArguments(const Plan &plan,
                                                      std::span<const DeviceArray> arguments,
                                                      std::span<const int64_t> sizes);

/// Copies the true elements out of a result.
absl::StatusOr<DeviceArray> cropResult(const Port &port, const DeviceArray &padded,
                                       std::span<const int64_t> sizes);

} // namespace plait::runtime

#endif
