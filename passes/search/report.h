// What the search tells the user about its choice.
#ifndef PLAIT_PASSES_SEARCH_REPORT_H
#define PLAIT_PASSES_SEARCH_REPORT_H

#include "passes/search/search.h"

namespace mlir::plait::search {

/// Sentences about `chosen`, and about the best plan with another outline.
SmallVector<std::string> report(const Space &space, Search &search, const Assignment &chosen);

} // namespace mlir::plait::search

#endif
