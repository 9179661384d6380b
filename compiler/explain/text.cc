// An explanation for a terminal.
#include "compiler/explain/facts.h"

#include "llvm/Support/Format.h"

namespace plait::explanation {
namespace {

using Row = std::vector<std::string>;

constexpr size_t kMostCollectives = 20, kMostCauses = 4, kMostMemoryLines = 10;

/// Names from the program must not steer the terminal.
std::string printable(std::string text) {
  std::ranges::replace_if(text, [](unsigned char c) { return c < ' ' || c == 0x7f; }, '?');
  return text;
}

void printTable(llvm::raw_ostream &os, const std::vector<Row> &rows) {
  std::vector<size_t> widths(rows.empty() ? 0 : rows[0].size());
  for (const Row &row : rows)
    for (auto [width, cell] : llvm::zip_equal(widths, row))
      width = std::max(width, cell.size());
  for (const Row &row : rows) {
    for (auto [i, cell] : llvm::enumerate(row))
      os << "  " << llvm::left_justify(printable(cell), i + 1 < row.size() ? widths[i] : 0);
    os << '\n';
  }
}

std::string times(int64_t count) { return count > 1 ? std::to_string(count) + " x " : ""; }

void printCollective(llvm::raw_ostream &os, const CollectiveFact &collective) {
  os << "  " << times(collective.count) << printable(collective.name) << ": "
     << describeBytes(collective.bytes) << (collective.count > 1 ? " each\n" : "\n");
  for (const Cause &cause : llvm::ArrayRef(collective.causes).take_front(kMostCauses)) {
    os << "    " << printable(cause.place) << (cause.isFallback ? ": fallback: " : ": ")
       << printable(cause.text) << '\n';
    for (const std::string &annotation : cause.annotations)
      os << "      from " << printable(annotation) << '\n';
  }
  if (collective.causes.size() > kMostCauses)
    os << "    and " << collective.causes.size() - kMostCauses << " more tensors\n";
}

} // namespace

std::string toText(const Facts &facts) {
  std::string text;
  llvm::raw_string_ostream os(text);
  os << "devices: " << facts.devices << '\n';
  for (mlir::plait::sharding::MeshAttr mesh : facts.meshes)
    os << "mesh: " << describeMesh(mesh) << '\n';

  if (!facts.search.empty())
    os << "\nautomatic sharding:\n";
  for (const std::string &line : facts.search)
    os << "  " << printable(line) << '\n';

  os << "\ncollectives: " << facts.collectiveCount << ", in which a device sends "
     << describeBytes(facts.bytesSent) << '\n';
  for (const CollectiveFact &collective :
       llvm::ArrayRef(facts.collectives).take_front(kMostCollectives))
    printCollective(os, collective);
  if (facts.collectives.size() > kMostCollectives)
    os << "  and " << facts.collectives.size() - kMostCollectives
       << " smaller kinds, which the explanation as a page lists\n";

  os << "\npeak memory: " << describePeak(facts) << '\n';
  std::vector<Row> rows;
  for (const MemoryFact &line : llvm::ArrayRef(facts.memory).take_front(kMostMemoryLines))
    rows.push_back({line.place, describeBytes(line.bytes),
                    std::to_string(line.tensors) + (line.tensors == 1 ? " tensor" : " tensors")});
  printTable(os, rows);

  os << "\nvalues:\n";
  rows.clear();
  for (const ValueFact &value : facts.values)
    rows.push_back({value.place, times(value.count) + value.name, describeType(value.type),
                    "shard " + mlir::plait::describeShape(value.shardType().getShape()),
                    value.describeSharding()});
  printTable(os, rows);
  return text;
}

} // namespace plait::explanation
