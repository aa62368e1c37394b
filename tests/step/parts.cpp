#include "predstate/features/centre_features.hpp"
#include "predstate/features/identity.hpp"
#include "predstate/features/selected_rows.hpp"
#include "predstate/filters/bands/band_smoother.hpp"
#include "predstate/filters/gated/train/network.hpp"
#include "predstate/learners/chain.hpp"
#include "predstate/learners/tree_ensemble.hpp"
#include "predstate/psim/predictive_filter.hpp"
#include "printed.hpp"

namespace predstate::detail::kernels {

PREDSTATE_KERNEL(add_up, (const wide* reading, wide* total))({ *total += *reading; });

}  // namespace predstate::detail::kernels

namespace {

template <ps::Transform Map>
PrintedCase map_case(const std::string& name, const Map& map, const Matrix& inputs) {
  const auto step = [&](Index /*t*/, ps::Input input, Matrix& output, ps::Scratch& scratch) {
    map.apply(input, output, scratch);
  };
  return {name, recorded(inputs, map.output_size(), step), inputs, ps::applied(map, inputs)};
}

template <ps::Distance D>
ps::CentreFeatures<D> random_centres(ps::CentreShape shape, ps::Random& random) {
  return {ps::detail::Centres<D>(random.normal(3, 19)), shape, 2};
}

/// More trees than one walk takes, with leaves of several widths.
ps::TreeEnsemble random_stumps(ps::Random& random, Index inputs = 3) {
  constexpr Index outputs = 9;
  std::vector<ps::detail::Tree> trees(70);
  for (ps::detail::Tree& tree : trees) {
    tree.width = 1 + random.below(outputs);
    tree.first_output = outputs - tree.width;
    tree.splits = {{static_cast<std::int32_t>(random.below(3)),
                    static_cast<float>(random.normal()),
                    {~0, ~static_cast<std::int32_t>(tree.width)}}};
    for (Index i = 0; i < 2 * tree.width; ++i) {
      tree.leaves.push_back(static_cast<float>(random.normal()));
    }
  }
  return {inputs, random.normal(outputs, 1), trees, ps::Probabilities(outputs, 2, 2)};
}

/// Its filter has a predictor for each of the first three steps, and bounds that are often reached.
auto changing_smoother(ps::Random& random) {
  const auto affine = [&](Index outputs, Index inputs) {
    return ps::Affine(0.5 * random.normal(outputs, inputs), random.normal(outputs, 1));
  };
  using Filter = ps::detail::PredictiveFilter<ps::Affine>;
  const Filter filter(affine(5, 3), {affine(5, 8), affine(5, 8), affine(5, 8)},
                      Matrix{{-1, 1}}.replicate(5, 1));
  return ps::detail::Smoother<Filter, Filter, ps::Affine, ps::Identity>(ps::Identity(3), {filter, filter},
                                                                        affine(2, 13), {affine(2, 8)});
}

/// It is decimated, and its heads have trees and class weights.
ps::detail::BandSmoother decimated_bands(ps::Random& random) {
  const ps::BandOptions options{.stride = 3, .octaves = 2, .levels = true};
  const auto heads = [&](bool both_ways) {
    const Index size = ps::detail::BandReadout(options, 3, both_ways).output_size();
    ps::detail::BandHead head{
        {ps::Affine(0.2 * random.normal(9, size), random.normal(9, 1)), ps::Probabilities(9, 9, 1)},
        random_stumps(random, size),
        0.99,
        0.01,
        {1, 2, 3, 1, 1, 1, 1, 1, 1}};
    return ps::detail::BandSmoother::Heads{{head}};
  };
  return {{options, std::vector<double>(9, 1), {1, 2, 20}}, heads(true), heads(false)};
}

}  // namespace

TEST_CASE("parts that no committed model holds give the same in C") {
  ps::Random random(1);
  const Matrix inputs = 2 * random.normal(3, 40);
  const auto network = ps::detail::random_network(
      {.units = 16, .encoder_units = 16, .causal_units = {16, 32}}, 3, 2, {}, 2, random);
  check_printed(
      "parts",
      {map_case("euclidean", random_centres<ps::Euclidean>(ps::CentreShape::plain, random), inputs),
       map_case("cosine", random_centres<ps::Cosine>(ps::CentreShape::normalised, random), inputs),
       map_case("nearest", random_centres<ps::Manhattan>(ps::CentreShape::hard, random), inputs),
       map_case("rows", ps::Chain(ps::detail::SelectedRows(3, {2, 0}), ps::Probabilities(2, 2, 1)), inputs),
       map_case("stumps", random_stumps(random), inputs),
       map_case("perceptron", ps::detail::random_perceptron(3, {16}, 2, {}, random), inputs),
       filter_case("changing", changing_smoother(random), inputs),
       filter_case("encoded", network.smoother(), inputs),
       filter_case("bands", decimated_bands(random), inputs)});
}

TEST_CASE("a recorded step has one list of calls for each of its first steps, and no padding") {
  ps::Random random(2);
  const ps::detail::Program program = filter_case("", changing_smoother(random), random.normal(3, 9)).program;
  CHECK(program.steps.size() == 3);
  std::map<ps::detail::Program::Role, Index> sizes;
  for (const auto& array : program.arrays) {
    sizes[array.role] += array.size;
  }
  CHECK(sizes[ps::detail::Program::Role::state] == 5);
  // The start, three predictors, two bounds and the causal head.
  CHECK(sizes[ps::detail::Program::Role::constant] == 5 * 4 + 3 * 5 * 9 + 2 * 5 + 2 * 9);
}

TEST_CASE("a step that bypasses the kernels is refused") {
  namespace kernels = ps::detail::kernels;
  const Matrix inputs{{1, 2, 3}};
  const auto record = [&](const std::function<void(Index, const Matrix&, Matrix&, ps::Scratch&)>& step) {
    recorded(inputs, 1, step);
  };
  CHECK_THROWS_WITH(record([](Index, const Matrix& input, Matrix& output, ps::Scratch& scratch) {
                      ps::Temporary doubled(scratch, 1, 1);
                      doubled = 2 * input;
                      ps::detail::copy_columns(doubled, output, scratch);
                    }),
                    mentions("which no kernel has written"));
  double count = 0;
  CHECK_THROWS_WITH(record([&](Index, const Matrix&, Matrix& output, ps::Scratch& scratch) {
                      ps::detail::copy_values(&++count, 1, output.data(), scratch);
                    }),
                    mentions("changes outside kernels"));
  CHECK_THROWS_WITH(record([](Index, const Matrix& input, Matrix& output, ps::Scratch& scratch) {
                      call(kernels::fill, scratch, 0, 1, output);
                      call(kernels::add_up, scratch, input, output);
                    }),
                    mentions("as 'wide* total'"));
  CHECK_THROWS_WITH(record([](Index t, const Matrix&, Matrix& output, ps::Scratch& scratch) {
                      call(kernels::fill, scratch, static_cast<double>(t), 1, output);
                    }),
                    mentions("keep changing"));
}
