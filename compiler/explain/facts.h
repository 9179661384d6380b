// What an explanation says, apart from its format. Every string may hold the program's own names.
#ifndef PLAIT_COMPILER_EXPLAIN_FACTS_H
#define PLAIT_COMPILER_EXPLAIN_FACTS_H

#include "dialects/plait/ops.h"
#include "dialects/plait/wording.h"

namespace plait::explanation {

using mlir::plait::describeBytes;
using mlir::plait::describeType;

struct ValueFact {
  /// `name` is an argument, a result, an op, or the library function that it comes from.
  std::string place, name;
  mlir::RankedTensorType type;
  /// Null if every device holds or makes what it needs.
  mlir::plait::sharding::SpecAttr spec;
  /// How many values are just like this, as in each layer of a model.
  int64_t count = 1;

  std::string describeSharding() const;
  mlir::RankedTensorType shardType() const { return spec ? spec.getShardType(type) : type; }
};

struct Cause {
  std::string place, text;
  bool isFallback = false;
  /// Each annotation behind it, with its place.
  std::vector<std::string> annotations;
};

struct CollectiveFact {
  /// As in `all_reduce over {"x"}`.
  std::string name;
  int64_t bytes = 0;
  /// Several if collectives were combined.
  std::vector<Cause> causes;
  /// How many collectives are just like this.
  int64_t count = 1;
};

/// The tensors of one source line that are in memory at the peak.
struct MemoryFact {
  std::string place;
  int64_t bytes = 0, tensors = 0;
};

struct Facts {
  std::string title;
  int64_t devices = 1, collectiveCount = 0, bytesSent = 0;
  std::vector<mlir::plait::sharding::MeshAttr> meshes;
  /// What automatic sharding chose, a line at a time.
  std::vector<std::string> search;
  std::vector<ValueFact> values;
  /// Those that send the most first.
  std::vector<CollectiveFact> collectives;
  /// The sum of the three that follow. The scratch memory of kernels comes on top.
  int64_t peakBytes = 0, argumentBytes = 0, resultBytes = 0, temporaryBytes = 0;
  /// The largest first.
  std::vector<MemoryFact> memory;
};

/// From a function whose ops state their placements.
void addValues(Facts &facts, mlir::func::FuncOp function);

/// From the same function once it is fused and scheduled. Fails after an error.
mlir::LogicalResult addCollectivesAndMemory(Facts &facts, mlir::func::FuncOp function);

/// As in `"x"=2, "y"=4`.
std::string describeMesh(mlir::plait::sharding::MeshAttr mesh);
/// The peak and its parts, as a phrase.
std::string describePeak(const Facts &facts);

std::string toText(const Facts &facts);
std::string toHtml(const Facts &facts);

} // namespace plait::explanation

#endif
