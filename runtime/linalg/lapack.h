// BLAS and LAPACK, loaded on demand. Each call runs on its caller's thread alone: Plait's own
// thread pool shares the work, so the two never compete for the cores.
#ifndef PLAIT_RUNTIME_LINALG_LAPACK_H
#define PLAIT_RUNTIME_LINALG_LAPACK_H

#include "runtime/linalg/matrix.h"

#include <absl/status/status.h>

#include <algorithm>
#include <mutex>
#include <string_view>
#include <tuple>

namespace plait::runtime::linalg {

/// Names the library to try first, unless PLAIT_LAPACK does. Call it before any program is loaded.
void preferLapack(std::string_view path);

/// The error says where the library was looked for, and how to get it.
absl::Status loadLapack();

/// To be held during a call. It locks nothing unless the library cannot serve two threads at once.
std::unique_lock<std::mutex> awaitTurn();

/// The function for the type `letter`, where `names` is as for `lapack`.
void *findFunction(char letter, std::string_view names);

template <size_t kSize>
struct Names {
  constexpr Names(const char (&literal)[kSize]) { std::copy_n(literal, kSize, text); }
  char text[kSize] = {};
};

/// An argument that only the complex function takes, or only the real one.
template <typename T, typename Argument>
auto ifComplex(Argument argument) {
  if constexpr (kIsComplex<T>)
    return std::tuple(argument);
  else
    return std::tuple();
}

template <typename T, typename Argument>
auto ifReal(Argument argument) {
  if constexpr (kIsComplex<T>)
    return std::tuple();
  else
    return std::tuple(argument);
}

namespace fortran {

template <typename Scalar>
std::tuple<Scalar> convert(Scalar value) {
  return {value};
}
inline std::tuple<int32_t> convert(int64_t value) { return {static_cast<int32_t>(value)}; }
template <typename T>
std::tuple<T *, int32_t> convert(Matrix<T> matrix) {
  return {matrix.data, static_cast<int32_t>(matrix.leading())};
}
template <typename... Arguments>
auto convert(std::tuple<Arguments...> some) {
  return std::apply([](auto... each) { return std::tuple_cat(convert(each)...); }, some);
}

template <typename Argument>
const void *addressOf(Argument &argument) {
  if constexpr (std::is_pointer_v<Argument>)
    return argument;
  else
    return &argument;
}

} // namespace fortran

/// Calls the function for elements of type T. Its name has no letter for the type, and is
/// "real|complex" where those differ. A matrix stands for its data and its leading dimension.
template <Names kNames, typename T, typename... Arguments>
void lapack(Arguments... arguments) {
  static void *function =
      findFunction("sdcz"[2 * kIsComplex<T> + (sizeof(Real<T>) == 8)], kNames.text);
  auto call = [](auto... each) {
    // Fortran takes the lengths of its strings last. No function here has more than four.
    using Function =
        void (*)(decltype(fortran::addressOf(each))..., size_t, size_t, size_t, size_t);
    reinterpret_cast<Function>(function)(fortran::addressOf(each)..., 1, 1, 1, 1);
  };
  std::unique_lock turn = awaitTurn();
  std::apply(call, fortran::convert(std::tuple(arguments...)));
}

/// What makes BLAS, which takes every matrix to be column-major, see `a` as it is.
template <typename T>
char transposition(Matrix<T> a) {
  return a.isRowMajor ? 'T' : 'N';
}

/// c -= a b, in any layouts.
template <typename T>
void subtractProduct(Matrix<T> c, Matrix<T> a, Matrix<T> b) {
  if (c.isRowMajor)
    return subtractProduct(c.transposed(), b.transposed(), a.transposed());
  lapack<"gemm", T>(transposition(a), transposition(b), c.rows, c.columns, a.columns, T(-1), a, b,
                    T(1), c);
}

} // namespace plait::runtime::linalg

#endif
