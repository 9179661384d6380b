// Views of dense matrices.
#ifndef PLAIT_RUNTIME_LINALG_MATRIX_H
#define PLAIT_RUNTIME_LINALG_MATRIX_H

#include <algorithm>
#include <complex>
#include <cstdint>

namespace plait::runtime::linalg {

template <typename T>
using Real = decltype(std::abs(T()));

template <typename T>
constexpr bool kIsComplex = !std::is_arithmetic_v<T>;

template <typename T>
T conjugate(T x) {
  if constexpr (kIsComplex<T>)
    return std::conj(x);
  else
    return x;
}

template <typename T>
struct Matrix {
  T *data = nullptr;
  int64_t rows = 0, columns = 0;
  /// From one row to the next if it is row-major, and otherwise from one column to the next.
  int64_t stride = 0;
  bool isRowMajor = false;

  T &operator()(int64_t i, int64_t j = 0) const {
    return data[isRowMajor ? i * stride + j : j * stride + i];
  }
  int64_t leading() const { return std::max<int64_t>(stride, 1); }
  Matrix transposed() const { return {data, columns, rows, stride, !isRowMajor}; }

  /// These take as many as there are, if that is less than `count`.
  Matrix rowsFrom(int64_t first, int64_t count = INT32_MAX) const {
    return {data + first * (isRowMajor ? stride : 1), std::min(count, rows - first), columns,
            stride, isRowMajor};
  }
  Matrix columnsFrom(int64_t first, int64_t count = INT32_MAX) const {
    return transposed().rowsFrom(first, count).transposed();
  }
  Matrix square(int64_t first, int64_t size = INT32_MAX) const {
    return rowsFrom(first, size).columnsFrom(first, size);
  }

  /// Sets element (i, j) to `valueAt(i, j)`, in the order of memory.
  void fill(auto valueAt) const {
    for (int64_t outer = 0; outer < (isRowMajor ? rows : columns); ++outer)
      for (int64_t inner = 0; inner < (isRowMajor ? columns : rows); ++inner)
        data[outer * stride + inner] = isRowMajor ? valueAt(outer, inner) : valueAt(inner, outer);
  }

  void setIdentity() const {
    fill([](int64_t i, int64_t j) { return T(i == j); });
  }

  /// `source` has this shape, and any layout.
  void assign(const Matrix &source) const {
    if (isRowMajor)
      return transposed().assign(source.transposed());
    if (!source.isRowMajor) {
      for (int64_t j = 0; j < columns; ++j)
        std::copy_n(&source(0, j), rows, &(*this)(0, j));
      return;
    }
    // The source's lines stay in the cache from one column to the next.
    constexpr int64_t kBand = 32;
    for (int64_t first = 0; first < rows; first += kBand)
      for (int64_t j = 0; j < columns; ++j)
        for (int64_t i = first; i < std::min(first + kBand, rows); ++i)
          data[j * stride + i] = source.data[i * source.stride + j];
  }

  bool isFinite() const {
    Matrix byColumns = isRowMajor ? transposed() : *this;
    bool finite = true;
    for (int64_t j = 0; j < byColumns.columns; ++j)
      for (int64_t i = 0; i < byColumns.rows; ++i)
        finite &=
            std::isfinite(std::real(byColumns(i, j))) && std::isfinite(std::imag(byColumns(i, j)));
    return finite;
  }
};

} // namespace plait::runtime::linalg

#endif
