// The MLIR behind a Module.
#ifndef PLAIT_COMPILER_MODULE_STATE_H
#define PLAIT_COMPILER_MODULE_STATE_H

#include "compiler/diagnostics.h"
#include "plait/module.h"

#include "mlir/IR/BuiltinOps.h"
#include "mlir/Pass/PassManager.h"

#include <mutex>

namespace plait {

struct ModuleState {
  /// Makes a context that knows Plait's dialects and starts no threads. `op` is left null.
  explicit ModuleState(std::string name);

  /// The name of an argument of `op`, or of a copy: that in its location, or else as the text
  /// spells it. It is empty if there is neither.
  std::string nameOf(mlir::Value argument) const;
  /// Those of the arguments of the one function in such a copy.
  std::vector<std::string> argumentNamesOf(mlir::ModuleOp graph) const;
  /// Makes a module of such a copy, with a context of its own. The arguments keep their names.
  absl::StatusOr<Module> detach(mlir::ModuleOp graph);

  /// Runs some passes on a copy of `op`, and gives the copy to `use`. It holds `mutex` meanwhile.
  template <typename T>
  absl::StatusOr<T> transformCopy(llvm::function_ref<void(mlir::OpPassManager &)> addPasses,
                                  llvm::function_ref<absl::StatusOr<T>(mlir::ModuleOp)> use) {
    std::lock_guard lock(mutex);
    ErrorCollector errors(context, name);
    mlir::OwningOpRef<mlir::ModuleOp> copy = op->clone();
    mlir::PassManager manager(&context);
    addPasses(manager);
    if (failed(manager.run(*copy)))
      return errors.failure();
    return use(*copy);
  }

  std::string name;
  /// Held while `context` is in use.
  std::mutex mutex;
  mlir::MLIRContext context{mlir::MLIRContext::Threading::DISABLED};
  mlir::OwningOpRef<mlir::ModuleOp> op;
  /// The names that the text gives to functions' arguments, by their locations.
  llvm::DenseMap<mlir::Location, std::string> spelledNames;
};

} // namespace plait

#endif
