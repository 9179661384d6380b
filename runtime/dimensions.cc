#include "plait/dimensions.h"

#include <absl/container/inlined_vector.h>
#include <absl/strings/str_cat.h>

#include <utility>

namespace plait {

std::optional<int64_t> SizeFormula::evaluate(std::span<const int64_t> sizes) const {
  absl::InlinedVector<int64_t, 8> stack;
  for (auto [kind, value] : steps) {
    if (kind == Kind::Dimension && (value < 0 || value >= std::ssize(sizes)))
      return std::nullopt;
    if (kind == Kind::Number || kind == Kind::Dimension) {
      stack.push_back(kind == Kind::Number ? value : sizes[value]);
      continue;
    }
    if (stack.size() < 2)
      return std::nullopt;
    int64_t y = stack.back();
    stack.pop_back();
    int64_t &x = stack.back();
    if (kind == Kind::Divide && y > 0)
      x = x / y - (x % y < 0 ? 1 : 0);
    else if (!(kind == Kind::Add && !__builtin_add_overflow(x, y, &x)) &&
             !(kind == Kind::Multiply && !__builtin_mul_overflow(x, y, &x)))
      return std::nullopt;
  }
  return stack.size() == 1 ? std::optional(stack[0]) : std::nullopt;
}

std::string SizeFormula::toString(std::span<const DynamicDimension> dimensions) const {
  std::vector<std::string> stack;
  for (auto [kind, value] : steps) {
    if (kind == Kind::Number || kind == Kind::Dimension) {
      stack.push_back(kind == Kind::Number ? absl::StrCat(value) : dimensions[value].name);
      continue;
    }
    const char *sign = kind == Kind::Add ? " + " : kind == Kind::Multiply ? " * " : " / ";
    std::string y = std::move(stack.back());
    stack.pop_back();
    stack.back() = absl::StrCat("(", stack.back(), sign, y, ")");
  }
  return stack.back();
}

} // namespace plait
