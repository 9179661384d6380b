// test/lit/run checks these formats against NumPy itself.
#include "plait/array_files.h"
#include "runtime/files/atomic_file.h"
#include "test/unit/runtime/plans.h"

#include <csignal>
#include <filesystem>
#include <fstream>

namespace plait::runtime {
namespace {

using namespace std::string_literals;

struct Files : testing::Test {
  void SetUp() override { std::filesystem::create_directories(folder); }
  void TearDown() override { std::filesystem::remove_all(folder); }

  std::string write(const std::string &bytes) {
    std::ofstream(folder / "given") << bytes;
    return folder / "given";
  }

  std::string writeNpy(const std::string &header, const std::string &elements) {
    return write("\x93NUMPY\1\0"s + char(header.size()) + '\0' + header + elements);
  }

  static std::string contentsOf(const std::string &path) {
    return (std::stringstream() << std::ifstream(path).rdbuf()).str();
  }

  std::filesystem::path folder = testing::TempDir() + "arrays" + std::to_string(getpid());
};

TEST_F(Files, EveryTypeAndRankRoundTrips) {
  std::vector<Array> arrays;
  std::vector<ArrayType> types;
  for (int i = 0; i <= int(DType::Complex128); ++i) {
    const ArrayType &type = types.emplace_back(ArrayType{DType(i), Shape(i % 3, i % 4)});
    arrays.push_back(must(Array::copyOf(type, counting<char>(type.byteSize(), char(i)))));
  }
  ASSERT_TRUE(writeArrayFile(folder / "all.npz", arrays).ok());
  std::vector<Array> read = must(readArrayFile(folder / "all.npz", types));
  ASSERT_EQ(read.size(), arrays.size());
  for (size_t i = 0; i < read.size(); ++i) {
    EXPECT_EQ(read[i].type(), types[i]);
    EXPECT_EQ(valuesOf<char>(read[i]), valuesOf<char>(arrays[i]));
  }
  ASSERT_TRUE(writeArrayFile(folder / "none.npz", {}).ok());
  EXPECT_THAT(must(readArrayFile(folder / "none.npz")), testing::IsEmpty());
}

TEST_F(Files, OtherLayoutsAreConverted) {
  std::string path =
      writeNpy("{\"shape\":(2L,2L),'fortran_order':True,'descr':'>i2'}", "\0\1\0\2\0\3\1\0"s);
  EXPECT_THAT(valuesOf<int16_t>(must(readArrayFile(path))[0]), ElementsAre(1, 3, 2, 256));
  path = writeNpy("{'descr':'|b1','fortran_order':False,'shape':(2,)}", "\0\7"s);
  EXPECT_THAT(valuesOf<char>(must(readArrayFile(path))[0]), ElementsAre(0, 1));
}

TEST_F(Files, FaultsAreNamed) {
  auto errorWith = [&](const std::string &descr, const std::string &shape, const char *elements) {
    std::string header = "{'descr':" + descr + ",'fortran_order':False,'shape':" + shape + "}";
    return errorOf(readArrayFile(writeNpy(header, elements), {{f32({})}}));
  };
  EXPECT_THAT(errorWith("'<f4'", "(2,)", "abc"), HasSubstr("given: the file is truncated"));
  EXPECT_THAT(errorWith("'<f4'", "()", "abcde"), HasSubstr("more data follows"));
  EXPECT_THAT(errorWith("'<f4'", "(-1,)", ""), HasSubstr("damaged before \"-1,)}\""));
  EXPECT_THAT(errorWith("'<f4'", "(4611686018427387904,4)", ""), HasSubstr("out of memory"));
  EXPECT_THAT(errorWith("'|O'", "()", ""), HasSubstr("'|O' is not a supported"));
  EXPECT_THAT(errorWith("[('a','<f4')]", "()", ""), HasSubstr("structures"));
  EXPECT_THAT(errorWith("'<V1'", "()", "a"), HasSubstr("but f32 is expected"));
  EXPECT_THAT(errorOf(readArrayFile(write(""))), HasSubstr("empty"));
  EXPECT_THAT(errorOf(readArrayFile(write("1,2,3\n4,5,6\n"))), HasSubstr("not a NumPy file"));
  EXPECT_THAT(errorOf(readArrayFile(folder / "absent")), HasSubstr("No such file"));
  EXPECT_THAT(errorOf(readArrayFile(folder)), HasSubstr("Is a directory"));
}

TEST_F(Files, DamagedArchivesAreNoticed) {
  Array array = must(Array::copyOf({DType::U8, {4}}, std::vector{'d', 'a', 't', 'a'}));
  ASSERT_TRUE(writeArrayFile(folder / "a.npz", {&array, 1}).ok());
  std::string whole = contentsOf(folder / "a.npz");
  EXPECT_THAT(errorOf(readArrayFile(write(whole.substr(0, whole.size() - 9)))),
              HasSubstr("truncated or damaged"));
  EXPECT_THAT(errorOf(readArrayFile(write(whole.replace(whole.find("data"), 1, "D")))),
              HasSubstr("arr_0.npy: cannot unpack: CRC error"));
}

TEST_F(Files, WritingReplacesAFileWholeAndKeepsLinks) {
  Array array = must(Array::copyOf(f32({2}), counting<float>(2)));
  std::string target = write("old");
  std::filesystem::create_symlink(target, folder / "link.npy");
  std::filesystem::create_hard_link(target, folder / "old");
  EXPECT_THAT(errorOf(writeArrayFile(folder / "link.npy", {{array, array}})), HasSubstr("not 2"));
  ASSERT_TRUE(writeArrayFile(folder / "link.npy", {&array, 1}).ok());
  EXPECT_THAT(valuesOf<float>(must(readArrayFile(target))[0]), ElementsAre(0, 1));
  EXPECT_EQ(contentsOf(folder / "old"), "old");
  EXPECT_THAT(errorOf(writeArrayFile(folder / "no/a.npz", {})), HasSubstr("No such file"));
  EXPECT_EQ(std::distance(std::filesystem::directory_iterator(folder), {}), 3);
}

TEST_F(Files, ALinkToAFileThatIsYetToBeWrittenStaysALink) {
  std::filesystem::create_symlink("target", folder / "link");
  ASSERT_TRUE(writeFileAtomically(folder / "link", "new").ok());
  EXPECT_EQ(contentsOf(folder / "target"), "new");
  std::filesystem::create_symlink("loop", folder / "loop");
  EXPECT_THAT(errorOf(writeFileAtomically(folder / "loop", "")), HasSubstr("symbolic links"));
}

TEST_F(Files, OnlyTheDraftsOfKilledWritersAreRemoved) {
  auto count = [&] { return std::distance(std::filesystem::directory_iterator(folder), {}); };
  auto dieWriting = [&] {
    AtomicFile draft = must(AtomicFile::begin(folder / "killed"));
    std::raise(SIGKILL);
  };
  AtomicFile slow = must(AtomicFile::begin(folder / "slow"));
  EXPECT_EXIT(dieWriting(), testing::KilledBySignal(SIGKILL), "");
  EXPECT_EQ(count(), 2);
  ASSERT_TRUE(writeFileAtomically(folder / "next", "").ok());
  ASSERT_TRUE(slow.commit().ok());
  EXPECT_EQ(count(), 2);
}

TEST_F(Files, TheExtensionDecidesTheFormat) {
  Array array = must(Array::copyOf(f32({2}), counting<float>(2)));
  for (auto [name, start] : {std::pair("a.NPY", "\x93"), {"a.npy.tmp", "\x93"}, {"a", "PK"}}) {
    ASSERT_TRUE(writeArrayFile(folder / name, {&array, 1}).ok());
    EXPECT_THAT(contentsOf(folder / name), testing::StartsWith(start));
  }
  EXPECT_THAT(errorOf(writeArrayFile(folder / "a.csv", {&array, 1})), HasSubstr(".npz or .npy"));
}

} // namespace
} // namespace plait::runtime
