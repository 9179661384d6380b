#include "dialects/decompose/einsum.h"

#include "compiler/lazy/emission.h"
#include "compiler/lazy/ops/checks.h"
#include "plait/ops/products.h"

namespace plait {

using namespace lazy;

namespace {

/// The attribute holds the equation's characters.
mlir::Value emitEinsum(const Emission &e) {
  std::string equation(e.list(0).begin(), e.list(0).end());
  auto operands =
      llvm::map_to_vector(llvm::seq(e.operands.size()), [&](size_t i) { return e.parts(i); });
  auto shapes = llvm::map_to_vector(operands, [](auto x) { return x.shape(); });
  return interleave(
      e.b, einsum(e.b, llvm::cantFail(ir::decompose::planEinsum(equation, shapes)), operands));
}

constexpr Primitive kEinsum{
    .name = "einsum", .emit = emitEinsum, .cost = Cost::Kernel, .takesComplex = true};

} // namespace

Tensor einsum(std::string_view equation, const Tensors &operands, CallSite) {
  auto shapes = llvm::map_to_vector(
      operands, [](const Tensor &x) { return llvm::ArrayRef<int64_t>(x.shape()); });
  auto plan = ir::decompose::planEinsum(equation, shapes);
  if (!plan)
    fail("einsum: ", llvm::toString(plan.takeError()));
  DType type = promote(operands);
  for (const auto &step : plan->contractions)
    checkType({type, Shape(step.shape.begin(), step.shape.end())});
  Operands nodes;
  for (const Tensor &x : operands)
    nodes.push_back(cast(x, type).node());
  return apply(kEinsum, std::move(nodes), Shape(plan->shape.begin(), plan->shape.end()),
               {Shape(equation.begin(), equation.end())});
}

} // namespace plait
