#include "compiler/source.h"

#include "runtime/memory/pages.h"

#include "mlir/Bytecode/BytecodeReader.h"
#include "mlir/IR/AttrTypeSubElements.h"
#include "mlir/IR/DialectResourceBlobManager.h"
#include "llvm/ADT/StringExtras.h"

namespace plait {
namespace {

constexpr size_t kLeastDigits = 1 << 16;
/// In text, a resource's data starts with its alignment, as a number of 32 bits.
constexpr size_t kAlignmentDigits = 8;

/// Whether the literal that `after` follows may be of booleans, which text packs eight to a
/// byte. An alias may stand for any type.
bool mayBeOfBooleans(llvm::StringRef after) {
  llvm::StringRef type =
      after.drop_front().take_until([](char c) { return c == '>' || c == '\n'; });
  return !type.contains("tensor<") || type.contains('!') || type.rtrim().ends_with("i1");
}

/// The key in `key: `, if `before` ends with that.
llvm::StringRef keyAtEnd(llvm::StringRef before) {
  if (before = before.rtrim(); !before.consume_back(":"))
    return {};
  if (before = before.rtrim(); before.consume_back("\""))
    return before.substr(before.rfind('"') + 1);
  return before.substr(before.find_last_of(" \t\r\n{,") + 1);
}

/// Takes the next string off `rest`, with all before it, and returns the string's contents.
llvm::StringRef takeString(llvm::StringRef &rest) {
  while (!rest.empty() && !rest.consume_front("\""))
    rest = rest.substr(rest.starts_with("//") ? rest.find_first_of("\r\n") : 1);
  size_t end = 0;
  while (end < rest.size() && rest[end] != '"')
    end += rest[end] == '\\' ? 2 : 1;
  llvm::StringRef contents = end < rest.size() ? rest.take_front(end) : "";
  rest = rest.substr(end + 1);
  return contents;
}

} // namespace

void Source::readOnce(llvm::StringRef part, llvm::function_ref<void(llvm::StringRef)> read) const {
  if (!isConsumable)
    return read(part);
  runtime::consume(std::as_writable_bytes(std::span(const_cast<char *>(part.data()), part.size())),
                   [&](std::span<const std::byte> piece) {
                     read({reinterpret_cast<const char *>(piece.data()), piece.size()});
                   });
}

void Source::setAside(const std::string &key, llvm::StringRef digits) {
  mlir::AsmResourceBlob &blob = literals[key] =
      mlir::HeapAsmResourceBlob::allocate(digits.size() / 2, alignof(std::max_align_t));
  char *next = blob.getMutableData().data();
  readOnce(digits, [&](llvm::StringRef piece) {
    for (size_t i = 0; i < piece.size(); i += 2)
      *next++ = static_cast<char>(llvm::hexFromNibbles(piece[i], piece[i + 1]));
  });
}

std::string Source::extractLiterals() {
  std::string text;
  auto keep = [&](llvm::StringRef part) { readOnce(part, [&](auto piece) { text += piece; }); };
  const char *kept = bytes.begin();
  for (llvm::StringRef rest = bytes; !rest.empty();) {
    llvm::StringRef digits = takeString(rest);
    if (digits.size() < kLeastDigits || digits.size() % 2 != 0 || !digits.consume_front("0x") ||
        !llvm::all_of(digits, llvm::isHexDigit))
      continue;
    llvm::StringRef before(kept, digits.begin() - kept - std::strlen("\"0x"));
    if (before.consume_back("dense<") && rest.starts_with(">") && !mayBeOfBooleans(rest)) {
      std::string key = "plait_literal_" + std::to_string(literals.size());
      keep(before);
      text += "dense_resource<" + key;
      setAside(key, digits);
      kept = rest.begin();
    } else if (std::string key = keyAtEnd(before).str();
               !key.empty() && !literals.contains(key) && !llvm::StringRef(key).contains('\\')) {
      keep({kept, static_cast<size_t>(digits.begin() - kept) + kAlignmentDigits});
      setAside(key, digits.drop_front(kAlignmentDigits));
      kept = digits.end();
    }
  }
  keep({kept, static_cast<size_t>(bytes.end() - kept)});
  return text;
}

std::unique_ptr<llvm::MemoryBuffer> Source::takeBuffer(llvm::StringRef name) {
  std::string text;
  if (!mlir::isBytecode({bytes, name})) {
    text = extractLiterals();
    bytes = text;
    isConsumable = true;
  }
  // It has the final zero that the lexer needs, and the alignment that bytecode may ask for.
  auto buffer =
      llvm::WritableMemoryBuffer::getNewUninitMemBuffer(bytes.size(), name, llvm::Align(64));
  if (char *next = buffer ? buffer->getBufferStart() : nullptr)
    readOnce(bytes, [&](llvm::StringRef piece) { next = llvm::copy(piece, next); });
  bytes = {};
  return buffer;
}

void Source::restoreConstants(mlir::ModuleOp module) {
  using Resource = mlir::DenseResourceElementsAttr;
  llvm::MapVector<llvm::StringRef, llvm::SetVector<Resource>> uses;
  mlir::AttrTypeWalker finder;
  finder.addWalk([&](Resource use) { uses[use.getRawHandle().getKey()].insert(use); });
  module.walk([&](mlir::Operation *op) { finder.walk(op->getAttrDictionary()); });
  if (uses.empty())
    return;

  llvm::DenseMap<mlir::Attribute, mlir::Attribute> constants;
  for (auto &[key, views] : uses) {
    auto *entry = views.front().getRawHandle().getResource();
    if (auto found = literals.find(key); found != literals.end())
      entry->setBlob(std::move(found->second));
    auto fits = [&](Resource view) {
      mlir::Type element = view.getElementType();
      bool isSplat = false;
      return isa<mlir::IntegerType, mlir::FloatType, mlir::ComplexType>(element) &&
             !element.isInteger(1) && view.getType().hasStaticShape() &&
             mlir::DenseElementsAttr::isValidRawBuffer(view.getType(), view.getData(), isSplat) &&
             !isSplat;
    };
    if (!entry->getBlob() || !llvm::all_of(views, fits))
      continue;
    for (Resource view : views)
      constants[view] = mlir::DenseElementsAttr::getFromRawBuffer(view.getType(), view.getData());
    entry->setBlob({});
  }
  mlir::AttrTypeReplacer replacer;
  replacer.addReplacement([&](Resource view) { return constants.lookup_or(view, view); });
  replacer.recursivelyReplaceElementsIn(module);
}

} // namespace plait
