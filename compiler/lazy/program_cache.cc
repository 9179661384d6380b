#include "compiler/lazy/program_cache.h"

#include "compiler/lazy/differences.h"
#include "plait/inspection.h"

#include <atomic>
#include <cstdio>

namespace plait {
namespace lazy {
namespace {

constexpr size_t kCapacity = 512;

struct Key {
  std::shared_ptr<const Graph> graph;
  /// The mesh, the arguments' shardings, and the options.
  std::string layout;

  bool operator==(const Key &other) const {
    return layout == other.layout && (graph == other.graph || graph->key == other.graph->key);
  }
  template <typename Hash>
  friend Hash AbslHashValue(Hash hash, const Key &key) {
    return Hash::combine(std::move(hash), key.graph->hash, key.layout);
  }
};

struct Entry {
  ProgramSource source;
  uint64_t lastUse = 0;
  /// How it differs from the entries that were there before it.
  std::string novelty;
  /// Held while compiling, so that threads which need the same program wait for the first.
  std::mutex mutex;
  std::shared_ptr<const Program> program;
};

struct Cache {
  std::mutex mutex;
  absl::flat_hash_map<Key, std::shared_ptr<Entry>> entries;
  uint64_t clock = 0;
};

std::atomic<int64_t> compiles, cacheHits, executions, flops, donated;
thread_local std::string lastReason, lastRefusal;

void printWarnings(const std::string &warnings) { std::fprintf(stderr, "%s\n", warnings.c_str()); }
auto *warningHandler = printWarnings;

Key keyOf(const ProgramSource &source) {
  Key key{source.graph};
  if (source.mesh)
    key.layout = source.mesh->toString();
  appendKey(key.layout, source.maxAutotune);
  appendKey(key.layout, source.runsChecks);
  appendKey(key.layout, source.planning != nullptr);
  if (const Planning *planning = source.planning.get()) {
    absl::StrAppend(&key.layout, planning->autoShard ? "auto " : "", planning->memoryLimit, " ",
                    planning->deviceFlops);
    for (const Link &link : planning->links)
      absl::StrAppend(&key.layout, ",", link.axis, "=", link.bytesPerSecond, ":", link.latency);
  }
  for (const auto &sharding : source.shardings)
    appendKey(key.layout, sharding.get());
  return key;
}

/// On a miss, this also lists the sources of the other entries, the most recently used first.
std::shared_ptr<Entry> findEntry(const ProgramSource &source, std::vector<ProgramSource> &others) {
  static Cache &cache = *new Cache; // Other threads may outlive main.
  Key key = keyOf(source);
  std::shared_ptr<Entry> evicted;
  std::lock_guard lock(cache.mutex);
  auto found = cache.entries.find(key);
  if (found == cache.entries.end()) {
    std::vector<const Entry *> byUse;
    for (const auto &[otherKey, entry] : cache.entries)
      byUse.push_back(entry.get());
    std::ranges::sort(byUse, std::greater(), &Entry::lastUse);
    for (const Entry *entry : byUse)
      others.push_back(entry->source);
    if (byUse.size() >= kCapacity)
      evicted = std::move(cache.entries.extract(keyOf(others.back())).mapped());
    found = cache.entries.emplace(std::move(key), std::make_shared<Entry>()).first;
    found->second->source = source;
  }
  found->second->lastUse = ++cache.clock;
  return found->second;
}

bool haveSameOps(const Graph &first, const Graph &second) {
  return std::ranges::equal(first.instructions, second.instructions, [](auto &x, auto &y) {
    return x.primitive == y.primitive && std::string_view(x.function) == y.function &&
           x.line == y.line && x.type.dtype == y.type.dtype &&
           std::ranges::equal(x.regions, y.regions,
                              [](auto &a, auto &b) { return haveSameOps(*a, *b); });
  });
}

/// Says once if the same ops, from the same lines, keep being compiled for other shapes.
void adviseOnRecompiling(const Graph &graph, const std::vector<ProgramSource> &others) {
  // Fewer compilations, or those of a few ops, cost too little to mention.
  constexpr int64_t kManyShapes = 16, kLeastWeight = 32;
  static std::atomic<bool> hasAdvised = false;
  std::string refusal = std::exchange(lastRefusal, "");
  auto differsInShapes = [&](const ProgramSource &other) {
    return other.graph->inputs != graph.inputs && haveSameOps(*other.graph, graph);
  };
  if (graph.weight < kLeastWeight || hasAdvised ||
      std::ranges::count_if(others, differsInShapes) < kManyShapes || hasAdvised.exchange(true))
    return;
  warningHandler(absl::StrCat(
      graph.instructions.back().line.toString(), ": warning: this program has been compiled for ",
      kManyShapes, " other shapes. ",
      refusal.empty()
          ? "To compile it once, declare the dimensions that vary: with the option `dynamic` "
            "of plait.compile, or with dynamic=True in torch.compile"
          : "It could not be compiled once for all of them, because of " + refusal));
}

} // namespace

std::shared_ptr<const Program> findOrCompile(const ProgramSource &source) {
  std::vector<ProgramSource> others;
  std::shared_ptr<Entry> entry = findEntry(source, others);
  std::unique_lock lock(entry->mutex);
  if (entry->program) {
    ++cacheHits;
    return entry->program;
  }
  if (entry->novelty.empty()) // It outlasts a compilation that fails.
    entry->novelty = describeNovelty(source, others);
  entry->program = std::make_shared<Program>(compileProgram(source));
  lock.unlock();
  noteCompiled(*entry->program, entry->novelty);
  adviseOnRecompiling(*source.graph, others);
  return entry->program;
}

void noteCompiled(const Program &program, const std::string &reason) {
  ++compiles;
  lastReason = reason;
  if (!program.warnings.empty())
    warningHandler(program.warnings);
}

void noteRefusal(const std::string &reason) { lastRefusal = reason; }

void setWarningHandler(void (*handler)(const std::string &)) { warningHandler = handler; }

void countExecution(const Program &program, int64_t donatedBytes) {
  ++executions;
  flops += program.flops;
  donated += donatedBytes;
}

} // namespace lazy

Metrics metrics() {
  return {lazy::compiles, lazy::cacheHits, lazy::executions, lazy::flops, lazy::donated};
}

std::string explainLastCompile() {
  return lazy::lastReason.empty() ? "this thread has compiled nothing" : lazy::lastReason;
}

} // namespace plait
