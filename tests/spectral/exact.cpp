#include <map>

#include "predstate/features/one_hot.hpp"
#include "systems.hpp"

namespace {

using ExactTagger = ps::detail::SpectralTagger<ps::Affine, double>;

/// The moments of infinitely many steps: the library's own sums over each triple, weighted by its
/// probability.
ExactTagger exact_tagger(const DiscreteSystem& system, ps::SpectralForm form, const Matrix& symbol_features,
                         Index leads = 1) {
  const auto expected = [&](const ps::detail::StepValues& sums) {
    Matrix total;
    for_each_word(DiscreteSystem::symbols, 3, [&](const Word& inputs) {
      for_each_word(system.tags, 3, [&](const Word& tags) {
        const ps::Batch batch{ps::detail::Packing(1, 3),
                              indicators(inputs, DiscreteSystem::symbols),
                              indicators(tags, system.tags),
                              {},
                              std::vector<char>(3)};
        const Matrix part = system.probability(inputs, tags) * sums(batch);
        total = total.size() == 0 ? part : Matrix(total + part);
      });
    });
    return total;
  };
  const ps::Affine map(symbol_features, Vector::Zero(symbol_features.rows()));
  const ps::detail::StepValues features = [&](const ps::Batch& batch) {
    return ps::applied(map, batch.inputs);
  };
  const ps::detail::Context context{features, map.output_size()};
  ps::detail::SpectralMoments moments{
      expected([&](const ps::Batch& batch) { return ps::detail::feature_sums(batch, context, features); }),
      ps::detail::spectral_basis(
          expected([&](const ps::Batch& batch) { return ps::detail::context_sums(batch, context); }), context,
          100)};
  ps::detail::Projection& projection = moments.basis.projection;
  REQUIRE(projection.states() == DiscreteSystem::states);
  projection.coupled_states = projection.states();
  moments.transitions = expected([&](const ps::Batch& batch) {
    return ps::detail::transition_sums(batch, context, projection, features);
  });
  return ps::detail::build_tagger<double>(map, moments, {form, projection.states(), 1e-16}, leads);
}

Matrix one_hot() { return Matrix::Identity(DiscreteSystem::symbols, DiscreteSystem::symbols); }
Matrix overlapping() {
  return Matrix{{1, 0.4, 0.1, 0}, {0.4, 1, 0.4, 0.1}, {0.1, 0.4, 1, 0.4}, {0, 0.1, 0.4, 1}};
}

/// The largest relative error of the scores of all pairs of up to four steps.
double worst_score_error(const DiscreteSystem& system, const ExactTagger& tagger, bool divided) {
  double worst = 0;
  for (Index length = 1; length <= 4; ++length) {
    for_each_word(DiscreteSystem::symbols, length, [&](const Word& inputs) {
      double unigrams = 1;
      for (const Index symbol : inputs) {
        unigrams *= divided ? system.probability({symbol}) : 1;
      }
      for_each_word(system.tags, length, [&](const Word& tags) {
        const double score = tagger.log_score(indicators(inputs, DiscreteSystem::symbols), tags).value();
        const double error = std::abs(score * unigrams / system.probability(inputs, tags) - 1);
        worst = error <= worst ? worst : error;
      });
    });
  }
  return worst;
}

/// Each step's distribution of tags, from the weights of all sequences of tags.
Matrix enumerated_marginals(Index tags, Index length, const std::function<double(const Word&)>& weight) {
  Matrix marginals = Matrix::Zero(tags, length);
  for_each_word(tags, length, [&](const Word& word) { marginals += weight(word) * indicators(word, tags); });
  return marginals / marginals.col(0).sum();
}

template <class Tagger>
Matrix outputs_of(const Tagger& tagger, const Matrix& inputs, ps::Pass pass) {
  return ps::detail::evaluation_of(tagger)({ps::detail::Packing(1, inputs.cols()), inputs}, pass);
}

}  // namespace

TEST_CASE("with exact moments the FST gives the joint probability") {
  const DiscreteSystem system(2);
  CHECK(worst_score_error(system, exact_tagger(system, ps::SpectralForm::discrete, one_hot()), false) <
        1e-10);
}

TEST_CASE("with exact moments the HMM gives the probability of the observations") {
  const DiscreteSystem system(1);
  CHECK(worst_score_error(system, exact_tagger(system, ps::SpectralForm::discrete, one_hot()), false) <
        1e-10);
}

TEST_CASE("with exact moments the CFST gives the joint probability over the unigrams") {
  const DiscreteSystem system(2);
  const Matrix features = GENERATE(one_hot(), overlapping());
  CHECK(worst_score_error(system, exact_tagger(system, ps::SpectralForm::poster, features), true) < 1e-10);
}

TEST_CASE("with exact moments smoothing, filtering and forecasts are the true posteriors") {
  const DiscreteSystem system(2);
  const ExactTagger tagger = GENERATE(true, false)
                                 ? exact_tagger(system, ps::SpectralForm::poster, overlapping(), 3)
                                 : exact_tagger(system, ps::SpectralForm::discrete, one_hot(), 3);
  for_each_word(DiscreteSystem::symbols, 3, [&](const Word& inputs) {
    const Matrix truth =
        enumerated_marginals(2, 3, [&](const Word& tags) { return system.probability(inputs, tags); });
    const Matrix encoded = indicators(inputs, DiscreteSystem::symbols);
    CHECK((outputs_of(tagger, encoded, ps::Pass::smoothed) - truth).norm() < 1e-10);
    CHECK((outputs_of(tagger, encoded, ps::Pass::causal).block(0, 2, 2, 1) - truth.col(2)).norm() < 1e-10);
  });

  const Matrix ahead = enumerated_marginals(2, 4, [&](const Word& tags) {
    double total = 0;
    for_each_word(DiscreteSystem::symbols, 2, [&](const Word& unseen) {
      total += system.probability({2, 0, unseen[0], unseen[1]}, tags);
    });
    return total;
  });
  const Matrix causal = outputs_of(tagger, indicators({2, 0}, DiscreteSystem::symbols), ps::Pass::causal);
  CHECK((causal.col(1).reshaped(2, 3) - ahead.rightCols(3)).norm() < 1e-10);
}

TEST_CASE("a long score neither underflows nor loses digits") {
  const DiscreteSystem system(2);
  const ExactTagger tagger = exact_tagger(system, ps::SpectralForm::discrete, one_hot());
  ps::Random random(1);
  Word inputs;
  Word tags;
  Vector belief = system.stationary;
  double logarithm = 0;
  while (inputs.size() < 5000) {
    inputs.push_back(random.below(DiscreteSystem::symbols));
    tags.push_back(random.below(2));
    belief.array() *=
        system.emissions.row(inputs.back() + DiscreteSystem::symbols * tags.back()).transpose().array();
    logarithm += std::log(belief.sum());
    belief = system.transitions * Vector(belief / belief.sum());
  }
  const ps::SignedLog score = tagger.log_score(indicators(inputs, DiscreteSystem::symbols), tags);
  CHECK(logarithm < -10'000);
  CHECK(score.sign == 1);
  CHECK(score.logarithm == Approx(logarithm).epsilon(1e-10));
}

TEST_CASE("a trained tagger decodes as the enumeration of its own scores does") {
  const ps::robots::HiddenMarkov system;
  const ps::CfstOptions options = GENERATE(ps::CfstOptions{.states = 6, .coupling = 1, .memory = 0.8},
                                           ps::CfstOptions{.states = 8, .coupling = 0, .memory = 1},
                                           ps::CfstOptions{.states = 4, .form = ps::SpectralForm::poster});
  const auto model = quick_cfst(options).fit(system.simulate(200, 100, 1));
  const auto test = system.simulate(8, 4, 2);
  for (Index i = 0; i < test.size(); ++i) {
    const Matrix& observations = test[i].observations;
    double total = 0;
    Matrix marginals = enumerated_marginals(3, 4, [&](const Word& word) {
      ps::Tags::Labels tags;
      for (const Index tag : word) {
        tags.push_back(model.tag_names()[tag]);
      }
      const double score = model.log_score(observations, tags).value();
      total += score;
      return score;
    });
    CHECK(model.log_score(observations).value() == Approx(total).epsilon(1e-3));
    const ps::Estimates estimates = model.estimate(observations, {.uncertainty = true});
    for (Index t = 0; t < 4; ++t) {
      Index best = 0;
      marginals.col(t).maxCoeff(&best);
      CHECK(estimates.tag(t) == best);
    }
    // The calibration's power would magnify the rounding of small probabilities, so it is undone.
    Matrix plain = estimates.probabilities.array().pow(1 / model.parts().confidence[0].power);
    plain.array().rowwise() /= plain.colwise().sum().array().eval();
    ps::detail::TagCodec::to_probabilities(Matrix(marginals), 1, marginals);
    CAPTURE(model.parts().confidence[0].power, plain, marginals);
    CHECK((plain - marginals).cwiseAbs().maxCoeff() < 2e-3);
  }
}

TEST_CASE("a spectral HMM learns the probabilities of words better than counting them does") {
  const DiscreteSystem system(1);
  ps::Random random(3);
  std::vector<Matrix> sequences(200, Matrix(1, 1000));
  for (Matrix& symbols : sequences) {
    Index state = ps::robots::HiddenMarkov::draw(system.stationary, random);
    for (double& symbol : symbols.reshaped()) {
      symbol = static_cast<double>(ps::robots::HiddenMarkov::draw(system.emissions.col(state), random));
      state = ps::robots::HiddenMarkov::draw(system.transitions.col(state), random);
    }
  }
  const auto model = ps::fit_hmm(ps::OneHot{}, 3, sequences);
  std::map<Word, double> frequencies;
  for (const Matrix& symbols : sequences) {
    for (const double* first = symbols.data(); first + 4 <= symbols.data() + symbols.size(); ++first) {
      frequencies[Word(first, first + 4)] += 1.0 / (200 * 997);
    }
  }
  double distance = 0;
  double counted_distance = 0;
  for_each_word(DiscreteSystem::symbols, 4, [&](const Word& inputs) {
    const Matrix symbols = Eigen::RowVectorX<Index>::Map(inputs.data(), 4).cast<double>();
    const double truth = system.probability(inputs);
    distance += std::abs(model.log_score(symbols).value() - truth);
    counted_distance += std::abs(frequencies[inputs] - truth);
  });
  CHECK(distance < counted_distance);
  CHECK(model.singular_values()(3) < 0.1 * model.singular_values()(2));
  CHECK_THROWS_WITH(ps::fit_hmm(ps::OneHot{}, 0, sequences), mentions("number of states"));
}
