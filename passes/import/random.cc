// The ops that draw random numbers. The generators' words are laid out as XLA lays them out.
#include "dialects/decompose/random_bits.h"
#include "dialects/decompose/special_math.h"
#include "passes/import/importer.h"

namespace mlir::plait::importer {
namespace {

/// Takes elements from each of `words` in turn along `dim`, until that has `size` of them.
Expr alternate(ArrayRef<Expr> words, int64_t dim, int64_t size) {
  GraphBuilder &b = words[0].builder();
  Dims shape(shapeOf(words[0])), split = shape;
  split.insert(split.begin() + dim + 1, 1);
  shape[dim] *= std::ssize(words);
  auto columns = llvm::map_to_vector(words, [&](Expr x) { return b.reshape(x, split); });
  return {b, b.sliceDim(b.reshape(b.concatenate(columns, dim + 1), shape), dim, 0, size)};
}

// These return words of 32 or 64 bits, in as many elements as `shape` has, and advance `state`.

Expr drawThreeFry(Words &state, Dims shape, bool wide) {
  int64_t dim = llvm::find_if(shape, [](int64_t size) { return size % 2 == 0; }) - shape.begin();
  if (dim == std::ssize(shape))
    dim = llvm::max_element(shape) - shape.begin();
  int64_t size = shape[dim];
  shape[dim] = wide ? size : (size + 1) / 2;
  Words words = threeFry(state[0], splitWords(countFrom(state[1], shape)));
  state[1] = state[1] + llvm::product_of(shape);
  return wide ? joinWords(words[0], words[1]) : alternate(words, dim, size);
}

Expr drawPhilox(Words &state, Dims shape, bool wide) {
  int64_t perBlock = wide ? 2 : 4;
  if (shape.back() % perBlock != 0)
    shape = {llvm::product_of(shape)};
  int64_t size = shape.back();
  shape.back() = llvm::divideCeilSigned(size, perBlock);
  // In a state of two numbers, the key also serves as the counter's upper half.
  Expr start = state[1], upper = state[state.size() == 3 ? 2 : 0];
  auto carry = [&](Expr low) { return upper + (low < start).to(upper.element()); };
  Expr counter = countFrom(start, shape);
  Words words = philox(state[0], counter, carry(counter));
  state[1] = start + llvm::product_of(shape);
  if (state.size() == 3)
    state[2] = carry(state[1]);
  if (wide)
    words = {joinWords(words[0], words[1]), joinWords(words[2], words[3])};
  return alternate(words, std::ssize(shape) - 1, size);
}

Tensors importBitGenerator(SourceOp &op) {
  if (!op.requireStaticResults())
    return {};
  GraphBuilder &b = op.b;
  bool isThreeFry = op.choice("rng_algorithm", {"DEFAULT", "PHILOX", "THREE_FRY"}) == 2;
  RankedTensorType output = op.results[1];
  int64_t count = countOf(op[0].re);
  op.require(op[0].rank() == 1 && op[0].element().isInteger(64) &&
                 (count == 2 || (count == 3 && !isThreeFry)),
             "the state must be 2 integers of 64 bits, or 3 for Philox, not ", op[0].type());
  op.requireKind("the output", output.getElementType(), static_cast<Kinds>(kInt | kFloat));
  if (!op.ok() ||
      !op.require(llvm::isPowerOf2_32(output.getElementTypeBitWidth()), "cannot fill ", output))
    return {};
  Words state;
  for (int64_t i : llvm::seq(count))
    state.push_back(Expr(b, takeAt(b, op[0].re, 0, i)).bits());
  unsigned width = output.getElementTypeBitWidth();
  Dims shape = output.getRank() == 0 ? Dims{1} : Dims(output.getShape());
  Expr bits = (isThreeFry ? drawThreeFry : drawPhilox)(state, shape, width == 64);
  auto entries =
      llvm::map_to_vector(state, [&](Expr x) { return b.reshape(x.as(op[0].element()), 1); });
  return {
      b.concatenate(entries, 0),
      b.reshape(bits.to(unsignedType(b, width)).as(output.getElementType()), output.getShape())};
}

/// A key that differs between runs, replicas, iterations and the shards of a manual region, and is
/// the same on all devices that share the work of one tensor.
Expr makeKey(Importer &importer) {
  GraphBuilder &b = importer.builder;
  Type wide = unsignedType(b, 64);
  Value seed =
      RoutineOp::create(b, TypeRange(scalarType(wide)), "seed", ValueRange(), ArrayRef<double>(), 0)
          .getResult(0);
  Expr key = Expr(b, seed) + Expr(b, importer.getIteration());
  if (importer.shardings.replicas == 1)
    return key;
  Expr device = Expr(b, DeviceIndexOp::create(b, scalarType(b.getI32Type()))).to(wide);
  return key + ((device / importer.shardings.partitions) << 44);
}

Tensors importRng(SourceOp &op) {
  GraphBuilder &b = op.b;
  bool isNormal = op.choice("rng_distribution", {"UNIFORM", "NORMAL"}) == 1;
  op.require(!op.importer.isIterationHidden(),
             "would repeat its numbers in a scalar body, or in a plait.manual inside a loop; use "
             "rng_bit_generator");
  op.takeConstantOperand("shape");
  op.requireResultShape(op.integers("shape"));
  op.requireShape("a and b", op[0].shape(), {});
  if (!op.requireUniform(isNormal ? kFloat : static_cast<Kinds>(kBits | kFloat)))
    return {};
  Type element = op[0].element(), wide = unsignedType(b, 64);
  Expr key = makeKey(op.importer), first(b, op[0].re), second(b, op[1].re);
  Expr counter = countFrom(key.like(op.importer.takeSerial()) << 44, op.result().getShape());
  Words words = threeFry(key, splitWords(counter));
  Expr bits = joinWords(words[0], words[1]);
  if (element.isInteger())
    return {Value((first.to(wide) + bits % (second.to(wide) - first.to(wide))).to(element))};
  // In the open interval from 0 to 1.
  Type real = b.getF64Type();
  Expr unit = ((bits >> 12).to(real) + 0.5) * 0x1p-52;
  if (isNormal)
    return {
        Value((first.to(real) + second.to(real) * std::numbers::sqrt2 * inverseErf(unit * 2 - 1))
                  .to(element))};
  Expr drawn = (first.to(real) * (1 - unit) + second.to(real) * unit).to(element);
  return {Value(select((drawn >= first) & (drawn < second), drawn, first))};
}

} // namespace

void addRandomRules(Rules &rules) {
  rules["stablehlo.rng"] = {importRng, 3};
  rules["stablehlo.rng_bit_generator"] = {importBitGenerator, 1, 2};
}

} // namespace mlir::plait::importer
