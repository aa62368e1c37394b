// One suite for every kind of label.

#include <numbers>

#include "predstate/core/model_file.hpp"
#include "predstate/run/label_coder.hpp"
#include "support/catch.hpp"
#include "support/matrices.hpp"

namespace {

using ps::detail::AngleCodec;
using ps::detail::LabelCoder;

struct CodecCase {
  ps::LabelGroup group;
  /// Labels within the codec's range, and the one that lies a quarter of the way from the first to the
  /// second.
  Matrix labels;
  double quarter;
};

std::vector<CodecCase> codec_cases() {
  constexpr double pi = std::numbers::pi;
  return {{{{0}, ps::detail::ValueCodec(5.4e6, 0.5)}, Matrix{{5.4e6 + 1, 5.4e6 + 5, 0}}, 5.4e6 + 2},
          {{{0}, AngleCodec(2 * pi, -pi, 0.1, -0.2, 0.6)}, Matrix{{pi - 0.3, 0.1 - pi, 0}}, pi - 0.2},
          {{{0}, AngleCodec(360, 0, 0.3, 0.1, 0.5)}, Matrix{{359, 7, 181}}, 1},
          {{{0}, ps::detail::TagCodec({"a", "b", "c"})}, Matrix{{2, 0, 1}}, 2}};
}

}  // namespace

TEST_CASE("every codec gives back its labels, keeps them missing, interpolates, and survives a save") {
  for (const auto& [group, labels, quarter] : codec_cases()) {
    CAPTURE(group.codec.kind(), labels);
    const LabelCoder coder = ps::from_bytes<LabelCoder>(ps::to_bytes(LabelCoder({group})));
    CHECK(largest_difference(coder.decoded(coder.encode(labels)), labels) < 1e-9);
    CHECK(coder.encode(Matrix{{missing}}).array().isNaN().all());

    const ps::LabelCodec& codec = coder.codec(0);
    CHECK(codec.distance(labels(0), labels(0)) == 0);
    CHECK(std::abs(codec.distance(labels(0), labels(1))) ==
          Approx(std::abs(codec.distance(labels(1), labels(0)))));
    CHECK(codec.distance(labels(0), labels(1)) != 0);
    CHECK(codec.interpolate(labels(0), labels(1), 0.25) == Approx(quarter).epsilon(1e-12));
    CHECK(codec.interpolate(labels(0), labels(1), 1) == Approx(labels(1)).epsilon(1e-12));
  }
}

TEST_CASE("each label row needs exactly one codec") {
  const ps::detail::ValueCodec plain;
  CHECK_THROWS_WITH(LabelCoder({{{0}, plain}, {{0}, plain}}), mentions("each label row needs one codec"));
  CHECK_THROWS_WITH(LabelCoder({{{1}, plain}}), mentions("each label row needs one codec"));
  CHECK_THROWS_WITH(LabelCoder({{{0, 1}, plain}}), mentions("wrong number of rows"));
}
