#include "plait/elements.h"
#include "runtime/memory/block.h"
#include "test/unit/runtime/plans.h"

#include <cmath>

namespace plait::runtime {
namespace {

using Arrays = RuntimeTest;

TEST_F(Arrays, TypesHaveMlirsNames) {
  EXPECT_EQ((ArrayType{DType::F8E4M3FN, {8, 64}}).toString(), "8x64xf8E4M3FN");
  for (int i = 0; i <= int(DType::Complex128); ++i)
    EXPECT_EQ(parseDType(toString(DType(i))), DType(i));
  EXPECT_EQ(parseDType("f128"), std::nullopt);
  EXPECT_EQ(byteSize(DType::I4), 1);
  EXPECT_EQ(f32({1LL << 40, 1LL << 40}).byteSize(), INT64_MAX);
  EXPECT_EQ(f32({1LL << 40, 1LL << 40, 0}).byteSize(), 0);
}

TEST_F(Arrays, ElementsDecode) {
  const std::tuple<DType, uint64_t, const char *> cases[] = {
      {DType::Bool, 1, "true"},         {DType::I4, 0x3f, "-1"},
      {DType::U2, 0xff, "3"},           {DType::U64, ~0ULL, "18446744073709551615"},
      {DType::F4E2M1FN, 0xf, "-6"},     {DType::F6E2M3FN, 0x1f, "7.5"},
      {DType::F6E3M2FN, 0x1f, "28"},    {DType::F8E3M4, 0x6f, "15.5"},
      {DType::F8E4M3, 0x78, "inf"},     {DType::F8E4M3FN, 0x7e, "448"},
      {DType::F8E4M3FN, 0xff, "nan"},   {DType::F8E4M3FNUZ, 0x7f, "240"},
      {DType::F8E4M3FNUZ, 0x80, "nan"}, {DType::F8E4M3B11FNUZ, 0x7f, "30"},
      {DType::F8E5M2, 0x7b, "57344"},   {DType::F8E5M2FNUZ, 0x7f, "57344"},
      {DType::F8E8M0FNU, 0x80, "2"},    {DType::BF16, 0xbfc0, "-1.5"},
      {DType::F16, 1, "5.9604645e-08"}, {DType::F32, 0x80000000, "-0"},
      {DType::F64, 1, "5e-324"},        {DType::Complex64, 0x400000003f800000, "(1, 2)"}};
  for (const auto &[type, bits, text] : cases)
    EXPECT_EQ(elementToString(type, &bits), text) << toString(type);
}

TEST_F(Arrays, AnyStridesImport) {
  std::vector<float> data = counting<float>(6);
  auto import = [&](int first, std::vector<int64_t> strides) {
    ArrayView view{f32({3, 2}), &data[first], std::move(strides)};
    std::vector<float> values = valuesOf<float>(must(Array::copyOf(view)));
    EXPECT_EQ(valuesOf<float>(must(DeviceArray::fromHost(view, byRows(2, 2)))), values);
    return values;
  };
  EXPECT_THAT(import(0, {4, 12}), ElementsAre(0, 3, 1, 4, 2, 5));
  EXPECT_THAT(import(5, {-8, -4}), ElementsAre(5, 4, 3, 2, 1, 0));
  EXPECT_THAT(import(2, {0, 4}), ElementsAre(2, 3, 2, 3, 2, 3));
}

TEST_F(Arrays, ViewsAreCopiedAndArraysShared) {
  std::vector<float> data = counting<float>(4096);
  DeviceArray copied = must(DeviceArray::fromHost({f32({4096}), data.data()}, byRows(1, 4)));
  Array host = must(Array::copyOf(f32({4096}), data));
  data.assign(4096, -1);
  EXPECT_EQ(valuesOf<float>(copied), counting<float>(4096));
  DeviceArray shared = must(DeviceArray::fromHost(host, byRows(1, 4)));
  EXPECT_EQ(must(shared.shard(1)).data(), host.data() + 4096);
  EXPECT_EQ(must(shared.toHost()).data(), host.data());
}

TEST_F(Arrays, UnevenAndEmptyShardsRoundTrip) {
  for (int64_t rows : {0, 1, 2, 5, 10, 64}) {
    for (const Placement &placement :
         {byRows(2, 4), Placement{{4, 1}, {3, 2, 1, 0}}, Placement{{2, 3}, {0, 3, 1, 4, 2, 5, 5}},
          Placement{{2, 1}, {0, 1, 0, 1}, {0, 0, 1, 1}}, Placement::replicated(2, 3)}) {
      std::vector<float> data = counting<float>(rows * 4, 1);
      DeviceArray array =
          must(DeviceArray::fromHost(must(Array::copyOf(f32({rows, 4}), data)), placement));
      EXPECT_EQ(valuesOf<float>(array), data);
      EXPECT_EQ(valuesOf<float>(must(array.reshard({{1, 3}, {2, 1, 0}}))), data);
    }
  }
}

TEST_F(Arrays, PaddingIsPoisonedOnRequest) {
  Array five = must(Array::copyOf(f32({5}), counting<float>(5)));
  auto thirdShard = [&] {
    return valuesOf<float>(must(must(DeviceArray::fromHost(five, byRows(1, 4))).shard(2)));
  };
  EXPECT_THAT(thirdShard(), ElementsAre(4, testing::IsNan()));
  runtime::setPoisonMemory(false);
  EXPECT_THAT(thirdShard(), ElementsAre(4, 0));
}

TEST_F(Arrays, BadRequestsAreRefused) {
  float x[4] = {};
  EXPECT_THAT(errorOf(Array::copyOf(f32({3}), counting<float>(2))), HasSubstr("takes 12 bytes"));
  EXPECT_THAT(errorOf(Array::copyOf({f32({-1}), x})), HasSubstr("negative size"));
  EXPECT_THAT(errorOf(Array::copyOf({f32({4}), nullptr})), HasSubstr("null"));
  EXPECT_THAT(errorOf(Array::copyOf({f32({4}), x, {4, 4}})), HasSubstr("2 strides"));
  EXPECT_THAT(errorOf(Array::copyOf({f32({1LL << 40, 1LL << 40}), x, {0, 0}})),
              HasSubstr("out of memory"));
  EXPECT_THAT(errorOf(DeviceArray::fromHost({f32({4}), x}, {{2}, {0, 0}})),
              HasSubstr("tiles 0 to 1"));
  EXPECT_THAT(errorOf(DeviceArray::fromHost({f32({4}), x}, byRows(2, 2))),
              HasSubstr("1 positive tile counts"));
}

TEST_F(Arrays, BlocksAreAlignedAndReused) {
  for (int64_t bytes : {0, 1, 64, 65, 1000, 4097, 1 << 20, (2 << 20) + 1}) {
    Block block = must(allocate(bytes));
    std::byte *first = block.get();
    block.reset();
    Block again = must(allocate(bytes));
    EXPECT_EQ(again.get(), first);
    EXPECT_EQ(reinterpret_cast<uintptr_t>(first) % (bytes >= 1 << 20 ? 2 << 20 : 64), 0);
  }
  releaseCachedMemory();
  EXPECT_EQ(memoryStatistics().cachedBytes, 0);
}

} // namespace
} // namespace plait::runtime
