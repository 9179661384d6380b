#include "compiler/module_state.h"
#include "compiler/rehearsal.h"

#include "mlir/Bytecode/BytecodeWriter.h"

#include <gmock/gmock.h>

#include <filesystem>
#include <fstream>

namespace plait {
namespace {

using testing::HasSubstr;
using testing::StartsWith;

constexpr std::string_view kProgram = R"(// A comment with an odd " and (((.
func.func @main(%x: tensor<2xf32>) -> tensor<2xf32> attributes {note = "\" (((("} {
  %0 = plait.binary add %x, %x : tensor<2xf32>
  return %0 : tensor<2xf32>
})";

/// The module's text, or else the error.
std::string parsed(std::string_view source) {
  absl::StatusOr<Module> module = Module::parse(source, "m.mlir");
  return module.ok() ? module->toString() : std::string(module.status().message());
}

std::string repeated(const std::string &text, size_t count) {
  std::string all;
  while (count-- > 0)
    all += text;
  return all;
}

std::string bytecodeOf(const Module &module) {
  std::string bytes;
  llvm::raw_string_ostream out(bytes);
  EXPECT_TRUE(succeeded(mlir::writeBytecodeToFile(*module.state().op, out)));
  return bytes;
}

TEST(Modules, ComeAsPeopleHaveThem) {
  std::string text = parsed(kProgram), windows = "\xef\xbb\xbf";
  ASSERT_THAT(text, HasSubstr("plait.binary add"));
  for (char c : kProgram)
    windows += c == '\n' ? "\r\n" : std::string(1, c);
  EXPECT_EQ(parsed(windows), text);
  EXPECT_EQ(parsed(text), text);
  EXPECT_EQ(parsed(bytecodeOf(*Module::parse(kProgram))), text);
}

TEST(Modules, ErrorsStartWithTheirPlace) {
  EXPECT_THAT(parsed("\n  what"), StartsWith("m.mlir:2:3: error: "));
  std::string misplaced = "func.func @f() -> i1 { return ";
  EXPECT_THAT(parsed(misplaced + "loc(\"f\"(\"model.py\":12:4)) }"),
              StartsWith("model.py:12:4: error: 'func.return' op has 0 operands"));
  EXPECT_THAT(parsed(misplaced + "loc(unknown) }"), StartsWith("m.mlir: error: 'func.return'"));
}

TEST(Modules, EveryTruncationIsAnError) {
  std::string bytecode = bytecodeOf(*Module::parse(kProgram));
  for (size_t size = 0; size < bytecode.size(); ++size)
    ASSERT_THAT(parsed(bytecode.substr(0, size)), HasSubstr("error: ")) << size;
  for (size_t size = kProgram.find("func") + 1; size < kProgram.size(); ++size)
    ASSERT_THAT(parsed(kProgram.substr(0, size)), HasSubstr("error: ")) << size;
}

TEST(Modules, ARehearsalSurvivesWhatMlirsReaderMayDo) {
  std::string answer(1 << 20, 'a');
  EXPECT_EQ(rehearse([&] { return answer; }, 0), answer);
  EXPECT_FALSE(rehearse([]() -> std::string { std::abort(); }, 0));
  EXPECT_FALSE(rehearse([] { return std::string(size_t{2} << 30, 'a'); }, 0));
  auto spin = []() -> std::string {
    for (volatile bool more = true; more;) {
    }
    return "";
  };
  EXPECT_FALSE(rehearse(spin, 0));
}

TEST(SlowModules, DamagedBytecodeFilesGiveAModuleOrAnError) {
  std::string bytecode = bytecodeOf(*Module::parse(kProgram));
  std::string path = testing::TempDir() + "damaged" + std::to_string(getpid());
  for (size_t i = 0; i < bytecode.size(); ++i) {
    std::ofstream(path) << std::string(bytecode).replace(i, 1, 1, char(bytecode[i] ^ 1));
    if (absl::Status status = Module::parseFile(path).status(); !status.ok())
      EXPECT_THAT(std::string(status.message()), HasSubstr("error: ")) << i;
  }
  std::remove(path.c_str());
}

/// Flips the bits `flips` of each byte of an artifact in turn, with no child to take a crash.
void damageArtifact(const char *name, std::initializer_list<int> flips) {
  std::ifstream file(std::filesystem::path(__FILE__).parent_path() / "../lit/import/Inputs" / name);
  std::string artifact(std::istreambuf_iterator<char>(file), {});
  ASSERT_TRUE(Module::parse(artifact).ok());
  // Without its first bytes, it would no longer count as an artifact.
  for (size_t i = artifact.find("_v") + 2; i < artifact.size(); ++i)
    for (int flip : flips) {
      std::string damaged = std::string(artifact).replace(i, 1, 1, char(artifact[i] ^ flip));
      if (absl::Status status = Module::parse(damaged).status(); !status.ok())
        ASSERT_THAT(std::string(status.message()), HasSubstr("error: ")) << i;
    }
}

TEST(Modules, ADamagedArtifactGivesAModuleOrAnError) {
  damageArtifact("collectives-1.0.0.mlirbc", {0xff});
}

TEST(SlowModules, ADamagedArtifactGivesAModuleOrAnError) {
  for (const char *name : {"algebra-1.17.0.mlirbc", "collectives-1.0.0.mlirbc",
                           "control-1.17.0.mlirbc", "layout-1.13.7.mlirbc"})
    damageArtifact(name, {1, 2, 4, 8, 0x80});
}

TEST(Modules, NestingIsLimited) {
  auto regions = [](size_t depth) { return repeated("module {", depth) + repeated("}", depth); };
  EXPECT_THAT(parsed(regions(Module::kMaxNesting)), StartsWith("module {"));
  EXPECT_EQ(parsed(regions(100000)), "m.mlir:1:8008: error: nesting exceeds the limit of 1000");
  for (const char *opener :
       {"[", "tuple<", "(() -> ", "loc(fused[", "- ", "[affine_set<(d): (d >= 0)>,"})
    EXPECT_THAT(parsed("#a = " + repeated(opener, 100000)), HasSubstr("nesting exceeds"));

  Module deep = *Module::parse(regions(Module::kMaxNesting));
  mlir::ModuleOp inner = deep.state().op.release();
  for (int i = 0; i < 5; ++i) {
    auto outer = mlir::ModuleOp::create(inner.getLoc());
    outer.push_back(std::exchange(inner, outer));
  }
  deep.state().op = inner;
  EXPECT_EQ(parsed(bytecodeOf(deep)), "m.mlir: error: nesting exceeds the limit of 1000");
}

TEST(Modules, AliasesCannotHideDepthOrSize) {
  auto chain = [](int length, const char *format) {
    std::string text = "!t0 = i1\n";
    for (int i = 1; i < length; ++i)
      text += llvm::formatv(format, i, i - 1);
    return text + std::string(kProgram);
  };
  EXPECT_THAT(parsed(chain(500, "!t{0} = tuple<!t{1}>\n")), StartsWith("module {"));
  EXPECT_THAT(parsed(chain(5000, "!t{0} =\n tuple<!t{1}>\n")), HasSubstr("nesting exceeds"));
  EXPECT_THAT(parsed(chain(64, "!t{0} = tuple<!t{1}, !t{1}>\n")), HasSubstr("an alias expands"));
}

} // namespace
} // namespace plait
