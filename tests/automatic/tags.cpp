#include "common.hpp"

namespace {

/// In sorted order, so that a model's numbers are those of the simulation.
const std::vector<std::string> odd_names{"010", "10", "Zürich"};

double share_wrong(const TagModel& model, const Logs& logs) {
  return (errors_of(smoothing(model), logs).array() != 0).cast<double>().mean();
}

/// The share of wrong tags under the true model of `switching_logs`, by the forward-backward algorithm. With
/// no `memory` each step is judged by its own reading.
double least_share_wrong(const std::vector<double>& shares, double noise, const Logs& logs,
                         double memory = 0.9) {
  const Vector prior = Vector::Map(shares.data(), std::ssize(shares));
  const Vector levels = Vector::LinSpaced(prior.size(), 0, static_cast<double>(prior.size() - 1));
  const auto decide = [&](const Matrix& readings) {
    const auto evidence = [&](Index t) {
      return Vector((-0.5 * ((levels.array() - readings(t)) / noise).square()).exp());
    };
    Matrix beliefs(prior.size(), readings.cols());
    Vector belief = prior;
    for (Index t = 0; t < readings.cols(); ++t) {
      belief = (memory * belief + (1 - memory) * prior).cwiseProduct(evidence(t));
      beliefs.col(t) = belief /= belief.sum();
    }
    Matrix tags(1, readings.cols());
    Vector later = Vector::Ones(prior.size());
    for (Index t = readings.cols() - 1, best = 0; t >= 0; --t) {
      beliefs.col(t).cwiseProduct(later).maxCoeff(&best);
      tags(t) = static_cast<double>(best);
      later = later.cwiseProduct(evidence(t));
      later = memory / later.dot(prior) * later.array() + (1 - memory);
    }
    return tags;
  };
  return (errors_of(decide, logs).array() != 0).cast<double>().mean();
}

/// The share of what a sequence can tell beyond single readings that a model has learned.
double share_learned(const TagModel& model, const std::vector<double>& shares, double noise,
                     const Logs& logs) {
  const double single = least_share_wrong(shares, noise, logs, 0);
  return (single - share_wrong(model, logs)) / (single - least_share_wrong(shares, noise, logs));
}

/// The share of the steps with this tag that get it.
double recall(const TagModel& model, const Logs& logs, double tag) {
  double found = 0;
  double present = 0;
  for (const auto& [observations, tags] : logs) {
    found += (tags.array() == tag && model.estimate(observations).values.array() == tag).cast<double>().sum();
    present += (tags.array() == tag).cast<double>().sum();
  }
  return found / present;
}

/// The mean distance between the chosen tag's probability and how often it is right, over five ranges.
double calibration_error(const TagModel& model, ps::Pass pass, const Logs& logs) {
  Vector excess = Vector::Zero(5);
  double steps = 0;
  for (const auto& [observations, tags] : logs) {
    const ps::Estimates estimates = model.estimate(observations, {.pass = pass, .uncertainty = true});
    CHECK(estimates.probabilities.colwise().sum().isOnes(1e-12));
    for (Index t = 0; t < tags.cols(); ++t, ++steps) {
      const double stated = estimates.probabilities(estimates.tag(t), t);
      excess(static_cast<Index>(4.999 * stated)) += stated - (estimates.values(t) == tags(t) ? 1 : 0);
    }
  }
  return excess.cwiseAbs().sum() / steps;
}

}  // namespace

TEST_CASE("tags are smoothed and come back as written", "[slow]") {
  FOR_EACH_TAG_METHOD(method);
  const std::vector<double> shares{0.4, 0.3, 0.3};
  const TagModel model =
      fit_quickly(tagged_dataset(switching_logs(shares, 0.8, 60, 100, 1), odd_names), method);
  const Logs logs = switching_logs(shares, 0.8, 20, 400, 2);
  CHECK(model.tag_names() == odd_names);
  CHECK(model.smooth(Matrix::Constant(1, 9, 2))[4] == "Zürich");
  CHECK(model.filter(Matrix::Constant(1, 9, 0))[8] == "010");
  // No linear score can be highest for the tag in the middle, so that method is judged on two tags below.
  // Band powers are not meant to tell levels apart.
  if (method != Method::linear && method != Method::bands) {
    CHECK(share_learned(model, shares, 0.8, logs) > 0.75);
    CHECK(share_wrong(model, logs) < 0.19);
  }
}

TEST_CASE("by default the spectral rung joins in, and tags come near the Bayes error", "[slow]") {
  const std::vector<double> shares{0.4, 0.3, 0.3};
  const TagModel model =
      ps::fit(tagged_dataset(switching_logs(shares, 0.8, 100, 100, 1), odd_names), {.threads = 1});
  CHECK(model.summary().rungs.back().name == "cfst");
  CHECK(share_learned(model, shares, 0.8, switching_logs(shares, 0.8, 20, 400, 2)) > 0.9);
}

TEST_CASE("tags have calibrated probabilities", "[slow]") {
  FOR_EACH_TAG_METHOD(method);
  const std::vector<double> shares{0.6, 0.4};
  const TagModel model =
      fit_quickly(tagged_dataset(switching_logs(shares, 1, 60, 100, 1), {"a", "b"}), method);
  CHECK(share_learned(model, shares, 1, switching_logs(shares, 1, 20, 400, 2)) > 0.75);
  for (const ps::Pass pass : {ps::Pass::smoothed, ps::Pass::causal}) {
    // One power cannot straighten the scores of a linear model fully.
    const bool is_linear = method == Method::linear || method == Method::bilinear;
    CHECK(calibration_error(model, pass, switching_logs(shares, 1, 20, 400, 2)) < (is_linear ? 0.07 : 0.04));
  }
}

TEST_CASE("one tag in all, and a tag only among the held-out steps, train") {
  FOR_EACH_TAG_METHOD(method);
  Logs logs = switching_logs({1}, 1, 1, 100, 1);
  const TagModel single = fit_quickly(tagged_dataset(logs, {"only"}), method);
  CHECK(single.smooth(Matrix::Zero(1, 2)) == std::vector<std::string>(2, "only"));
  CHECK(single.estimate(Matrix::Zero(1, 2), {.uncertainty = true}).probabilities.isOnes(0));
  CHECK(single.summary().error == 0);

  // Whichever eighth is held out, it has a tag of its own.
  std::vector<std::string> names{"common"};
  for (Index part = 0; part < 8; ++part) {
    logs[0].labels(5 + part * 25 / 2) = static_cast<double>(names.size());
    names.push_back("rare " + std::to_string(part));
  }
  const TagModel model = fit_quickly(tagged_dataset(logs, names), method);
  CHECK(model.summary().error >= 0.999 / static_cast<double>(model.summary().held_out_steps));
  CHECK(model.estimate(logs[0].observations, {.uncertainty = true}).probabilities.allFinite());
}

TEST_CASE("class weights trade errors for the recall of a rare tag", "[slow]") {
  FOR_METHODS(method, Method::automatic, Method::linear, Method::gated, Method::trees, Method::cfst);
  const auto training = tagged_dataset(switching_logs({0.99, 0.01}, 1, 500, 100, 1), {"common", "rare"});
  const TagModel plain = fit_quickly(training, method);
  const TagModel weighted = fit_quickly(training, method, {.class_weights = {{"rare", 100}}});
  const Logs logs = switching_logs({0.99, 0.01}, 1, 20, 2000, 2);
  // A spectral score that comes out negative counts as 0, which no weight can raise.
  CHECK(recall(weighted, logs, 1) >
        std::max(method == Method::cfst ? 0.25 : 0.45, recall(plain, logs, 1) + 0.1));
  CHECK(share_wrong(weighted, logs) > share_wrong(plain, logs));
  CHECK(recall(weighted, logs, 0) > 0.5);
  for (const ps::RungSummary& rung : weighted.summary().rungs) {
    CHECK((rung.weight < 1 || rung.error == weighted.summary().error));
  }
}

TEST_CASE("a model is not trained further on tags that it does not know") {
  const Logs logs = switching_logs({0.5, 0.5}, 0.3, 3, 100, 1);
  const TagModel model = fit_quickly(tagged_dataset(logs, {"a", "b"}), Method::linear);
  CHECK_THROWS_WITH(fit_quickly(tagged_dataset(logs, {"a", "c"}), Method::linear, {}, &model),
                    mentions("does not know the tag 'c'"));
  CHECK_THROWS_WITH(
      fit_quickly(tagged_dataset(logs, {"a", "b"}), Method::linear, {.class_weights = {{"a", 0}}}),
      mentions("must be positive"));
}
