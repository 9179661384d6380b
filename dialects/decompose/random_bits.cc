#include "dialects/decompose/random_bits.h"

namespace mlir::plait::decompose {

Words splitWords(Expr x) {
  Type word = unsignedType(x.builder(), 32);
  return {x.to(word), (x >> 32).to(word)};
}

Expr joinWords(Expr low, Expr high) {
  Type wide = unsignedType(low.builder(), 64);
  return low.to(wide) | high.to(wide) << 32;
}

// A sum of iotas splits along every dimension, as a reshaped one would not.
Expr countFrom(Expr start, ArrayRef<int64_t> shape) {
  GraphBuilder &b = start.builder();
  Expr counter = start.with(b.broadcast(start, shape));
  for (int64_t dim : llvm::seq(std::ssize(shape)))
    counter = counter + start.with(b.iota(start.element(), shape, dim)) *
                            llvm::product_of(shape.drop_front(dim + 1));
  return counter;
}

Words threeFry(Expr key, Words x) {
  constexpr int kRotations[] = {13, 15, 26, 6, 17, 29, 16, 24};
  Words keys = splitWords(key);
  keys.push_back(keys[0] ^ keys[1] ^ 0x1BD11BDA);
  x = {x[0] + keys[0], x[1] + keys[1]};
  for (int round : llvm::seq(20)) {
    int rotation = kRotations[round % 8], injection = (round + 1) / 4;
    x[0] = x[0] + x[1];
    x[1] = (x[1] << rotation | x[1] >> (32 - rotation)) ^ x[0];
    if (round % 4 == 3)
      x = {x[0] + keys[injection % 3], x[1] + (keys[(injection + 1) % 3] + injection)};
  }
  return x;
}

Words philox(Expr key, Expr counterLow, Expr counterHigh) {
  Words keys = splitWords(key), x = splitWords(counterLow);
  x.append(splitWords(counterHigh));
  for ([[maybe_unused]] int round : llvm::seq(10)) {
    Words first = splitWords(x[0].to(key.element()) * 0xD2511F53);
    Words second = splitWords(x[2].to(key.element()) * 0xCD9E8D57);
    x = {second[1] ^ x[1] ^ keys[0], second[0], first[1] ^ x[3] ^ keys[1], first[0]};
    keys = {keys[0] + 0x9E3779B9, keys[1] + 0xBB67AE85};
  }
  return x;
}

} // namespace mlir::plait::decompose
