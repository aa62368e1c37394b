#include "gradient.hpp"
#include "predstate/core/dataset.hpp"
#include "predstate/filters/gated/gated_smach.hpp"
#include "predstate/filters/gated/train/training.hpp"
#include "predstate/train/regression.hpp"

namespace {

/// A small network with every weight away from zero, and a ragged batch with some targets missing.
struct SmallProblem {
  ps::GatedOptions options;
  ps::Random random{3};
  ps::Batch batch{ps::detail::Packing({7, 7, 4, 1}), random.normal(3, 19)};
  ps::detail::Dropouts dropout{{options.input_dropout, 3, random}, {options.dropout, 100, random}};
  ps::detail::HeadTargets targets;
  ps::detail::GatedNetwork network;

  SmallProblem(ps::GatedOptions sizes, const ps::Layout& labels)
      : options(std::move(sizes)),
        targets{.weights = {1, 0.5F, 0.3F, 0.2F}},
        network(ps::detail::random_network(options, 3, 2, labels, 2, random)) {
    shake(network, random);
    for (Index head = 0; head < ps::detail::head_count; ++head) {
      Matrix& values = targets.values[head] =
          random.normal(network.heads[head].output_size(), batch.inputs.cols());
      for (Index i = 0; i < values.size(); i += 2) {
        if (i % values.rows() < 2 * network.heads[head].link().groups()) {
          values(i) = values(i) > 0 ? 1 : 0;
          values(i + 1) = 1 - values(i);
        }
      }
      values.col(2 + head).setConstant(ps::missing);
    }
  }

  ps::detail::PerHead<ps::detail::LossSum> run(ps::detail::Backpropagation& context) const {
    return ps::detail::gated_losses(network, batch, targets, dropout, random, context);
  }

  double loss(ps::detail::Backpropagation& context) const {
    const auto losses = run(context);
    double total = 0;
    for (Index head = 0; head < ps::detail::head_count; ++head) {
      total += targets.weights[head] * losses[head].total;
    }
    return total;
  }
};

/// The label is the running product of the signs read so far, which no linear filter can follow.
ps::Steps parity(Index steps, ps::Random& random) {
  ps::Steps run{Matrix(1, steps), Matrix(1, steps)};
  double sign = 1;
  for (Index t = 0; t < steps; ++t) {
    run.observations(t) = random.uniform() < 0.3 ? -1 : 1;
    run.labels(t) = sign *= run.observations(t);
  }
  return run;
}

}  // namespace

TEST_CASE("gated gradients match finite differences") {
  const ps::GatedOptions options = GENERATE(
      ps::GatedOptions{.units = 16, .products = 16, .combiner_units = {16}},
      ps::GatedOptions{
          .units = 32, .encoder_units = 16, .combiner_units = {16, 32}, .dropout = 0.2, .input_dropout = 0.2},
      ps::GatedOptions{.units = 16,
                       .products = 0,
                       .encoder_units = 32,
                       .keep_inputs = false,
                       .backward_reads_forward = false,
                       .observation_weight = 1});
  const Index classes = GENERATE(0, 2);
  SmallProblem problem(options, {0, classes, classes / 2});
  problem.batch.future_limit = GENERATE(0, 3);
  CAPTURE(classes, options.encoder_units, problem.batch.future_limit);
  check_gradient(problem.network,
                 [&](ps::detail::Backpropagation& context) { return problem.loss(context); });
}

TEST_CASE("training and inference compute the same network") {
  SmallProblem problem({.encoder_units = 16}, {});
  const ps::detail::Parameters parameters(&problem.network);
  ps::detail::Backpropagation backpropagation(parameters);
  const auto losses = problem.run(backpropagation);
  const ps::detail::GatedSmoother smoother = problem.network.smoother();
  const ps::Batch& batch = problem.batch;
  for (const auto head : {ps::detail::combiner_head, ps::detail::causal_head}) {
    const Matrix errors = problem.targets.values[head] -
                          ps::detail::evaluation_of(smoother)(
                              batch, head == ps::detail::causal_head ? ps::Pass::causal : ps::Pass::smoothed);
    CHECK(losses[head].total ==
          Approx(errors.array().isNaN().select(0, errors).squaredNorm() / 2).epsilon(1e-5));
  }
}

TEST_CASE("SOAP's basis converges to the eigenvectors") {
  ps::Random random(2);
  Eigen::MatrixXf gradients = Eigen::MatrixXf::Zero(16, 40);
  gradients.topRows(5) = (random.normal(5, 5) * random.normal(5, 40)).cast<float>();
  ps::detail::Eigenbasis<> basis(5, 256);
  basis.observe(gradients, 0);
  for (int i = 0; i < 200; ++i) {
    basis.refresh();
  }
  const Matrix own = gradients.topRows(5).cast<double>();
  const Matrix expected = ps::detail::spectrum(Matrix(own * own.transpose())).vectors;
  const Matrix overlaps = expected.transpose() * basis.vectors().topRows(5).cast<double>();
  CHECK((overlaps.cwiseAbs() - Matrix::Identity(5, 5)).norm() < 1e-3);
}

TEST_CASE("a gated smoother learns a state that is not linear in its inputs") {
  ps::Random random(4);
  ps::Dataset<ps::Values> logs;
  for (int i = 0; i < 200; ++i) {
    const ps::Steps run = parity(12, random);
    logs.add(run.observations, run.labels);
  }
  const ps::GatedSmach trainer({.units = 16,
                                .products = 16,
                                .combiner_units = {16},
                                .crops = 16,
                                .doublings = 0,
                                .schedule = {.updates = 300}});
  const auto model = ps::from_bytes<ps::GatedSmach::Model<ps::Values>>(ps::to_bytes(trainer.fit(logs)));
  const ps::Steps run = parity(12, random);
  CHECK((model.smooth(run.observations) - run.labels).cwiseAbs().maxCoeff() < 0.2);
  CHECK((model.filter(run.observations) - run.labels).cwiseAbs().maxCoeff() < 0.2);
}

TEST_CASE("training that goes on from a loaded smoother begins with read-outs that fit its states") {
  ps::Random random(7);
  ps::Dataset<ps::Values> logs;
  for (int i = 0; i < 16; ++i) {
    const Matrix noise = random.normal(1, 64);
    logs.add(noise, noise + 0.5 * random.normal(1, 64));
  }
  const ps::Corpus corpus(logs);
  const ps::GatedOptions options{.units = 16,
                                 .products = 0,
                                 .crops = 4,
                                 .doublings = 0,
                                 .schedule = {.updates = 40},
                                 .predicted_leads = {0}};
  const auto earlier = ps::from_bytes<ps::detail::GatedSmoother>(
      ps::to_bytes(ps::GatedSmach(options).train(corpus).estimator));
  const ps::detail::GatedStart start{.earlier = &earlier};
  const ps::detail::GatedNetwork network =
      ps::detail::GatedTraining<>(corpus, options, 1, start).first_network();
  CHECK((ps::to_bytes(network.filters) == ps::to_bytes(earlier.filters())));

  const ps::Batch batch = corpus.batch(corpus.segments());
  Eigen::MatrixXf tape(network.filters.tape_rows(), batch.inputs.cols());
  ps::Scratch scratch;
  network.front.apply(batch.inputs, network.filters.observations(tape), scratch);
  network.filters.pass_both_ways({batch.packing, scratch, ps::Executor()}, tape);
  for (const auto head : {ps::detail::ahead_head, ps::detail::behind_head}) {
    const Matrix states = network.inputs_of(head, tape).cast<double>();
    const ps::Affine best = ps::regress(states, batch.targets, Vector::Ones(states.cols()), 1e-9);
    // A random read-out leaves all of the labels' spread. This one has gained nine tenths of what can be.
    const double least = rms(ps::applied(best, states) - batch.targets);
    const double spread = rms(batch.targets);
    REQUIRE(least < 0.8 * spread);
    CHECK(rms(ps::applied(network.heads[head], states) - batch.targets) < least + 0.1 * (spread - least));
  }
}

TEST_CASE("random offsets follow the levels of the recordings, and not those of the tags") {
  constexpr Index steps = 100;
  constexpr Index recordings = 4;
  ps::Dataset<ps::Tags> logs;
  for (Index i = 0; i < recordings; ++i) {
    // Both channels are -1 or 1 for a whole recording, but only the first says what its tag is.
    Matrix readings = 0.01 * ps::Random(i).normal(2, steps);
    readings.colwise() += Vector{{i % 2 == 0 ? 1.0 : -1.0, i < 2 ? 1.0 : -1.0}};
    logs.add(readings, std::vector<std::string>(steps, i % 2 == 0 ? "up" : "down"));
  }
  const Vector sizes = ps::detail::offset_sizes(ps::Corpus(logs));
  CHECK(sizes(0) < 0.01);
  CHECK(std::abs(sizes(1) - std::pow(recordings, -1.0 / 6)) < 0.02);
}

TEST_CASE("a gated smoother refuses impossible settings") {
  CHECK_THROWS_WITH(ps::GatedSmach({.units = 0}), mentions("units"));
  CHECK_THROWS_WITH(ps::GatedSmach({.dropout = 1}), mentions("dropout"));
}

TEST_CASE("near the end a smoother mixes in its causal estimate, and the best shares are found") {
  SmallProblem problem({}, {});
  const ps::detail::GatedSmoother plain = problem.network.smoother();
  ps::detail::GatedSmoother leaning = plain;
  leaning.lean_on_filter({1, 0.25});
  const ps::Batch& batch = problem.batch;
  const Matrix causal = ps::detail::evaluation_of(plain)(batch, ps::Pass::causal);
  Matrix expected = ps::detail::evaluation_of(plain)(batch, ps::Pass::smoothed);
  for (Index lane = 0; lane < batch.packing.lanes(); ++lane) {
    for (Index later = 0; later < std::min<Index>(batch.packing.length(lane), 2); ++later) {
      const Index column = batch.packing.column(lane, later, ps::Direction::backward);
      expected.col(column) +=
          leaning.end_shares()[later] * (causal.col(column).head(2) - expected.col(column));
    }
  }
  CHECK(ps::detail::evaluation_of(leaning)(batch, ps::Pass::smoothed).isApprox(expected, 1e-12));

  // The causal estimate is always 1 too high. The smoothed one is 3 too low within 4 steps of an end.
  ps::Dataset<ps::Values> logs;
  logs.add(problem.random.normal(1, 2048), problem.random.normal(1, 2048));
  const auto estimate = [](const ps::Batch& steps, ps::Pass pass) {
    Matrix outputs = steps.targets.array().isNaN().select(0, steps.targets);
    for (Index t = 0; t < outputs.cols(); ++t) {
      outputs.col(t).array() += pass == ps::Pass::causal                           ? 1
                                : steps.future_limit - t % steps.future_limit <= 4 ? -3
                                                                                   : 0;
    }
    return outputs;
  };
  const std::vector<double> shares = ps::detail::fit_end_shares(ps::Corpus(logs), estimate);
  REQUIRE(shares.size() == 4);
  CHECK(shares.front() == Approx(0.75));
  CHECK(shares.back() == Approx(0.75));
}
