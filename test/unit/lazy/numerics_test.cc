// Complex tensors, transforms, factorizations and dynamic dimensions, as C++ spells them. The
// Python tests go through their many cases.
#include "test/unit/lazy/fixtures.h"

namespace plait {
namespace {

TEST(Numerics, ATransformOfAnImpulseIsFlatAndInverts) {
  Tensor impulse = tensor(Floats{2, 0, 0, 0, 0}, {5});
  Tensor spectrum = fft::rfftn(impulse, {0}, {});
  EXPECT_EQ(spectrum.dtype(), DType::Complex64);
  EXPECT_THAT(read(abs(spectrum)), near({2, 2, 2}));
  EXPECT_THAT(read(fft::irfftn(spectrum, {0}, {5})), near(read(impulse)));
}

TEST(Numerics, SolvesAndRefusesOblongMatrices) {
  Tensor a = tensor(Floats{0, 2, 4, 1}, {2, 2});
  EXPECT_THAT(read(linalg::solve(a, tensor(Floats{6, 7}, {2}))), near({1, 3}));
  EXPECT_THAT(read(linalg::det(a)), near({-8}));
  EXPECT_THAT(errorOf([] { linalg::inv(counting({2, 3})); }), HasSubstr("square"));
}

TEST(DynamicShapes, OneProgramServesEverySizeUpToTheBound) {
  Function average = compile([](const Tensors &x) { return Tensors{mean(x[0])}; },
                             DynamicShapes{.axes = {{{0, "rows"}}}, .bounds = {{"rows", 32}}});
  int64_t before = metrics().compiles;
  for (int64_t rows : {3, 32, 10})
    EXPECT_FLOAT_EQ(average({counting({rows, 2})})[0].item(), static_cast<float>(rows) - 0.5F);
  EXPECT_EQ(metrics().compiles - before, 1);
  EXPECT_THAT(errorOf([&] { average({counting({33, 2})}); }), HasSubstr("rows is 33"));
}

} // namespace
} // namespace plait
