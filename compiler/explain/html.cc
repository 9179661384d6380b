// An explanation as one page. Whatever comes from the program passes through `escape`.
#include "compiler/explain/facts.h"

#include "llvm/ADT/MapVector.h"
#include "llvm/ADT/StringExtras.h"
#include "llvm/Support/FormatVariadic.h"

namespace plait::explanation {
namespace {

using llvm::formatv;
using mlir::plait::sharding::MeshAttr;
using mlir::plait::sharding::SpecAttr;

/// Beyond these, a picture shows its first rows, columns and devices, and says so.
constexpr int64_t kMostRows = 16, kMostColumns = 16, kMostDevicesInTile = 8;
constexpr size_t kMostMemoryLines = 30;

constexpr llvm::StringLiteral kHead = R"(<!DOCTYPE html>
<html lang="en"><meta charset="utf-8"><meta name="viewport" content="width=device-width">
<meta http-equiv="Content-Security-Policy" content="default-src 'none'; style-src 'unsafe-inline'">
<style>
:root { color-scheme: light dark; --rule: #8884; --dim: color-mix(in srgb, CanvasText 65%, Canvas) }
body { font: 15px/1.45 system-ui, sans-serif; max-width: 76em; margin: 2em auto; padding: 0 1em }
h1 { font-size: 1.5em; overflow-wrap: anywhere } h2 { font-size: 1.2em; margin-top: 2em }
code, figure, pre { font: 13px/1.45 ui-monospace, monospace } nav a { margin-right: 1em }
table { border-collapse: collapse } small, .cut { color: var(--dim) }
.list { width: 100% } .list td { overflow-wrap: anywhere } .list .number { text-align: right }
.list td, .list th { text-align: left; vertical-align: top; padding: .3em .6em }
.list tr { border-bottom: 1px solid var(--rule) } .list .number, .list .name { white-space: nowrap }
.list p { margin: 0 0 .4em } .fallback { background: #c62828; color: white; padding: 0 .4em }
.pictures { display: flex; flex-wrap: wrap; gap: 1.5em 2.5em } figure { margin: 0; overflow-x: auto }
figure td { border: 1px solid var(--dim); padding: .3em; text-align: center }
figcaption { margin-bottom: .3em } figure:target { outline: 2px solid Highlight; outline-offset: .5em }
.empty { background: repeating-linear-gradient(45deg, transparent 0 4px, var(--rule) 4px 6px) }
.device { display: inline-block; min-width: 1.6em; margin: 1px; border-radius: 3px; color: black;
          background: hsl(calc(var(--n) * 137.5deg) 70% 80%) }
.bar { height: 1em; min-width: 1px; background: #5b8def }
</style>
)";

std::string escape(llvm::StringRef text) {
  std::string escaped;
  llvm::raw_string_ostream os(escaped);
  llvm::printHTMLEscaped(text, os);
  return escaped;
}

std::string code(llvm::StringRef text) { return "<code>" + escape(text) + "</code>"; }

class Page {
public:
  Page(const Facts &facts, llvm::raw_ostream &os) : facts(facts), os(os) {
    for (const ValueFact &value : facts.values)
      if (value.shardType() != value.type)
        pictures.try_emplace({value.type, value.spec}, pictures.size());
  }

  void write() {
    os << kHead << formatv("<title>{0}</title>\n<h1>{0}</h1>\n", escape(facts.title))
       << formatv("<p>Devices: <b>{0:N}</b>. Collectives: <b>{1:N}</b>, in which a device sends "
                  "<b>{2:N}</b> bytes.</p>\n",
                  facts.devices, facts.collectiveCount, facts.bytesSent)
       << "<nav><a href=#collectives>Collectives</a><a href=#memory>Memory</a>"
          "<a href=#tiles>Tiles</a><a href=#values>Values</a></nav>\n";
    if (!facts.search.empty())
      os << "<h2>Automatic sharding</h2>\n<pre>" << escape(llvm::join(facts.search, "\n"))
         << "</pre>\n";
    writeCollectives();
    writeMemory();
    os << "<h2>Mesh</h2><div class=pictures>\n";
    for (MeshAttr mesh : facts.meshes)
      writeMesh(mesh);
    os << (facts.meshes.empty() ? "The program declares none." : "") << "</div>\n";
    os << "<h2 id=tiles>Which device holds which tile</h2><div class=pictures>\n";
    for (auto [key, number] : pictures)
      writeTiles(key.first, key.second, number);
    os << (pictures.empty() ? "No tensor is split." : "") << "</div>\n";
    writeValues();
    os << "</html>\n";
  }

private:
  void writeDevice(int64_t device) {
    os << formatv("<span class=device style='--n:{0}'>{0}</span>", device);
  }

  /// Lays `cell(0)` to `cell(count - 1)` out in rows.
  void writeGrid(int64_t count, int64_t columns, llvm::function_ref<void(int64_t)> cell) {
    int64_t rows = count / columns;
    os << "<table>";
    for (int64_t row : llvm::seq(std::min(rows, kMostRows))) {
      os << "<tr>";
      for (int64_t column : llvm::seq(std::min(columns, kMostColumns)))
        cell(row * columns + column);
    }
    os << "</table>";
    if (rows > kMostRows || columns > kMostColumns)
      os << formatv("<span class=cut>the first of {0} rows and {1} columns</span>", rows, columns);
    os << "</figure>\n";
  }

  void writeMesh(MeshAttr mesh) {
    os << "<figure><figcaption>" << escape(describeMesh(mesh)) << "</figcaption>";
    writeGrid(mesh.getDeviceCount(), mesh.getSizes().empty() ? 1 : mesh.getSizes().back(),
              [&](int64_t position) {
                os << "<td>";
                writeDevice(mesh.getDeviceAt(position));
              });
  }

  /// The tiles of the last dimension run across, and those of the others down.
  void writeTiles(mlir::RankedTensorType type, SpecAttr spec, size_t number) {
    MeshAttr mesh = spec.getMesh();
    mlir::plait::sharding::Axes axes;
    for (const auto &dim : spec.getDims())
      axes.append(dim.axes);
    std::vector<std::vector<int64_t>> holders(mlir::plait::sharding::sizeOf(axes));
    for (int64_t position : llvm::seq(mesh.getDeviceCount()))
      holders[mesh.getCoordinate(position, axes)].push_back(mesh.getDeviceAt(position));
    os << formatv("<figure id=tiles{0}><figcaption>{1}<br>{2}</figcaption>", number,
                  escape(describeType(type)), escape(spec.describe()));
    writeGrid(std::ssize(holders), spec.getTileCounts().back(), [&](int64_t tile) {
      std::optional<std::string> range = describeTile(type, spec, tile);
      os << (range ? "<td>" : "<td class=empty>");
      for (int64_t device : llvm::ArrayRef(holders[tile]).take_front(kMostDevicesInTile))
        writeDevice(device);
      os << (std::ssize(holders[tile]) > kMostDevicesInTile ? "…" : "") << "<br><small>"
         << range.value_or("empty") << "</small>";
    });
  }

  /// As in "0:4, :", or nothing if the tile is all padding.
  static std::optional<std::string> describeTile(mlir::RankedTensorType type, SpecAttr spec,
                                                 int64_t tile) {
    std::vector<std::string> ranges;
    mlir::plait::Dims counts = spec.getTileCounts();
    for (int64_t dim : llvm::reverse(llvm::seq(type.getRank()))) {
      int64_t size = type.getDimSize(dim), step = llvm::divideCeilSigned(size, counts[dim]);
      int64_t start = tile % counts[dim] * step;
      if (start >= size)
        return std::nullopt;
      ranges.push_back(
          counts[dim] == 1 ? ":" : formatv("{0}:{1}", start, std::min(start + step, size)).str());
      tile /= counts[dim];
    }
    return llvm::join(llvm::reverse(ranges), ",&nbsp;");
  }

  void writeCollectives() {
    os << "<h2 id=collectives>Collectives</h2>\n";
    if (facts.collectives.empty()) {
      os << "No data moves between devices.\n";
      return;
    }
    os << "<table class=list><tr><th>Collective<th class=number>Count<th class=number>Bytes in "
          "each<th>Why\n";
    for (const CollectiveFact &collective : facts.collectives) {
      os << formatv("<tr><td class=name>{0}<td class=number>{1:N}<td class=number>{2:N}<td>",
                    code(collective.name), collective.count, collective.bytes);
      for (const Cause &cause : collective.causes) {
        os << "<p>" << (cause.isFallback ? "<span class=fallback>fallback</span> " : "")
           << code(cause.place) << ": " << escape(cause.text);
        for (const std::string &annotation : cause.annotations)
          os << "<br><small>from " << escape(annotation) << "</small>";
        os << "</p>\n";
      }
    }
    os << "</table>\n";
  }

  void writeMemory() {
    os << "<h2 id=memory>Peak memory by source line</h2>\n<p>The peak is " << describePeak(facts)
       << ".</p>\n"
          "<table class=list><tr><th>Line<th class=number>Tensors<th class=number>Bytes"
          "<th style='width:35%'>\n";
    for (const MemoryFact &line : llvm::ArrayRef(facts.memory).take_front(kMostMemoryLines))
      os << formatv("<tr><td>{0}<td class=number>{1:N}<td class=number>{2:N}"
                    "<td><div class=bar style='width:{3}%'></div>\n",
                    code(line.place), line.tensors, line.bytes,
                    line.bytes / (facts.memory.front().bytes / 100 + 1));
    os << "</table>\n";
  }

  void writeValues() {
    os << "<h2 id=values>Values</h2>\n"
          "<table class=list><tr><th>Line<th>Value<th>Count<th>Type<th>Sharding<th>Shard\n";
    for (const ValueFact &value : facts.values) {
      std::string sharding = code(value.describeSharding());
      if (auto *picture = pictures.find({value.type, value.spec}); picture != pictures.end())
        sharding = formatv("<a href=#tiles{0}>{1}</a>", picture->second, sharding);
      os << formatv("<tr><td>{0}<td>{1}<td>{2}<td>{3}<td>{4}<td>{5}\n", code(value.place),
                    escape(value.name), value.count, code(describeType(value.type)), sharding,
                    code(mlir::plait::describeShape(value.shardType().getShape())));
    }
    os << "</table>\n";
  }

  const Facts &facts;
  llvm::raw_ostream &os;
  llvm::MapVector<std::pair<mlir::RankedTensorType, SpecAttr>, size_t> pictures;
};

} // namespace

std::string toHtml(const Facts &facts) {
  std::string text;
  llvm::raw_string_ostream os(text);
  Page(facts, os).write();
  return text;
}

} // namespace plait::explanation
