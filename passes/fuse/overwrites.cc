#include "passes/fuse/overwrites.h"

namespace mlir::plait {

Value skipReshapes(Value value) {
  while (auto reshape = value.getDefiningOp<ReshapeOp>())
    value = reshape.getOperand();
  return value;
}

bool isReadOnly(Value value) {
  auto argument = dyn_cast<BlockArgument>(value);
  auto function = argument ? dyn_cast<func::FuncOp>(argument.getOwner()->getParentOp()) : nullptr;
  return function && !function.getArgAttr(argument.getArgNumber(), kDonatedAttr);
}

Overwrites::Overwrites(Operation *root) {
  root->walk([&](Operation *op) {
    if (op->hasTrait<Update>() || isa<WhileOp>(op))
      for (Value target : op->getOperands().take_front(op->getNumResults()))
        if (Value source = skipReshapes(target); !isReadOnly(source) && !matchSplat(source))
          writers[source] = op;
  });
}

Operation *Overwrites::findRival(Operation *reader) const {
  if (!isa<HasFormula>(reader) || reader->getNumOperands() == 0 ||
      countOf(reader->getResult(0)) >= countOf(reader->getOperand(0)))
    return nullptr;
  Operation *writer = writers.lookup(skipReshapes(reader->getOperand(0)));
  return writer ? reader->getBlock()->findAncestorOpInBlock(*writer) : nullptr;
}

} // namespace mlir::plait
