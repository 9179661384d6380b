#include "compiler/lazy/library_calls.h"

#include "compiler/lazy/complex.h"
#include "compiler/lazy/emission.h"
#include "compiler/lazy/primitives.h"
#include "dialects/autodiff/ops.h"
#include "plait/ops/creation.h"

namespace plait::lazy {
namespace {

// The attributes are the parameters, the rank of the batch, and then for each result its element
// type followed by its shape.
constexpr size_t kFirstResult = 2;

llvm::SmallVector<mlir::Type> resultTypes(const Emission &e) {
  llvm::SmallVector<mlir::Type> types;
  for (const Shape &entry : llvm::drop_begin(e.operation.attributes, kFirstResult))
    types.push_back(emitType({static_cast<DType>(entry[0]), Shape(entry.begin() + 1, entry.end())},
                             *e.b.getContext()));
  return types;
}

mlir::Value emitLibraryCall(const Emission &e) {
  return ir::RoutineOp::create(e.b, resultTypes(e), e.operation.function, e.operands,
                               llvm::to_vector_of<double>(e.list(0)), e.number(1))
      .getResult(0);
}

mlir::Value emitComposite(const Emission &e) {
  return ir::autodiff::CompositeOp::create(e.b, resultTypes(e), e.operation.function, e.operands)
      .getResult(0);
}

constexpr Primitive kLibraryCall{.name = "call", .emit = emitLibraryCall, .cost = Cost::Kernel};
constexpr Primitive kComposite{.name = "composite", .emit = emitComposite};

Tensors recordCall(Operation operation, const Tensors &operands,
                   const std::vector<ArrayType> &results) {
  Tensors tensors;
  if (std::ranges::all_of(results,
                          [](const ArrayType &type) { return type.elementCount() == 0; })) {
    for (const ArrayType &type : results)
      tensors.push_back(zeros(type.shape, type.dtype));
    return tensors;
  }
  Operands nodes;
  for (const Tensor &operand : operands)
    for (const Tensor &part : partsOf(operand))
      nodes.push_back(part.node());
  std::vector<ArrayType> types;
  for (const ArrayType &type : results)
    types.insert(types.end(), isComplex(type.dtype) ? 2 : 1, {partType(type.dtype), type.shape});
  for (const ArrayType &type : types)
    operation.attributes.push_back(joined({static_cast<int64_t>(type.dtype)}, type.shape));
  Tensors parts = recordMany(std::move(operation), std::move(nodes), types);
  for (size_t next = 0; const ArrayType &type : results) {
    tensors.push_back(isComplex(type.dtype) ? fromParts(parts[next], parts[next + 1])
                                            : parts[next]);
    next += isComplex(type.dtype) ? 2 : 1;
  }
  return tensors;
}

} // namespace

Tensors callLibrary(const char *name, const Tensors &operands,
                    const std::vector<ArrayType> &results, int64_t batchRank, Shape parameters) {
  return recordCall(
      {Op::TuplePrimitive, &kLibraryCall, {}, name, {std::move(parameters), {batchRank}}}, operands,
      results);
}

Tensors callComposite(const char *name, const Tensors &operands,
                      const std::vector<ArrayType> &results) {
  return recordCall({Op::TuplePrimitive, &kComposite, {}, name, {{}, {}}}, operands, results);
}

} // namespace plait::lazy
