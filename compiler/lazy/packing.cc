#include "compiler/lazy/packing.h"

#include "compiler/lazy/emission.h"
#include "compiler/lazy/ops/checks.h"
#include "passes/cost/cost_model.h"

namespace plait::lazy {
namespace {

const ir::simd::Cpu &host() {
  static const auto &cpu = *new ir::simd::Cpu(llvm::cantFail(ir::simd::Cpu::named("host", 1)));
  return cpu;
}

constexpr Primitive kPack{.name = "pack", .emit = [](const Emission &e) -> mlir::Value {
                            return ir::PackOp::create(e.b, e[0], e.type.getShape().back());
                          }};

constexpr Primitive kUnpack{.name = "unpack",
                            .emit = [](const Emission &e) -> mlir::Value {
                              return ir::UnpackOp::create(e.b, e[0], e.type.getShape().back());
                            },
                            .isView = true};

} // namespace

bool gainsFromPacking(int64_t rows, int64_t depth, int64_t columns) {
  return ir::CostModel(host()).gainsFromPanels({rows, columns, depth});
}

Tensor pack(const Tensor &matrix) {
  if (matrix.rank() != 2)
    fail("pack: takes a matrix, not ", describe(matrix.shape()));
  // Narrower weights are multiplied as 32-bit ones.
  int64_t columns = matrix.shape()[1],
          width = host().panelWidth(columns, std::max<int64_t>(byteSize(matrix.dtype()), 4));
  return apply(kPack, {matrix.node()},
               {llvm::divideCeilSigned(columns, width), matrix.shape()[0], width});
}

Tensor unpack(const Tensor &panels, int64_t columns) {
  if (panels.rank() != 3 || columns < 0 || columns > panels.shape()[0] * panels.shape()[2])
    fail("unpack: ", describe(panels.shape()), " are not the panels of ", columns, " columns");
  return apply(kUnpack, {panels.node()}, {panels.shape()[1], columns});
}

} // namespace plait::lazy
