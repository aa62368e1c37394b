#include "systems.hpp"

namespace {

const ps::robots::HiddenMarkov markov;

/// The logs with each sequence changed.
ps::Dataset<ps::Tags> changed(const ps::Dataset<ps::Tags>& logs,
                              const std::function<void(Index, Matrix&, ps::Tags::Labels&)>& change) {
  ps::Dataset<ps::Tags> result;
  for (Index i = 0; i < logs.size(); ++i) {
    Matrix observations = logs[i].observations;
    ps::Tags::Labels tags = tags_of(logs, i);
    change(i, observations, tags);
    result.add(observations, tags);
  }
  return result;
}

/// The error of the true model if it sees each step alone. Only the neighbouring steps allow less.
double single_step_error(const ps::Dataset<ps::Tags>& logs) {
  return ps::papers::tag_error(logs, [](const Matrix& observations) {
    ps::Tags::Labels tags;
    for (Index t = 0; t < observations.cols(); ++t) {
      tags.push_back(markov.smooth(observations.col(t)).front());
    }
    return tags;
  });
}

/// The error of always giving the commonest tag.
double guessing_error(const ps::Dataset<ps::Tags>& logs) {
  double least = 100;
  for (const std::string& tag : logs.tag_names()) {
    const auto guess = [&](const Matrix& observations) { return ps::Tags::Labels(observations.cols(), tag); };
    least = std::min(least, ps::papers::tag_error(logs, guess));
  }
  return least;
}

ps::SpectralForm any_form() {
  return GENERATE(ps::SpectralForm::converging, ps::SpectralForm::poster, ps::SpectralForm::discrete);
}

}  // namespace

TEST_CASE("the error falls towards the Bayes error as the data grow") {
  const auto test = markov.simulate(400, 100, 1);
  const double bayes = smoothing_error(test, markov);
  std::vector<double> ratios;
  for (const Index sequences : {20, 200, 2000}) {
    ratios.push_back(smoothing_error(test, ps::Cfst{}.fit(markov.simulate(sequences, 100, 2))) / bayes);
  }
  CAPTURE(bayes, ratios);
  CHECK(ratios[1] < ratios[0]);
  CHECK(ratios[2] < ratios[1]);
  CHECK(ratios[2] < 1.05);
}

TEST_CASE("the poster's form beats the discrete one, and both use the neighbouring steps") {
  const auto logs = markov.simulate(300, 100, 1);
  const auto test = markov.simulate(100, 100, 2);
  const ps::Cfst poster{ps::RbfCentres{30, {.shape = ps::CentreShape::plain, .by_tag = false}},
                        {.form = ps::SpectralForm::poster}};
  const double discrete = smoothing_error(test, ps::discrete_fst(10).fit(logs));
  CHECK(smoothing_error(test, poster.fit(logs)) < discrete);
  CHECK(discrete < single_step_error(test));
}

TEST_CASE("the model does not depend on the threads or on the cache, and its settings repeat it") {
  const auto logs = markov.simulate(120, 100, 1);
  const ps::CfstOptions options{.form = any_form()};
  const auto model = quick_cfst(options).fit(logs, {.corpus = {.threads = 1}});
  const std::string bytes = ps::to_bytes(model);
  CHECK((ps::to_bytes(quick_cfst(options).fit(logs, {.corpus = {.threads = 4, .cache_bytes = 0}})) == bytes));
  const auto repeated = quick_cfst(ps::fixed_options(model.settings())).fit(logs);
  CHECK(repeated.settings() == model.settings());
  CHECK(repeated.log_score(logs[0].observations).logarithm ==
        Approx(model.log_score(logs[0].observations).logarithm).margin(1e-3));
}

TEST_CASE("the singular values show the number of hidden states") {
  const auto model = ps::Cfst{ps::RbfCentres{100}, {.states = 20}}.fit(markov.simulate(150, 100, 1));
  CHECK(model.settings().states == 20);
  CHECK_FALSE(model.rank_lowered());
  const Vector& values = model.singular_values();
  CHECK(values(ps::robots::HiddenMarkov::states) < 0.3 * values(ps::robots::HiddenMarkov::states - 1));
}

TEST_CASE("a rank beyond the data is lowered and reported") {
  const auto model = quick_cfst({.states = 100'000, .form = any_form()}).fit(markov.simulate(20, 50, 1));
  CHECK(model.rank_lowered());
  CHECK(model.settings().states <= 30);
}

TEST_CASE("moments that are too large are refused before training starts") {
  const auto logs = markov.simulate(20, 50, 1);
  bool started = false;
  const ps::TrainingOptions watched{.on_progress = [&](const ps::Progress&) { return started = true; }};
  CHECK_THROWS_WITH(ps::Cfst{ps::RbfCentres{100'000}}.fit(logs, watched),
                    mentions("100000 features") && mentions("would take 76299 MiB") && mentions("256 MiB"));
  CHECK_FALSE(started);
  CHECK(ps::Cfst{ps::RbfCentres{}, {.max_bytes = 500'000}}.fit(logs).features().output_size() == 60);
}

TEST_CASE("bad settings and data get clear errors") {
  CHECK_THROWS_WITH(quick_cfst({.states = -1}), mentions("negative"));
  CHECK_THROWS_WITH(quick_cfst({.penalty = 0}), mentions("penalty"));
  CHECK_THROWS_WITH(quick_cfst({.memory = 2}), mentions("from 0 to 1"));
  CHECK_THROWS_WITH(quick_cfst({.form = ps::SpectralForm::poster, .coupling = 0}), mentions("converging"));
  CHECK_THROWS_WITH(ps::RbfCentres(10, {.width = 0}), mentions("width"));
  CHECK_THROWS_WITH(quick_cfst({.form = ps::SpectralForm::poster}).fit(markov.simulate(50, 2, 1)),
                    mentions("both neighbours"));
  ps::Dataset<ps::Values> values;
  values.add(ps::Random(1).normal(2, 50), ps::Random(2).normal(1, 50));
  CHECK_THROWS_WITH(quick_cfst().train(ps::Corpus(values)), mentions("learns tags"));
}

TEST_CASE("a singular covariance, spare centres and a tag seen once all train") {
  // Three different observations in two equal channels, beside a constant one.
  const auto logs = changed(markov.simulate(30, 40, 1), [](Index i, Matrix& observations, auto& tags) {
    observations.setZero(3, 40);
    for (Index t = 0; t < 40; ++t) {
      observations.col(t).head(2).setConstant(tags[t][0]);
    }
    tags[7] = i == 3 ? "once" : tags[7];
  });
  const ps::Cfst trainer{ps::RbfCentres{30, {.width = 1}}, {.form = any_form(), .penalty = 1e-30}};
  const auto model = trainer.fit(logs);
  CHECK(model.features().output_size() <= 4);
  CHECK(model.tag_names().size() == 4);
  CHECK(model.estimate(logs[0].observations, {.uncertainty = true}).probabilities.allFinite());
  // The observation shows every tag but the one that occurs once. The discrete form is exact only on
  // indicators.
  const bool is_exact = model.settings().form != ps::SpectralForm::discrete;
  CHECK(smoothing_error(logs, model) < (is_exact ? 100.0 * 2 / (30 * 40) : guessing_error(logs) / 2));
}

TEST_CASE("very little data trains") {
  const auto [sequences, steps] =
      GENERATE(std::pair{1, 1}, std::pair{1, 10}, std::pair{1, 30}, std::pair{60, 1});
  const auto logs = markov.simulate(sequences, steps, 1);
  const auto model = ps::Cfst{}.fit(logs);
  // It gains at least half of what the true model gains from single steps.
  CHECK(smoothing_error(logs, model) <= (guessing_error(logs) + single_step_error(logs)) / 2);
  CHECK(model.smooth(Matrix(2, 0)).empty());
}

TEST_CASE("with a tag on one step in ten the steps between still count") {
  const auto logs =
      changed(markov.simulate(1000, 100, 1), [](Index /*i*/, Matrix& /*observations*/, auto& tags) {
        for (std::size_t t = 0; t < tags.size(); ++t) {
          tags[t] = t % 10 == 3 ? tags[t] : "";
        }
      });
  const auto test = markov.simulate(100, 100, 2);
  CHECK(smoothing_error(test, quick_cfst().fit(logs)) <
        0.8 * smoothing_error(test, quick_cfst({.states = 1}).fit(logs)));
}

TEST_CASE("a fit that is stopped at once still gives a tagger") {
  const auto logs = markov.simulate(50, 100, 1);
  const auto model = ps::Cfst{}.fit(logs, {.on_progress = [](const ps::Progress&) { return false; }});
  CHECK(model.summary().stopped_early);
  CHECK(smoothing_error(logs, model) < single_step_error(logs));
}
