// The part of a product that one stage computes, and where its operands lie.
#ifndef PLAIT_PASSES_TILE_PRODUCT_VIEW_H
#define PLAIT_PASSES_TILE_PRODUCT_VIEW_H

#include "passes/tile/kernel_writer.h"

namespace mlir::plait {

/// A batch of M x K by K x N products. One with a single column is transposed, so that vectors
/// always run along the columns of the result.
class ProductView {
public:
  /// `span` is whole matrices of the result, or whole rows of one.
  ProductView(KernelWriter &k, IsProduct op, const Span &span);

  /// Elements in the type of the arithmetic. Zero where the product reads padding.
  Lanes lhs(const IndexExpr &b, const IndexExpr &m, const IndexExpr &depth) const;
  Lanes rhs(const IndexExpr &b, const IndexExpr &depth, const IndexExpr &n) const;
  /// The row-major position in the op's result.
  IndexExpr resultPosition(const IndexExpr &b, const IndexExpr &m, const IndexExpr &n) const;

  /// How an operand's elements lie in memory, if they are read as they are stored.
  struct Strides {
    /// Between neighbours along the rows of lhs or the columns of rhs, and along the depth.
    int64_t across, depth;
  };
  std::optional<Strides> lhsStrides() const;
  /// The address of an element of lhs, which must have strides.
  Lanes lhsAddress(const IndexExpr &b, const IndexExpr &m, const IndexExpr &depth) const;

  /// The distance between panels of `width` columns, if rhs lies in memory as packing would put it.
  std::optional<int64_t> rhsPanelStride(int64_t width) const;
  /// The address of an element of rhs, in its source.
  Lanes rhsAddress(const IndexExpr &b, const IndexExpr &depth, const IndexExpr &n) const;

  /// Where the bulk of rhs comes from, whatever is done to it on the way. In bytes.
  struct Source {
    Strides strides;
    int64_t elementBytes;
  };
  std::optional<Source> rhsSource() const;
  /// Whether that is too large for the cache, and runs along the depth, across it or in panels.
  bool streamsRhs(const std::optional<Source> &source) const;

  /// Whether microkernels can take two steps of the depth at once.
  bool pairsDepth() const;
  /// Halves the depth: each element of lhs and rhs then holds two, as in product_pairs.h.
  void pairDepth();

  /// Instructions to read a register of an operand along the depth or across it, roughly.
  int64_t readCost(bool isLhs, bool alongDepth) const;

  KernelWriter &k;
  int64_t batch, rows, columns, depth;
  /// The size of the innermost dimension of the depth.
  int64_t innerDepth;
  Type arithmetic;
  int64_t lanes;
  bool isPaired = false;

private:
  /// The dimensions that make up an index, in the order in which the view runs through them.
  struct Order {
    Dims shape, dims;
    /// The op's own index for the view's.
    IndexExpr original(const IndexExpr &position) const;
  };

  void orderByLayout(bool mayReorderRows);
  Lanes factor(bool isLhs, const IndexExpr &b, const IndexExpr &across,
               const IndexExpr &depth) const;

  Lanes pair(bool isLhs, const IndexExpr &b, const IndexExpr &across, const IndexExpr &depth) const;

  Product product;
  Value result;
  Order rowOrder, depthOrder;
  IndexExpr firstBatch, firstRow;
  bool isTransposed;
};

} // namespace mlir::plait

#endif
